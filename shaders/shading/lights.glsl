// With LIGHTS, the punctual lights.
// In a shadow's mean over several lights, one from behind keeps this weight, for what is lit through.
const float BEHIND = 0.02;

#ifdef LIGHTS
uniform mat4 u_view;
uniform int u_light_count;
// Three for each light: its position (w = 0 for a direction), its axis and inverse range, and its colour.
uniform vec4 u_lights[3 * LIGHTS];
uniform vec2 u_cones[LIGHTS];

// What a light gives a surface that faces it. `l` is the direction to it, and then how far it is.
vec3 illuminance(int index, vec3 position, out vec4 l) {
    const float ENDLESS = 1e30;
    vec4 place = u_view * u_lights[3 * index], axis = u_lights[3 * index + 1];
    vec3 offset = place.xyz - position * place.w;
    float squared = max(dot(offset, offset), 1e-8), reach = squared * axis.w * axis.w;
    l = vec4(safe_normalize(offset), place.w > 0.0 ? sqrt(squared) : ENDLESS);
    float cone = clamp(dot(mat3(u_view) * axis.xyz, l.xyz) * u_cones[index].x + u_cones[index].y, 0.0, 1.0);
    return u_lights[3 * index + 2].rgb * (cone * cone * max(1.0 - reach * reach, 0.0) / squared);
}

// What a white matt surface reflects of them all.
vec3 punctual_irradiance(vec3 position, vec3 normal) {
    vec3 sum = vec3(0.0);
    for (int index = 0; index < u_light_count; index++) {
        vec4 l;
        vec3 light = illuminance(index, position, l);
        sum += light * max(dot(normal, l.xyz), 0.0);
    }
    return sum * (1.0 / PI);
}
#else
vec3 punctual_irradiance(vec3 position, vec3 normal) {
    return vec3(0.0);
}
#endif
