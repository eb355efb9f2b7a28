// Soft shadows from the maps that shadow_maps.rs draws (Fernando 2005, "Percentage-Closer Soft Shadows").
// SHADOW_MAPS: the most lights that have one. SHADOW_TAPS: the lookups across a penumbra.
// SEE_THROUGH_CASTERS: there is a second map, of the see-through surfaces.

// The shares of light that other surfaces let by.
struct Shadows {
    // Of the environment's bright sources: their diffuse light, and their reflection.
    vec2 bright;
    vec3 punctual;
    // The sources' true reflection over the prefiltered one, whose lobe is round.
    float lobe_gain;
    // How much each of the two matters, from 0 to 1. It is small on a surface that faces away.
    vec2 weights;
};

#ifdef SHADOW_MAPS
uniform sampler2D u_shadow_maps, u_see_through_maps;
uniform mat4 u_inverse_view;
// The bright sources come first, and then the punctual lights.
uniform int u_source_count;
// From the world to a light's space, whose unit is the model's radius. It shines down its -Z.
uniform mat4 u_to_light[SHADOW_MAPS];
// Each map's near and far planes; its slope, which is 0 for parallel light and 1 for a cube; and its first cell.
uniform vec4 u_map_shapes[SHADOW_MAPS];
// The tangent of each light's angular radius, and a source's share of their light.
uniform vec2 u_light_sizes[SHADOW_MAPS];
// The cells in a row of the maps, and the texels along a cell.
uniform vec2 u_map_cells;
// The luminance of all sources, over their solid angle.
uniform float u_bright_flux;

// A point of a surface, as a light's map sees it. Lengths are in texels.
struct Receiver {
    vec2 corner, place, gradient;
    float depth;
    // A stored depth d lies at (x d + y) / (z d + w).
    vec4 unprojection;
};

// The face of a cube that a direction crosses, as the turn that takes that face to -Z. Its twin is `face_turn` in Rust.
mat3 cube_face(vec3 direction, out float face) {
    vec3 size = abs(direction);
    face = size.z >= max(size.x, size.y) ? 0.0 : size.x >= size.y ? 1.0 : 2.0;
    vec3 axis = vec3(equal(vec3(face), vec3(1.0, 2.0, 0.0)));
    float side = dot(axis, direction) > 0.0 ? 1.0 : 0.0;
    face = 2.0 * face + side;
    return transpose(mat3(axis.zxy, axis.yzx, axis * (1.0 - 2.0 * side)));
}

Receiver receiver(int light, vec3 position, vec3 normal) {
    // A point is lifted by this many texels, and by more where the light grazes it,
    // so that curves do not shade themselves.
    const float LIFT = 0.4, GRAZING_LIFT = 1.2, MIN_FACING = 0.12;
    vec4 shape = u_map_shapes[light];
    float near = shape.x, far = shape.y, slope = shape.z, face = 0.0;
    vec3 p = (u_to_light[light] * vec4(position, 1.0)).xyz, n = safe_normalize(mat3(u_to_light[light]) * normal);
#ifdef LIGHTS
    bool is_parallel = slope == 0.0;
#else
    const bool is_parallel = true;
#endif
    float facing = is_parallel ? n.z : -dot(n, safe_normalize(p)), per_texel = 2.0 / u_map_cells.y;
    n *= facing < 0.0 ? -1.0 : 1.0;
    p += n * mix(GRAZING_LIFT, LIFT, abs(facing)) * per_texel * (is_parallel ? 1.0 : max_component(abs(p)) * slope);
#ifdef LIGHTS
    mat3 turn = cube_face(slope == 1.0 ? p : vec3(0.0, 0.0, -1.0), face);
    p = turn * p;
    n = turn * n;
#endif
    float depth = is_parallel ? -p.z : max(-p.z, 1e-6);
    float texels = 1.0 / (per_texel * (is_parallel ? 1.0 : depth * slope));
    facing = is_parallel ? n.z : -dot(n, p) / depth;
    float cell = shape.w + face, row = floor((cell + 0.5) / u_map_cells.x);
    vec4 unprojection = is_parallel ? vec4(far - near, near, 0.0, 1.0) : vec4(0.0, near * far, near - far, far);
    return Receiver(vec2(cell - row * u_map_cells.x, row) * u_map_cells.y, p.xy * texels + 0.5 * u_map_cells.y,
                    n.xy / max(facing, MIN_FACING), depth * texels, unprojection * vec4(texels, texels, 1.0, 1.0));
}

// How much of the light is stopped at an offset in the map, by what stands at least `least` in front of the point.
float blocked(Receiver r, vec2 offset, float least, out float gap) {
    const float BIAS = 0.3;
    vec2 texel = floor(clamp(r.place + offset, 0.0, u_map_cells.y - 1.0));
    // The surface's own plane casts no shadow on it.
    least = max(least, -dot(r.gradient, texel + 0.5 - r.place)) + BIAS;
    float stored = texel_at(u_shadow_maps, ivec2(r.corner + texel)).r;
    vec2 ratio = r.unprojection.xz * stored + r.unprojection.yw;
    gap = r.depth - ratio.x / ratio.y;
    float share = stored < 1.0 && gap > least ? 1.0 : 0.0;
#ifdef SEE_THROUGH_CASTERS
    vec2 sums = texel_at(u_see_through_maps, ivec2(r.corner + texel)).rg;
    ratio = r.unprojection.xz * (sums.x / max(sums.y, 1e-6)) + r.unprojection.yw;
    float glass_gap = r.depth - ratio.x / ratio.y;
    gap = share > 0.0 ? gap : glass_gap;
    share = max(share, glass_gap > least ? 1.0 - exp(-sums.y) : 0.0);
#endif
    return share;
}

// Neighbouring pixels have other values of `stagger`, from 0 to 1, and so fill the gaps between these lookups.
float visibility(int light, vec3 position, vec3 normal, vec2 heading, float stagger) {
    // In texels. It hides the map's own steps.
    const float MIN_RADIUS = 1.3;
    // Blockers are looked for in a cone this much wider than the light, since one beside the point still hides a part.
    const float CONE_SLACK = 2.0;
    const int SEARCH_TAPS = (2 * SHADOW_TAPS + 2) / 3;
    // A turn by the golden angle.
    const mat2 TURN = mat2(-0.73737, 0.67549, -0.67549, -0.73737);
    Receiver r = receiver(light, position, normal);
    float size = u_light_sizes[light].x, steepness = 1.0 / (CONE_SLACK * size), gap;
#ifdef CLEAR_GLASS
    // Only its highlights take a shadow, and its many layers are costly.
    return 1.0 - blocked(r, vec2(0.0), MIN_RADIUS, gap);
#endif
    float farthest = max(size * min(r.depth, 0.6 * u_map_cells.y), MIN_RADIUS);
    float share = blocked(r, vec2(0.0), 0.0, gap);
    vec2 sum = vec2(gap, 1.0) * share;
    for (int tap = 0; tap < SEARCH_TAPS; tap++) {
        float radius = farthest * (float(tap) + stagger) / float(SEARCH_TAPS);
        heading = TURN * heading;
        share = blocked(r, heading * radius, (radius - MIN_RADIUS) * steepness, gap);
        sum += vec2(gap, 1.0) * share;
    }
    // Where the search found nothing, its gaps are searched as widely.
    float penumbra = sum.y > 0.0 ? max(size * sum.x / sum.y, MIN_RADIUS) : farthest, hidden = 0.0;
    for (int tap = 0; tap < SHADOW_TAPS; tap++) {
        float radius = penumbra * sqrt((float(tap) + stagger) / float(SHADOW_TAPS));
        heading = TURN * heading;
        hidden += blocked(r, heading * radius, (radius - MIN_RADIUS) * steepness * (sum.y > 0.0 ? 1.0 : CONE_SLACK),
            gap);
    }
    vec2 outside = abs(r.place - 0.5 * u_map_cells.y) - 0.5 * u_map_cells.y;
    return max(outside.x, outside.y) > penumbra ? 1.0 : 1.0 - hidden / float(SHADOW_TAPS);
}

vec3 towards_source(int source) {
    return safe_normalize(transpose(u_to_light[source])[2].xyz);
}

float lobe_gain(Surface s, vec3 v) {
    // Below these roughnesses a reflection shows the sources' shapes, which discs lack.
    const float SMOOTH = 0.15, ROUGH = 0.4, MAX_GAIN = 4.0;
    // A disc widens a lobe by this share of its radius.
    const float WIDENING = 0.35;
    s.normal = visible_normal(s.normal, v);
    vec4 dfg = dfg_lookup(clamp(dot(s.normal, v), 0.0, 1.0), s.roughness);
    float sum = 0.0, density, ray_weight;
    for (int source = 0; source < u_source_count; source++) {
        float alpha =
            clamp(length(vec2(s.roughness * s.roughness, WIDENING * u_light_sizes[source].x)), MIN_ALPHA, 1.0);
        vec3 l = towards_source(source) * mat3(u_inverse_view);
        sum += u_light_sizes[source].y * specular_share(s, alpha, v, dfg, l, density, ray_weight);
    }
    float gain = sum * u_bright_flux / max(reflection(s.normal, v, s.roughness, dfg).a, 1e-9);
    return mix(1.0, min(gain, MAX_GAIN), smoothstep(SMOOTH, ROUGH, s.roughness));
}

// `facet` is the normal of the surface's plane. The pattern of lookups repeats every three pixels each way.
Shadows cast_shadows(Surface s, vec3 position, vec3 facet) {
    const float MIN_LOBE_WIDTH = 0.02;
#ifdef ONE_PATTERN
    // Nothing will average neighbours, and faint bands show less than a grid of dots.
    const vec2 cell = vec2(1.0, 0.0);
#else
    vec2 cell = mod(floor(whole_pixel()), 3.0);
#endif
    float angle = (cell.x + 3.0 * cell.y) * (2.0 * PI / 9.0);
    float stagger = (mod(4.0 * cell.x + 3.0 * cell.y + 3.0 * cell.x * cell.y, 9.0) + 0.5) / 9.0;
    mat3 to_world = mat3(u_inverse_view);
    vec3 point = (u_inverse_view * vec4(position, 1.0)).xyz, normal = to_world * s.normal;
    vec3 mirror = to_world * reflect(-towards_eye(position), s.normal);
    vec2 heading = vec2(cos(angle), sin(angle)), lit = vec2(0.0), total = vec2(1e-12);
    for (int source = 0; source < u_source_count; source++) {
        vec3 l = towards_source(source);
        vec2 size = u_light_sizes[source];
        float lobe = 1.0 / (1.0 + MIN_LOBE_WIDTH + s.roughness * s.roughness - dot(l, mirror));
        vec2 weights = size.y * max(dot(normal, l), 0.1 * BEHIND) * vec2(1.0, lobe * lobe);
        lit += weights * visibility(source, point, to_world * facet, heading, stagger);
        total += weights;
    }
    Shadows shadows = Shadows(lit / total, vec3(1.0), 1.0, vec2(total.x, 1.0));
#ifdef BOUNCE
    shadows.lobe_gain = lobe_gain(s, towards_eye(position));
#endif
#ifdef LIGHTS
    vec3 arriving = vec3(0.0), facing = vec3(1e-20), all = vec3(1e-20);
    for (int index = 0; index < u_light_count; index++) {
        vec4 l;
        vec3 light = illuminance(index, position, l), weights = light * max(dot(s.normal, l.xyz), BEHIND);
        arriving += weights * visibility(u_source_count + index, point, to_world * facet, heading, stagger);
        facing += weights;
        all += light;
    }
    shadows.punctual = arriving / facing;
    shadows.weights.y = luminance(facing) / luminance(all);
#endif
    shadows.weights = clamp(4.0 * shadows.weights, 0.05, 1.0);
    return shadows;
}
#endif
