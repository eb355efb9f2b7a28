// Each pixel spreads its light over a disc. This gathers the discs that reach one pixel, in two layers:
// what is in front of it, which covers it by its summed area, and everything else, which is averaged.
uniform sampler2D u_packed;
uniform sampler2D u_searches;
out vec4 light;

const float PI = 3.14159265;
// Taps lie on rings, a pixel apart up to this radius and in proportion to the radius beyond it.
const float DENSE_RADIUS = 12.0;

// The share of a disc's light that falls on a tap, which stands for a ring's `width` and has `area`.
float share(float radius, float gap, float width, float area) {
    float size = max(radius, 0.5);
    return clamp((size - gap) / width + 0.5, 0.0, 1.0) * area / (PI * size * size);
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    vec4 center = texelFetch(u_packed, pixel, 0);
    float own = radius_of(center);
    float search = max(abs(own), texelFetch(u_searches, pixel / BLOCK, 0).r);

    float back_share = share(abs(own), 0.0, 1.0, PI / 4.0), front_share = 0.0;
    vec4 back = light_of(center) * back_share, front = vec4(0.0);
    float inner = 0.5;
    for (int ring = 0; inner < search; ring++) {
        float width = max(1.0, inner / DENSE_RADIUS), gap = inner + width / 2.0;
        int taps = int(ceil(2.0 * PI * gap / width));
        float angle = 2.0 * PI / float(taps), area = angle * gap * width;
        mat2 turn = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
        vec2 offset = gap * vec2(cos(float(ring)), sin(float(ring)));
        for (int i = 0; i < taps; i++, offset = turn * offset) {
            vec4 tap = fetch_inside(u_packed, pixel + ivec2(round(offset)));
            float radius = radius_of(tap);
            float in_front = clamp(own - radius - 0.5, 0.0, 1.0);
            // What is behind shows only as far as this pixel's own blur uncovers it, so sharp edges get no halo.
            float part = share(abs(min(radius, own)), gap, width, area);
            front += light_of(tap) * part * in_front;
            front_share += part * in_front;
            back += light_of(tap) * part * (1.0 - in_front);
            back_share += part * (1.0 - in_front);
        }
        inner += width;
    }
    light = front / max(front_share, 1.0) + back / back_share * max(1.0 - front_share, 0.0);
}
