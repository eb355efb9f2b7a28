// Stores an opaque surface for `light.frag`. Each feature's macro is the number of its attachment.
layout(location = 0) out vec4 stored_core;
#ifdef SPECULAR
layout(location = SPECULAR) out vec4 stored_specular;
#endif
#ifdef EMISSIVE
layout(location = EMISSIVE) out vec4 stored_emissive;
#endif
#ifdef CLEARCOAT
layout(location = CLEARCOAT) out vec4 stored_coat;
#endif
#ifdef SHEEN
layout(location = SHEEN) out vec4 stored_sheen;
#endif
#ifdef IRIDESCENCE
layout(location = IRIDESCENCE) out vec4 stored_film;
#endif
#ifdef ANISOTROPY
layout(location = ANISOTROPY) out vec4 stored_grain;
#endif
#ifdef DIFFUSE_TRANSMISSION
layout(location = DIFFUSE_TRANSMISSION) out vec4 stored_diffuse_transmission;
#endif

void main() {
    Surface s = read_material();
#ifdef CUTOUT
    if (s.alpha <= 0.0) discard;
#endif
    stored_core = pack_core(s, gl_FragCoord.z);
#ifdef SPECULAR
    stored_specular = vec4(sqrt(s.f0), s.specular);
#endif
#ifdef EMISSIVE
    stored_emissive = vec4(min(s.emissive, 6e4), s.lit);
#endif
#ifdef CLEARCOAT
    stored_coat = vec4(folded(s.coat_normal), s.coat, s.coat_roughness);
#endif
#ifdef SHEEN
    stored_sheen = vec4(sqrt(s.sheen), s.sheen_roughness);
#endif
#ifdef IRIDESCENCE
    stored_film = vec4(s.film, s.film_ior / 4.0, s.film_thickness / 8.0, 0.0);
#endif
#ifdef ANISOTROPY
    stored_grain = vec4(s.grain * 0.5 + 0.5, s.anisotropy);
#endif
#ifdef DIFFUSE_TRANSMISSION
    stored_diffuse_transmission = sqrt(s.diffuse_transmission);
#endif
}
