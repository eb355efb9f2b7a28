// The depths in which silhouettes are found. LAYERED: `u_layer` holds those of the nearest see-through surfaces.
uniform sampler2D u_depth, u_layer;
// An empty sample is so far behind the far plane that the jump to it is larger than any other.
const float NO_SURFACE = 4.0;

float depth_in(sampler2D depths, ivec2 texel) {
    // The sampler clamps, and on llvmpipe this takes half as long as `texelFetch`.
    float depth = textureLod(depths, (vec2(texel) + 0.5) * (1.0 / vec2(textureSize(u_depth, 0))), 0.0).r;
    return depth == 1.0 ? NO_SURFACE : depth;
}

float nearest_depth(ivec2 texel) {
#ifdef LAYERED
    return min(depth_in(u_depth, texel), depth_in(u_layer, texel));
#else
    return depth_in(u_depth, texel);
#endif
}

// A depth that jumps at the outline of glass, and also at the outlines that are seen through it.
float relief(ivec2 texel) {
#ifdef LAYERED
    return 0.5 * (depth_in(u_depth, texel) + nearest_depth(texel));
#else
    return depth_in(u_depth, texel);
#endif
}
