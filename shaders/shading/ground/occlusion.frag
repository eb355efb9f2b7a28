// How much of an even sky a model hides from each point of the ground. The model lies in the unit sphere, and is
// taken to be solid between its underside and its top.
uniform sampler2D u_underside, u_top;
// The height of the sphere's centre.
uniform float u_centre;
in vec2 v_uv;
out vec4 hidden;

const float GOLDEN_ANGLE = 2.39996, GOLDEN_RATIO = 0.618;

void main() {
    const int RAYS = 24, STEPS = 14;
    vec3 origin = vec3(on_ground(v_uv * 2.0 - 1.0), -u_centre);
    // Neighbours turn their rays differently, and `light.frag` joins each 3x3 block.
    float cell = (dot(mod(floor(gl_FragCoord.xy), 3.0), vec2(1.0, 3.0)) + 0.5) / 9.0, sum = 0.0;
    for (int ray = 0; ray < RAYS; ray++) {
        float share = (float(ray) + cell) / float(RAYS), angle = GOLDEN_ANGLE * floor(9.0 * (float(ray) + cell));
        vec3 direction = vec3(vec2(cos(angle), sin(angle)) * sqrt(share), sqrt(1.0 - share));
        float middle = -dot(origin, direction), reach = sqrt(max(middle * middle + 1.0 - dot(origin, origin), 0.0));
        float first = max(middle - reach, 0.0), span = middle + reach - first, from = first;
        float stagger = fract(cell + GOLDEN_RATIO * float(ray));
        bool is_hit = false;
        for (int tap = 0; tap < STEPS && span > 0.0 && !is_hit; tap++) {
            // Steps grow, to find contact shadows and still span the model.
            float along = float(tap + 1) / float(STEPS), to = first + span * along * along;
            vec2 place = (origin.xy + direction.xy * mix(from, to, stagger)) * 0.5 + 0.5;
            float bottom = textureLod(u_underside, vec2(1.0 - place.x, place.y), 0.0).r;
            float top = 1.0 - textureLod(u_top, place, 0.0).r;
            vec2 heights = (origin.z + direction.z * vec2(from, to)) * 0.5 + 0.5;
            is_hit = bottom < 1.0 && heights.y > bottom && heights.x < top;
            from = to;
        }
        sum += is_hit ? 1.0 : 0.0;
    }
    hidden = vec4(sum / float(RAYS));
}
