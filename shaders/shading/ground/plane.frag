// Fills a G-buffer with the ground: a disc of pale plastic that shows only from above.
uniform mat4 u_view_to_ground;
uniform float u_radius;
out vec4 gbuffer_core;

void main() {
    vec2 place = whole_pixel() / u_resolution;
    vec3 near = view_position(place, 0.0), far = view_position(place, 1.0);
    vec3 from = (u_view_to_ground * vec4(near, 1.0)).xyz, to = (u_view_to_ground * vec4(far, 1.0)).xyz;
    float share = from.z / (from.z - to.z);
    if (from.z <= 0.0 || to.z >= 0.0 || length(mix(from, to, share).xy) > u_radius) discard;
    vec4 clip = u_projection * vec4(mix(near, far, share), 1.0);
    Surface s = default_surface();
    s.base = vec3(0.8);
    s.roughness = 0.4;
    s.normal = transpose(u_view_to_ground)[2].xyz;
    float depth = clip.z / clip.w * 0.5 + 0.5;
    gl_FragDepth = depth;
    gbuffer_core = pack_core(s, depth);
}
