// Reads the atlas that environment/mod.rs lays out: a row of square tiles whose texels reach their edges.
// LEVELS tiles hold the light that each roughness reflects, and then come the irradiance and the reflectance table.
uniform sampler2D u_atlas;
// The steps across the first tile and the smallest, each one less than its texels,
// and one over the atlas's width and height.
uniform vec4 u_atlas_layout;
uniform mat3 u_view_to_environment;

vec4 atlas_tile(float tile, vec2 place) {
    float first = u_atlas_layout.x, least = u_atlas_layout.y;
    float side = max(first * exp2(-tile), least);
    float start = 2.0 * (first - side) + least * max(tile - log2(first / least), 0.0) + tile;
    return textureLod(u_atlas, (vec2(start, 0.0) + 0.5 + place * side) * u_atlas_layout.zw, 0.0);
}

vec3 radiance(vec3 direction, float roughness) {
    vec2 place = octahedral_encode(u_view_to_environment * direction);
    // A roughness that is a tile's own, to within its eight bits, needs no second lookup. The CPU skips only loops.
    const float SLACK = 0.02;
    float level = roughness * float(LEVELS - 1), tile = floor(level + SLACK), share = 1.0;
    vec3 light = vec3(0.0);
    do {
        light = mix(light, atlas_tile(tile, place).rgb, share);
        share = level - tile++;
    } while (share > SLACK);
    return light;
}

// What a white matt surface reflects.
vec3 irradiance(vec3 normal) {
    return atlas_tile(float(LEVELS), octahedral_encode(u_view_to_environment * normal)).rgb;
}

// See environment/reflectance.rs.
vec4 dfg_lookup(float n_v, float roughness) {
    return atlas_tile(float(LEVELS + 1), vec2(sqrt(n_v), roughness));
}
