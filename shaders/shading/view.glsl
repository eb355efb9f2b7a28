// Between pixels of the whole picture and view space, for either kind of lens.
uniform mat4 u_projection;
uniform mat4 u_inverse_projection;
uniform vec2 u_resolution;
uniform vec2 rtt_tile_origin;

// `texelFetch` that stays within the picture. Through a sampler that is nearest and clamps, llvmpipe is faster at it.
vec4 texel_at(sampler2D picture, ivec2 texel) {
    return textureLod(picture, (vec2(texel) + 0.5) * (1.0 / vec2(textureSize(picture, 0))), 0.0);
}

vec2 whole_pixel() {
    return gl_FragCoord.xy + rtt_tile_origin;
}

// `place` runs from 0 to 1 across the whole picture.
vec3 view_position(vec2 place, float depth) {
    vec3 clip = vec3(place, depth) * 2.0 - 1.0;
    vec2 zw = u_inverse_projection[2].zw * clip.z + u_inverse_projection[3].zw;
    return vec3(clip.xy * vec2(u_inverse_projection[0].x, u_inverse_projection[1].y), zw.x) * (1.0 / zw.y);
}

vec3 towards_eye(vec3 position) {
    return u_projection[3].w > 0.5 ? vec3(0.0, 0.0, 1.0) : normalize(-position);
}

// How much of view space the picture's height covers at a position.
float view_height(vec3 position) {
    return 2.0 * (u_projection[2].w * position.z + u_projection[3].w) / u_projection[1].y;
}

// Distance codes wrap around after this many heights of the picture, in this many steps: all whose first byte is not 0.
const float CODE_PERIOD = 4.0, CODE_STEPS = 255.0 * 256.0;

// A distance from the eye in heights of the picture, as two bytes.
vec2 distance_code(vec3 position) {
    float heights = 0.5 * u_projection[1].y * (u_projection[3].w > 0.5 ? -position.z : log(-position.z));
    float code = floor(fract(heights * (1.0 / CODE_PERIOD)) * CODE_STEPS), high = floor(code * (1.0 / 256.0));
    return vec2(high + 1.0, code - 256.0 * high) * (1.0 / 255.0);
}

// How far apart two such distances are. A code of 0 stands for no surface, which is far from any.
float code_gap(vec2 code, vec2 other) {
    float gap = abs(dot(code - other, vec2(256.0, 1.0) * 255.0 * CODE_PERIOD / CODE_STEPS));
    return other.x > 0.0 ? min(gap, CODE_PERIOD - gap) : CODE_PERIOD;
}
