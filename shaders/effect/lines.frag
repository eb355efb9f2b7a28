// A line, by the share of each sample that it covers.
// OCCLUDERS: it is hidden by the depths of `relief.glsl`. Otherwise it is left to the target's depth test.
uniform float u_half_width;
// In samples: how far a line runs past its ends, and the length under which it fades.
uniform float u_cap, u_fade_length;
uniform vec3 u_ink;
in vec2 v_offset;
flat in vec2 v_heading;
flat in float v_length;
flat in vec2 v_depths;
out vec4 pixel;

// The share of the sample around `middle` that lies between two bounds.
float overlap(float middle, float from, float to) {
    return max(min(middle + 0.5, to) - max(middle - 0.5, from), 0.0);
}

void main() {
    float cap = min(u_cap, v_length), along = clamp(v_offset.x, 0.0, v_length);
    float cover = overlap(v_offset.x, -cap, v_length + cap) * overlap(v_offset.y, -u_half_width, u_half_width);
    cover *= v_length / max(v_length, u_fade_length);
    float depth = mix(v_depths.x, v_depths.y, along / v_length), lift = sample_depth(depth, u_resolution.y);
#ifdef OCCLUDERS
    // The whole width shows if the middle does, so the faces on each side of a groove do not thin it.
    vec2 middle = gl_FragCoord.xy - mat2(v_heading, -v_heading.y, v_heading.x) * (v_offset - vec2(along, 0.0));
    float farthest = 0.0;
    for (int tap = 0; tap < 4; tap++) {
        farthest = max(farthest, nearest_depth(ivec2(floor(middle - 0.5)) + ivec2(tap % 2, tap / 2)));
    }
    // In widths of a sample, how far behind a surface a line starts to fade, and where it is gone.
    const float SHOWN = 1.5, HIDDEN = 3.0;
    cover *= float(depth < 1.0) - smoothstep(SHOWN, HIDDEN, (min(depth, 1.0) - farthest) / lift);
#else
    // Faces that rise beside it at up to this slope do not hide it.
    const float MAX_SLOPE = 2.0;
    gl_FragDepth = depth - lift * MAX_SLOPE * (u_half_width + 0.5);
#endif
    if (cover <= 0.0) discard;
    pixel = vec4(u_ink, 1.0) * cover;
}
