// TONEMAP: a function of tonemap.glsl. BACKDROP: lay the picture over u_backdrop. LINEAR_OUTPUT: leave out sRGB.
uniform vec3 u_backdrop;
out vec4 pixel;

void main() {
    vec4 light = picture_light();
    pixel = vec4(unpremultiplied(light), light.a);
#ifdef TONEMAP
    pixel.rgb = TONEMAP(max(pixel.rgb, 0.0));
#endif
#ifndef LINEAR_OUTPUT
    pixel.rgb = clamp(pixel.rgb, 0.0, 1.0);
#endif
#ifdef BACKDROP
    pixel = vec4(mix(u_backdrop, pixel.rgb, pixel.a), 1.0);
#elif defined OPAQUE
    pixel.a = 1.0;
#endif
#ifndef LINEAR_OUTPUT
    pixel.rgb = linear_to_srgb(pixel.rgb);
#endif
}
