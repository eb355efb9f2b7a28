// A fact about each pixel's surface, in place of its colour: DEPTH, NORMAL, or else that there is one.
uniform sampler2D u_depth, u_shape;
uniform mat4 u_inverse_view;
// The length in the file of one unit here.
uniform float u_unit;
out vec4 fact;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy);
    float depth = texelFetch(u_depth, texel, 0).r;
    if (depth == 1.0) discard;
#if defined DEPTH
    fact = vec4(vec3(-view_position(vec2(0.5), depth).z * u_unit), 1.0);
#elif defined NORMAL
    fact = vec4(mat3(u_inverse_view) * unfolded(texelFetch(u_shape, texel, 0).xy), 1.0);
#else
    fact = vec4(1.0);
#endif
}
