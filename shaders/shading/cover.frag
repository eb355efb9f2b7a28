// Sorts pixels by what their samples hold, as a depth that later passes are tested against.
// 1: a surface in one of two opposite corners, which can stand for the pixel. 0.75: only elsewhere. 0: none.
uniform sampler2D u_depth;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    float cover = 0.0;
    for (int index = 0; index < SCALE * SCALE; index++) {
        float depth = texelFetch(u_depth, texel + ivec2(index % SCALE, index / SCALE), 0).r;
        cover = max(cover, depth == 1.0 ? 0.0 : index == 0 || index == SCALE * SCALE - 1 ? 1.0 : 0.75);
    }
    gl_FragDepth = cover;
}
