// The light that a surface sends to the eye, from the environment and, with LIGHTS, from punctual lights.
uniform float u_exposure;

// How the layers of a surface share the light that arrives.
struct LayerWeights {
    vec3 diffuse, specular;
    // What the sheen and the coat reflect, and what they let through.
    vec3 sheen;
    float coat, under_sheen;
    // For punctual lights: the reflectance head-on and at a grazing angle.
    vec3 f0, f90;
    // What is scattered through from behind.
    vec3 scattered;
};

// A mapped or interpolated normal can face away from the eye. This turns it just into view.
vec3 visible_normal(vec3 n, vec3 v) {
    const float MIN_N_V = 0.02;
    return normalize(n + v * max(MIN_N_V - dot(n, v), 0.0));
}

LayerWeights layer_weights(Surface s, float n_v, vec4 dfg) {
    vec3 dielectric_gain = multiscatter_gain(s.f0, dfg) * s.specular, metal_gain = multiscatter_gain(s.base, dfg);
    vec3 dielectric = (s.f0 * dfg.x + dfg.y) * dielectric_gain, metal = (s.base * dfg.x + dfg.y) * metal_gain;
    LayerWeights weights = LayerWeights(vec3(0.0), vec3(0.0), vec3(0.0), 0.0, 1.0,
                           mix(s.f0 * dielectric_gain, s.base * metal_gain, s.metallic),
                           mix(dielectric_gain, metal_gain, s.metallic), vec3(0.0));
    weights.specular = mix(dielectric, metal, s.metallic);
#ifdef IRIDESCENCE
    vec3 film = F_Iridescence(mix(s.f0 * s.specular, s.base, s.metallic), s.film_ior, s.film_thickness, n_v);
    weights.specular = mix(weights.specular, film, s.film);
    weights.f0 = mix(weights.f0, film, s.film);
    dielectric = mix(dielectric, film, s.film);
#endif
    weights.diffuse = s.base * (1.0 - s.metallic) * (1.0 - max_component(dielectric));
#ifdef DIFFUSE_TRANSMISSION
    weights.scattered = s.diffuse_transmission.rgb * s.diffuse_transmission.a
        * (1.0 - s.metallic) * (1.0 - max_component(dielectric)) * (1.0 - s.transmission);
#endif
#ifdef SHEEN
    weights.sheen = s.sheen * dfg_lookup(n_v, s.sheen_roughness).z;
    weights.under_sheen = 1.0 - max_component(weights.sheen);
#endif
    return weights;
}

// What is reflected diffusely, after both kinds of transmission have taken their shares.
vec3 diffuse_weight(Surface s, LayerWeights weights) {
    return weights.diffuse * (1.0 - s.transmission) * (1.0 - s.diffuse_transmission.a);
}

// The light in a reflection lobe, whose middle leans from the mirror direction to the normal as it widens.
// Seen at a slant, a smooth lobe is narrower from side to side, so a round one of the same solid angle stands for it.
vec4 reflection(vec3 n, vec3 v, float roughness, vec4 dfg) {
    float narrowing = sqrt(sqrt(max(dot(n, v), 0.1)));
    return radiance(mix(reflect(-v, n), n, dfg.w), roughness * mix(narrowing, 1.0, roughness));
}

vec2 lobe_widths(Surface s) {
    float alpha = s.roughness * s.roughness;
    return vec2(mix(alpha, 1.0, s.anisotropy * s.anisotropy), alpha);
}

vec4 base_reflection(Surface s, vec3 v, vec4 dfg) {
#ifdef ANISOTROPY
    // A stretched lobe is a row of round ones, from facets tilted along the anisotropy.
    const int TAPS = 6;
    // Each is blurred by this share of the stretch, which closes the gaps between them.
    const float TAP_BLUR = 0.2;
    // A reflection fades as it nears the horizon, where it has this weight, at this slope.
    const float HORIZON_WEIGHT = 0.2, HORIZON_SLOPE = 2.0, MIN_WEIGHT = 0.01;
    vec2 alpha = lobe_widths(s);
    float stretch = sqrt(max(alpha.x * alpha.x - alpha.y * alpha.y, 0.0));
    float roughness = sqrt(max(alpha.y, TAP_BLUR * stretch));
    vec4 sum = vec4(0.0);
    float total = 1e-6;
    for (int tap = 0; tap < TAPS; tap++) {
        float quantile = (float(tap) + 0.5) / float(TAPS) * 2.0 - 1.0;
        float slope = stretch * quantile * inversesqrt(1.0 - quantile * quantile);
        vec3 facet = normalize(s.normal + s.anisotropy_direction * slope);
        float above = HORIZON_WEIGHT + HORIZON_SLOPE * dot(reflect(-v, facet), s.normal);
        float weight = max(dot(facet, v), 0.0) * clamp(above, MIN_WEIGHT, 1.0);
        sum += reflection(facet, v, roughness, dfg) * weight;
        total += weight;
    }
    return sum / total;
#else
    return reflection(s.normal, v, s.roughness, dfg);
#endif
}

// A point of light in a perfect mirror would fall between samples.
const float MIN_ALPHA = 0.004;

// What a surface reflects of unit light from `l`.
vec3 reflected_from(vec3 l, Surface s, LayerWeights weights, vec3 v) {
    vec3 n = s.normal, h = safe_normalize(l + v), tangent = any_tangent(n);
#ifdef ANISOTROPY
    tangent = safe_normalize(s.anisotropy_direction - n * dot(n, s.anisotropy_direction) + tangent * 1e-3);
#endif
    float n_l = max(dot(n, l), 0.0);
    vec3 fresnel = mix(weights.f0, weights.f90, F_Schlick(vec3(0.0), max(dot(v, h), 0.0)));
    vec3 light = diffuse_weight(s, weights) / PI
        + fresnel * specular_lobe(n, tangent, max(lobe_widths(s), MIN_ALPHA), v, l, h);
#ifdef SHEEN
    light = light * weights.under_sheen + s.sheen * D_Charlie(s.sheen_roughness, dot(n, h)) * V_Neubelt(dot(n, v), n_l);
#endif
    light *= n_l;
#ifdef DIFFUSE_TRANSMISSION
    light += weights.scattered * weights.under_sheen * max(-dot(n, l), 0.0) / PI;
#endif
#ifdef TRANSMISSION
    // Light from behind comes through as its mirror image would be reflected.
    vec3 mirrored = reflect(l, n);
    light += weights.diffuse * s.transmission * max(-dot(n, l), 0.0)
        * specular_lobe(n, tangent, max(lobe_widths(s), MIN_ALPHA), v, mirrored, safe_normalize(mirrored + v));
#endif
#ifdef CLEARCOAT
    vec3 coat = s.coat_normal;
    vec2 alpha = vec2(max(s.coat_roughness * s.coat_roughness, MIN_ALPHA));
    float lobe = specular_lobe(coat, any_tangent(coat), alpha, v, l, h) * max(dot(coat, l), 0.0);
    light = light * (1.0 - weights.coat) + s.coat * F_Schlick(vec3(DIELECTRIC_F0), dot(v, h)) * lobe;
#endif
    return light;
}

// What the specular lobe reflects of light from `l`, for each unit that it reflects in all.
// `density` is nearly how densely the lobe's rays go there, and `ray_weight` is what such a ray is worth.
float specular_share(Surface s, float alpha, vec3 v, vec4 dfg, vec3 l, out float density, out float ray_weight) {
    vec3 n = s.normal, h = safe_normalize(l + v);
    float f0 = mix(DIELECTRIC_F0, luminance(s.base), s.metallic);
    vec3 cosines = max(vec3(dot(n, v), dot(n, l), dot(n, h)), 0.0), sines = sqrt(max(1.0 - cosines * cosines, 0.0));
    float visibility = V_SmithGGXCorrelated(vec2(alpha), vec3(sines.x, 0.0, cosines.x), vec3(sines.y, 0.0, cosines.y));
    // Smith's masking of the view alone, over 4 n.v.
    float masking = 0.5 / (cosines.x + length(vec2(sines.x * alpha, cosines.x)));
    density = D_GGX(vec2(alpha), vec3(sines.z, 0.0, cosines.z)) * masking;
    ray_weight =
        visibility * cosines.y / masking * F_Schlick(vec3(f0), max(dot(v, h), 0.0)).x / (f0 * dfg.x + dfg.y + 1e-6);
    return density * ray_weight;
}

#ifdef LIGHTS
vec3 punctual_light(Surface s, LayerWeights weights, vec3 position, vec3 v) {
    vec3 sum = vec3(0.0);
    for (int index = 0; index < u_light_count; index++) {
        vec4 l;
        vec3 light = illuminance(index, position, l);
        sum += light * reflected_from(l.xyz, s, weights, v);
    }
    return sum;
}
#endif

// Where no rays were traced, what hides the environment is taken to be like this surface, and as well lit.
// `sky` is the surface's irradiance with nothing in the way.
void estimate_bounces(inout Incident incident, Surface s, vec3 albedo, vec4 sky) {
    // An occlusion map dims a mirror's reflection by this share of what it dims a matt surface.
    // Some light always gets in.
    const float MIRROR_SHARE = 0.5, MIN_AO = 0.01;
    vec2 mapped = vec2(s.occlusion, mix(1.0, s.occlusion, min(MIRROR_SHARE + s.roughness, 1.0)));
    vec2 ao = incident.ambient = max(min(incident.ambient, mapped), MIN_AO);
#if !defined SHADOWS && !defined SHADOW_MAPS
    incident.bright = ao;
#endif
#ifdef GROUND
    // The model's colours are not known on the ground, so its underside is taken to be dark grey.
    albedo = vec3(0.2);
#endif
#ifdef BOUNCE
    vec3 directly_lit = incident.bounced;
#else
    vec3 directly_lit = albedo * bright_part(sky) * incident.bright.x;
#endif
    // The sum of all bounces.
    vec3 neighbours = (albedo * ambient_part(sky) * ao.x + directly_lit) / (1.0 - albedo * (1.0 - ao.x));
    incident.bounced = neighbours * (1.0 - ao.x);
    incident.reflected = neighbours * (1.0 - ao.y);
}

// What arrives of the environment's light: as diffuse light, and in a reflection.
vec3 diffuse_light(vec4 sky, Incident incident) {
    return ambient_part(sky) * incident.ambient.x + bright_part(sky) * incident.bright.x + incident.bounced;
}

vec3 reflected_light(vec4 sky, Incident incident) {
    return ambient_part(sky) * incident.ambient.y + bright_part(sky) * incident.bright.y + incident.reflected;
}

// `transmitted` is the share of the light from behind that comes through.
vec3 shade(Surface s, vec3 position, Incident incident, out vec3 transmitted) {
    vec3 v = towards_eye(position);
    s.normal = visible_normal(s.normal, v);
    float n_v = clamp(dot(s.normal, v), 0.0, 1.0);
    vec4 dfg = dfg_lookup(n_v, s.roughness), sky = irradiance(s.normal);
    LayerWeights weights = layer_weights(s, n_v, dfg);
    vec3 matt = diffuse_weight(s, weights);
#ifndef TRACED
    estimate_bounces(incident, s, min(matt + weights.specular, 0.9999), sky);
#endif
    vec3 diffuse = diffuse_light(sky, incident);
    vec4 mirrored = base_reflection(s, v, dfg);
    mirrored.rgb += bright_part(mirrored) * (incident.lobe_gain - 1.0);
    mirrored.a *= incident.lobe_gain;
    vec3 light = matt * diffuse + weights.specular * reflected_light(mirrored, incident);
#ifdef DIFFUSE_TRANSMISSION
    light += weights.scattered * irradiance(-s.normal).rgb * s.occlusion;
#endif
    light = light * weights.under_sheen + weights.sheen * diffuse + s.emissive;
#ifdef CLEARCOAT
    s.coat_normal = visible_normal(s.coat_normal, v);
    vec4 coat_dfg = dfg_lookup(clamp(dot(s.coat_normal, v), 0.0, 1.0), s.coat_roughness);
    weights.coat = s.coat * (DIELECTRIC_F0 * coat_dfg.x + coat_dfg.y);
    incident.ambient = min(incident.ambient, 1.0);
    incident.bright = min(incident.bright, 1.0);
    light =
        mix(light, reflected_light(reflection(s.coat_normal, v, s.coat_roughness, coat_dfg), incident), weights.coat);
#endif
#ifdef LIGHTS
    light += punctual_light(s, weights, position, v) * incident.punctual;
#endif
    transmitted = weights.diffuse * s.transmission * weights.under_sheen * (1.0 - weights.coat);
#ifdef REFRACTED_SUM
    light += transmitted * incident.refracted.rgb * incident.refracted.a;
    transmitted *= 1.0 - incident.refracted.a;
#endif
    return clamp(mix(s.emissive, light, s.lit) * u_exposure, 0.0, MAX_LIGHT);
}

// A surface's light under the tone curve, which leaves an unlit one as it is.
vec3 displayed(Surface s, vec3 light) {
    return s.lit > 0.5 ? tone_mapped(light) : light;
}
