// The taps of a pixel that a silhouette crosses, after morphological anti-aliasing (Reshetov 2009).
// The silhouette is followed both ways to the places where it steps from one row of samples to the next. A curve
// through those says how much of each sample beside it belongs to the other side.
// Columns and rows count from the pixel's first sample, and are swapped where the silhouette is nearer to upright.
// Gap n lies between rows n - 1 and n. REACH: how many pixels it is followed for, at most.

// The pixel's own columns, with one more row on each side.
const int ROWS = SCALE + 2, TAPS = SCALE * ROWS;
// Every step within this many columns counts, since a steep edge's two nearest say little of where it lies.
const int MIN_SPAN = 5;
const int MAX_SPAN = (REACH - 1) * SCALE;
// A jump is this many times the slope of the surface on each side of it, and more than the rounding of a depth.
const float MIN_JUMP_RATIO = 1.5, DEPTH_ROUNDING = 2e-6;
// How strongly the fit prefers a straight line. Less follows the noise of the steps, and more flattens small discs.
const float STIFFNESS = 0.15;

ivec2 along, across;
float tap_weights[TAPS];

ivec2 texel_at(int column, int row) {
    return ivec2(gl_FragCoord.xy) * SCALE + along * column + across * row;
}

// Where the silhouette passes, the depth midway between its sides, and the change in depth across it.
struct Jump {
    int column, gap;
    float level, size;
};

// The search to one side. It has followed the silhouette for `span` columns, to a gap that is `height` rows up.
struct Walk {
    int heading, span, stride, height;
    float level;
    bool is_bisecting, is_over;
    // The column and the height where the first run ends. The height is zero if it does not end in a step.
    vec2 end;
};

// The normal equations of a least-squares parabola through the steps.
struct Fit {
    mat3 products;
    vec3 heights;
};

// Tries a column farther on. Strides double along a long run, and then halve to find its end.
void advance(inout Walk walk, inout Fit fit, Jump jump) {
    int column = jump.column + walk.heading * (walk.span + walk.stride), gap = jump.gap + walk.height;
    vec2 sides = vec2(relief(texel_at(column, gap - 1)), relief(texel_at(column, gap)));
    bvec2 holds = greaterThan((sides - walk.level) * vec2(-jump.size, jump.size), vec2(0.0));
    int rise = int(holds.x) - int(holds.y);
    // A move of more than one row is a corner.
    float beyond = relief(texel_at(column, rise > 0 ? gap + 1 : gap - 2)) - walk.level;
    bool runs = !walk.is_over && all(holds);
    bool steps = !walk.is_over && walk.stride == 1 && beyond * jump.size * float(rise) > 0.0;

    float x = float(walk.heading) * (float(walk.span) + 0.5), y = float(walk.height) + 0.5 * float(rise);
    vec3 powers = steps ? vec3(1.0, x, x * x) : vec3(0.0);
    fit = Fit(fit.products + outerProduct(powers, powers), fit.heights + powers * y);
    walk.end = walk.end.y == 0.0 ? vec2(x, steps ? y : 0.0) : walk.end;

    walk.span += runs || steps ? walk.stride : 0;
    walk.height += steps ? rise : 0;
    walk.level = runs ? 0.5 * (sides.x + sides.y) : walk.level;
    bool has_enough = walk.span >= (walk.end.y == 0.0 ? MAX_SPAN : MIN_SPAN);
    walk.is_over = walk.is_over || has_enough || walk.stride == 1 && !runs && !steps;
    walk.is_bisecting = walk.is_bisecting || !runs && !steps;
    int stride = walk.is_bisecting || walk.span < MIN_SPAN ? walk.stride >> 1 : walk.span;
    walk.stride = max(min(stride, MAX_SPAN - walk.span), 1);
}

// The silhouette's height above the jump's gap, as a polynomial in columns from the jump.
vec3 traced(Jump jump) {
    Walk left = Walk(-1, 0, 1, 0, jump.level, false, jump.size == 0.0, vec2(0.0)), right = left;
    right.heading = 1;
    Fit fit = Fit(mat3(0.0), vec3(0.0));
    do {
        advance(left, fit, jump);
        advance(right, fit, jump);
    } while (!left.is_over || !right.is_over);

    // Columns are scaled to about 1 for the fit, or floats could not hold its sums.
    float unit = 1.0 / float(max(max(left.span, right.span), 1));
    vec3 units = vec3(1.0, unit, unit * unit);
    mat3 products = matrixCompMult(fit.products, outerProduct(units, units));
    products[2].z += STIFFNESS;
    vec3 slope = inverse(products) * (fit.heights * units) * units;

    // A run that does not climb from end to end lies in its gap at its middle. It is an arch if both ends step.
    float middle = 0.5 * (left.end.x + right.end.x), inverse_half = 2.0 / max(right.end.x - left.end.x, 1.0);
    float turn = left.end.y * right.end.y, nearer = middle > 0.0 ? -left.end.y : right.end.y;
    vec3 arch = left.end.y * inverse_half * inverse_half * vec3(middle * middle, -2.0 * middle, 1.0);
    vec3 ramp = nearer * inverse_half * vec3(-middle, 1.0, 0.0);
    vec3 curve = turn < 0.0 ? slope : turn > 0.0 ? arch : ramp;
    return vec3(clamp(curve.x, -0.5, 0.5), curve.yz);
}

// Chooses `along` and `across`, and gives the depth at each tap.
void orient(out float depths[TAPS]) {
    float block[ROWS * ROWS];
    for (int index = 0; index < ROWS * ROWS; index++) {
        block[index] = relief(ivec2(gl_FragCoord.xy) * SCALE + ivec2(index % ROWS, index / ROWS) - 1);
    }
    vec2 variation = vec2(0.0);
    for (int index = 0; index < ROWS * (ROWS - 1); index++) {
        int turned = index % ROWS * ROWS + index / ROWS;
        variation += abs(vec2(block[turned + 1] - block[turned], block[index + ROWS] - block[index]));
    }
    // An even match, as on a diagonal, must not be left to rounding.
    const float TIE = 1.05;
    bool is_upright = variation.x > TIE * variation.y;
    along = is_upright ? ivec2(0, 1) : ivec2(1, 0);
    across = along.yx;
    for (int tap = 0; tap < TAPS; tap++) {
        int column = tap / ROWS + 1, row = tap % ROWS;
        depths[tap] = is_upright ? block[column * ROWS + row] : block[row * ROWS + column];
    }
}

// The largest jump between the taps of a column. Its size is zero if it is only a slope.
Jump largest_jump(float depths[TAPS]) {
    // A later jump must be clearly larger, for the same reason.
    const float TIE = 1.05;
    Jump jump = Jump(0, 0, 0.0, 0.0);
    for (int tap = 0; tap < TAPS - 1; tap++) {
        float size = tap % ROWS < ROWS - 1 ? depths[tap + 1] - depths[tap] : 0.0;
        if (abs(size) > TIE * abs(jump.size)) jump = Jump(tap / ROWS, tap % ROWS, depths[tap] + 0.5 * size, size);
    }
    vec2 outer = vec2(relief(texel_at(jump.column, jump.gap - 2)), relief(texel_at(jump.column, jump.gap + 1)));
    vec2 slopes = (outer - jump.level) * vec2(-1.0, 1.0) * sign(jump.size) - 0.5 * abs(jump.size);
    jump.size *= float(abs(jump.size) > MIN_JUMP_RATIO * max(max(slopes.x, slopes.y), DEPTH_ROUNDING));
    return jump;
}

void find_taps() {
    float depths[TAPS];
    orient(depths);
    Jump jump = largest_jump(depths);
    vec3 curve = traced(jump);
    for (int tap = 0; tap < TAPS; tap++) tap_weights[tap] = float(tap % ROWS > 0 && tap % ROWS <= SCALE);
    for (int tap = 0; tap < TAPS - 1; tap++) {
        int gap = tap % ROWS;
        float x = float(tap / ROWS - jump.column), offset = dot(curve, vec3(1.0, x, x * x)) + float(jump.gap - gap);
        vec2 sides = (vec2(depths[tap], depths[tap + 1]) - jump.level) * jump.size;
        bool is_crossed = gap <= SCALE && sides.x < 0.0 && sides.y > 0.0;
        // The lower tap takes this share from the upper one. Nothing is taken from outside the pixel.
        float share = is_crossed ? clamp(offset, gap > 0 ? -0.5 : 0.0, gap < SCALE ? 0.5 : 0.0) : 0.0;
        tap_weights[tap] += share;
        tap_weights[tap + 1] -= share;
    }
}

ivec2 tap_texel(int tap) {
    return clamp(texel_at(tap / ROWS, tap % ROWS - 1), ivec2(0), textureSize(u_depth, 0) - 1);
}

float tap_weight(int tap) {
    return tap_weights[tap];
}
