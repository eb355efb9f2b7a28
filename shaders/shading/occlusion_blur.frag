// Averages `occlusion.frag` over each 3x3 block, leaving out other surfaces.
// After the first of its LAYERS, each holds values times a weight, and that weight. It leaves their means.
uniform sampler2D u_noisy[LAYERS];
// Above 1, it deepens the shade.
uniform float u_contrast;
out vec4 smoothed[LAYERS];
// A neighbour counts fully up to this many pixels away in depth, and not at all from twice as far.
const float SAME_SURFACE = 4.0;

// GLSL 3.30 indexes samplers and outputs by constants alone. EACH_LAYER applies a macro to the number of each.
#define ADD(layer) sums[layer] += texel_at(u_noisy[layer], texel) * weight;
#define DIVIDE(layer) smoothed[layer] = vec4(sums[layer].rgb / max(sums[layer].a, 1e-4), sums[layer].a / max(total, 1.0));

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec2 code = texel_at(u_noisy[0], here).zw;
    vec4 sums[LAYERS];
    for (int layer = 0; layer < LAYERS; layer++) sums[layer] = vec4(0.0);
    float total = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        ivec2 texel = here + ivec2(tap % 3, tap / 3) - 1;
        float gap = code_gap(code, texel_at(u_noisy[0], texel).zw);
        float weight = clamp(2.0 - gap * u_resolution.y / SAME_SURFACE, 0.0, 1.0);
        EACH_LAYER(ADD)
        total += weight;
    }
    EACH_LAYER(DIVIDE)
    smoothed[0] = vec4(pow(max(sums[0].xy / max(total, 1.0), 1e-4), vec2(u_contrast)), code);
}
