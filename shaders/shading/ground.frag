// The ground: clear but for its shadow, which fades out before the edge of the ground or of the picture.
uniform sampler2D u_shade;
uniform mat4 u_view_to_ground;
in vec3 v_position;
out vec4 shadow;

void main() {
    vec2 place = (u_view_to_ground * vec4(v_position, 1.0)).xy;
    float sum = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        vec2 offset = vec2(tap % 3 - 1, tap / 3 - 1) / vec2(textureSize(u_shade, 0));
        sum += textureLod(u_shade, place * 0.5 + 0.5 + offset, 0.0).r;
    }
    vec2 inside = smoothstep(0.0, 0.18, 0.5 - abs(whole_pixel() / u_resolution - 0.5));
    float fade = (1.0 - smoothstep(0.6, 1.0, length(place))) * inside.x * inside.y;
    shadow = vec4(0.0, 0.0, 0.0, 0.85 * fade * sum / 9.0);
}
