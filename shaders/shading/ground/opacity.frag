// The share of the ground's light that the model takes away. It fades out before the ground's edge.
// FRAMED: it fades out before the picture's edge too.
uniform sampler2D u_core;
uniform mat4 u_view_to_ground;
uniform float u_radius;
out vec4 opacity;
// Where the fades begin: in shares of the picture from its edge, and in radii of the ground from its middle.
const float PICTURE_MARGIN = 0.16, GROUND_CORE = 0.35;
// A fainter shadow is left out, so that a transparent picture stays so away from the model.
const float MIN_OPACITY = 0.004;

void main() {
    vec4 core = texel_at(u_core, ivec2(gl_FragCoord.xy));
    Surface s = unpack_core(core);
    vec2 place = whole_pixel() / u_resolution;
    vec3 position = view_position(place, core.w), transmitted;
    vec3 lit = shade(s, position, incident_in(ivec2(gl_FragCoord.xy), true), transmitted);
    float share = 1.0 - luminance((lit + 1e-12) / (shade(s, position, unoccluded(), transmitted) + 1e-12));
    share *= 1.0 - smoothstep(GROUND_CORE, 1.0, length((u_view_to_ground * vec4(position, 1.0)).xy) / u_radius);
#ifdef FRAMED
    vec2 inside = smoothstep(0.0, PICTURE_MARGIN, 0.5 - abs(place - 0.5));
    share *= inside.x * inside.y;
#endif
    opacity = vec4(share < MIN_OPACITY ? 0.0 : share);
}
