// Averages `occlusion.frag` over each 3x3 block, leaving out other surfaces.
uniform sampler2D u_noisy;
// Above 1, it deepens the shade.
uniform float u_contrast;
out vec4 ao;
// A neighbour counts fully up to this many pixels away in depth, and not at all from twice as far.
const float SAME_SURFACE = 4.0;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy), last = textureSize(u_noisy, 0) - 1;
    vec2 code = texelFetch(u_noisy, here, 0).zw;
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 9; tap++) {
        vec4 texel = texelFetch(u_noisy, clamp(here + ivec2(tap % 3, tap / 3) - 1, ivec2(0), last), 0);
        sum += vec3(texel.xy, 1.0) * clamp(2.0 - code_gap(code, texel.zw) * u_resolution.y / SAME_SURFACE, 0.0, 1.0);
    }
    ao = vec4(pow(max(sum.xy / max(sum.z, 1.0), 1e-4), vec2(u_contrast)), code);
}
