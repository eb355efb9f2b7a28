// A small picture of the surfaces, and of what they give off where bright sources and punctual lights reach them.
// Each value is times the texel's area, so that mip levels join texels rightly.
uniform sampler2D u_core, u_depth;
// The position and the area, the normal, and the light.
out vec4 radiosity[3];

void main() {
    // A surface that is seen edge-on is taken to be no larger than at this cosine.
    const float MIN_N_V = 0.25;
    // One spot beside a lamp must not stand for a whole wall.
    const float MAX_RADIOSITY = 16.0;
    vec2 size = vec2(textureSize(u_core, 0));
    ivec2 texel = ivec2(gl_FragCoord.xy / u_resolution * size);
    float depth = texel_at(u_depth, texel).r;
    Surface s = unpack_core(depth < 1.0 ? texel_at(u_core, texel) : vec4(0.0));
    vec3 position = view_position((vec2(texel) + 0.5) / size, depth);
    Shadows shadows = cast_shadows(s, position, s.normal);
    vec3 light = bright_part(irradiance(s.normal)) * shadows.bright.x
        + punctual_irradiance(position, s.normal) * shadows.punctual;
    float height = view_height(position) / u_resolution.y;
    float area =
        float(depth < 1.0) * height * height * size.x / size.y / max(dot(s.normal, towards_eye(position)), MIN_N_V);
    radiosity[0] = vec4(position, 1.0) * area;
    radiosity[1] = vec4(s.normal, 0.0) * area;
    radiosity[2] = vec4(min(s.base * light, MAX_RADIOSITY), 0.0) * area;
}
