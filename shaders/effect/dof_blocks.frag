// The nearest signed radius in each block.
uniform sampler2D u_packed;
out float nearest;

void main() {
    nearest = 0.0;
    for (int i = 0; i < BLOCK * BLOCK; i++) {
        ivec2 pixel = ivec2(gl_FragCoord.xy) * BLOCK + ivec2(i % BLOCK, i / BLOCK);
        nearest = min(nearest, radius_of(fetch_inside(u_packed, pixel)));
    }
}
