// Each texel of a band spreads its light over a disc. This gathers the discs that reach one texel.
uniform sampler2D u_taps;
uniform sampler2D u_searches;

const float PI = 3.14159265;
// A radius past any real one.
const float BEHIND_ALL = 1e3;

// What is in front of the texel, which covers it by its summed area, and the rest of the band.
Layer front = EMPTY, level = EMPTY;
// How much shows from behind the band.
float uncovered = 0.0;

Tap tap_at(ivec2 offset) {
    return unpack_tap(fetch_clamped(u_taps, ivec2(gl_FragCoord.xy) + offset));
}

// Whether a nearer band hides all of it, so that what this band has there is unknown.
bool is_hidden(Tap tap) {
    return tap.inside + tap.behind == 0.0;
}

float own_search() {
    return texelFetch(u_searches, ivec2(gl_FragCoord.xy) / BLOCK, 0).r;
}

void gather_tap(Tap tap, float own, float gap) {
    // What is behind shows only as far as this texel's own blur uncovers it, so sharp edges get no halo.
    float size = max(abs(min(tap.radius, own)), HALF_TEXEL);
    float weight = clamp(size - gap + HALF_TEXEL, 0.0, 1.0) / max(PI * size * size, 1.0);
    float share = weight * tap.inside, in_front = clamp(own - tap.radius - HALF_TEXEL, 0.0, 1.0);
    add(front, tap.light, share * in_front);
    add(level, tap.light, share - share * in_front);
    uncovered += weight * tap.behind;
}

// The band's light at this texel, and how much that covers of the bands behind.
// A texel with no part of the band counts as having the radius `otherwise`.
Layer gather(Tap middle, float otherwise, float search) {
    float own = middle.inside > 0.0 ? middle.radius : otherwise;
    gather_tap(middle, own, 0.0);
    // A quarter of the disc, row by row, and its three turns.
    ivec2 offset = ivec2(1, 0);
    for (float gap = 1.0; gap < search; gap = length(vec2(offset))) {
        ivec2 turned = ivec2(-offset.y, offset.x);
        gather_tap(tap_at(offset), own, gap);
        gather_tap(tap_at(turned), own, gap);
        gather_tap(tap_at(-offset), own, gap);
        gather_tap(tap_at(-turned), own, gap);
        offset.x++;
        offset = dot(vec2(offset), vec2(offset)) < search * search ? offset : ivec2(1, offset.y + 1);
    }
    Layer band = EMPTY;
    add(band, mean(front), min(front.share, 1.0));
    add(band, mean(level), (1.0 - band.share) * level.share / max(level.share + uncovered, EPSILON));
    return band;
}

// Lays `top` over `bottom`. Where top hides it, bottom's share is only what is seen of it, and the two add up.
Layer over(Layer top, Layer bottom, bool hides) {
    float room = max(1.0 - top.share, 0.0);
    add(top, mean(bottom), hides ? min(bottom.share, room) : bottom.share * room);
    return top;
}
