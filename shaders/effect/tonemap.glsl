// Khronos PBR Neutral: colours below the knee lose only the 4% that Fresnel reflection adds.
vec3 tonemap_neutral(vec3 light) {
    const float FRESNEL = 0.04, KNEE = 0.8 - FRESNEL, DESATURATION = 0.15;
    float darkest = min(light.r, min(light.g, light.b));
    light -= darkest < 2.0 * FRESNEL ? darkest - darkest * darkest * (0.25 / FRESNEL) : FRESNEL;
    float peak = max(light.r, max(light.g, light.b));
    if (peak <= KNEE) return light;
    float new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(new_peak), light * (new_peak / peak), 1.0 / (DESATURATION * (peak - new_peak) + 1.0));
}

// Stephen Hill's fit of the ACES output transform, with the exposure that three.js gives it.
vec3 tonemap_aces(vec3 light) {
    // From linear sRGB to the space of the fitted curve, and back.
    const mat3 ACES_INPUT = mat3(0.59719, 0.07600, 0.02840, 0.35458, 0.90834, 0.13383, 0.04823, 0.01566, 0.83777);
    const mat3 ACES_OUTPUT =
        mat3(1.60475, -0.10208, -0.00327, -0.53108, 1.10813, -0.07276, -0.07367, -0.00605, 1.07602);
    const float INVERSE_EXPOSURE = 0.6;
    vec3 v = ACES_INPUT * light / INVERSE_EXPOSURE;
    vec3 fitted = (v * (v + 0.0245786) - 0.000090537) / (v * (0.983729 * v + 0.4329510) + 0.238081);
    return clamp(ACES_OUTPUT * fitted, 0.0, 1.0);
}

// Light under the curve that TONEMAP names, if any.
vec3 tone_mapped(vec3 light) {
#ifdef TONEMAP
    return TONEMAP(light);
#else
    return light;
#endif
}
