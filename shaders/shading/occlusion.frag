// Ambient occlusion by visibility bitmasks (Therrien, Levesque and Gilet 2023), once for each pixel.
// Each slice of the hemisphere is 32 sectors, and each surface found along it closes the sectors that it covers.
// Neighbouring pixels try other slices, and `smooth.frag` joins each 3x3 block.
uniform sampler2D u_depth, u_core;
// The depth of the whole picture, which in a tile is more than `u_depth` holds.
uniform sampler2D u_occluders;
// The environment's brightness in a direction d, blurred, is dot(vec4(d, 1), u_glow * vec4(d, 1)).
uniform mat4 u_glow;
out vec4 openness;

const int SLICES = 2, STEPS = 5;

vec3 position_at(ivec2 texel) {
    float depth = texelFetch(u_depth, clamp(texel, ivec2(0), textureSize(u_depth, 0) - 1), 0).r;
    return view_position(((vec2(texel) + 0.5) / float(SCALE) + rtt_tile_origin) / u_resolution, depth);
}

// The step along the surface, taken on the side that does not cross an edge.
vec3 surface_step(ivec2 texel, ivec2 offset, vec3 position) {
    vec3 ahead = position_at(texel + offset) - position, behind = position - position_at(texel - offset);
    return abs(ahead.z) < abs(behind.z) ? ahead : behind;
}

// The sector, from 0 to 32, of a direction given along and above the surface.
uint sector(vec2 direction, float side) {
    return uint(16.5 + 16.0 * (direction.y > 0.0 ? direction.x / (abs(direction.x) + direction.y) : side));
}

uint sectors_below(uint count) {
    return count >= 32u ? 0xffffffffu : (1u << (count & 31u)) - 1u;
}

// The share of closed sectors in each quarter of a slice.
vec4 closed_quarters(uint bits) {
    bits -= (bits >> 1) & 0x55555555u;
    bits = (bits & 0x33333333u) + ((bits >> 2) & 0x33333333u);
    bits += bits >> 4;
    return vec4(ivec4((uvec4(bits) >> uvec4(0u, 8u, 16u, 24u)) & 15u)) / 8.0;
}

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    // The same sample as in `cover.frag`.
    float depth = texelFetch(u_depth, texel, 0).r, other = texelFetch(u_depth, texel + SCALE - 1, 0).r;
    texel += other < depth ? SCALE - 1 : 0;
    vec2 place = ((vec2(texel) + 0.5) / float(SCALE) + rtt_tile_origin) / u_resolution;
    vec3 position = view_position(place, min(depth, other)), v = towards_eye(position);
    vec3 n = unit(cross(surface_step(texel, ivec2(1, 0), position), surface_step(texel, ivec2(0, 1), position)));
    n = unit(n + v * max(0.05 - dot(n, v), 0.0));
    Surface s = unpack_core(texelFetch(u_core, texel, 0));
    vec3 mirror = unit(mix(reflect(-v, s.normal), s.normal, s.roughness * s.roughness));

    // The model's radius is 1. Close up, the picture's size sets the scale.
    float height = view_height(position), size = min(1.0, 0.6 * height * sqrt(u_resolution.x / u_resolution.y));
    float farthest = 0.8 * size / height * u_resolution.y, nearest = max(1.0, farthest / 160.0);
    float growth = pow(max(farthest / nearest, 1.0), 1.0 / float(STEPS));
    float bias = 0.15 * height / min(u_resolution.y, 1024.0);
    vec2 cell = mod(floor(whole_pixel()), 3.0), grid = vec2(textureSize(u_occluders, 0));
    float turn = (cell.x + 3.0 * cell.y + 0.5) / 9.0, stagger = (mod(cell.y + 3.0 * (cell.x + cell.y), 9.0) + 0.5) / 9.0;

    vec2 open = vec2(0.0), total = vec2(1e-9);
    for (int slice = 0; slice < SLICES; slice++) {
        float angle = (float(slice) + turn) * PI / float(SLICES);
        vec2 heading = vec2(cos(angle), sin(angle));
        vec3 across = unit(vec3(heading, 0.0) - v * dot(v.xy, heading));
        vec2 leaning = vec2(dot(n, across), dot(n, v));
        float in_slice = length(leaning);
        vec3 up = (across * leaning.x + v * leaning.y) / in_slice, along = (across * leaning.y - v * leaning.x) / in_slice;
        vec3 rise = n / in_slice;
        vec2 eye = vec2(dot(v, along), dot(v, rise));
        uint closed = 0u;
        float distance_in_pixels = nearest * pow(growth, fract(stagger + 0.5 * float(slice))), side = 1.0;
        for (int tap = 0; tap < 2 * STEPS; tap++) {
            vec2 target = floor((place + heading * side * distance_in_pixels / u_resolution) * grid);
            vec2 inside = clamp(target, vec2(0.0), grid - 1.0);
            float found = texelFetch(u_occluders, ivec2(inside), 0).r;
            vec3 offset = view_position((inside + 0.5) / grid, found) - position;
            vec2 front = vec2(dot(offset, along), dot(offset, rise) - bias);
            float thickness = 0.15 * size + distance_in_pixels * height / u_resolution.y;
            uint covered = sectors_below(sector(front, side)) ^ sectors_below(sector(front - eye * thickness, side));
            closed |= found < 1.0 && inside == target ? covered : 0u;
            distance_in_pixels *= side < 0.0 ? growth : 1.0;
            side = -side;
        }
        const vec4 SINES = vec4(-0.8944, -0.3827, 0.3827, 0.8944), COSINES = vec4(0.4472, 0.9239, 0.9239, 0.4472);
        vec4 quarters = 1.0 - closed_quarters(closed);
        for (int quarter = 0; quarter < 4; quarter++) {
            vec4 direction = vec4(along * SINES[quarter] + up * COSINES[quarter], 1.0);
            float solid_angle = abs(dot(direction.xyz, across)) + 0.05;
            float glow = max(dot(direction, u_glow * direction), 0.05);
            float lobe = 1.0 / (1.05 + s.roughness - dot(direction.xyz, mirror));
            vec2 weights = solid_angle * vec2(COSINES[quarter] * in_slice * glow, lobe * lobe * lobe);
            open += weights * quarters[quarter];
            total += weights;
        }
    }
    openness = vec4(open / total, distance_code(position));
}
