// Gives each square of u_side pixels as a tap of the band.
// HIDDEN: the band is all that lies behind another, and is needed only where that one searches.
uniform sampler2D u_pixels;
uniform sampler2D u_ranges;
uniform sampler2D u_searches;
out vec4 texel;

// The weight of a black pixel's radius, so that a black texel has one too.
const float MIN_WEIGHT = 1e-4;
// Reducing and upsampling blur by about a texel, which the disc then need not. This is that radius, squared.
const float RESAMPLING_BLUR = 1.3;

Layer inside = EMPTY;
float behind = 0.0;
vec2 radii = vec2(u_band.y, 1.0) * EPSILON;

void accumulate(ivec2 place) {
    vec4 pixel = fetch_clamped(u_pixels, place);
    float radius = unpack_radius(pixel), is_inside = float(radius > u_band.x && radius <= u_band.y);
    add(inside, unpack_light(pixel), is_inside);
    behind += float(radius > u_band.y);
    // A highlight keeps its own radius.
    radii += vec2(radius, 1.0) * is_inside * (max(pixel.r + pixel.g + pixel.b, 0.0) + MIN_WEIGHT);
}

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * u_side;
#ifdef HIDDEN
    if (texelFetch(u_searches, ivec2(gl_FragCoord.xy) / BLOCK, 0).r == 0.0) discard;
    int rows = u_side;
#else
    vec2 range = texelFetch(u_ranges, corner / WIDEST_TEXEL, 0).xy;
    if (range.x > u_band.y) discard;
    int rows = range.y > u_band.x ? u_side : 0;
#endif
    for (int y = 0; y < rows; y += 2) {
        for (int x = 0; x < u_side; x += 2) {
            ivec2 place = corner + ivec2(x, y);
            accumulate(place), accumulate(place + ivec2(1, 0));
            accumulate(place + ivec2(0, 1)), accumulate(place + 1);
        }
    }
    // The share is rounded up here, so that packing loses none of the light.
    float area = float(u_side * u_side), share = ceil(inside.share / area * TAP_STEPS.z) / TAP_STEPS.z;
#ifdef HIDDEN
    // These taps are packed as the other band's, which holds only negative radii.
    float radius = (u_band.x - radii.x / radii.y) / float(u_side);
#else
    float radius = radii.x / radii.y / float(u_side);
    radius = sign(radius) * sqrt(max(radius * radius - RESAMPLING_BLUR, 0.0));
#endif
    texel = pack_tap(Tap(inside.light / max(share * area, EPSILON), radius, share, behind / area));
}
