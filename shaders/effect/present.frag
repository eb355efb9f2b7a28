// TONEMAP: a function of tonemap.glsl. BACKDROP: lay the picture over u_backdrop. LINEAR_OUTPUT: leave out sRGB.
// QUICK_OUTPUT: the pixel has eight bits a channel.
uniform vec3 u_backdrop;
out vec4 pixel;

// Each sample is tone-mapped before they are averaged, or a highlight would leave its edge jagged.
vec4 toned_light() {
#ifdef TONEMAP
    find_taps();
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < TAPS; tap++) {
        vec4 light = sample_light(tap_texel(tap));
        sum += vec4(TONEMAP(max(unpremultiplied(light), 0.0)), 1.0) * (light.a * tap_weight(tap));
    }
    return sum / float(SCALE * SCALE);
#else
    return picture_light();
#endif
}

void main() {
#if SCALE == 1 && !(defined LINEAR || defined LINEAR_OUTPUT || defined TONEMAP || defined BACKDROP || defined OPAQUE)
    // Decoding and encoding sRGB would cancel out.
    pixel = texelFetch(u_picture, ivec2(gl_FragCoord.xy), 0);
    pixel.rgb = unpremultiplied(pixel);
#else
    vec4 light = toned_light();
    pixel = vec4(unpremultiplied(light), light.a);
#ifndef LINEAR_OUTPUT
    pixel.rgb = clamp(pixel.rgb, 0.0, 1.0);
#endif
#ifdef BACKDROP
    pixel = vec4(mix(u_backdrop, pixel.rgb, pixel.a), 1.0);
#elif defined OPAQUE
    pixel.a = 1.0;
#endif
#ifdef QUICK_OUTPUT
    pixel.rgb = linear_to_srgb_quickly(pixel.rgb);
#elif !defined LINEAR_OUTPUT
    pixel.rgb = linear_to_srgb(pixel.rgb);
#endif
#endif
}
