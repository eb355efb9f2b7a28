// Ambient occlusion by visibility bitmasks (Therrien, Levesque and Gilet 2023), once for each pixel.
// Each slice of the hemisphere is 28 sectors, and each surface found along it closes the sectors that it covers.
// Neighbouring pixels try other slices, and `occlusion_blur.frag` joins each 3x3 block.
uniform sampler2D u_depth, u_core;
// The depth of the whole picture, which in a tile is more than `u_depth` holds.
uniform sampler2D u_occluders;
// The environment's luminance as spherical harmonics: in a direction d it is dot(vec4(d, 1), this * vec4(d, 1)).
uniform mat4 u_luminance_sh;
layout(location = 0) out vec4 ao;

const int SLICES = 2;
// A surface that is seen edge-on is turned this far towards the eye, so that its slices have a plane.
const float MIN_N_V = 0.05;
// The search's scale is the model's radius, which is 1, or close up this share of the picture's size.
const float CLOSE_UP_SCALE = 0.6;
// In that scale, how far it reaches and how thick the surfaces that it finds are taken to be.
const float REACH = 0.8, THICKNESS = 0.15;
// The farthest tap over the nearest, at most. A wider range would leave gaps between four taps.
const float MAX_TAP_RANGE = 100.0;
// The pixels by which a surface must rise to count, so that it does not shade itself. Large pictures keep the
// bias of one of this height, so that they look the same.
const float BIAS = 0.15, MAX_BIAS_HEIGHT = 1024.0;
// No direction weighs nothing, and the reflection lobe of a mirror stays finite.
const float MIN_WEIGHT = 0.05, MIN_LOBE_WIDTH = 0.05;

vec3 position_at(ivec2 texel) {
    float depth = texel_at(u_depth, texel).r;
    return view_position(((vec2(texel) + 0.5) * (1.0 / float(SCALE)) + rtt_tile_origin) * (1.0 / u_resolution), depth);
}

// The step along the surface, taken on the side that does not cross an edge.
vec3 surface_step(ivec2 texel, ivec2 offset, vec3 position) {
    vec3 ahead = position_at(texel + offset) - position, behind = position - position_at(texel - offset);
    return abs(ahead.z) < abs(behind.z) ? ahead : behind;
}

// All the sectors before each of four directions, which are given along and above the surface.
// There are 28, so no shift overflows.
ivec4 sectors_before(vec4 along, vec4 above, float side) {
    vec4 slant = mix(vec4(side), along / (abs(along) + above), greaterThan(above, vec4(0.0)));
    return (ivec4(1) << ivec4(14.5 + 14.0 * slant)) - 1;
}

// One slice through a point of a surface. Offsets in it are measured along the surface and above it.
struct Slice {
    // From a point in clip space, with x and y times the size of `u_occluders`, to its offset times its w.
    mat4x2 offset_of;
    vec2 eye;
};

Slice slice_through(vec3 position, vec3 along, vec3 rise, float bias, vec2 eye, vec2 grid) {
    mat4x2 measure = transpose(mat2x4(along, -dot(position, along), rise, -dot(position, rise) - bias));
    vec2 x = measure[0] * u_inverse_projection[0].x, y = measure[1] * u_inverse_projection[1].y, texel = 1.0 / grid;
    vec2 z = mat2(measure[2], measure[3]) * u_inverse_projection[2].zw;
    vec2 centre = mat2(measure[2], measure[3]) * u_inverse_projection[3].zw;
    return Slice(mat4x2(x * texel.x, y * texel.y, z, centre), eye);
}

// The share of closed sectors in each quarter of a slice.
vec4 closed_quarters(int bits) {
    bits = bits & 0x7f | bits << 1 & 0x7f00 | bits << 2 & 0x7f0000 | bits << 3 & 0x7f000000;
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    bits += bits >> 4;
    return vec4(ivec4(bits) >> ivec4(0, 8, 16, 24) & 15) * (1.0 / 7.0);
}

// The sectors that the surfaces at four texels of `u_occluders` cover, if they are this thick.
// The four go side by side, which lets a CPU work on one while it waits for another.
int covered(Slice slice, vec4 x, vec4 y, float side, vec4 thickness) {
    vec2 grid = vec2(textureSize(u_occluders, 0));
    x = floor(clamp(x, 0.0, grid.x - 1.0));
    y = floor(clamp(y, 0.0, grid.y - 1.0));
    vec4 z;
    for (int tap = 0; tap < 4; tap++) z[tap] = texel_at(u_occluders, ivec2(x[tap], y[tap])).r;
    z = z * 2.0 - 1.0;
    // Only directions matter, so nothing is divided by w.
    vec4 behind = thickness * (u_inverse_projection[2].w * z + u_inverse_projection[3].w);
    mat2x4 front = mat4(x * 2.0 + (1.0 - grid.x), y * 2.0 + (1.0 - grid.y), z, vec4(1.0)) * transpose(slice.offset_of);
    ivec4 bits = sectors_before(front[0], front[1], side)
        ^ sectors_before(front[0] - slice.eye.x * behind, front[1] - slice.eye.y * behind, side);
    bits *= ivec4(lessThan(z, vec4(1.0)));
    return bits.x | bits.y | bits.z | bits.w;
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    // The nearer of two opposite corners stands for the pixel.
    float depth = texel_at(u_depth, texel).r, other = texel_at(u_depth, texel + SCALE - 1).r;
    texel += other < depth ? SCALE - 1 : 0;
    vec2 place = ((vec2(texel) + 0.5) * (1.0 / float(SCALE)) + rtt_tile_origin) * (1.0 / u_resolution);
    vec3 position = view_position(place, min(depth, other)), v = towards_eye(position);
    vec3 dx = surface_step(texel, ivec2(1, 0), position), dy = surface_step(texel, ivec2(0, 1), position);
    vec3 n = safe_normalize(cross(dx, dy));
    Surface s = unpack_core(texel_at(u_core, texel));
    write_shadows(s, position, n);
    write_bounce(position, s.normal);
    n = safe_normalize(n + v * max(MIN_N_V - dot(n, v), 0.0));
    vec3 mirror = safe_normalize(mix(reflect(-v, s.normal), s.normal, s.roughness * s.roughness));

    float height = view_height(position);
    float size = min(1.0, CLOSE_UP_SCALE * height * sqrt(u_resolution.x / u_resolution.y));
    float farthest = REACH * size / height * u_resolution.y, nearest = max(1.0, farthest / MAX_TAP_RANGE);
    float ratio = sqrt(sqrt(max(farthest / nearest, 1.0))), growth = log2(ratio);
    vec4 spacing = vec4(1.0, ratio, vec2(1.0, ratio) * (ratio * ratio));
    float bias = BIAS * height / min(u_resolution.y, MAX_BIAS_HEIGHT);
    vec2 cell = mod(floor(whole_pixel()), 3.0), grid = vec2(textureSize(u_occluders, 0));
    float turn = (cell.x + 3.0 * cell.y + 0.5) / 9.0;
    float stagger = (mod(cell.y + 3.0 * (cell.x + cell.y), 9.0) + 0.5) / 9.0;

    vec2 open = vec2(0.0), total = vec2(1e-9);
    for (int slice = 0; slice < SLICES; slice++) {
        float angle = (float(slice) + turn) * PI / float(SLICES);
        vec2 heading = vec2(cos(angle), sin(angle));
        vec3 across = safe_normalize(vec3(heading, 0.0) - v * dot(v.xy, heading));
        vec2 leaning = vec2(dot(n, across), dot(n, v));
        float in_slice = length(leaning), stretch = 1.0 / in_slice;
        leaning *= stretch;
        vec3 up = across * leaning.x + v * leaning.y, along = across * leaning.y - v * leaning.x;
        Slice cut = slice_through(position, along, n * stretch, bias, vec2(-leaning.x, leaning.y), grid);
        float first = nearest * exp2(growth * fract(stagger + 0.5 * float(slice)));
        vec4 pixels = first * spacing, thickness = THICKNESS * size + pixels * (height / u_resolution.y);
        vec2 start = place * grid, reach = heading * (grid / u_resolution);
        int closed = covered(cut, start.x + reach.x * pixels, start.y + reach.y * pixels, 1.0, thickness)
            | covered(cut, start.x - reach.x * pixels, start.y - reach.y * pixels, -1.0, thickness);
        // The middle of each quarter, as an angle from the normal.
        const vec4 SINES = vec4(-0.8944, -0.3827, 0.3827, 0.8944), COSINES = vec4(0.4472, 0.9239, 0.9239, 0.4472);
        vec4 quarters = 1.0 - closed_quarters(closed);
        for (int quarter = 0; quarter < 4; quarter++) {
            vec4 direction = vec4(along * SINES[quarter] + up * COSINES[quarter], 1.0);
            float solid_angle = abs(dot(direction.xyz, across)) + MIN_WEIGHT;
            float luminance = max(dot(direction, u_luminance_sh * direction), MIN_WEIGHT);
            float lobe = 1.0 / (1.0 + MIN_LOBE_WIDTH + s.roughness * s.roughness - dot(direction.xyz, mirror));
            vec2 weights = solid_angle * vec2(COSINES[quarter] * in_slice * luminance, lobe * lobe * lobe);
            open += weights * quarters[quarter];
            total += weights;
        }
    }
    ao = vec4(open / total, distance_code(position));
}
