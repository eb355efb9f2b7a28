// Lights each sample that `store.frag` wrote. SCALE: samples along each side of a pixel.
uniform sampler2D u_openness;
uniform sampler2D u_stored[STORED];
out vec4 light;

#define LOAD(attachment) texelFetch(u_stored[attachment], ivec2(gl_FragCoord.xy), 0)

Surface stored_surface(vec4 texel) {
    Surface s = unpack_core(texel);
#ifdef SPECULAR
    texel = LOAD(SPECULAR);
    s.f0 = texel.rgb * texel.rgb;
    s.specular = texel.a;
#endif
#ifdef EMISSIVE
    texel = LOAD(EMISSIVE);
    s.emissive = texel.rgb;
    s.lit = texel.a;
#endif
#ifdef CLEARCOAT
    texel = LOAD(CLEARCOAT);
    s.coat_normal = unfolded(texel.xy);
    s.coat = texel.z;
    s.coat_roughness = texel.w;
#endif
#ifdef SHEEN
    texel = LOAD(SHEEN);
    s.sheen = texel.rgb * texel.rgb;
    s.sheen_roughness = texel.a;
#endif
#ifdef IRIDESCENCE
    texel = LOAD(IRIDESCENCE);
    s.film = texel.x;
    s.film_ior = max(texel.y * 4.0, 1.0);
    s.film_thickness = texel.z * 8.0;
#endif
#ifdef ANISOTROPY
    texel = LOAD(ANISOTROPY);
    s.grain = texel.xyz * 2.0 - 1.0;
    s.anisotropy = texel.a;
#endif
    return s;
}

void main() {
    vec4 core = LOAD(0);
    vec2 openness = texelFetch(u_openness, ivec2(gl_FragCoord.xy) / SCALE, 0).xy;
    vec3 transmitted, position = view_position(whole_pixel() / u_resolution, core.w);
    light = vec4(shade(stored_surface(core), position, openness, transmitted), 1.0);
}
