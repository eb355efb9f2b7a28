// Lights each sample that `gbuffer.frag` wrote. SCALE: samples along each side of a pixel.
uniform sampler2D u_ambient_occlusion;
uniform sampler2D u_gbuffer[GBUFFER_ATTACHMENTS];
out vec4 light;

#define LOAD(attachment) texelFetch(u_gbuffer[attachment], ivec2(gl_FragCoord.xy), 0)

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

// Occlusion is known for each pixel. At an edge, a sample takes it from the neighbours that are on its own surface.
vec2 ambient_occlusion_at(vec3 position) {
    vec2 place = gl_FragCoord.xy / float(SCALE), code = distance_code(position);
    ivec2 own = ivec2(place), next = own + ivec2(signs(fract(place) - 0.5));
    next = clamp(next, ivec2(0), textureSize(u_ambient_occlusion, 0) - 1);
    vec3 sum = vec3(1e-9);
    for (int tap = 0; tap < 3; tap++) {
        vec4 texel = texelFetch(u_ambient_occlusion, ivec2(tap == 1 ? next.x : own.x, tap == 2 ? next.y : own.y), 0);
        float gap = 1.0 + code_gap(code, texel.zw) * u_resolution.y;
        sum += vec3(texel.xy, 1.0) * (texel.z > 0.0 ? 1.0 / (gap * gap) : 0.0);
    }
    return sum.xy / sum.z;
}

void main() {
    vec4 core = LOAD(0);
    vec3 transmitted, position = view_position(whole_pixel() / u_resolution, core.w);
    Surface s = read_gbuffer(core);
    light = vec4(displayed(s, shade(s, position, ambient_occlusion_at(position), transmitted)), 1.0);
}
