// The least and greatest radius in each block of WIDEST_TEXEL pixels a side.
uniform sampler2D u_pixels;
out vec2 range;

// Any radius widens it.
const vec2 EMPTY_RANGE = vec2(1e9, -1e9);

void main() {
    range = EMPTY_RANGE;
    ivec2 corner = ivec2(gl_FragCoord.xy) * WIDEST_TEXEL;
    for (int y = 0; y < WIDEST_TEXEL; y++) {
        for (int x = 0; x < WIDEST_TEXEL; x++) {
            float radius = unpack_radius(fetch_clamped(u_pixels, corner + ivec2(x, y)));
            range = vec2(min(range.x, radius), max(range.y, radius));
        }
    }
}
