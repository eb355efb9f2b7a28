// The environment itself, from an equirectangular picture, wherever no surface was drawn.
uniform sampler2D u_panorama;
uniform mat3 u_view_to_environment;
uniform float u_exposure;
out vec4 light;

void main() {
    vec3 position = view_position(whole_pixel() / u_resolution, 0.5);
    // Parallel rays would all show one point of it, so they fan out as from this many heights of the picture.
    const float DISTANCE = 2.0;
    if (u_projection[3].w > 0.5) position = vec3(position.xy / view_height(position), -DISTANCE);
    vec3 ray = normalize(u_view_to_environment * position);
    vec2 place = vec2(atan(ray.z, ray.x + 1e-12) / (2.0 * PI) + 0.5, acos(clamp(ray.y, -1.0, 1.0)) / PI);
    light = vec4(tone_mapped(min(textureLod(u_panorama, place, 0.0).rgb * u_exposure, MAX_LIGHT)), 1.0);
}
