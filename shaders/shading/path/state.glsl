// What one sample's path carries from one wave of rays to the next.
const int DIFFUSE_LOBE = 0, SPECULAR_LOBE = 1, REFRACTED_LOBE = 2;

struct Path {
    // The share of the light along its ray that comes back to the first surface. It is zero on a path that has ended.
    vec3 throughput;
    // The surfaces that it has met, and the lobe by which it left the first.
    int depth, first_lobe;
    // Whether it has left any surface diffusely, and whether its ray is its last.
    bool is_diffuse, is_last;
    // How many of the sample's recent rays hit something, out of MAX_ENCLOSURE.
    int enclosure;
    // How many paths the sample has begun.
    int count;
};

// A rougher reflection counts as diffuse.
const float BLURRING_ROUGHNESS = 0.45;
const int MAX_DEPTH = 15, MAX_ENCLOSURE = 31;

vec4 pack_path(Path p) {
    int flags = p.first_lobe | int(p.is_diffuse) << 2 | int(p.is_last) << 3;
    return vec4(p.throughput, float(p.depth | flags << 4 | p.enclosure << 8 | p.count << 13));
}

Path unpack_path(vec4 texel) {
    int bits = int(texel.w);
    return Path(texel.rgb, bits & 15, bits >> 4 & 3, (bits & 64) > 0, (bits & 128) > 0, bits >> 8 & 31, bits >> 13);
}

// What a ray found, as path_tracing/kernel.rs writes it. The surface itself is packed as a G-buffer's core is.
uniform sampler2D u_hit_core, u_hit_extra, u_hit_glass;

struct Hit {
    bool is_hit;
    vec3 facet, emissive;
    // Whether it only emits, and so is not among the emitters that are aimed at.
    bool is_unlit;
    // Whether the ray met it from behind.
    bool is_inside;
    // The shares that the two shadow rays let by.
    float bright_visibility, local_visibility;
};

Hit unpack_hit(vec4 core, vec4 extra) {
    vec3 root = unpack_shares(extra.y), shares = unpack_shares(extra.w);
    int flags = int(shares.z * 255.0 + 0.5);
    return Hit(core.w > 0.0, unpack_direction(extra.x), root * root * extra.z, (flags & 1) > 0, (flags & 2) > 0,
               shares.x, shares.y);
}

// A ray's direction is kept as its octahedral coordinates plus 1, so that zero is no ray.
vec3 ray_direction(vec4 directions) {
    return octahedral_decode(directions.xy - 1.0);
}

#ifdef EMITTERS
// Points on the emissive surfaces: each one's position and normal; and its radiance, and their whole power.
uniform sampler2D u_emitter_places, u_emitter_lights;

// How densely the points cover the directions to an emissive surface at this distance and cosine.
float emitter_density(vec3 emissive, float distance, float cosine) {
    float power = texel_at(u_emitter_lights, ivec2(0)).a;
    return EMITTER_CHANCE * luminance(emissive) * distance * distance / max(power * abs(cosine), 1e-20);
}
#endif
