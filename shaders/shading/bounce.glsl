// One bounce of light, from the visible surfaces as a grid of glowing discs (Dachsbacher and Stamminger 2005).
// BOUNCE is the number of its attachment, which takes the light and the share of the hemisphere that it comes from.
#ifdef BOUNCE
// What radiosity.frag leaves. Its last mip levels are the grid.
uniform sampler2D u_radiosity[3];
uniform float u_radiosity_level;
layout(location = BOUNCE) out vec4 bounce;
#endif

void write_bounce(vec3 position, vec3 normal) {
#ifdef BOUNCE
    // Each pixel of a 3x3 block takes its own ninth of the discs.
    const int SIDE = 4;
    vec2 cell = mod(floor(whole_pixel()), 3.0);
    bounce = vec4(0.0);
    for (int tap = 0; tap < SIDE * SIDE; tap++) {
        vec2 place = (vec2(tap % SIDE, tap / SIDE) * 3.0 + cell + 0.5) / float(3 * SIDE);
        vec4 disc = textureLod(u_radiosity[0], place, u_radiosity_level);
        vec3 facing = textureLod(u_radiosity[1], place, u_radiosity_level).xyz;
        vec3 light = textureLod(u_radiosity[2], place, u_radiosity_level).rgb;
        float per_area = 1.0 / max(disc.w, 1e-30), area = disc.w * exp2(2.0 * u_radiosity_level);
        vec3 offset = disc.xyz * per_area - position;
        float squared = dot(offset, offset) + 1e-30;
        float cosines = max(-dot(facing, offset) * per_area, 0.0) * max(dot(normal, offset), 0.0) / squared;
        bounce += vec4(light * per_area, 1.0) * (9.0 * cosines * area / (PI * squared + area));
    }
#endif
}
