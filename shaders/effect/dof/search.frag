// For each block, how far its texels must look: to the rim of the widest disc that reaches them.
// They need not look at all where everything in reach is the same.
uniform sampler2D u_taps;
uniform sampler2D u_blocks;
out float search;

void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    vec4 first = fetch_clamped(u_taps, here * BLOCK);
    int span = int(ceil((abs(u_widest) + HALF_TEXEL) / float(BLOCK)));
    bool varies = false;
    search = 0.0;
    for (int y = -span; y <= span; y++) {
        for (int x = -span; x <= span; x++) {
            vec2 block = fetch_clamped(u_blocks, here + ivec2(x, y)).xy;
            float rim = block.x + HALF_TEXEL, gap = length(max(abs(vec2(x, y)) * float(BLOCK) - float(BLOCK - 1), 0.0));
            search = rim > gap ? max(search, rim) : search;
            varies = varies || block.y > 0.0 || fetch_clamped(u_taps, (here + ivec2(x, y)) * BLOCK) != first;
        }
    }
    search *= float(varies);
}
