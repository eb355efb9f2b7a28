// NORMALS, TANGENTS, COLORS: the mesh has them. UV_SETS: how many the material reads. POINTS, LINES: the topology.
// SRGB_GRADIENTS: colours are interpolated as sRGB values.
// INSTANCE_FACTORS: each instance has its own base colour, metalness and roughness.
uniform mat4 u_projection;
uniform vec2 u_resolution;
// The least width of a line or a point, in samples.
uniform int u_line_width;
in vec3 a_position;
in vec4 a_model_view_row0, a_model_view_row1, a_model_view_row2;
// Peeling compares the depths that different programs give.
invariant gl_Position;
out vec3 v_position;
// The length in view space of one of the mesh's units.
flat out float v_scale;

#ifdef INSTANCE_FACTORS
in vec4 a_base_color_factor, a_metallic_roughness_factors;
flat out vec4 base_color_factor;
flat out vec2 metallic_roughness_factors;
#endif
#ifdef NORMALS
in vec3 a_normal;
out vec3 v_normal;
#endif
#ifdef TANGENTS
in vec4 a_tangent;
out vec4 v_tangent;
#endif
#ifdef COLORS
in vec4 a_color;
out vec4 v_color;
#endif
#if UV_SETS > 0
in vec2 a_uv, a_uv1, a_uv2, a_uv3;
out vec2 v_uv[UV_SETS];
#endif
#ifdef POINTS
// In the mesh's units. Points with none are too few to be a surface, and are drawn as dots.
uniform float u_point_diameter;
#endif

// A matrix of any scale, brought to where its products can be squared.
mat3 rescaled(mat3 m) {
    vec3 most = max(abs(m[0]), max(abs(m[1]), abs(m[2])));
    return m / max(max(most.x, most.y), max(most.z, 1e-36));
}

void main() {
    mat4x3 model_view = transpose(mat3x4(a_model_view_row0, a_model_view_row1, a_model_view_row2));
    v_position = model_view * vec4(a_position, 1.0);
    v_scale = length(model_view[0]);
    gl_Position = u_projection * vec4(v_position, 1.0);
    mat3 linear = rescaled(mat3(model_view));
    mat3 cofactors = mat3(cross(linear[1], linear[2]), cross(linear[2], linear[0]), cross(linear[0], linear[1]));
    float handedness = dot(cofactors[2], linear[2]) < 0.0 ? -1.0 : 1.0;
#ifdef INSTANCE_FACTORS
    base_color_factor = a_base_color_factor;
    metallic_roughness_factors = a_metallic_roughness_factors.xy;
#endif
#ifdef NORMALS
    // The inverse transpose but for its scale, which even a flattening transform has.
    vec3 normal = cofactors * a_normal * handedness;
    v_normal = normal * inversesqrt(max(dot(normal, normal), 1e-36));
#endif
#ifdef TANGENTS
    v_tangent = vec4(linear * a_tangent.xyz, a_tangent.w * handedness);
#endif
#ifdef SRGB_GRADIENTS
    v_color = vec4(linear_to_srgb_quickly(a_color.rgb), a_color.a);
#elif defined COLORS
    v_color = a_color;
#endif
#if UV_SETS > 0
    vec2 sets[4] = vec2[](a_uv, a_uv1, a_uv2, a_uv3);
    for (int set = 0; set < UV_SETS; set++) v_uv[set] = sets[set];
#endif
#ifdef POINTS
    float across = length(model_view[0] * u_point_diameter) * u_projection[1].y * u_resolution.y;
    // The least sizes are in widths of a line. The limit, in samples, keeps a point at the eye from filling the view.
    const float MIN_DISC = 0.8, DOT = 3.0, MAX_POINT_SIZE = 120.0;
    float min_size = (u_point_diameter > 0.0 ? MIN_DISC : DOT) * float(u_line_width);
    gl_PointSize = clamp(0.5 * across / max(gl_Position.w, 1e-20), min_size, MAX_POINT_SIZE);
    // A part is hidden by a scale of zero, which would leave a dot.
    if (mat3(model_view) == mat3(0.0)) gl_Position = vec4(0.0, 0.0, 2.0, 1.0);
#endif
#ifdef LINES
    // Core GL has no wide lines, so each copy is moved by a sample: first along one axis, then the other.
    float shift = float(gl_InstanceID % u_line_width) - 0.5 * float(u_line_width - 1);
    bool is_sideways = gl_InstanceID % (2 * u_line_width) < u_line_width;
    gl_Position.xy += (is_sideways ? vec2(shift, 0.0) : vec2(0.0, shift)) * 2.0 / u_resolution * gl_Position.w;
    // It is this many samples nearer, so that an edge shows on the faces that it bounds.
    const float LIFT = 2.0;
    vec4 nearer = gl_Position + u_projection[2] * 2.0 * LIFT * gl_Position.w / (u_projection[1].y * u_resolution.y);
    if (gl_Position.w > 0.0 && nearer.w > 0.0) gl_Position.z = nearer.z / nearer.w * gl_Position.w;
#endif
}
