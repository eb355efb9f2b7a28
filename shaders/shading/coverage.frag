// Sorts pixels by what their samples hold, as a depth that later passes are tested against.
// 1: a surface in one of two opposite corners, which can stand for the pixel. PARTLY: only elsewhere. 0: none.
uniform sampler2D u_depth;
// Above the half that tells an empty pixel, and below the far plane that occlusion is drawn at.
const float PARTLY = 0.75;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    float coverage = 0.0;
    for (int index = 0; index < SCALE * SCALE; index++) {
        float depth = texelFetch(u_depth, texel + ivec2(index % SCALE, index / SCALE), 0).r;
        coverage = max(coverage, depth == 1.0 ? 0.0 : index == 0 || index == SCALE * SCALE - 1 ? 1.0 : PARTLY);
    }
    gl_FragDepth = coverage;
}
