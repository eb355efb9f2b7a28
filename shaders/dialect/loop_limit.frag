// Notices that llvmpipe has run out of loop iterations. From then on it ends every loop after one.
#extension GL_ARB_shader_atomic_counters : require

layout(binding = 0) uniform atomic_uint rtt_truncated_pixels;

// A uniform, so that the compiler has to leave the loop below as a loop. Any count above one would do.
uniform int rtt_probe_iterations = 3;

bool rtt_loops_truncated() {
    int iterations = 0;
    while (iterations < rtt_probe_iterations) {
        iterations++;
    }
    if (iterations < rtt_probe_iterations) {
        atomicCounterIncrement(rtt_truncated_pixels);
    }
    return iterations < rtt_probe_iterations;
}

void rtt_main();

void main() {
    rtt_main();
    rtt_loops_truncated();
}
