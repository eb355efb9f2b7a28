// Leaves the depth of the nearest see-through surface behind `u_nearer`, or of the nearest of all.
// CUTOUT: the material is read, so that its fully clear texels do not use up a layer.
uniform sampler2D u_nearer;
uniform bool u_has_nearer;

void main() {
#ifdef CUTOUT
    if (read_material().alpha <= 0.0) discard;
#endif
    if (u_has_nearer && gl_FragCoord.z <= texelFetch(u_nearer, ivec2(gl_FragCoord.xy), 0).r + DEPTH_TOLERANCE) discard;
}
