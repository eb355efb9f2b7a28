// A fact about each pixel's surface, in place of its colour: DEPTH, NORMAL, or else that there is one.
uniform sampler2D u_core;
uniform mat4 u_inverse_view;
// The length in the file of one unit here.
uniform float u_unit;
out vec4 fact;

void main() {
    vec4 core = texelFetch(u_core, ivec2(gl_FragCoord.xy), 0);
#if defined DEPTH
    fact = vec4(vec3(-view_position(vec2(0.5), core.w).z * u_unit), 1.0);
#elif defined NORMAL
    fact = vec4(mat3(u_inverse_view) * unpack_core(core).normal, 1.0);
#else
    fact = vec4(1.0);
#endif
}
