// Lights each sample that `gbuffer.frag` wrote.
// INCIDENT_SCALE: samples along each side of a texel of the incident light.
uniform sampler2D u_gbuffer[GBUFFER_ATTACHMENTS];
out vec4 light;

#define LOAD(attachment) texel_at(u_gbuffer[attachment], ivec2(gl_FragCoord.xy))

Surface read_gbuffer(vec4 texel) {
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
    s.coat_normal = octahedral_decode(texel.xy);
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
    s.film_ior = max(texel.y * MAX_FILM_IOR, 1.0);
    s.film_thickness = texel.z * MAX_FILM_THICKNESS;
#endif
#ifdef ANISOTROPY
    texel = LOAD(ANISOTROPY);
    s.anisotropy_direction = texel.xyz * 2.0 - 1.0;
    s.anisotropy = texel.a;
#endif
#ifdef DIFFUSE_TRANSMISSION
    texel = LOAD(DIFFUSE_TRANSMISSION);
    s.diffuse_transmission = texel * texel;
#endif
    return s;
}

void main() {
    vec4 core = LOAD(0);
    vec3 transmitted, position = view_position(whole_pixel() / u_resolution, core.w);
    Surface s = read_gbuffer(core);
#if defined TRACED || defined OCCLUSION
    Incident incident = incident_near(gl_FragCoord.xy / float(INCIDENT_SCALE), position, s.normal);
#else
    Incident incident = unoccluded();
#endif
    light = vec4(displayed(s, shade(s, position, incident, transmitted)), 1.0);
}
