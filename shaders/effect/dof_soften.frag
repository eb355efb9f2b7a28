// Smooths the light of widely blurred pixels among themselves, so that sparse taps miss no small highlight.
uniform sampler2D u_packed;
out vec4 texel;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    texel = texelFetch(u_packed, pixel, 0);
    float own = radius_of(texel), total = 0.0;
    int span = abs(own) > DENSE_RADIUS ? 2 : 0;
    vec4 sum = vec4(0.0);
    vec2 radius = vec2(0.0);
    for (int y = -span; y <= span; y++) {
        for (int x = -span; x <= span; x++) {
            vec4 tap = fetch_inside(u_packed, pixel + ivec2(x, y));
            bool is_wide = radius_of(tap) * sign(own) >= min(DENSE_RADIUS, abs(own));
            float weight = is_wide ? float((3 - abs(x)) * (3 - abs(y))) : 0.0;
            sum += light_of(tap) * weight;
            total += weight;
            // Light that moves to a neighbour takes its radius along.
            radius += vec2(radius_of(tap), 1.0) * weight * (max(tap.r + tap.g + tap.b, 0.0) + 1e-4);
        }
    }
    texel = pack_blurred(sum / total, radius.x / radius.y);
}
