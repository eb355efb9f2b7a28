uniform sampler2D u_depth;
uniform vec2 u_blur_by_depth;
uniform float u_max_radius;
out vec4 texel;

void main() {
    // An anti-aliased edge belongs to what is in front, or a sharp thing would leak into the blur behind it.
    float depth = 1.0;
    for (int y = 0; y < SCALE; y++) {
        for (int x = 0; x < SCALE; x++) {
            depth = min(depth, texelFetch(u_depth, ivec2(gl_FragCoord.xy) * SCALE + ivec2(x, y), 0).r);
        }
    }
    float radius = u_blur_by_depth.x + u_blur_by_depth.y * depth;
    texel = pack_pixel(picture_light(), clamp(radius, -u_max_radius, u_max_radius));
}
