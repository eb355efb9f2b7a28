// Reads the atlas that environment/mod.rs lays out: a row of square tiles whose texels reach their edges.
// LEVELS tiles hold the light that each roughness reflects, and then come the irradiance and the reflectance table.
// Their alpha is the luminance that comes from bright sources, which cast shadows. The rest is ambient light.
uniform sampler2D u_atlas;
// The steps across the first tile and the smallest, each one less than its texels,
// and one over the atlas's width and height.
uniform vec4 u_atlas_layout;
uniform mat3 u_view_to_environment;
// The colour of the bright sources, with a luminance of 1.
uniform vec3 u_bright_tint;

vec4 atlas_tile(float tile, vec2 place) {
    float first = u_atlas_layout.x, least = u_atlas_layout.y;
    float side = max(first * exp2(-tile), least);
    float start = 2.0 * (first - side) + least * max(tile - log2(first / least), 0.0) + tile;
    return textureLod(u_atlas, (vec2(start, 0.0) + 0.5 + place * side) * u_atlas_layout.zw, 0.0);
}

vec4 radiance(vec3 direction, float roughness) {
    vec2 place = octahedral_encode(u_view_to_environment * direction);
    // A roughness that is a tile's own, to within its eight bits, needs no second lookup. The CPU skips only loops.
    const float SLACK = 0.02;
    float level = roughness * float(LEVELS - 1), tile = floor(level + SLACK), share = 1.0;
    vec4 light = vec4(0.0);
    do {
        light = mix(light, atlas_tile(tile, place), share);
        share = level - tile++;
    } while (share > SLACK);
    return light;
}

// The same from the nearest tile alone.
vec4 radiance_roughly(vec3 direction, float roughness) {
    return atlas_tile(floor(roughness * float(LEVELS - 1) + 0.5), octahedral_encode(u_view_to_environment * direction));
}

// What a white matt surface reflects.
vec4 irradiance(vec3 normal) {
    return atlas_tile(float(LEVELS), octahedral_encode(u_view_to_environment * normal));
}

vec3 bright_part(vec4 light) {
    return min(light.a * u_bright_tint, light.rgb);
}

vec3 ambient_part(vec4 light) {
    return light.rgb - bright_part(light);
}

// See environment/reflectance.rs.
vec4 dfg_lookup(float n_v, float roughness) {
    return atlas_tile(float(LEVELS + 1), vec2(sqrt(n_v), roughness));
}
