// One texel holds a pixel's light, its alpha and its signed blur radius, so that a tap is a single fetch.
// The radius, in sixteenths of a pixel, is the whole part of w; half of alpha is the fraction.

vec4 pack_blurred(vec4 light, float radius) {
    return vec4(light.rgb, round(radius * 16.0) + light.a * 0.5);
}

vec4 light_of(vec4 texel) {
    return vec4(texel.rgb, fract(texel.w) * 2.0);
}

// Negative in front of the focus, so a smaller radius is always nearer.
float radius_of(vec4 texel) {
    return floor(texel.w) / 16.0;
}

vec4 fetch_inside(sampler2D picture, ivec2 texel) {
    return texelFetch(picture, clamp(texel, ivec2(0), textureSize(picture, 0) - 1), 0);
}

// Every pixel within this radius is a tap. Beyond it, taps are spaced out on rings.
const float DENSE_RADIUS = 6.5;
