// Each pixel spreads its light over a disc. This gathers the discs that reach one pixel, in layers:
// what is in front of it, which covers it by its summed area; its own surface; and what shows through its blurred edge.
uniform sampler2D u_packed;
uniform sampler2D u_softened;
uniform sampler2D u_searches;
out vec4 light;

const float PI = 3.14159265;

struct Layer {
    vec4 light;
    float share;
};

const Layer EMPTY = Layer(vec4(0.0), 0.0);
Layer front = EMPTY, level = EMPTY, behind = EMPTY;
float uncovered = 0.0;

void add(inout Layer layer, vec4 tap, float share) {
    layer.light += light_of(tap) * share;
    layer.share += share;
}

// Adds a tap that is `gap` pixels from one whose radius is `own`. It stands for a patch of this `width` and `area`.
void gather(vec4 tap, float own, float gap, float width, float area) {
    float radius = radius_of(tap), in_front = clamp(own - radius - 0.5, 0.0, 1.0);
    // What is behind shows only as far as this pixel's own blur uncovers it, so sharp edges get no halo.
    float size = max(abs(min(radius, own)), 0.5);
    float share = clamp((size - gap) / width + 0.5, 0.0, 1.0) * area / max(PI * size * size, 1.0);
    float far_behind = clamp((radius - own) / size * 2.0 - 1.0, 0.0, 1.0);
    add(front, tap, share * in_front);
    add(level, tap, share * (1.0 - in_front - far_behind));
    // What this pixel hides is unknown. The nearest thing in view stands in for it.
    float spread = gap * gap + radius * radius + 1.0;
    add(behind, tap, share * far_behind / (spread * spread));
    uncovered += share * far_behind;
}

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float own = radius_of(texelFetch(u_packed, pixel, 0));
    float search = max(abs(own), texelFetch(u_searches, pixel / BLOCK, 0).r);

    float dense = min(search + 0.5, DENSE_RADIUS);
    for (int y = -int(dense); y <= int(dense); y++) {
        int span = int(sqrt(dense * dense - float(y * y)));
        for (int x = -span; x <= span; x++) {
            gather(fetch_inside(u_packed, pixel + ivec2(x, y)), own, length(vec2(x, y)), 1.0, 1.0);
        }
    }
    for (float inner = DENSE_RADIUS, width; inner < search; inner += width) {
        width = max(2.0, inner / 10.0);
        float gap = inner + width / 2.0, taps = ceil(2.0 * PI * gap / width), angle = 2.0 * PI / taps;
        mat2 turn = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
        vec2 offset = gap * vec2(cos(inner), sin(inner));
        for (float i = 0.0; i < taps; i++, offset = turn * offset) {
            gather(fetch_inside(u_softened, pixel + ivec2(round(offset))), own, gap, width, angle * gap * width);
        }
    }
    vec4 back = (level.light + behind.light / max(behind.share, 1e-30) * uncovered) / (level.share + uncovered);
    light = front.light / max(front.share, 1.0) + back * max(1.0 - front.share, 0.0);
}
