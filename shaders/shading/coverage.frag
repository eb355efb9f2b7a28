// Sorts pixels by what their samples hold, as a depth that later passes are tested against.
// 1: a surface in one of two opposite corners, which can stand for the pixel. PARTLY: only elsewhere, or just outside.
// 0: none. The pass starts from 1, and only a fragment that writes 1 again marks its pixel as free of silhouettes.

// Above the half that tells an empty pixel, and below the far plane that occlusion is drawn at.
const float PARTLY = 0.75;
// A bend in depth of this many widths of a sample is a silhouette. Less is a crease or a curve.
const float MIN_JUMP = 6.0;

// The largest second difference of depth along a diagonal of the pixel, from the sample before it to the one after.
// It is zero on any plane.
float bend(ivec2 first, ivec2 heading) {
    float most = 0.0;
#if SCALE > 1
    float before = relief(first - heading), here = relief(first);
    for (int index = 1; index <= SCALE; index++) {
        float after = relief(first + index * heading);
        most = max(most, abs(before + after - 2.0 * here));
        before = here;
        here = after;
    }
#endif
    return most;
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    float nearest = NO_SURFACE;
    for (int index = 0; index < SCALE * SCALE; index++) {
        nearest = min(nearest, relief(texel + ivec2(index % SCALE, index / SCALE)));
    }
    float sample_width = sample_depth(min(nearest, 1.0), u_resolution.y * float(SCALE));
    float most = max(bend(texel, ivec2(1)), bend(texel + ivec2(0, SCALE - 1), ivec2(1, -1)));
    bool is_silhouette = most > min(MIN_JUMP * sample_width, 1.0);
    bool has_corner = min(relief(texel), relief(texel + SCALE - 1)) < NO_SURFACE;
    if (has_corner && is_silhouette) discard;
    gl_FragDepth = has_corner ? 1.0 : is_silhouette || nearest < NO_SURFACE ? PARTLY : 0.0;
}
