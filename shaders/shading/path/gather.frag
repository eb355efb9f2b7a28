// Adds what a wave of rays has found to each sample's sums. Each *_SUM is the number of an attachment.
uniform sampler2D u_path, u_directions, u_on_miss, u_on_bright, u_on_local;
uniform float u_bright_scale;
out vec4 sums[SUMS];

#define LOAD(picture) texel_at(picture, ivec2(gl_FragCoord.xy))

void main() {
    Path path = unpack_path(LOAD(u_path));
    vec4 core = LOAD(u_hit_core), on_miss = LOAD(u_on_miss), on_bright = LOAD(u_on_bright), on_local = LOAD(u_on_local);
    Hit hit = unpack_hit(core, LOAD(u_hit_extra));
    float is_first = float(path.depth == 1), misses = float(!hit.is_hit);
    // Light that is still trapped in glass would come out in the end.
    bool is_trapped = path.is_last && path.first_lobe == REFRACTED_LOBE && !path.is_diffuse && hit.is_inside;
    misses = is_trapped ? 1.0 : misses;
    // So would that of a last ray, if its sample's other rays often do.
    float openness = min(3.0 * (1.0 - float(path.enclosure) / float(MAX_ENCLOSURE)), 1.0);
    Surface found = unpack_core(core);
    vec3 escaping = hit.is_hit && path.is_last && !hit.is_unlit ? found.base * openness : vec3(0.0);
    vec3 taken = vec3(equal(ivec3(path.first_lobe), ivec3(DIFFUSE_LOBE, SPECULAR_LOBE, REFRACTED_LOBE)));
    taken *= float(path.depth > 0);

    vec3 emitted = hit.is_hit ? path.throughput * hit.emissive : vec3(0.0);
#ifdef EMITTERS
    // The balance heuristic (Veach 1997).
    float density = emitter_density(hit.emissive, core.w, dot(hit.facet, ray_direction(LOAD(u_directions))));
    emitted *= on_miss.a > 0.0 && !hit.is_unlit ? on_miss.a / (on_miss.a + density) : 1.0;
#endif
    vec3 light = emitted + on_local.rgb * hit.local_visibility * (1.0 - is_first * on_local.a)
        + on_miss.rgb * misses * is_first * taken.z;
    // One rare find after a bounce would stay a speck, so it counts for at most this many times white.
    const float MAX_INDIRECT = 10.0;
    vec3 indirect = (on_bright.rgb * hit.bright_visibility + on_miss.rgb * max(escaping, misses)) * (1.0 - is_first);
    light += indirect * min(MAX_INDIRECT / max(luminance(indirect) * u_exposure, 1e-9), 1.0);
    sums[BOUNCED_SUM] = vec4(light, is_first) * taken.x;
    sums[REFLECTED_SUM] = vec4(light, is_first * on_miss.z) * taken.y;
#ifdef REFRACTED_SUM
    sums[REFRACTED_SUM] = vec4(light, is_first) * taken.z;
#endif
    // Each pair is the weight that arrives, and the whole weight.
    vec2 open = vec2(misses, 1.0) * is_first, lit = vec2(hit.bright_visibility, 1.0) * is_first;
    sums[VISIBLE_SUM] = vec4(open * on_miss.x * taken.x, lit * on_bright.x);
    vec2 mirrored = vec2(on_miss.x * on_miss.z, on_miss.y) * taken.y * is_first, aimed = lit * on_bright.y;
    vec2 arriving = mirrored * misses + vec2(0.0, aimed.x);
#ifdef GROUND
    vec2 whole = mirrored + vec2(0.0, aimed.y);
#else
    // The reflection is measured against the prefiltered one, which also makes up for that one's shape.
    vec2 whole = on_bright.zw * vec2(on_miss.z * taken.y, 1.0) * is_first;
#endif
    sums[MIRRORED_SUM] = vec4(arriving.x, whole.x, arriving.y, whole.y);
    // For the filter: what is seen in the surface or through it, its square, and two numbers that tell apart the
    // colours and the slopes of the matt surfaces that are seen there. The weights have only to be unlike.
    float seen = luminance(light) * (1.0 - taken.x) + (arriving.x + arriving.y) / u_bright_scale;
    seen = min(seen * u_exposure, MAX_INDIRECT);
    bool is_matt = hit.is_hit && !hit.is_unlit && !path.is_diffuse && path.depth > 0
        && (found.roughness > BLURRING_ROUGHNESS || found.metallic + found.occlusion < 0.5);
    vec2 guide = vec2(1.0, dot(hit.facet, vec3(0.5, 0.8, 0.3)))
        + sqrt(found.base) * mat2x3(2.4, 1.2, 0.2, -0.6, 0.8, 2.0);
    sums[MOMENTS_SUM] = vec4(seen, seen * seen, is_matt ? guide : vec2(0.0));
#ifdef LIGHTS
    vec4 punctual = on_local * on_local.a * is_first;
    sums[ARRIVING_SUM] = punctual * hit.local_visibility;
    sums[PUNCTUAL_SUM] = punctual;
#endif
}
