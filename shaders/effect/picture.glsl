// Reads an input's picture as premultiplied linear light at the output's size.
// SCALE: samples along each side of a pixel. LINEAR: it is not sRGB. OPAQUE: every alpha is 1.
// QUICK_INPUT: it is sRGB from 0 to 1, and only eight bits of the result count.
// SILHOUETTE: `silhouette.glsl` chooses the samples that make up the pixel, and their weights.
uniform sampler2D u_picture;

#ifndef SILHOUETTE
const int TAPS = SCALE * SCALE;

void find_taps() {}

ivec2 tap_texel(int tap) {
    return ivec2(gl_FragCoord.xy) * SCALE + ivec2(tap % SCALE, tap / SCALE);
}

float tap_weight(int tap) {
    return 1.0;
}
#endif

vec4 sample_light(ivec2 texel) {
    vec4 color = texelFetch(u_picture, texel, 0);
#ifdef OPAQUE
    color.a = 1.0;
#endif
    // Additive blending into a float target takes alpha past 1.
    color.a = clamp(color.a, 0.0, 1.0);
#ifdef QUICK_INPUT
    color.rgb = srgb_to_linear_quickly(unpremultiplied(color)) * color.a;
#elif !defined LINEAR
    color.rgb = srgb_to_linear(unpremultiplied(color)) * color.a;
#endif
    return color;
}

vec4 picture_light() {
    find_taps();
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < TAPS; tap++) sum += sample_light(tap_texel(tap)) * tap_weight(tap);
    return sum / float(SCALE * SCALE);
}
