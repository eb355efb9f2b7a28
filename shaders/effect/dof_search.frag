// For each block, the largest blur in front of the focus that spreads into it.
// What lies behind the focus never blurs more than the things that it covers, so it needs no search.
uniform sampler2D u_blocks;
uniform float u_max_radius;
out float search;

void main() {
    int span = int(u_max_radius) / BLOCK + 2;
    search = 0.0;
    for (int y = -span; y <= span; y++) {
        for (int x = -span; x <= span; x++) {
            float radius = -fetch_inside(u_blocks, ivec2(gl_FragCoord.xy) + ivec2(x, y)).x;
            float gap = length(max(abs(vec2(x, y)) - 1.0, 0.0)) * float(BLOCK);
            if (radius + 2.0 > gap) search = max(search, radius);
        }
    }
}
