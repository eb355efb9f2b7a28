// The sRGB transfer curve. Its Rust twin is src/color.rs.

vec3 srgb_to_linear(vec3 encoded) {
    return mix(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, lessThanEqual(encoded, vec3(0.04045)));
}

vec3 linear_to_srgb(vec3 light) {
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

vec3 unpremultiplied(vec4 color) {
    return color.a > 0.0 ? color.rgb * (1.0 / color.a) : vec3(0.0);
}
