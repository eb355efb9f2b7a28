// Lights a surface as it is drawn, with no G-buffer.
// PEELED: it is one layer of see-through surfaces, those that pass the depth test and are in front of `u_farther`.
// Otherwise it goes to a scene's target, tone-mapped, and as sRGB values unless LINEAR_OUTPUT.
// REFRACTS: it is thick or rough, and so looks into `u_backdrop`. DISPERSION: each channel bends by its own index.
// The depth and the light of the model's opaque surfaces.
uniform sampler2D u_depth, u_backdrop;
#ifdef PEELED
uniform sampler2D u_farther;
uniform bool u_has_farther;
layout(location = 0, index = 0) out vec4 light;
// How much of each channel behind is hidden.
layout(location = 0, index = 1) out vec4 opacity;
#else
out vec4 pixel;
#endif

// Where a point is in the whole picture, from 0 to 1.
vec2 projected(vec3 position) {
    vec4 clip = u_projection * vec4(position, 1.0);
    return clip.xy / max(clip.w, 1e-6) * 0.5 + 0.5;
}

#ifdef REFRACTS
uniform float u_ior, u_dispersion;
// Passing through blurs the environment by this share of what reflecting would.
const float ENVIRONMENT_BLUR = 0.7;
// The width of the blur for each unit of alpha and of distance to what is behind.
const float BLUR_SLOPE = 1.2;
// That distance where nothing is behind, in heights of the picture.
const float EMPTY_GAP = 0.2;
// The cosine of the deflection, about 30 degrees, past which the page no longer shows through.
const float MIN_STRAIGHTNESS = 0.85;

// Splits the light from behind into what is gathered here, and `straight`, the share that blending lets through.
vec3 refracted(Surface s, float ior, float depth, out float straight, out vec3 beyond) {
    float thickness = volume_thickness();
    vec3 v = towards_eye(v_position), n = visible_normal(s.normal, v);
    vec3 ray = u_thickness > 0.0 ? refract(-v, n, 1.0 / ior) : -v;
    float roughness = s.roughness * sqrt(clamp(ior * 2.0 - 2.0, 0.0, 1.0));
    beyond = tone_mapped(radiance(safe_normalize(2.0 * ray + v), ENVIRONMENT_BLUR * roughness).rgb * u_exposure);

    vec2 place = projected(v_position + ray * thickness), here = projected(v_position);
    float height = view_height(v_position);
    float gap = depth < 1.0 ? distance(view_position(here, depth), v_position) : EMPTY_GAP * height;
    vec2 size = vec2(textureSize(u_backdrop, 0));
    float blur = BLUR_SLOPE * roughness * roughness * gap / height * size.y, shift = length((place - here) * size);
    vec4 behind = textureLod(u_backdrop, place, log2(max(blur, 1.0)));
    // Blending is sharper than the backdrop, so it serves below one texel of change, and gives way by three.
    straight = clamp(1.5 - 0.5 * max(blur, shift), 0.0, 1.0);
    // Where nothing is behind, the page shows through as far as the glass leaves rays alone.
    float straightness = smoothstep(MIN_STRAIGHTNESS, 1.0, dot(ray, -v));
    float clear = depth < 1.0 ? 0.0 : (1.0 - behind.a) * (1.0 - roughness) * straightness;
    vec3 gathered = (behind.rgb + beyond * (1.0 - behind.a - clear)) * (1.0 - straight);
    straight += clear * (1.0 - straight);
    return gathered;
}
#endif

Incident incident_light(Surface s, vec3 facet) {
#if defined TRACED && defined PEELED
    return incident_near(gl_FragCoord.xy, v_position, s.normal);
#elif defined TRACED
    return incident_near(projected(v_position) * vec2(textureSize(u_traced_core, 0)), v_position, s.normal);
#else
    Incident incident = unoccluded();
#ifdef SHADOW_MAPS
    Shadows shadows = cast_shadows(s, v_position, facet);
    incident.bright = shadows.bright;
    incident.punctual = shadows.punctual;
#endif
    return incident;
#endif
}

void main() {
    Surface s = read_material();
    vec3 facet = facet_normal();
#ifdef PEELED
    ivec2 texel = ivec2(gl_FragCoord.xy);
    bool is_farther = u_has_farther && gl_FragCoord.z > texelFetch(u_farther, texel, 0).r - 0.5 * DEPTH_TOLERANCE;
    float depth = texelFetch(u_depth, texel, 0).r;
    if (is_farther || gl_FragCoord.z > depth + DEPTH_TOLERANCE) discard;
#elif defined TRANSMISSION
    float depth = textureLod(u_depth, projected(v_position), 0.0).r;
#endif
#ifdef CUTOUT
    if (s.alpha <= 0.0) discard;
#endif
    vec3 transmitted, color = displayed(s, shade(s, v_position, incident_light(s, facet), transmitted));
#ifdef REFRACTS
    vec3 straight, beyond, gathered = refracted(s, u_ior, depth, straight.g, beyond);
#ifdef DISPERSION
    // The dispersion is 20 over the Abbe number, and red and blue each lie half of the spread from green.
    const float HALF_SPREAD = 0.5 / 20.0;
    float spread = (u_ior - 1.0) * u_dispersion * HALF_SPREAD;
    vec3 beyond_red, beyond_blue;
    gathered.r = refracted(s, max(u_ior - spread, 1.0), depth, straight.r, beyond_red).r;
    gathered.b = refracted(s, u_ior + spread, depth, straight.b, beyond_blue).b;
    beyond.rb = vec2(beyond_red.r, beyond_blue.b);
#else
    straight = straight.ggg;
#endif
    transmitted *= exp(-u_absorption * volume_thickness());
    color += gathered * transmitted;
    transmitted *= straight;
#else
    vec3 beyond = vec3(u_exposure);
#endif
    float least = min(transmitted.r, min(transmitted.g, transmitted.b));
#ifdef PEELED
#if defined TRANSMISSION && !defined OPAQUE
    // One alpha cannot tint a page, so the colour of the glass is painted on.
    if (depth == 1.0) {
        color += (transmitted - least) * beyond;
        transmitted = vec3(least);
    }
#endif
    light = vec4(color, 1.0 - least) * s.alpha;
    opacity = vec4(1.0 - transmitted, 1.0 - least) * s.alpha;
#else
#ifdef TRANSMISSION
    // A scene blends by one alpha too, so even the tint on the model's own surfaces is painted on.
    vec4 behind = textureLod(u_backdrop, projected(v_position), 0.0);
    color += (transmitted - least) * (behind.rgb + beyond * (1.0 - behind.a));
#endif
    float coverage = max(1.0 - least, 1e-3);
    color /= coverage;
#ifndef TONEMAP
    color = tonemap_neutral(color);
#endif
    color = clamp(color, 0.0, 1.0);
#ifndef LINEAR_OUTPUT
    color = linear_to_srgb(color);
#endif
    pixel = vec4(color, 1.0) * coverage * s.alpha;
#endif
}
