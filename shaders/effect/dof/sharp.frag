// The band around the focus, at full size, between the near and the far bands.
uniform sampler2D u_near;
uniform sampler2D u_fill;
uniform sampler2D u_far;
out vec4 light;

void main() {
    Tap middle = tap_at(ivec2(0));
    Layer seen = over(upsample(u_near), gather(middle, BEHIND_ALL, own_search()), is_hidden(middle));
    Layer fill = upsample(u_fill), far = upsample(u_far);
    add(seen, is_hidden(middle) ? mean(fill) : mean(far), 1.0 - seen.share);
    light = seen.light;
}
