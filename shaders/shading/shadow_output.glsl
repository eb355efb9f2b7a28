// Leaves a pixel's shadows for occlusion_blur.frag: the shares that are hidden, times their weight, and that weight.
// SHADOWS and PUNCTUAL_SHADOWS are the numbers of their attachments.
#ifdef SHADOWS
layout(location = SHADOWS) out vec4 bright_shadows;
#endif
#ifdef PUNCTUAL_SHADOWS
layout(location = PUNCTUAL_SHADOWS) out vec4 punctual_shadows;
#endif

void write_shadows(Surface s, vec3 position, vec3 facet) {
#ifdef SHADOWS
    Shadows shadows = cast_shadows(s, position, facet);
    bright_shadows = vec4(1.0 - shadows.bright, shadows.lobe_gain - 1.0, 1.0) * shadows.weights.x;
#ifdef PUNCTUAL_SHADOWS
    punctual_shadows = vec4(1.0 - shadows.punctual, 1.0) * shadows.weights.y;
#endif
#endif
}
