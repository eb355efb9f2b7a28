// Every picture here packs its facts into one RGBA32F texel, so that a tap is a single fetch.
// A radius is negative in front of the focus, so a smaller one is always nearer.

// Keeps a divisor above zero, and is too small to change any other.
const float EPSILON = 1e-20;
// The radius of a sharp texel, and the width over which a disc's rim is anti-aliased on each side.
const float HALF_TEXEL = 0.5;

vec4 fetch_clamped(sampler2D picture, ivec2 texel) {
    return texelFetch(picture, clamp(texel, ivec2(0), textureSize(picture, 0) - 1), 0);
}

// Steps of a packed radius in a pixel. Finer ones would leave too few bits for alpha.
const float RADIUS_STEPS = 16.0;

// A pixel of the picture. Its radius, in steps, is the whole part of w; half of alpha is the fraction.
vec4 pack_pixel(vec4 light, float radius) {
    return vec4(light.rgb, round(radius * RADIUS_STEPS) + light.a * 0.5);
}

vec4 unpack_light(vec4 pixel) {
    return vec4(pixel.rgb, fract(pixel.w) * 2.0);
}

float unpack_radius(vec4 pixel) {
    return floor(pixel.w) / RADIUS_STEPS;
}

// The band holds radii above x and up to y, in pixels.
uniform vec2 u_band;
// The band's widest radius, in its own texels.
uniform float u_widest;
// The pixels along each of those texels.
uniform int u_side;

// A texel of a band.
struct Tap {
    // The mean of its pixels that are in the band.
    vec4 light;
    float radius;
    // The shares of its pixels that are in the band and behind it. The rest are in front, and hide what is there.
    float inside, behind;
};

// The bits of w hold alpha (8), the radius (8), the share inside (7) and the share hidden (6).
const vec4 TAP_STEPS = vec4(255.0, 255.0, 127.0, 63.0);
const ivec4 TAP_SHIFTS = ivec4(0, 8, 16, 23);
// An exponent bit that keeps w a normal number, which no driver alters.
const int TAP_NORMAL_BIT = 1 << 29;
// Just under 1, so that shares which should fill a texel leave exactly nothing behind.
const float TAP_FULL = 0.99999;

// Zeros stand for a texel that is wholly behind the band.
vec4 pack_tap(Tap tap) {
    float hidden = ceil((1.0 - tap.inside - tap.behind) * TAP_STEPS.w) / TAP_STEPS.w;
    vec4 shares = vec4(tap.light.a, (max(u_widest, 0.0) - tap.radius) / abs(u_widest), tap.inside, hidden);
    ivec4 bits = ivec4(round(clamp(shares, 0.0, 1.0) * TAP_STEPS)) << TAP_SHIFTS;
    return vec4(tap.light.rgb, intBitsToFloat(bits.x | bits.y | bits.z | bits.w | TAP_NORMAL_BIT));
}

// FULL_SIZE: the band is that of the sharpest pixels, and is read from the picture itself.
Tap unpack_tap(vec4 texel) {
#ifdef FULL_SIZE
    float radius = unpack_radius(texel);
    bool is_inside = radius > u_band.x && radius <= u_band.y;
    return Tap(unpack_light(texel), clamp(radius, u_band.x, u_band.y), float(is_inside), float(radius > u_band.y));
#else
    vec4 shares = vec4(ivec4(floatBitsToInt(texel.w)) >> TAP_SHIFTS & ivec4(TAP_STEPS)) / TAP_STEPS;
    float radius = max(u_widest, 0.0) - shares.y * abs(u_widest);
    return Tap(vec4(texel.rgb, shares.x), radius, shares.z, max(TAP_FULL - shares.z - shares.w, 0.0));
#endif
}

// Light that covers a share of what lies behind it, and is multiplied by that share.
struct Layer {
    vec4 light;
    float share;
};

const Layer EMPTY = Layer(vec4(0.0), 0.0);

void add(inout Layer layer, vec4 light, float share) {
    layer.light += light * share;
    layer.share += share;
}

vec4 mean(Layer layer) {
    return layer.light / max(layer.share, EPSILON);
}

// Alpha takes the last ten bits of the share.
const int ALPHA_MASK = 1023;

vec4 pack_layer(Layer layer) {
    vec4 light = mean(layer);
    int alpha = int(round(clamp(light.a, 0.0, 1.0) * float(ALPHA_MASK)));
    return vec4(light.rgb, intBitsToFloat(floatBitsToInt(layer.share) & ~ALPHA_MASK | alpha));
}

void add_packed(inout Layer layer, vec4 texel, float weight) {
    int bits = floatBitsToInt(texel.w);
    add(layer, vec4(texel.rgb, float(bits & ALPHA_MASK) / float(ALPHA_MASK)), intBitsToFloat(bits & ~ALPHA_MASK) * weight);
}

// This texel's part of a picture of layers at half the size, with bilinear weights.
Layer upsample(sampler2D picture) {
    ivec2 texel = ivec2(gl_FragCoord.xy), last = textureSize(picture, 0) - 1;
    ivec2 near = min(texel >> 1, last), far = clamp((texel >> 1) + (texel & 1) * 2 - 1, ivec2(0), last);
    Layer layer = EMPTY;
    add_packed(layer, texelFetch(picture, near, 0), 9.0 / 16.0);
    add_packed(layer, texelFetch(picture, ivec2(near.x, far.y), 0), 3.0 / 16.0);
    add_packed(layer, texelFetch(picture, ivec2(far.x, near.y), 0), 3.0 / 16.0);
    add_packed(layer, texelFetch(picture, far, 0), 1.0 / 16.0);
    return layer;
}
