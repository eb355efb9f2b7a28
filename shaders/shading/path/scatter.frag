// Takes each sample's path one surface further, or begins its next path. It leaves three rays to be cast: one onwards,
// one to a bright source, and one to a punctual light or an emissive surface. It also leaves what each is worth.
//
// At the first surface those are weights, from which gather.frag finds the shares of light that arrive. The lighting
// pass multiplies its exact, unshadowed light by those shares (Heitz et al. 2018), so open surfaces have no noise.
uniform sampler2D u_core, u_glass, u_path, u_origin, u_directions;
// The waves in which a path may begin, this one's number, and that of the last.
uniform int u_quota, u_wave, u_last_wave;
// Within this distance of a punctual light nothing casts a shadow.
uniform float u_light_clearance;
layout(location = 0) out vec4 next_path;
// The rays' origin, and the length of the last; it is negative for a punctual light.
layout(location = 1) out vec4 origin;
layout(location = 2) out vec4 directions;
// Its alpha is how densely such rays are spread, if emitters were aimed at too.
layout(location = 3) out vec4 on_miss;
layout(location = 4) out vec4 on_bright;
// Its alpha is 1 for a punctual light.
layout(location = 5) out vec4 on_local;

#define LOAD(picture) texel_at(picture, ivec2(gl_FragCoord.xy))

// Where a path stands.
struct Vertex {
    Surface s;
    vec3 position, v;
    // The offset that takes a ray clear of the surface, on the side that is seen.
    vec3 lift;
    // The index of refraction beyond thick glass, over that before it; else 0.
    float ior;
};

// Goes on to the surface that the path's ray has hit, or else back to the G-buffer's.
Vertex advance(inout Path path) {
    // Rays start this far off the surface: in samples at the first, and in shares of the distance to the eye after it.
    const float TOWARDS_EYE = 0.7, ALONG_NORMAL = 0.3, LIFT = 5e-5;
    // After a diffuse bounce surfaces are at least this rough, which spreads caustics rather than leaving specks.
    const float MIN_ROUGHNESS = 0.5;
    vec4 core = LOAD(u_hit_core);
    Hit hit = unpack_hit(core, LOAD(u_hit_extra));
    int enclosure = path.depth == 0 ? MAX_ENCLOSURE : (3 * path.enclosure + (hit.is_hit ? MAX_ENCLOSURE + 3 : 0)) / 4;
    bool goes_on = hit.is_hit && !hit.is_unlit && !path.is_last && max_component(path.throughput) > 0.0;
    if (!goes_on) {
        bool begins = u_wave < u_quota;
        path = Path(vec3(begins), 0, 0, false, false, 0, path.count + int(begins));
    }
    path.enclosure = enclosure;

    Vertex x;
    vec4 first = LOAD(u_core);
    x.s = unpack_core(goes_on ? core : first);
    vec3 seen = view_position(whole_pixel() / u_resolution, first.w), ray = ray_direction(LOAD(u_directions));
    x.position = goes_on ? LOAD(u_origin).xyz + ray * core.w : seen;
    x.v = goes_on ? -ray : towards_eye(seen);
    float sample_size = view_height(seen) / u_resolution.y;
    x.lift = goes_on ? hit.facet * LIFT * (length(x.position) + core.w)
                     : (x.v * TOWARDS_EYE + x.s.normal * ALONG_NORMAL) * sample_size;
    x.s.normal = visible_normal(x.s.normal, x.v);
    x.s.roughness = max(x.s.roughness, path.is_diffuse ? MIN_ROUGHNESS : 0.0);
    x.ior = 0.0;
#ifdef GLASS_HITS
    vec4 glass = LOAD(u_hit_glass);
    // A hit has its transmission in the place of a G-buffer's occlusion.
    x.s.transmission = goes_on ? x.s.occlusion : 0.0;
    x.ior = !goes_on ? 0.0 : hit.is_inside && glass.a > 0.0 ? 1.0 / glass.a : glass.a;
    if (goes_on && hit.is_inside && glass.a > 0.0) {
        path.throughput *= exp(-glass.rgb * core.w);
        // Its colour was taken on the way in.
        x.s.base = mix(x.s.base, vec3(1.0), x.s.transmission);
    }
#ifdef REFRACTED_SUM
    x.s.transmission = goes_on ? x.s.transmission : LOAD(u_glass).x;
    x.ior = goes_on ? x.ior : LOAD(u_glass).y;
#endif
#endif
    return x;
}

// The chances of the three lobes. At the first surface each is averaged by itself, so none may be rare.
vec3 lobe_chances(mat3 lobes, bool is_first, bool is_thick) {
    const float MIN_FIRST_CHANCE = 0.4;
    vec3 chances = vec3(max_component(lobes[0]), max_component(lobes[1]), max_component(lobes[2]));
    if (is_first) {
        // Blending shows what is behind thin glass.
        chances.z *= float(is_thick);
        chances = max(chances, MIN_FIRST_CHANCE * max_component(chances) * sign(chances));
    }
    chances.y += 1e-9;
    return chances / (chances.x + chances.y + chances.z);
}

// Chooses the way onwards in a lobe. `crosses` is whether that is through the surface.
vec3 scattered(Vertex x, int lobe, vec2 numbers, out bool crosses) {
    mat3 frame = frame_about(x.s.normal);
    vec3 facet = frame * visible_facet(x.v * frame, max(x.s.roughness * x.s.roughness, 1e-4), numbers);
    vec3 through = x.ior > 0.0 ? refract(-x.v, facet, 1.0 / x.ior) : -x.v;
    crosses = lobe == REFRACTED_LOBE && through != vec3(0.0);
    vec3 diffuse = frame * normalize(on_cap(-0.9999, numbers) + vec3(0.0, 0.0, 1.0));
    return crosses ? through : lobe == DIFFUSE_LOBE ? diffuse : reflect(-x.v, facet);
}

void main() {
    // A ray that misses reads the environment as blurred as this roughness would, or as this share of its lobe's.
    const float DIFFUSE_BLUR = 0.375, BLUR_SHARE = 0.4;
    // Between these roughnesses, the reflection of the bright sources passes from the lobe's ray to the shadow ray.
    const float SMOOTH = 0.2, ROUGH = 0.5;
    // A path with less throughput may end early, and is made up for by those that do not.
    const float MIN_THROUGHPUT = 0.25;
    Path path = unpack_path(LOAD(u_path));
    Vertex x = advance(path);
    Surface s = x.s;
    bool is_first = path.depth == 0, is_alive = max_component(path.throughput) > 0.0;
    vec4 numbers = path_numbers(path, u_quota), more = fract(numbers.zwxy * vec4(37.0, 61.0, 43.0, 53.0));

    float n_v = clamp(dot(s.normal, x.v), 0.0, 1.0);
    vec4 dfg = dfg_lookup(n_v, s.roughness);
    LayerWeights weights = layer_weights(s, n_v, dfg);
    mat3 lobes = mat3(diffuse_weight(s, weights), weights.specular, weights.diffuse * s.transmission);
    // After the first surface glass only refracts, since its rare reflections would be specks.
    vec3 passed = is_first ? vec3(0.0) : lobes[1] * s.transmission * (1.0 - s.metallic);
    lobes += mat3(vec3(0.0), -passed, passed * s.base);
    vec3 chances = lobe_chances(lobes, is_first, x.ior > 0.0);
    int lobe = numbers.z < chances.x ? DIFFUSE_LOBE : numbers.z < 1.0 - chances.z ? SPECULAR_LOBE : REFRACTED_LOBE;
    vec3 taken = vec3(equal(ivec3(lobe), ivec3(DIFFUSE_LOBE, SPECULAR_LOBE, REFRACTED_LOBE)));
    bool crosses;
    vec3 onwards = scattered(x, lobe, numbers.xy, crosses);
    vec4 sky = radiance_roughly(onwards,
        lobe == DIFFUSE_LOBE ? DIFFUSE_BLUR : is_first && lobe == SPECULAR_LOBE ? 0.0 : BLUR_SHARE * s.roughness);
    float bright_weight;
    vec4 bright = towards_bright(s.normal, numbers.w, more.x, bright_weight);

    // The last surface stands for all that would follow it, as many as its surroundings are closed. The ambient light
    // that they would find is left to gather.frag.
    path.is_last = u_wave == u_last_wave || path.depth == MAX_DEPTH - 1;
    vec3 albedo = min(lobes[0] + 0.5 * lobes[1], 0.9), throughput = path.throughput;
    vec3 own_share = path.is_last ? 1.0 - albedo * float(path.enclosure) / float(MAX_ENCLOSURE) : vec3(1.0);
    throughput /= own_share;
    // Sun and lamps fall unevenly, so their light here says less about the surfaces that would follow.
    vec3 for_shadow_rays = throughput * sqrt(own_share);
    float alpha = max(s.roughness * s.roughness, MIN_ALPHA), density, ray_weight;
    specular_share(s, alpha, x.v, dfg, onwards, density, ray_weight);
    float ray_density = dot(taken.xy, vec2(dot(s.normal, onwards) / PI, density));
    vec3 by_this_lobe = throughput * (is_first ? vec3(1.0) : lobes * taken / dot(chances, taken));
    path.throughput = by_this_lobe * (lobe == SPECULAR_LOBE ? ray_weight : 1.0);

    vec4 highlight = reflection(s.normal, x.v, s.roughness, dfg);
    float roughness_share = smoothstep(SMOOTH, ROUGH, s.roughness);
    // Shadow rays pass through glass, so a diffuse path has already had the bright sources that are behind it.
    mat3 beyond =
        mat3(vec3(0.0), bright_part(highlight) * (1.0 - roughness_share), bright_part(sky) * float(!path.is_diffuse));
    on_miss = vec4(path.throughput * own_share * (ambient_part(sky) + beyond * taken), 0.0);
    on_bright =
        vec4(lobes[0] * bright_part(irradiance(s.normal)) + lobes[1] * bright_part(highlight) * roughness_share, 0.0);
    on_bright.rgb *= for_shadow_rays;
    if (is_first) {
        // A trace of weight keeps a share defined where its light is too faint to be drawn.
        const float TRACE = 1e-3;
        float ambient = luminance(ambient_part(sky)) * u_bright_scale + TRACE;
        // Both rays may find a bright source's reflection, and share it by the balance heuristic (Veach 1997).
        float found = sky.a * u_bright_scale;
        float by_lobe = ray_weight * density * found / (chances.y * density + found + 1e-9);
        float aimed = specular_share(s, alpha, x.v, dfg, bright.xyz, density, found) * bright_weight
            / max(dot(s.normal, bright.xyz), 1e-6);
        aimed *= bright.w / (chances.y * density + bright.w + 1e-9);
        on_miss.rgb = lobe == REFRACTED_LOBE ? sky.rgb : vec3(ambient, by_lobe + TRACE, ray_weight);
        on_bright = vec4(bright_weight + TRACE, aimed,
            vec2(luminance(ambient_part(highlight)), highlight.a) * u_bright_scale + TRACE);
    }

    vec3 start = x.position + x.lift * (crosses ? -1.0 : 1.0);
    vec4 local = vec4(0.0, 0.0, 1.0, 0.0);
    on_local = vec4(0.0);
#ifdef EMITTERS
    // A ray stops this share short of the emitter that it aims at.
    const float SHORT = 0.995;
    vec4 emitter = towards_emitter(start, numbers.w, local);
    float spread = max(dot(s.normal, local.xyz), 0.0) / PI;
    float shine = specular_share(s, alpha, x.v, dfg, local.xyz, density, ray_weight);
    on_local.rgb = by_this_lobe * emitter.rgb * dot(taken.xy, vec2(spread, shine))
        / (dot(taken.xy, vec2(spread, density)) + emitter.a + 1e-20);
    on_miss.a = ray_density;
    local.w *= SHORT;
#endif
#ifdef LIGHTS
    vec4 l;
    vec3 light = towards_punctual(start, s.normal, more.z, l) * for_shadow_rays;
    light *= is_first
        ? vec3(max(dot(s.normal, l.xyz), BEHIND)) : reflected_from(l.xyz, s, weights, x.v) / (1.0 - EMITTER_CHANCE);
    if (more.w >= EMITTER_CHANCE) {
        on_local = vec4(light, 1.0);
        local = vec4(l.xyz, -max(l.w - u_light_clearance, 1e-9));
    }
#endif

    float survival = min(max_component(path.throughput) / MIN_THROUGHPUT, 1.0);
    path.throughput *= fract(more.x * 29.0) < survival ? 1.0 / survival : 0.0;
    path.first_lobe = is_first ? lobe : path.first_lobe;
    path.is_diffuse =
        path.is_diffuse || lobe == DIFFUSE_LOBE || lobe == SPECULAR_LOBE && s.roughness > BLURRING_ROUGHNESS;
    path.depth = is_alive ? path.depth + 1 : 0;
    next_path = pack_path(path);
    origin = vec4(start, local.w);
    directions = vec4(octahedral_encode(onwards), pack_direction(bright.xyz), pack_direction(local.xyz)) + 1.0;
    // No ray is cast for nothing.
    directions *= vec4(is_alive)
        * vec4(1.0, 1.0, bright_weight > 0.0 && bright.w > 0.0, max_component(on_local.rgb) > 0.0);
    on_miss = min(on_miss, MAX_LIGHT);
    on_bright = min(on_bright, MAX_LIGHT);
    on_local = min(on_local, MAX_LIGHT);
}
