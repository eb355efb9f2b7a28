// Reads a glTF material at this fragment. MAPS: how many lookups it makes. MAP_SETS: the UV set of each.
// Each *_MAP is the number of the lookup that holds that map.
in vec3 v_position;
#ifdef NORMALS
in vec3 v_normal;
#endif
#ifdef TANGENTS
in vec4 v_tangent;
#endif
#ifdef COLORS
in vec4 v_color;
#endif
flat in float v_scale;

#ifdef INSTANCE_FACTORS
flat in vec4 base_color_factor;
flat in vec2 metallic_roughness_factors;
#else
uniform vec4 base_color_factor;
uniform vec2 metallic_roughness_factors;
#endif
uniform float u_normal_scale, u_occlusion_strength;
// Alpha below the cutoff is not drawn; the rest is raised to at least `u_min_alpha`.
uniform float u_cutoff, u_min_alpha;
uniform vec4 u_specular;
uniform vec3 u_emissive;
uniform float u_lit;
uniform vec3 u_coat;
uniform vec4 u_sheen;
uniform vec4 u_film;
uniform vec3 u_anisotropy;
uniform float u_transmission;
uniform vec4 u_diffuse_transmission;
uniform float u_thickness;
// The share of each channel that a unit of distance absorbs.
uniform vec3 u_absorption;
#ifdef BORDER
// What stands for the colour map past its edges, along each axis where `u_bounded` is 1.
uniform vec4 u_border;
uniform vec2 u_bounded;
#endif

#if MAPS > 0
in vec2 v_uv[UV_SETS];
uniform sampler2D u_maps[MAPS];
uniform mat3 u_map_transforms[MAPS];
const int SETS[MAPS] = int[](MAP_SETS);
vec4 texels[MAPS];
#define UV(map) (u_map_transforms[map] * vec3(v_uv[SETS[map]], 1.0)).xy
// GLSL 3.30 indexes samplers by constants alone.
#define READ(map) texels[map] = texture(u_maps[map], UV(map));
#endif

// Tangent, bitangent and normal: the mesh's own, or else those that `uv` implies.
mat3 tangent_frame(vec3 normal, float side, vec2 uv) {
#ifdef TANGENTS
    vec3 tangent = safe_normalize(v_tangent.xyz - normal * dot(normal, v_tangent.xyz));
    return mat3(tangent * side, cross(normal, tangent) * (v_tangent.w < 0.0 ? -1.0 : 1.0), normal);
#else
    vec3 dx = dFdx(v_position), dy = dFdy(v_position);
    vec2 uv_dx = dFdx(uv), uv_dy = dFdy(uv);
    float winding = uv_dx.x * uv_dy.y - uv_dy.x * uv_dx.y < 0.0 ? -1.0 : 1.0;
    vec3 along_u = (dx * uv_dy.y - dy * uv_dx.y) * winding, along_v = (dy * uv_dx.x - dx * uv_dy.x) * winding;
    vec3 tangent = safe_normalize(along_u - normal * dot(normal, along_u)), across = cross(normal, tangent);
    // A map's green points up, where v runs down.
    return mat3(tangent * side, across * (dot(across, along_v) > 0.0 ? -side : side), normal);
#endif
}

vec3 mapped_normal(mat3 frame, vec4 texel, float scale) {
    return safe_normalize(frame * ((texel.xyz * 2.0 - 1.0) * vec3(scale, scale, 1.0)) + frame[2] * 1e-4);
}

// The normal of the triangle's own plane, towards the eye.
vec3 facet_normal() {
#if defined POINTS || defined LINES
    return towards_eye(v_position);
#else
    return safe_normalize(cross(dFdx(v_position), dFdy(v_position)));
#endif
}

// The normal on the side that is seen. `side` is -1 where that is the back.
vec3 facing_normal(out float side) {
    vec3 facet = facet_normal();
#if defined POINTS || defined LINES
    side = 1.0;
#else
    side = gl_FrontFacing ? 1.0 : -1.0;
#endif
#ifdef NORMALS
    vec3 normal = safe_normalize(v_normal) * side;
    // Points have no winding, and some files have normals that disagree with theirs.
#if defined POINTS || defined LINES
    normal *= dot(normal, facet) < 0.0 ? -1.0 : 1.0;
#else
    // Smooth normals can lean a little past their facet's plane, so only those within 45 degrees of its back turn.
    const float BACKWARDS = -0.7;
    normal *= dot(normal, facet) < BACKWARDS ? -1.0 : 1.0;
#endif
    return dot(normal, normal) > 0.5 ? normal : facet;
#else
    return facet;
#endif
}

void read_core(inout Surface s, vec3 normal, float side) {
    vec4 color = base_color_factor;
#ifdef COLORS
    vec4 painted = clamp(v_color, 0.0, 1.0);
#ifdef SRGB_GRADIENTS
    painted.rgb = srgb_to_linear_quickly(painted.rgb);
#endif
    color *= painted;
#endif
#if defined BASE_COLOR_MAP && defined BORDER
    bool is_past = any(greaterThan(abs(UV(BASE_COLOR_MAP) - 0.5) * u_bounded, vec2(0.5)));
    color *= is_past ? u_border : texels[BASE_COLOR_MAP];
#elif defined BASE_COLOR_MAP
    color *= texels[BASE_COLOR_MAP];
#endif
#ifdef OPACITY_MAP
    color.a *= texels[OPACITY_MAP].a;
#endif
    s.base = color.rgb;
    s.alpha = color.a < u_cutoff ? 0.0 : max(color.a, u_min_alpha);
    s.metallic = metallic_roughness_factors.x;
    s.roughness = metallic_roughness_factors.y;
#ifdef METALLIC_MAP
    s.metallic *= texels[METALLIC_MAP].b;
#endif
#ifdef ROUGHNESS_MAP
    s.roughness *= texels[ROUGHNESS_MAP].g;
#endif
#ifdef OCCLUSION_MAP
    s.occlusion = mix(1.0, texels[OCCLUSION_MAP].r, u_occlusion_strength);
#endif
    s.normal = normal;
#ifdef NORMAL_MAP
    s.normal = mapped_normal(tangent_frame(normal, side, UV(NORMAL_MAP)), texels[NORMAL_MAP], u_normal_scale);
#endif
#ifdef EMISSIVE
    s.lit = u_lit;
    s.emissive = u_emissive;
#ifdef EMISSIVE_MAP
    s.emissive *= texels[EMISSIVE_MAP].rgb;
#endif
    s.emissive += s.base * (1.0 - s.lit);
#endif
}

void read_specular(inout Surface s) {
    s.f0 = u_specular.rgb;
    s.specular = u_specular.a;
#ifdef SPECULAR_MAP
    s.specular *= texels[SPECULAR_MAP].a;
#endif
#ifdef SPECULAR_COLOR_MAP
    s.f0 *= texels[SPECULAR_COLOR_MAP].rgb;
#endif
#ifdef SPECULAR_GLOSSINESS_MAP
    s.f0 *= texels[SPECULAR_GLOSSINESS_MAP].rgb;
    s.roughness = 1.0 - (1.0 - s.roughness) * texels[SPECULAR_GLOSSINESS_MAP].a;
#endif
    s.f0 = min(s.f0, 1.0);
}

void read_layers(inout Surface s, vec3 normal, float side) {
    s.coat = u_coat.x;
    s.coat_roughness = u_coat.y;
    s.coat_normal = normal;
#ifdef CLEARCOAT_MAP
    s.coat *= texels[CLEARCOAT_MAP].r;
#endif
#ifdef CLEARCOAT_ROUGHNESS_MAP
    s.coat_roughness *= texels[CLEARCOAT_ROUGHNESS_MAP].g;
#endif
#ifdef CLEARCOAT_NORMAL_MAP
    mat3 coat_frame = tangent_frame(normal, side, UV(CLEARCOAT_NORMAL_MAP));
    s.coat_normal = mapped_normal(coat_frame, texels[CLEARCOAT_NORMAL_MAP], u_coat.z);
#endif
    s.sheen = u_sheen.rgb;
    s.sheen_roughness = u_sheen.a;
#ifdef SHEEN_COLOR_MAP
    s.sheen *= texels[SHEEN_COLOR_MAP].rgb;
#endif
#ifdef SHEEN_ROUGHNESS_MAP
    s.sheen_roughness *= texels[SHEEN_ROUGHNESS_MAP].a;
#endif
    s.film = u_film.x;
    s.film_ior = u_film.y;
    s.film_thickness = u_film.w;
#ifdef IRIDESCENCE_MAP
    s.film *= texels[IRIDESCENCE_MAP].r;
#endif
#ifdef IRIDESCENCE_THICKNESS_MAP
    s.film_thickness = mix(u_film.z, u_film.w, texels[IRIDESCENCE_THICKNESS_MAP].g);
#endif
    s.transmission = u_transmission;
#ifdef TRANSMISSION_MAP
    s.transmission *= texels[TRANSMISSION_MAP].r;
#endif
}

void read_anisotropy(inout Surface s, vec3 normal, float side) {
    vec2 direction = u_anisotropy.xy;
    s.anisotropy = u_anisotropy.z;
#ifdef ANISOTROPY_MAP
    direction = mat2(direction, -direction.y, direction.x) * (texels[ANISOTROPY_MAP].rg * 2.0 - 1.0);
    s.anisotropy *= texels[ANISOTROPY_MAP].b;
#endif
#if UV_SETS > 0 && MAPS > 0
    vec2 uv = v_uv[0];
#else
    vec2 uv = v_position.xy;
#endif
    s.anisotropy_direction = safe_normalize(tangent_frame(normal, side, uv) * vec3(direction, 0.0));
}

// How far light travels inside the volume, in view space.
float volume_thickness() {
    float thickness = u_thickness * v_scale;
#ifdef THICKNESS_MAP
    thickness *= texels[THICKNESS_MAP].g;
#endif
    return thickness;
}

void read_diffuse_transmission(inout Surface s) {
    s.diffuse_transmission = u_diffuse_transmission;
    s.diffuse_transmission.rgb *= exp(-u_absorption * volume_thickness());
#ifdef DIFFUSE_TRANSMISSION_MAP
    s.diffuse_transmission.a *= texels[DIFFUSE_TRANSMISSION_MAP].a;
#endif
#ifdef DIFFUSE_TRANSMISSION_COLOR_MAP
    s.diffuse_transmission.rgb *= texels[DIFFUSE_TRANSMISSION_COLOR_MAP].rgb;
#endif
}

// It takes derivatives, so it must come before any `discard`.
Surface read_material() {
    READ_MAPS
    Surface s = default_surface();
    float side;
    vec3 normal = facing_normal(side);
    read_core(s, normal, side);
    read_layers(s, normal, side);
#ifdef SPECULAR
    read_specular(s);
#endif
#ifdef ANISOTROPY
    read_anisotropy(s, normal, side);
#endif
#ifdef DIFFUSE_TRANSMISSION
    read_diffuse_transmission(s);
#endif
#ifdef BACK_FACE_OFFSET
    // A back face goes behind a front face in its plane, by more than the rounding of vertices and of depth.
    const float SLOPE_SHARE = 1.0 / 16.0, DEPTH_STEPS = 1e-6;
    float offset = fwidth(gl_FragCoord.z) * SLOPE_SHARE + DEPTH_STEPS;
    gl_FragDepth = gl_FragCoord.z + (gl_FrontFacing ? 0.0 : offset);
#endif
#ifdef POINTS
    if (length(gl_PointCoord - 0.5) > 0.5) s.alpha = 0.0;
#endif
    return s;
}
