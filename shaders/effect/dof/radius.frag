// SILHOUETTE has declared the depth already.
#ifndef SILHOUETTE
uniform sampler2D u_depth;
#endif
uniform vec2 u_blur_by_depth;
uniform float u_max_radius;
out vec4 texel;

void main() {
    vec4 light = picture_light();
    // An anti-aliased edge belongs to what is in front, or a sharp thing would leak into the blur behind it.
    float depth = 1.0;
    for (int tap = 0; tap < TAPS; tap++) {
        depth = min(depth, tap_weight(tap) > 0.0 ? texelFetch(u_depth, tap_texel(tap), 0).r : 1.0);
    }
    float radius = u_blur_by_depth.x + u_blur_by_depth.y * depth;
    texel = pack_pixel(light, clamp(radius, -u_max_radius, u_max_radius));
}
