// The terms of glTF's materials. `alpha` is roughness squared.

vec3 schlick(vec3 f0, float cosine) {
    float m = 1.0 - cosine, m2 = m * m;
    return mix(f0, vec3(1.0), m2 * m2 * m);
}

// GGX's distribution and Smith's height-correlated visibility (Heitz 2014), with a width along `t` and another across.
float ggx(vec3 n, vec3 t, vec2 alpha, vec3 v, vec3 l, vec3 h) {
    mat3 frame = mat3(t, cross(n, t), n);
    vec3 scaled = (h * frame) / vec3(alpha, 1.0), widths = vec3(alpha, 1.0);
    float spread = dot(scaled, scaled);
    float masking = max(dot(n, l), 0.0) * length((v * frame) * widths) + dot(n, v) * length((l * frame) * widths);
    return 0.5 / max(PI * alpha.x * alpha.y * spread * spread * masking, 1e-12);
}

// Estevez and Kulla's "Charlie" sheen with Ashikhmin's visibility. Its Rust twin is in environment/reflectance.rs.
float charlie(float roughness, float n_v, float n_l, float n_h) {
    float sharpness = 1.0 / max(roughness * roughness, 0.01);
    float distribution = (2.0 + sharpness) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 * sharpness) / (2.0 * PI);
    return distribution / (4.0 * (n_l + n_v - n_l * n_v));
}

// The gain from light that bounces between microfacets more than once (Fdez-Aguera 2019).
vec3 scattering_gain(vec3 f0, vec4 table) {
    return 1.0 / (1.0 - mix(f0, vec3(1.0), 1.0 / 21.0) * (1.0 - table.x - table.y));
}

// The eye's response to interference over a path difference in micrometres (Belcour and Barla 2017).
vec3 interference(float path, vec3 shift) {
    const mat3 XYZ_TO_RGB = mat3(3.2405, -0.9693, 0.0556, -1.5371, 1.8760, -0.2040, -0.4985, 0.0416, 1.0572);
    float phase = 2.0 * PI * path;
    vec4 lobes = vec4(0.8466, 1.0002, 1.0011, 0.1539) * cos(vec4(1.6810, 1.7953, 2.2084, 2.2399) * phase + shift.xyzx)
        * exp(-vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3) * phase * phase);
    return XYZ_TO_RGB * vec3(lobes.x + lobes.w, lobes.yz);
}

// The reflectance of a thin film on a base, by the first two orders of Airy's sum.
vec3 thin_film(vec3 f0, float ior, float thickness, float cosine) {
    ior = mix(1.0, ior, smoothstep(0.0, 3e-5, thickness));
    float inside = sqrt(max(1.0 - (1.0 - cosine * cosine) / (ior * ior), 0.0));
    float contrast = (ior - 1.0) / (ior + 1.0), top = schlick(vec3(contrast * contrast), cosine).x;
    vec3 root = sqrt(min(f0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    vec3 base_contrast = (base_ior - ior) / (base_ior + ior), bottom = schlick(base_contrast * base_contrast, inside);
    vec3 shift = PI + PI * vec3(lessThan(base_ior, vec3(ior))), both = clamp(top * bottom, 1e-5, 0.9999);
    vec3 through = (1.0 - top) * (1.0 - top) * bottom / (1.0 - both), order = (through - (1.0 - top)) * sqrt(both);
    float path = 2.0 * ior * thickness * inside;
    vec3 fringes = interference(path, shift) + sqrt(both) * interference(2.0 * path, 2.0 * shift);
    return clamp(top + through + 2.0 * order * fringes, 0.0, 1.0);
}
