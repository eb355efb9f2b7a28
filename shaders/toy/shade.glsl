// Goes after the user's code, and calls it. SCALE: samples along each side of a pixel.
// ENTRY: a function like mainImage. Without one, OUTPUT is what the user's main writes. ASSERTS: it has st_assert.
// CUBE_SIDE: it is a cube pass, whose faces have this side.
#ifdef CUBE_SIDE

uniform int rtt_face;

vec4 rtt_shade() {
    vec2 place = gl_FragCoord.xy;
    vec2 across = place * 2.0 / float(CUBE_SIDE) - 1.0;
    int face = rtt_face;
    float side = face % 2 == 0 ? 1.0 : -1.0;
    vec3 ray = face < 2 ? vec3(side, -across.y, -side * across.x)
        : face < 4 ? vec3(across.x, side, side * across.y)
        : vec3(side * across.x, -across.y, side);
    vec4 result = vec4(0.0, 0.0, 0.0, 1.0);
    mainCubemap(result, place, vec3(0.0), normalize(ray));
    return result;
}

#elif defined ENTRY

vec4 rtt_shade() {
    vec4 rtt_result = vec4(0.0, 0.0, 0.0, 1.0);
    ENTRY(rtt_result, gl_FragCoord.xy / float(SCALE));
#ifdef ASSERTS
    if (rtt_failure.a > 0.0) {
        return rtt_failure;
    }
#endif
    return rtt_result;
}

#else

vec4 rtt_rgba(vec4 rgba) {
    return rgba;
}

vec4 rtt_rgba(vec3 rgb) {
    return vec4(rgb, 1.0);
}

vec4 rtt_shade() {
    rtt_own_main();
    return rtt_rgba(OUTPUT);
}

#endif
