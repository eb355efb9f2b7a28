// How much of the sky a model hides from each point of the ground, from the heights of its underside.
uniform sampler2D u_underside;
// The heights that depths 0 and 1 stand for, in widths of the ground.
uniform vec2 u_heights;
in vec2 v_uv;
out vec4 shade;

void main() {
    const int RAYS = 24, STEPS = 10;
    float hidden = 0.0;
    for (int ray = 0; ray < RAYS; ray++) {
        // Rays spread as light from above does, on a golden spiral.
        float spread = 0.85 * (float(ray) + 0.5) / float(RAYS), angle = 2.39996 * float(ray);
        vec2 slope = vec2(cos(angle), sin(angle)) * sqrt(spread / (1.0 - spread));
        float blocked = 0.0, height = 0.004;
        for (int tap = 0; tap < STEPS; tap++) {
            float depth = textureLod(u_underside, v_uv + slope * height, 0.0).r;
            float above = height - mix(u_heights.x, u_heights.y, depth);
            blocked = max(blocked, depth < 1.0 && above > 0.0 && above < 0.03 + 0.6 * height ? 1.0 - height : 0.0);
            height *= 1.65;
        }
        hidden += blocked;
    }
    shade = vec4(hidden / float(RAYS));
}
