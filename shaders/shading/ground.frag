// The ground: clear but for its shadow, which fades out before the edge of the ground or of the picture.
uniform sampler2D u_shadow;
uniform mat4 u_view_to_ground;
in vec3 v_position;
out vec4 shadow;
// Even under a model some light bounces in.
const float MAX_OPACITY = 0.85;
// Where the fades begin: in shares of the picture from its edge, and in radii of the ground from its middle.
const float PICTURE_MARGIN = 0.18, GROUND_CORE = 0.6;

void main() {
    vec2 place = (u_view_to_ground * vec4(v_position, 1.0)).xy;
    float sum = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) / vec2(textureSize(u_shadow, 0));
        sum += textureLod(u_shadow, place * 0.5 + 0.5 + offset, 0.0).r;
    }
    vec2 inside = smoothstep(0.0, PICTURE_MARGIN, 0.5 - abs(whole_pixel() / u_resolution - 0.5));
    float fade = (1.0 - smoothstep(GROUND_CORE, 1.0, length(place))) * inside.x * inside.y;
    shadow = vec4(0.0, 0.0, 0.0, MAX_OPACITY * fade * sum / 9.0);
}
