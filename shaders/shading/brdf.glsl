// The terms of glTF's materials. `alpha` is roughness squared.

// Fresnel reflectance (Schlick 1994, "An Inexpensive BRDF Model for Physically-Based Rendering").
vec3 F_Schlick(vec3 f0, float cosine) {
    float m = 1.0 - cosine, m2 = m * m;
    return mix(f0, vec3(1.0), m2 * m2 * m);
}

// The distribution of normals (Walter et al. 2007, "Microfacet Models for Refraction through Rough Surfaces"),
// with a width along the tangent and another across it. `h` is in tangent space.
float D_GGX(vec2 alpha, vec3 h) {
    vec3 scaled = h / vec3(alpha, 1.0);
    float squared = dot(scaled, scaled);
    return 1.0 / max(PI * alpha.x * alpha.y * squared * squared, 1e-6);
}

// Height-correlated masking and shadowing, over 4 n.v n.l (Heitz 2014, "Understanding the Masking-Shadowing Function
// in Microfacet-Based BRDFs"). `v` and `l` are in tangent space.
float V_SmithGGXCorrelated(vec2 alpha, vec3 v, vec3 l) {
    vec3 widths = vec3(alpha, 1.0);
    return 0.5 / max(max(l.z, 0.0) * length(v * widths) + v.z * length(l * widths), 1e-6);
}

// The specular lobe without its Fresnel term, about a normal and a tangent.
float specular_lobe(vec3 n, vec3 t, vec2 alpha, vec3 v, vec3 l, vec3 h) {
    mat3 frame = mat3(t, cross(n, t), n);
    return D_GGX(alpha, h * frame) * V_SmithGGXCorrelated(alpha, v * frame, l * frame);
}

// Sheen's distribution (Estevez and Kulla 2017, "Production Friendly Microfacet Sheen BRDF").
// This and the next have Rust twins in environment/reflectance.rs.
float D_Charlie(float roughness, float n_h) {
    // A narrower lobe would be a rim thinner than a pixel.
    const float MIN_SHEEN_ALPHA = 0.01;
    float sharpness = 1.0 / max(roughness * roughness, MIN_SHEEN_ALPHA);
    return (2.0 + sharpness) * pow(max(1.0 - n_h * n_h, 1e-6), 0.5 * sharpness) / (2.0 * PI);
}

// Sheen's visibility (Neubelt and Pettineo 2013, "Crafting a Next-Gen Material Pipeline for The Order: 1886").
float V_Neubelt(float n_v, float n_l) {
    return 1.0 / (4.0 * (n_l + n_v - n_l * n_v));
}

// The gain from light that bounces between microfacets more than once (Fdez-Aguera 2019).
vec3 multiscatter_gain(vec3 f0, vec4 dfg) {
    // The mean of Schlick's fifth power over the hemisphere, weighted by the cosine.
    const float MEAN_GRAZING = 1.0 / 21.0;
    return 1.0 / (1.0 - mix(f0, vec3(1.0), MEAN_GRAZING) * (1.0 - dfg.x - dfg.y));
}

// The eye's response to interference over a path difference in micrometres (Belcour and Barla 2017).
vec3 interference(float path, vec3 shift) {
    const mat3 XYZ_TO_RGB = mat3(3.2405, -0.9693, 0.0556, -1.5371, 1.8760, -0.2040, -0.4985, 0.0416, 1.0572);
    // The Fourier transforms of the paper's Gaussians for X, Y, Z and X's second peak.
    const vec4 AMPLITUDES = vec4(0.8466, 1.0002, 1.0011, 0.1539), FREQUENCIES = vec4(1.6810, 1.7953, 2.2084, 2.2399);
    const vec4 VARIANCES = vec4(4.3278e-3, 9.3046e-3, 6.6121e-3, 4.5282e-3);
    float phase = 2.0 * PI * path;
    vec4 lobes = AMPLITUDES * cos(FREQUENCIES * phase + shift.xyzx) * exp(-VARIANCES * phase * phase);
    return XYZ_TO_RGB * vec3(lobes.x + lobes.w, lobes.yz);
}

// The reflectance of a thin film on a base, by the first two orders of Airy's sum.
vec3 F_Iridescence(vec3 f0, float ior, float thickness, float cosine) {
    // A film fades to air below this many micrometres, so that one of no thickness changes nothing.
    const float MIN_THICKNESS = 3e-5;
    ior = mix(1.0, ior, smoothstep(0.0, MIN_THICKNESS, thickness));
    float inside = sqrt(max(1.0 - (1.0 - cosine * cosine) / (ior * ior), 0.0));
    float contrast = (ior - 1.0) / (ior + 1.0), top = F_Schlick(vec3(contrast * contrast), cosine).x;
    vec3 root = sqrt(min(f0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    vec3 base_contrast = (base_ior - ior) / (base_ior + ior), bottom = F_Schlick(base_contrast * base_contrast, inside);
    vec3 shift = PI + PI * vec3(lessThan(base_ior, vec3(ior))), both = clamp(top * bottom, 1e-5, 0.9999);
    vec3 through = (1.0 - top) * (1.0 - top) * bottom / (1.0 - both), order = (through - (1.0 - top)) * sqrt(both);
    float path = 2.0 * ior * thickness * inside;
    vec3 fringes = interference(path, shift) + sqrt(both) * interference(2.0 * path, 2.0 * shift);
    return clamp(top + through + 2.0 * order * fringes, 0.0, 1.0);
}
