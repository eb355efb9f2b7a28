// Averages `occlusion.frag` over each 3x3 block, leaving out other surfaces. Zero marks a pixel with none.
uniform sampler2D u_noisy;
// Above 1, it deepens the shade.
uniform float u_contrast;
out vec4 openness;

// In heights of the picture. It wraps around every four.
float distance_of(vec4 texel) {
    return dot(texel.zw, vec2(256.0, 1.0) * 255.0 * 4.0 / 65535.0);
}

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy), last = textureSize(u_noisy, 0) - 1;
    vec4 middle = texelFetch(u_noisy, here, 0);
    float tolerance = 0.02 + 6.0 / u_resolution.y;
    vec3 sum = vec3(0.0);
    for (int tap = 0; tap < 9; tap++) {
        vec4 texel = texelFetch(u_noisy, clamp(here + ivec2(tap % 3, tap / 3) - 1, ivec2(0), last), 0);
        float gap = abs(distance_of(texel) - distance_of(middle));
        sum += vec3(texel.xy, 1.0) * (texel.z > 0.0 && min(gap, 4.0 - gap) < tolerance ? 1.0 : 0.0);
    }
    openness = vec4(pow(max(sum.xy / max(sum.z, 1.0), 1e-4), vec2(u_contrast)), 0.0, 0.0);
}
