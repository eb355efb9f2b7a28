// Lights and tone-maps a surface in one step, for an ordinary target. LINEAR_OUTPUT: leave out sRGB.
out vec4 pixel;

void main() {
    Surface s = read_material();
#ifdef CUTOUT
    if (s.alpha <= 0.0) discard;
#endif
    vec3 transmitted, light = shade(s, v_position, vec2(1.0), transmitted);
    float least = min(transmitted.r, min(transmitted.g, transmitted.b)), cover = max(1.0 - least, 1e-3);
    vec3 color = clamp(displayed(s, (light + transmitted - least) / cover), 0.0, 1.0);
#ifndef LINEAR_OUTPUT
    color = linear_to_srgb(color);
#endif
    pixel = vec4(color, 1.0) * cover * s.alpha;
}
