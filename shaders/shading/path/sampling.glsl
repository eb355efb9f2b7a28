// Numbers that spread a sample's paths evenly, and the directions that they choose.

// Steps that are far from any fraction, as shares of 2^32: the plastic number's
// pair (Roberts 2018), and roots of primes.
const uvec4 FIRST_STEPS = uvec4(3242174889u, 2447445414u, 1779033703u, 2654435769u);
const uvec4 SECOND_STEPS = uvec4(3144134277u, 2773480762u, 1359893119u, 2600822924u);

// The place of a texel in the Z-order curve of its 8x8 block. The filter's first three steps span such a block.
uint z_order(uvec2 texel) {
    uvec2 spread = texel & 1u | (texel & 2u) << 1 | (texel & 4u) << 2;
    return spread.x | spread.y << 1;
}

// Four numbers from 0 to 1 for one surface of one path, of which a sample has `quota` at most.
vec4 path_numbers(Path path, int quota) {
    uvec2 texel = uvec2(whole_pixel());
    uint index = z_order(texel) * uint(quota) + uint(path.count);
    // Deeper down, evenness is lost anyway, and a hash keeps the pattern from repeating (Jarzynski and Olano 2020).
    uvec4 hash = uvec4(texel, path.count, path.depth) * 1664525u + 1013904223u;
    hash += hash.yzxy * hash.wxyz;
    hash ^= hash >> 16;
    hash += hash.yzxy * hash.wxyz;
    uvec4 bits = path.depth == 0 ? FIRST_STEPS * index : path.depth == 1 ? SECOND_STEPS * index : hash;
    return vec4(ivec4(bits >> 8)) * (1.0 / 16777216.0);
}

// Whether to take an item of this weight in place of those before it. `choice` is left fit for the next item.
bool takes(float weight, float total, inout float choice) {
    float chance = weight / max(total, 1e-30);
    bool is_taken = choice < chance;
    choice = is_taken ? choice / chance : (choice - chance) / max(1.0 - chance, 1e-6);
    return is_taken;
}

// A point of the unit sphere, above this height.
vec3 on_cap(float lowest, vec2 numbers) {
    float z = mix(0.9999, lowest, numbers.x), angle = 2.0 * PI * numbers.y;
    return vec3(vec2(cos(angle), sin(angle)) * sqrt(max(1.0 - z * z, 0.0)), z);
}

// A microfacet normal, as likely as it is visible (Dupuy and Benyoub 2023).
vec3 visible_facet(vec3 view, float alpha, vec2 numbers) {
    vec3 stretch = vec3(alpha, alpha, 1.0);
    view = normalize(view * stretch);
    return safe_normalize((on_cap(-view.z, numbers) + view) * stretch);
}

// Axes about a normal.
mat3 frame_about(vec3 n) {
    // Duff et al. 2017. Its only seam faces away from the camera.
    float a = -1.0 / max(1.0 + n.z, 1e-6), b = n.x * n.y * a;
    vec3 tangent = n.z > -0.999 ? vec3(1.0 + n.x * n.x * a, b, -n.x) : any_tangent(n);
    return mat3(tangent, cross(n, tangent), n);
}

// Directions that are as dense as the bright sources are strong, each with its share of their light for a steradian.
uniform sampler2D u_bright_directions;
// One over the light of the whole environment, or of its bright sources if it has any.
uniform float u_bright_scale;

// One of a few such directions, chosen by its cosine. `weight` is their mean cosine.
vec4 towards_bright(vec3 n, float number, float choice, out float weight) {
    const int CANDIDATES = 3;
    vec4 chosen = vec4(0.0, 0.0, 1.0, 0.0);
    vec3 normal = u_view_to_environment * n;
    float count = float(textureSize(u_bright_directions, 0).x);
    weight = 0.0;
    for (int candidate = 0; candidate < CANDIDATES; candidate++) {
        float place = (number + float(candidate)) / float(CANDIDATES) * count;
        vec4 texel = texel_at(u_bright_directions, ivec2(min(place, count - 1.0), 0));
        float cosine = max(dot(texel.xyz, normal), 0.0) / float(CANDIDATES);
        weight += cosine;
        chosen = takes(cosine, weight, choice) ? texel : chosen;
    }
    return vec4(chosen.xyz * u_view_to_environment, chosen.w);
}

#ifdef LIGHTS
// One punctual light, as likely as it is strong here. Returns its illuminance over that chance.
vec3 towards_punctual(vec3 position, vec3 n, float choice, out vec4 chosen) {
    vec3 picked = vec3(0.0);
    float total = 0.0;
    chosen = vec4(0.0, 0.0, 1.0, 0.0);
    for (int index = 0; index < u_light_count; index++) {
        vec4 l;
        vec3 light = illuminance(index, position, l);
        float weight = luminance(light) * max(dot(n, l.xyz), BEHIND);
        total += weight;
        if (takes(weight, total, choice)) {
            picked = light / weight;
            chosen = l;
        }
    }
    return picked * total;
}
#endif

#ifdef EMITTERS
// One point of an emissive surface. Returns its radiance, and how densely such points cover the directions there.
vec4 towards_emitter(vec3 position, float number, out vec4 l) {
    int side = textureSize(u_emitter_places, 0).x, index = int(number * float(side * side));
    ivec2 texel = ivec2(index % side, index / side);
    vec4 place = texel_at(u_emitter_places, texel);
    vec3 emissive = texel_at(u_emitter_lights, texel).rgb, offset = place.xyz - position;
    l = vec4(safe_normalize(offset), length(offset));
    return vec4(emissive, emitter_density(emissive, l.w, dot(unpack_direction(place.w), l.xyz)));
}
#endif
