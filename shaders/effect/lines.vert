// Makes each three vertices into a triangle around one line, which `lines.frag` draws. All three hold both its ends.
// GL's own lines are one sample wide, and each driver places them differently.
uniform mat4 u_projection;
uniform vec2 u_resolution;
// In samples.
uniform float u_half_width;
in vec3 a_position, a_end;
in vec4 a_model_view_row0, a_model_view_row1, a_model_view_row2;
// In samples from the line's start: along it, and to its left.
out vec2 v_offset;
flat out vec2 v_heading;
flat out float v_length;
// At its two ends.
flat out vec2 v_depths;

void main() {
    mat4x3 model_view = transpose(mat3x4(a_model_view_row0, a_model_view_row1, a_model_view_row2));
    vec4 first = u_projection * vec4(model_view * vec4(a_position, 1.0), 1.0);
    vec4 last = u_projection * vec4(model_view * vec4(a_end, 1.0), 1.0);
    // How far each end is beyond the near plane, which cuts the line short.
    vec2 beyond = vec2(first.z + first.w, last.z + last.w);
    vec4 cut = mix(first, last, beyond.x / (beyond.x - beyond.y));
    first = beyond.x < 0.0 ? cut : first;
    last = beyond.y < 0.0 ? cut : last;
    vec3 start = first.xyz / first.w, end = last.xyz / last.w;
    vec2 span = 0.5 * (end.xy - start.xy) * u_resolution;
    v_length = length(span);
    v_heading = span / v_length;
    v_depths = 0.5 * vec2(start.z, end.z) + 0.5;

    // The triangle is twice as long and wide as the rectangle that it must hold.
    float margin = u_half_width + 0.5;
    int corner = gl_VertexID % 3;
    v_offset = corner == 0 ? vec2(2.0 * v_length + 3.0 * margin, 0.0) : vec2(-1.0, corner == 1 ? 2.0 : -2.0) * margin;
    vec2 shift = mat2(v_heading, -v_heading.y, v_heading.x) * v_offset;
    bool shows = max(beyond.x, beyond.y) > 0.0 && v_length > 0.0;
    gl_Position = vec4(shows ? start.xy + 2.0 * shift / u_resolution : vec2(0.0), 0.0, 1.0);
}
