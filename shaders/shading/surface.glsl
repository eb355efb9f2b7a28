// What is known of one point of a surface. Directions are in view space.
// SPECULAR, EMISSIVE, CLEARCOAT, SHEEN, IRIDESCENCE, ANISOTROPY, TRANSMISSION and DIFFUSE_TRANSMISSION each switch a
// group of fields on.
const float PI = 3.14159265;
// The head-on reflectance at glTF's usual index of refraction, 1.5.
const float DIELECTRIC_F0 = 0.04;
// Just under the largest half float.
const float MAX_LIGHT = 6e4;
// What a film's index and thickness are divided by, to fit the G-buffer's 0 to 1.
const float MAX_FILM_IOR = 4.0, MAX_FILM_THICKNESS = 8.0;
// Normals have 12 bits for each octahedral coordinate. An even count of steps keeps the axes exact.
const float NORMAL_STEPS = 4094.0;

struct Surface {
    vec3 base;
    float alpha, metallic, roughness, occlusion;
    vec3 normal;
    // The dielectric's reflectance head-on, and the strength of its whole reflection.
    vec3 f0;
    float specular;
    vec3 emissive;
    // Zero for an unlit surface, which only emits.
    float lit;
    float coat, coat_roughness;
    vec3 coat_normal;
    vec3 sheen;
    float sheen_roughness;
    // The film's thickness is in micrometres.
    float film, film_ior, film_thickness;
    float anisotropy;
    vec3 anisotropy_direction;
    float transmission;
    // The colour of the light that is scattered through, and its share of all diffuse light.
    vec4 diffuse_transmission;
};

Surface default_surface() {
    const vec3 NONE = vec3(0.0), OUT = vec3(0.0, 0.0, 1.0);
    const float FILM_IOR = 1.3;
    return Surface(NONE, 1.0, 0.0, 1.0, 1.0, OUT, vec3(DIELECTRIC_F0), 1.0, NONE, 1.0, 0.0, 0.0, OUT, NONE, 0.0, 0.0,
                   FILM_IOR, 0.0, 0.0, OUT, 0.0, vec4(0.0));
}

float max_component(vec3 v) {
    return max(v.x, max(v.y, v.z));
}

float luminance(vec3 light) {
    return (light.r + light.g + light.b) * (1.0 / 3.0);
}

vec3 any_tangent(vec3 n) {
    return normalize(cross(n, abs(n.x) < 0.7 ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 1.0, 0.0)));
}

// Like normalize, but zero stays zero.
vec3 safe_normalize(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

vec2 signs(vec2 v) {
    return vec2(v.x < 0.0 ? -1.0 : 1.0, v.y < 0.0 ? -1.0 : 1.0);
}

// The octahedral map from directions to the unit square. Its Rust twin is in environment/sphere.rs.
vec2 octahedral_encode(vec3 direction) {
    vec2 point = direction.xy * (1.0 / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-20));
    return (direction.z < 0.0 ? (1.0 - abs(point.yx)) * signs(point) : point) * 0.5 + 0.5;
}

vec3 octahedral_decode(vec2 square) {
    vec2 point = square * 2.0 - 1.0;
    float z = 1.0 - abs(point.x) - abs(point.y);
    return normalize(vec3(point - max(-z, 0.0) * signs(point), z));
}

// Whole numbers of 24 bits, which floats hold exactly. Their Rust twins are in path_tracing/packing.rs.
float pack_direction(vec3 direction) {
    return dot(floor(octahedral_encode(direction) * NORMAL_STEPS + 0.5), vec2(4096.0, 1.0));
}

vec3 unpack_direction(float number) {
    return octahedral_decode(vec2(int(number) >> 12, int(number) & 4095) * (1.0 / NORMAL_STEPS));
}

float pack_shares(vec3 shares) {
    return dot(floor(shares * 255.0 + 0.5), vec3(65536.0, 256.0, 1.0));
}

vec3 unpack_shares(float number) {
    return vec3(ivec3(number) >> ivec3(16, 8, 0) & 255) * (1.0 / 255.0);
}

// What every surface has, and its depth. Square roots keep dark colours apart in eight bits.
vec4 pack_core(Surface s, float depth) {
    return vec4(pack_direction(s.normal), pack_shares(sqrt(s.base)),
                pack_shares(vec3(s.metallic, s.roughness, s.occlusion)), depth);
}

Surface unpack_core(vec4 core) {
    vec3 root = unpack_shares(core.y), factors = unpack_shares(core.z);
    Surface s = default_surface();
    s.normal = unpack_direction(core.x);
    s.base = root * root;
    s.metallic = factors.x;
    s.roughness = factors.y;
    s.occlusion = factors.z;
    return s;
}
