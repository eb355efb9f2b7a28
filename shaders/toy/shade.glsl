// Goes after the user's code, and calls it. SCALE: samples along each side of a pixel.
// ENTRY: a function like mainImage. Without one, OUTPUT is what the user's main writes. ASSERTS: it has st_assert.
#ifdef ENTRY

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
