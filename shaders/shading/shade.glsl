// The light that a surface sends to the eye, from the environment and, with LIGHTS, from punctual lights.
uniform float u_exposure;

// How the layers of a surface share the light that arrives.
struct Shares {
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
    return normalize(n + v * max(0.02 - dot(n, v), 0.0));
}

Shares shares_of(Surface s, float n_v, vec4 table) {
    vec3 dielectric_gain = scattering_gain(s.f0, table) * s.specular, metal_gain = scattering_gain(s.base, table);
    vec3 dielectric = (s.f0 * table.x + table.y) * dielectric_gain, metal = (s.base * table.x + table.y) * metal_gain;
    Shares shares = Shares(vec3(0.0), vec3(0.0), vec3(0.0), 0.0, 1.0,
                           mix(s.f0 * dielectric_gain, s.base * metal_gain, s.metallic),
                           mix(dielectric_gain, metal_gain, s.metallic), vec3(0.0));
    shares.specular = mix(dielectric, metal, s.metallic);
#ifdef IRIDESCENCE
    vec3 film = thin_film(mix(s.f0 * s.specular, s.base, s.metallic), s.film_ior, s.film_thickness, n_v);
    shares.specular = mix(shares.specular, film, s.film);
    shares.f0 = mix(shares.f0, film, s.film);
    dielectric = mix(dielectric, film, s.film);
#endif
    shares.diffuse = s.base * (1.0 - s.metallic) * (1.0 - largest(dielectric));
#ifdef DIFFUSE_TRANSMISSION
    shares.scattered = s.diffuse_transmission.rgb * s.diffuse_transmission.a
        * (1.0 - s.metallic) * (1.0 - largest(dielectric)) * (1.0 - s.transmission);
#endif
#ifdef SHEEN
    shares.sheen = s.sheen * reflectance_table(n_v, s.sheen_roughness).z;
    shares.under_sheen = 1.0 - largest(shares.sheen);
#endif
    return shares;
}

// What is reflected diffusely, after both kinds of transmission have taken their shares.
vec3 matt_share(Surface s, Shares shares) {
    return shares.diffuse * (1.0 - s.transmission) * (1.0 - s.diffuse_transmission.a);
}

// The light in a reflection lobe, whose middle leans from the mirror direction to the normal as it widens.
vec3 reflection(vec3 n, vec3 v, float roughness, vec4 table) {
    return radiance(mix(reflect(-v, n), n, table.w), roughness);
}

vec2 lobe_widths(Surface s) {
    float alpha = s.roughness * s.roughness;
    return vec2(mix(alpha, 1.0, s.anisotropy * s.anisotropy), alpha);
}

vec3 base_reflection(Surface s, vec3 v, vec4 table) {
#ifdef ANISOTROPY
    // A stretched lobe is a row of round ones, from facets tilted along the grain.
    const int TAPS = 6;
    vec2 alpha = lobe_widths(s);
    float stretch = sqrt(max(alpha.x * alpha.x - alpha.y * alpha.y, 0.0));
    float roughness = sqrt(max(alpha.y, 0.2 * stretch));
    vec4 sum = vec4(0.0, 0.0, 0.0, 1e-6);
    for (int tap = 0; tap < TAPS; tap++) {
        float quantile = (float(tap) + 0.5) / float(TAPS) * 2.0 - 1.0;
        vec3 facet = normalize(s.normal + s.grain * stretch * quantile * inversesqrt(1.0 - quantile * quantile));
        float weight = max(dot(facet, v), 0.0) * clamp(0.2 + 2.0 * dot(reflect(-v, facet), s.normal), 0.01, 1.0);
        sum += vec4(reflection(facet, v, roughness, table), 1.0) * weight;
    }
    return sum.rgb / sum.a;
#else
    return reflection(s.normal, v, s.roughness, table);
#endif
}

#ifdef LIGHTS
uniform mat4 u_view;
uniform int u_light_count;
// Three for each light: its position (w = 0 for a direction), its axis and inverse range, and its colour.
uniform vec4 u_lights[3 * LIGHTS];
uniform vec2 u_cones[LIGHTS];

vec3 any_tangent(vec3 n) {
    return normalize(cross(n, abs(n.x) < 0.7 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0)));
}

// What a surface reflects of unit light from `l`.
vec3 reflected_from(vec3 l, Surface s, Shares shares, vec3 v) {
    // A point of light in a perfect mirror would fall between samples.
    const float LEAST_ALPHA = 0.004;
    vec3 n = s.normal, h = unit(l + v), tangent = any_tangent(n);
#ifdef ANISOTROPY
    tangent = unit(s.grain - n * dot(n, s.grain) + tangent * 1e-3);
#endif
    float n_l = max(dot(n, l), 0.0);
    vec3 fresnel = mix(shares.f0, shares.f90, schlick(vec3(0.0), max(dot(v, h), 0.0)));
    vec3 light = matt_share(s, shares) / PI
        + fresnel * ggx(n, tangent, max(lobe_widths(s), LEAST_ALPHA), v, l, h);
#ifdef SHEEN
    light = light * shares.under_sheen + s.sheen * charlie(s.sheen_roughness, dot(n, v), n_l, dot(n, h));
#endif
    light *= n_l;
#ifdef DIFFUSE_TRANSMISSION
    light += shares.scattered * shares.under_sheen * max(-dot(n, l), 0.0) / PI;
#endif
#ifdef TRANSMISSION
    // Light from behind comes through as its mirror image would be reflected.
    vec3 mirrored = reflect(l, n);
    light += shares.diffuse * s.transmission * max(-dot(n, l), 0.0)
        * ggx(n, tangent, max(lobe_widths(s), LEAST_ALPHA), v, mirrored, unit(mirrored + v));
#endif
#ifdef CLEARCOAT
    vec3 coat = s.coat_normal;
    float lobe = ggx(coat, any_tangent(coat), vec2(max(s.coat_roughness * s.coat_roughness, LEAST_ALPHA)), v, l, h);
    light = light * (1.0 - shares.coat) + s.coat * schlick(vec3(0.04), dot(v, h)) * lobe * max(dot(coat, l), 0.0);
#endif
    return light;
}

vec3 punctual_light(Surface s, Shares shares, vec3 position, vec3 v) {
    vec3 sum = vec3(0.0);
    for (int index = 0; index < u_light_count; index++) {
        vec4 place = u_view * u_lights[3 * index], axis = u_lights[3 * index + 1];
        vec3 offset = place.xyz - position * place.w, l = unit(offset);
        float squared = max(dot(offset, offset), 1e-8), reach = squared * axis.w * axis.w;
        float cone = clamp(dot(mat3(u_view) * axis.xyz, l) * u_cones[index].x + u_cones[index].y, 0.0, 1.0);
        float strength = cone * cone * max(1.0 - reach * reach, 0.0) / squared;
        sum += u_lights[3 * index + 2].rgb * strength * reflected_from(l, s, shares, v);
    }
    return sum;
}
#endif

// `openness` is the share of the environment's diffuse light, and of its reflection, that other surfaces let by.
// `transmitted` is the share of the light from behind that comes through.
vec3 shade(Surface s, vec3 position, vec2 openness, out vec3 transmitted) {
    vec3 v = towards_eye(position);
    s.normal = visible_normal(s.normal, v);
    float n_v = clamp(dot(s.normal, v), 0.0, 1.0);
    vec4 table = reflectance_table(n_v, s.roughness);
    Shares shares = shares_of(s, n_v, table);
    vec3 matt = matt_share(s, shares), albedo = min(matt + shares.specular, 0.9999);

    // An occlusion map is for the environment alone. Nearby surfaces stand in for the shadows of punctual lights.
    float unshadowed = mix(openness.x, 1.0, 0.5);
    // What hides the environment is taken to be like this surface, and as well lit: the sum of all bounces.
    openness = max(min(openness, vec2(s.occlusion, mix(1.0, s.occlusion, min(0.5 + s.roughness, 1.0)))), 0.01);
    vec3 ambient = irradiance(s.normal) * openness.x / (1.0 - albedo * (1.0 - openness.x));
    vec3 neighbours = ambient * albedo;

    vec3 light = matt * ambient + shares.specular * mix(neighbours, base_reflection(s, v, table), openness.y);
#ifdef DIFFUSE_TRANSMISSION
    light += shares.scattered * irradiance(-s.normal) * s.occlusion;
#endif
    light = light * shares.under_sheen + shares.sheen * ambient + s.emissive;
#ifdef CLEARCOAT
    s.coat_normal = visible_normal(s.coat_normal, v);
    vec4 coat_table = reflectance_table(clamp(dot(s.coat_normal, v), 0.0, 1.0), s.coat_roughness);
    shares.coat = s.coat * (0.04 * coat_table.x + coat_table.y);
    vec3 in_coat = mix(neighbours, reflection(s.coat_normal, v, s.coat_roughness, coat_table), openness.y);
    light = mix(light, in_coat, shares.coat);
#endif
#ifdef LIGHTS
    light += punctual_light(s, shares, position, v) * unshadowed;
#endif
    transmitted = shares.diffuse * s.transmission * shares.under_sheen * (1.0 - shares.coat);
    return clamp(mix(s.emissive, light, s.lit) * u_exposure, 0.0, 6e4);
}

// A surface's light under the tone curve, which leaves an unlit one as it is.
vec3 displayed(Surface s, vec3 light) {
    return s.lit > 0.5 ? tone_mapped(light) : light;
}
