// A band behind the focus, laid over the farther ones. It goes on a little under what hides it, whose edges show it.
uniform sampler2D u_far;
out vec4 texel;

// A weight that counts only where nothing else is gathered.
const float TRACE = 1e-3;

// The radius of the nearest texels in view, and a weight that is zero if there are none within `span`.
// A trace of their light is gathered too, in case no disc reaches this far.
vec2 radius_nearby(int span) {
    vec2 sum = vec2(0.0);
    for (int y = -span; y <= span; y++) {
        for (int x = -span; x <= span; x++) {
            Tap tap = tap_at(ivec2(x, y));
            float falloff = float(x * x + y * y) + 1.0, weight = TRACE / (falloff * falloff * falloff);
            sum += vec2(tap.radius, 1.0) * (tap.inside + tap.behind) * weight;
            add(level, tap.light, tap.inside * weight);
            uncovered += tap.behind * weight;
        }
    }
    return vec2(sum.x / max(sum.y, EPSILON), sum.y);
}

void main() {
    Tap middle = tap_at(ivec2(0));
    float search = own_search();
    vec2 nearby = radius_nearby(is_hidden(middle) && search > 0.0 ? int(u_band.x) / u_side + 1 : -1);
    bool is_unknown = is_hidden(middle) && nearby.y == 0.0;
    Layer band = gather(middle, is_hidden(middle) ? nearby.x : BEHIND_ALL, is_unknown ? 0.0 : search);
    Layer farther = upsample(u_far);
    add(band, mean(farther), is_unknown ? farther.share * TRACE : 1.0 - band.share);
    texel = pack_layer(band);
}
