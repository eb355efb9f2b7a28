// How much of the sky a model hides from each point of the ground, from the heights of its underside.
uniform sampler2D u_underside;
// The heights that depths 0 and 1 stand for, in widths of the ground.
uniform vec2 u_heights;
in vec2 v_uv;
out vec4 shade;

void main() {
    const int RAYS = 32, STEPS = 12;
    // Neighbours turn their rays differently, and `ground.frag` joins each 3x3 block.
    float cell = (dot(mod(floor(gl_FragCoord.xy), 3.0), vec2(1.0, 3.0)) + 0.5) / 9.0, hidden = 0.0;
    for (int ray = 0; ray < RAYS; ray++) {
        // Rays spread on a golden spiral, over a light that is mostly overhead.
        float share = (float(ray) + cell) / float(RAYS), angle = 2.39996 * floor(9.0 * (float(ray) + cell));
        vec2 slope = vec2(cos(angle), sin(angle)) * (0.5 * sqrt(share) + 1.5 * share * share * share * share);
        float blocked = 0.0, height = 0.003 * pow(1.5, fract(cell + 0.618 * float(ray)));
        for (int tap = 0; tap < STEPS; tap++) {
            float depth = textureLod(u_underside, v_uv + slope * height, 0.0).r;
            float above = height - mix(u_heights.x, u_heights.y, depth);
            bool is_hit = depth < 1.0 && above > 0.0 && above < 0.02 + 0.5 * height;
            blocked = max(blocked, is_hit ? exp(-4.0 * height) : 0.0);
            height *= 1.5;
        }
        hidden += blocked;
    }
    shade = vec4(hidden / float(RAYS));
}
