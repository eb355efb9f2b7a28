// A surface in a shadow map. With CUTOUT its material is read, and it leaves its depth only from an opacity of SOLID.
// With SEE_THROUGH the rest adds to two sums instead: its optical depth times its depth, and that alone.
#ifdef SEE_THROUGH
out vec4 sums;
#endif

void main() {
#ifdef CUTOUT
    Surface s = read_material();
    float opacity = s.alpha * mix(1.0, GLASS_OPACITY, s.transmission);
#ifdef SEE_THROUGH
    sums = vec4(gl_FragCoord.z, 1.0, 0.0, 0.0) * (opacity < SOLID ? -log(1.0 - opacity) : 0.0);
#else
    if (opacity < SOLID) discard;
#endif
#endif
}
