// The sRGB transfer curve, with the constants of IEC 61966-2-1. Its Rust twin is src/color.rs.

vec3 srgb_to_linear(vec3 encoded) {
    return mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, lessThanEqual(encoded, vec3(0.04045)));
}

vec3 linear_to_srgb(vec3 light) {
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

// Both again for 0 to 1, as fitted polynomials without pow. They are within a tenth of an 8-bit level.
vec3 srgb_to_linear_quickly(vec3 encoded) {
    vec3 x = min(encoded, 1.0);
    vec3 curve = (((-0.1152905 * x + 0.5236741) * x + 0.5620563) * x + 0.02806197) * x + 0.001064577;
    return mix(curve, x * (1.0 / 12.92), lessThanEqual(x, vec3(0.04045)));
}

vec3 linear_to_srgb_quickly(vec3 light) {
    vec3 x = sqrt(sqrt(light));
    vec3 curve = (((0.0764925 * x - 0.3234317) * x + 1.1120896) * x + 0.1999536) * x - 0.0650813;
    return mix(curve, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

vec3 unpremultiplied(vec4 color) {
    return color.a > 0.0 ? color.rgb * (1.0 / color.a) : vec3(0.0);
}
