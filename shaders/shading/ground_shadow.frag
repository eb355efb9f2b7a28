// How much of the sky a model hides from each point of the ground, from the heights of its underside.
uniform sampler2D u_underside;
// The heights that depths 0 and 1 stand for, in widths of the ground.
uniform vec2 u_heights;
in vec2 v_uv;
out vec4 shadow;

const float GOLDEN_ANGLE = 2.39996, GOLDEN_RATIO = 0.618;
// The slopes that rays reach: most stay near overhead, for a firm core, and a few go wide, for a soft rim.
const float CORE_SLOPE = 0.5, RIM_SLOPE = 1.5;
// Steps grow from a texel or so, to find contact shadows and still span the model.
const float FIRST_HEIGHT = 0.003, GROWTH = 1.5;
// Only undersides are known. They are taken to be this thick, and thicker by a step, so that none is stepped over.
const float THICKNESS = 0.02;
// How fast a shadow fades with the height of what casts it.
const float FALLOFF = 4.0;

void main() {
    const int RAYS = 32, STEPS = 12;
    // Neighbours turn their rays differently, and `ground.frag` joins each 3x3 block.
    float cell = (dot(mod(floor(gl_FragCoord.xy), 3.0), vec2(1.0, 3.0)) + 0.5) / 9.0, hidden = 0.0;
    for (int ray = 0; ray < RAYS; ray++) {
        // Rays spread on a golden spiral, over a light that is mostly overhead.
        float share = (float(ray) + cell) / float(RAYS), angle = GOLDEN_ANGLE * floor(9.0 * (float(ray) + cell));
        float steepness = CORE_SLOPE * sqrt(share) + RIM_SLOPE * share * share * share * share;
        vec2 slope = vec2(cos(angle), sin(angle)) * steepness;
        float blocked = 0.0, height = FIRST_HEIGHT * pow(GROWTH, fract(cell + GOLDEN_RATIO * float(ray)));
        for (int tap = 0; tap < STEPS; tap++) {
            float depth = textureLod(u_underside, v_uv + slope * height, 0.0).r;
            float above = height - mix(u_heights.x, u_heights.y, depth);
            bool is_hit = depth < 1.0 && above > 0.0 && above < THICKNESS + (GROWTH - 1.0) * height;
            blocked = max(blocked, is_hit ? exp(-FALLOFF * height) : 0.0);
            height *= GROWTH;
        }
        hidden += blocked;
    }
    shadow = vec4(hidden / float(RAYS));
}
