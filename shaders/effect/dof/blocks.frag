// For each block of BLOCK texels a side: the band's widest radius there, and 1 if the texels differ.
uniform sampler2D u_taps;
out vec2 block;

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * BLOCK;
    vec4 first = fetch_clamped(u_taps, corner);
    block = vec2(-1.0, 0.0);
    for (int y = 0; y < BLOCK; y++) {
        for (int x = 0; x < BLOCK; x++) {
            vec4 texel = fetch_clamped(u_taps, corner + ivec2(x, y));
            Tap tap = unpack_tap(texel);
            block = max(block, vec2(tap.inside > 0.0 ? abs(tap.radius) : -1.0, texel != first));
        }
    }
}
