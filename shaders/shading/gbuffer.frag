// Writes an opaque surface to the G-buffer, for `deferred.frag`. Each feature's macro is the number of its attachment.
layout(location = 0) out vec4 gbuffer_core;
#ifdef SPECULAR
layout(location = SPECULAR) out vec4 gbuffer_specular;
#endif
#ifdef EMISSIVE
layout(location = EMISSIVE) out vec4 gbuffer_emissive;
#endif
#ifdef CLEARCOAT
layout(location = CLEARCOAT) out vec4 gbuffer_coat;
#endif
#ifdef SHEEN
layout(location = SHEEN) out vec4 gbuffer_sheen;
#endif
#ifdef IRIDESCENCE
layout(location = IRIDESCENCE) out vec4 gbuffer_film;
#endif
#ifdef ANISOTROPY
layout(location = ANISOTROPY) out vec4 gbuffer_anisotropy;
#endif
#ifdef DIFFUSE_TRANSMISSION
layout(location = DIFFUSE_TRANSMISSION) out vec4 gbuffer_diffuse_transmission;
#endif
#ifdef GLASS
layout(location = GLASS) out vec4 gbuffer_glass;
uniform float u_ior;
#endif

void main() {
    Surface s = read_material();
#ifdef CUTOUT
    if (s.alpha <= 0.0) discard;
#endif
    gbuffer_core = pack_core(s, gl_FragCoord.z);
#ifdef SPECULAR
    gbuffer_specular = vec4(sqrt(s.f0), s.specular);
#endif
#ifdef EMISSIVE
    gbuffer_emissive = vec4(min(s.emissive, MAX_LIGHT), s.lit);
#endif
#ifdef CLEARCOAT
    gbuffer_coat = vec4(octahedral_encode(s.coat_normal), s.coat, s.coat_roughness);
#endif
#ifdef SHEEN
    gbuffer_sheen = vec4(sqrt(s.sheen), s.sheen_roughness);
#endif
#ifdef IRIDESCENCE
    gbuffer_film = vec4(s.film, s.film_ior / MAX_FILM_IOR, s.film_thickness / MAX_FILM_THICKNESS, 0.0);
#endif
#ifdef ANISOTROPY
    gbuffer_anisotropy = vec4(s.anisotropy_direction * 0.5 + 0.5, s.anisotropy);
#endif
#ifdef DIFFUSE_TRANSMISSION
    gbuffer_diffuse_transmission = sqrt(s.diffuse_transmission);
#endif
#ifdef GLASS
    gbuffer_glass = vec4(s.transmission, u_thickness > 0.0 ? u_ior : 0.0, 0.0, 0.0);
#endif
}
