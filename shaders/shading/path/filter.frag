// One step of an a-trous filter over the paths' sums (Dammertz et al. 2010). A neighbour counts as far as it lies on
// the same surface, and as far as noise can explain how it differs.
uniform sampler2D u_core;
// The samples between taps, and how many samples' paths each texel already stands for.
uniform int u_step;
uniform float u_pooled, u_texels_per_pixel;
out vec4 filtered[SUMS];

// The variance that is allowed, as a multiple of what is expected. Larger values are smoother and less sharp.
const float SHADOW_NOISE = 5.0, REFLECTION_NOISE = 16.0;
// A texel with fewer paths than these is too noisy to judge its neighbours by, and from these on it is trusted.
const float FEW_PATHS = 3.0, ENOUGH_PATHS = 12.0;
// A reflection is blurred over this many pixels for each unit of its lobe's width, and at least over the next:
// where it shows the environment or another mirror, and where it shows a matt surface.
const float REFLECTION_REACH = 100.0, MIN_REACH = 0.75, MATT_REACH = 6.0;
// The squared difference of guides that is let by in a mirror, and the more for each unit of a lobe's width.
const float GUIDE_SLACK = 0.08, GUIDE_NOISE = 20.0;

#define LOAD(sum) sums[sum] = texel_at(u_sums[sum], texel);
#define STORE(sum) filtered[sum] = totals[sum] / weights[sum];

float falloff(float squared) {
    float root = max(1.0 - 0.25 * squared, 0.0);
    return root * root;
}

// Of two shares, each as its arriving and whole weights, from so many paths.
float alike_shares(vec2 own, vec2 other, float paths) {
    vec2 shares = vec2(own.x, other.x) / max(vec2(own.y, other.y), 1e-30);
    float middle = 0.5 * (shares.x + shares.y), gap = shares.x - shares.y;
    // A share from a small weight says little.
    paths *= 2.0 * min(own.y, other.y) / max(own.y + other.y, 1e-30);
    // The next texel always counts this much, which smooths a hard shadow's steps.
    const float ANTIALIASING = 0.3;
    float weight = falloff(gap * gap * paths / (SHADOW_NOISE * 2.0 * (middle * (1.0 - middle) + 0.01)));
    return max(weight, u_step == 1 ? ANTIALIASING : 0.0);
}

// A sample's count of paths.
float path_count(vec4 sums[SUMS]) {
#ifdef REFRACTED_SUM
    return sums[BOUNCED_SUM].a + sums[REFLECTED_SUM].a + sums[REFRACTED_SUM].a;
#else
    return sums[BOUNCED_SUM].a + sums[REFLECTED_SUM].a;
#endif
}

// The mean of what is seen in a surface, that mean's variance, and the guides of the matt surfaces that are seen.
vec4 statistics(vec4 sums[SUMS]) {
    // Differences of this share are always let by.
    const float SLACK = 0.01, MATT_VARIANCE = 1.5;
    float count = max(path_count(sums), 1e-3);
    vec2 moments = sums[MOMENTS_SUM].xy / count;
    vec2 guides = sums[MOMENTS_SUM].zw / max(count - sums[BOUNCED_SUM].a, 1e-3);
    // A path brings a matt surface's light in several waves, whose squares understate its variance.
    float square = moments.x * moments.x;
    float variance = max(moments.y - square, MATT_VARIANCE * square * min(guides.x, 1.0));
    return vec4(moments.x, variance / (count * u_pooled) + SLACK * SLACK * square + 1e-12, guides);
}

void main() {
    // A neighbour is off the surface from this sine above its plane, or from this
    // many times its distance in the picture.
    const float MAX_RISE = 0.5, MAX_STRETCH = 12.0;
    // The squared angle between normals over which even a mirror is blurred.
    const float MIN_TURN = 0.015;
    // Between these roughnesses a reflection loses the edges that are worth keeping.
    const float SMOOTH = 0.3, ROUGH = 0.6;
    ivec2 here = ivec2(gl_FragCoord.xy), texel = here, last = textureSize(u_core, 0) - 1;
    vec4 core = texel_at(u_core, here), sums[SUMS], own[SUMS], totals[SUMS], weights[SUMS];
    Surface s = unpack_core(core);
    vec3 position = view_position(whole_pixel() / u_resolution, core.w);
    float spacing = view_height(position) / u_resolution.y * float(u_step), alpha = s.roughness * s.roughness;
    EACH_SUM(LOAD)
    for (int sum = 0; sum < SUMS; sum++) {
        own[sum] = totals[sum] = sums[sum];
        weights[sum] = vec4(1.0);
    }
    float paths = path_count(own) * u_pooled, trust = smoothstep(FEW_PATHS, ENOUGH_PATHS, paths);
    paths *= trust;
    vec4 own_light = statistics(own);
    // A matt surface is as noisy in a mirror as it is itself, and its guides keep its edges.
    float reach = max(REFLECTION_REACH * alpha, mix(MIN_REACH, MATT_REACH, min(own_light.z, 1.0)));
    float sharp_reach = falloff(pow(float(u_step) / (reach * u_texels_per_pixel), 2.0));
    float smoothness = 1.0 - smoothstep(SMOOTH, ROUGH, s.roughness);
    for (int tap = 0; tap < 8; tap++) {
        int cell = tap < 4 ? tap : tap + 1;
        ivec2 offset = ivec2(cell % 3, cell / 3) - 1;
        texel = clamp(here + offset * u_step, ivec2(0), last);
        core = texel_at(u_core, texel);
        EACH_SUM(LOAD)
        vec3 apart = view_position((vec2(texel) + 0.5 + rtt_tile_origin) / u_resolution, core.w) - position;
        float cosine = max(dot(s.normal, unpack_direction(core.x)), 0.0), far = dot(apart, apart) + 1e-30;
        float rise = dot(apart, s.normal), turn = 2.0 - 2.0 * cosine;
        float weight = ((cell & 1) == 0 ? 0.25 : 0.5) * falloff(4.0 * rise * rise / (MAX_RISE * MAX_RISE * far))
            * falloff(far * 4.0 / (MAX_STRETCH * MAX_STRETCH * spacing * spacing)) * falloff(10.0 * turn);
        // An empty sample has no paths, and anything in its G-buffer.
        bool is_surface = sums[VISIBLE_SUM].w > 0.0;
        weight = is_surface ? weight : 0.0;
        float sharp = is_surface ? weight * sharp_reach * falloff(turn / (alpha * alpha + MIN_TURN)) : 0.0;

        vec4 light = statistics(sums), taken[SUMS];
        vec4 gaps = light - own_light;
        float deviation = gaps.x * gaps.x / ((light.y + own_light.y) * REFLECTION_NOISE);
        deviation += dot(gaps.zw, gaps.zw) / (GUIDE_SLACK + GUIDE_NOISE * alpha);
        sharp *= falloff(deviation * smoothness * trust);
        taken[BOUNCED_SUM] = vec4(weight);
        taken[REFLECTED_SUM] = vec4(sharp);
        taken[MOMENTS_SUM] = vec4(sharp);
        taken[VISIBLE_SUM] = weight * vec2(alike_shares(own[VISIBLE_SUM].xy, sums[VISIBLE_SUM].xy, 0.25 * paths),
                                           alike_shares(own[VISIBLE_SUM].zw, sums[VISIBLE_SUM].zw, paths)).xxyy;
        taken[MIRRORED_SUM] = taken[REFLECTED_SUM];
#ifdef LIGHTS
        taken[PUNCTUAL_SUM] = taken[ARRIVING_SUM] = vec4(weight * alike_shares(
            vec2(own[ARRIVING_SUM].a, own[PUNCTUAL_SUM].a), vec2(sums[ARRIVING_SUM].a, sums[PUNCTUAL_SUM].a), paths));
#endif
#ifdef REFRACTED_SUM
        taken[REFRACTED_SUM] = vec4(sharp);
#endif
        for (int sum = 0; sum < SUMS; sum++) {
            totals[sum] += sums[sum] * taken[sum];
            weights[sum] += taken[sum];
        }
    }
    EACH_SUM(STORE)
}
