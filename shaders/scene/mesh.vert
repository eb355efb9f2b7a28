// The vertex stage of a scene's draws, unless the user gives one.
in vec3 a_position;
in vec3 a_normal;
in vec2 a_uv;
in vec4 a_color;
uniform mat4 u_model;
uniform mat4 u_model_view_projection;
uniform mat3 u_world_normal_matrix;
out vec3 v_position;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_color;

void main() {
    v_position = (u_model * vec4(a_position, 1.0)).xyz;
    v_normal = u_world_normal_matrix * a_normal;
    v_uv = a_uv;
    v_color = a_color;
    gl_Position = u_model_view_projection * vec4(a_position, 1.0);
}
