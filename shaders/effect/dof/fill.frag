// What a band in front of the focus hides is unknown, but shows through its edges. The nearest things in view stand in.
uniform sampler2D u_taps;
uniform sampler2D u_hidden;
uniform sampler2D u_near;
uniform sampler2D u_fill;
out vec4 texel;

// Behind this much cover, the fill cannot show in eight bits.
const float FULL_COVER = 0.999;

void main() {
    ivec2 place = ivec2(gl_FragCoord.xy);
    Layer near = EMPTY;
    add_packed(near, texelFetch(u_near, place, 0), 1.0);
    if (near.share == 0.0) discard;

    Tap middle = unpack_tap(texelFetch(u_taps, place, 0));
    float search = middle.inside > 0.0 && near.share < FULL_COVER ? abs(middle.radius) + HALF_TEXEL : 0.0;
    Layer found = EMPTY;
    float area = 0.0;
    for (int y = -int(search); y <= int(search); y++) {
        int span = int(sqrt(search * search - float(y * y)));
        for (int x = -span; x <= span; x++) {
            Tap tap = unpack_tap(fetch_clamped(u_hidden, place + ivec2(x, y)));
            float radius = u_band.y / float(u_side) - tap.radius;
            float falloff = float(x * x + y * y) + radius * radius + HALF_TEXEL * HALF_TEXEL;
            // What is blurred at least half as much is the same surface going on, and spreads its own light here.
            float apart = tap.inside * clamp(1.0 - 2.0 * radius / min(middle.radius, -HALF_TEXEL), 0.0, 1.0);
            add(found, tap.light, apart / (falloff * falloff));
            area += apart;
        }
    }
    Layer fill = upsample(u_fill);
    // Away from an edge, a gap in the cover comes only from the slope of the surface.
    add(fill, mix(middle.light, mean(found), min(2.0 * area / max(search * search, 1.0), 1.0)), middle.inside);
    texel = pack_layer(fill);
}
