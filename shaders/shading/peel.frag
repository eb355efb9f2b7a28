// Leaves the depth of the nearest see-through surface behind `u_nearer`, or of the nearest of all.
uniform sampler2D u_nearer;
uniform bool u_has_nearer;

void main() {
    if (u_has_nearer && gl_FragCoord.z <= texelFetch(u_nearer, ivec2(gl_FragCoord.xy), 0).r + 2e-7) discard;
}
