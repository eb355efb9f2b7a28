// The least and greatest radius in each block of WIDEST_TEXEL pixels a side.
uniform sampler2D u_pixels;
out vec2 range;

void main() {
    range = vec2(1e9, -1e9);
    ivec2 corner = ivec2(gl_FragCoord.xy) * WIDEST_TEXEL;
    for (int y = 0; y < WIDEST_TEXEL; y++) {
        for (int x = 0; x < WIDEST_TEXEL; x++) {
            float radius = radius_of(fetch_inside(u_pixels, corner + ivec2(x, y)));
            range = vec2(min(range.x, radius), max(range.y, radius));
        }
    }
}
