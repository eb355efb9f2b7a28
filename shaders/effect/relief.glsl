// The depths in which silhouettes are found. LAYERED: `u_layer` holds those of the nearest see-through surfaces.
uniform sampler2D u_depth, u_layer;
// An empty sample is so far behind the far plane that the jump to it is larger than any other.
const float NO_SURFACE = 4.0;

float relief(ivec2 texel) {
    texel = clamp(texel, ivec2(0), textureSize(u_depth, 0) - 1);
    float depth = texelFetch(u_depth, texel, 0).r;
    depth = depth == 1.0 ? NO_SURFACE : depth;
#ifdef LAYERED
    // The mean jumps at the outline of glass, and also at the outlines that are seen through it.
    float layer = texelFetch(u_layer, texel, 0).r;
    depth = 0.5 * (depth + min(depth, layer == 1.0 ? NO_SURFACE : layer));
#endif
    return depth;
}
