// The light that reaches a point, past other surfaces and from them.
// OCCLUSION: it is read from what occlusion.frag leaves, with its SHADOWS and its BOUNCE if those are defined.
// TRACED: it is read from the sums of path/. With neither, nothing is in the way.
struct Incident {
    // The shares of the environment's ambient light and of its bright sources that arrive: diffuse, and reflected.
    vec2 ambient, bright;
    vec3 punctual;
    // As in `Shadows`.
    float lobe_gain;
    // From other surfaces: what a white matt surface reflects, and what a mirror shows.
    vec3 bounced, reflected;
    // What is seen through thick glass, and 1 if that is known.
    vec4 refracted;
};

Incident unoccluded() {
    return Incident(vec2(1.0), vec2(1.0), vec3(1.0), 1.0, vec3(0.0), vec3(0.0), vec4(0.0));
}

#ifdef TRACED
uniform sampler2D u_sums[SUMS], u_traced_core;
#define SUM(number) texel_at(u_sums[number], texel)

// How far the surface that a texel was made for is from a point, in texels. One that faces another way is further.
float texel_gap(ivec2 texel, vec3 position, vec3 normal) {
    const float GAP_OF_A_RIGHT_ANGLE = 30.0;
    vec4 core = texel_at(u_traced_core, texel);
    float gap = abs(view_position(vec2(0.5), core.w).z - position.z) / view_height(position) * u_resolution.y;
    return SUM(VISIBLE_SUM).w > 0.0 ? gap + GAP_OF_A_RIGHT_ANGLE * (1.0 - dot(normal, unpack_direction(core.x))) : 1e30;
}

vec3 mean(vec4 sum) {
    return sum.rgb / max(sum.a, 1e-20);
}

Incident incident_in(ivec2 texel, bool is_own) {
    Incident incident = unoccluded();
    vec4 diffuse = SUM(VISIBLE_SUM), specular = SUM(MIRRORED_SUM);
    // A sliver that no path began on is taken to be half in the open.
    const float TINY = 1e-30;
    incident.ambient = (vec2(diffuse.x, specular.x) + 0.5 * TINY) / (vec2(diffuse.y, specular.y) + TINY);
    incident.bright = (vec2(diffuse.z, specular.z) + 0.5 * TINY) / (vec2(diffuse.w, specular.w) + TINY);
    // A share above 1 makes up for the shape of one surface's lobe, and would be a speck on another.
    incident.ambient = is_own ? incident.ambient : min(incident.ambient, 1.0);
    incident.bright = is_own ? incident.bright : min(incident.bright, 1.0);
    incident.bounced = mean(SUM(BOUNCED_SUM));
    incident.reflected = mean(SUM(REFLECTED_SUM));
#ifdef LIGHTS
    incident.punctual = (SUM(ARRIVING_SUM).rgb + 0.5 * TINY) / (SUM(PUNCTUAL_SUM).rgb + TINY);
#endif
#ifdef REFRACTED_SUM
    vec4 refracted = SUM(REFRACTED_SUM);
    incident.refracted = vec4(mean(refracted), is_own && refracted.a > 0.0 ? 1.0 : 0.0);
#endif
    return incident;
}
#elif defined OCCLUSION
uniform sampler2D u_occlusion, u_shadows, u_punctual_shadows, u_bounce;

float texel_gap(ivec2 texel, vec3 position, vec3 normal) {
    return code_gap(distance_code(position), texel_at(u_occlusion, texel).zw) * u_resolution.y;
}

Incident incident_in(ivec2 texel, bool is_own) {
    Incident incident = unoccluded();
    vec4 occlusion = texel_at(u_occlusion, texel);
    incident.ambient = occlusion.z > 0.0 ? occlusion.xy : vec2(1.0);
#ifdef SHADOWS
    vec4 shadows = texel_at(u_shadows, texel);
    incident.bright = 1.0 - shadows.xy;
    incident.lobe_gain += shadows.z;
#ifdef LIGHTS
    incident.punctual = 1.0 - texel_at(u_punctual_shadows, texel).rgb;
#endif
#else
    // Nearby surfaces stand in for the shadows, and for this share of those of punctual lights.
    const float SHADOW_STRENGTH = 0.5;
    incident.bright = incident.ambient;
    incident.punctual = vec3(mix(1.0, incident.ambient.x, SHADOW_STRENGTH));
#endif
#ifdef BOUNCE
    // The discs reach further than the ambient occlusion does. Where they hide little, their light says little.
    const float SURE = 0.05, MAX_HIDDEN = 0.8;
    vec4 bounce = texel_at(u_bounce, texel);
    incident.bounced = bounce.rgb * bounce.a / (bounce.a + SURE);
    incident.ambient.x = min(incident.ambient.x, 1.0 - min(bounce.a, MAX_HIDDEN));
#endif
    return incident;
}
#endif

#if defined TRACED || defined OCCLUSION
// At a `place` in texels. At an edge, a point takes it from the neighbour that is most nearly on its own surface.
Incident incident_near(vec2 place, vec3 position, vec3 normal) {
    const float SAME_SURFACE = 4.0, SAME_LAYER = 8.0;
    ivec2 own = ivec2(place), best = own, next = own + ivec2(signs(fract(place) - 0.5));
    float least = 1e30;
    // The CPU skips only loops.
    for (int tap = 0; tap < 4 && least > SAME_SURFACE; tap++) {
        ivec2 texel = ivec2((tap & 1) > 0 ? next.x : own.x, tap > 1 ? next.y : own.y);
        float gap = texel_gap(texel, position, normal);
        best = gap < least ? texel : best;
        least = min(gap, least);
    }
    return incident_in(best, least < SAME_LAYER);
}
#endif
