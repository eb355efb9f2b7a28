// A band in front of the focus, under the nearer ones.
uniform sampler2D u_near;
out vec4 texel;

void main() {
    Tap middle = tap_at(ivec2(0));
    Layer nearer = upsample(u_near);
    float search = own_search();
    if (nearer.share + middle.inside + search == 0.0) discard;
    texel = pack_layer(over(nearer, gather(middle, BEHIND_ALL, search), is_hidden(middle)));
}
