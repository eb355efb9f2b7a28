// What occlusion.frag finds for a model's pixels, for those of the ground.
uniform sampler2D u_core, u_hidden;
uniform mat4 u_view_to_ground;
layout(location = 0) out vec4 ao;

void main() {
    vec4 core = texel_at(u_core, ivec2(gl_FragCoord.xy));
    Surface s = unpack_core(core);
    vec3 position = view_position(whole_pixel() / u_resolution, core.w);
    vec2 place = in_square((u_view_to_ground * vec4(position, 1.0)).xy) * 0.5 + 0.5;
    float hidden = 0.0;
    for (int tap = 0; tap < 9; tap++) {
        hidden += textureLod(u_hidden, place + vec2(tap % 3 - 1, tap / 3 - 1) / vec2(textureSize(u_hidden, 0)), 0.0).r;
    }
    // The ground is one surface, so every pixel has the same distance code.
    ao = vec4(vec2(1.0 - hidden / 9.0), 1.0, 0.0);
    write_shadows(s, position, s.normal);
}
