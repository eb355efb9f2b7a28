// Goes before the user's code, where no name of the user's hides a built-in one.
// SHOWN: this is the pass that is seen. KEEP_ALPHA: its alpha counts. UNCLAMPED: its target holds floats.
out vec4 rtt_pixel;

vec4 rtt_shade();

void main() {
    vec4 color = rtt_shade();
#ifdef SHOWN
#ifdef UNCLAMPED
    // The largest half float, so that infinity can be averaged and tone-mapped.
    const float MAX_LIGHT = 65504.0;
    // A screen shows both negative numbers and NaN as black.
    color = min(mix(vec4(0.0), color, greaterThan(color, vec4(0.0))), MAX_LIGHT);
#elif defined KEEP_ALPHA
    color = clamp(color, 0.0, 1.0);
#endif
#ifdef KEEP_ALPHA
    color = vec4(color.rgb, 1.0) * min(color.a, 1.0);
#else
    color.a = 1.0;
#endif
#endif
    rtt_pixel = color;
}
