// Covers the viewport at the far plane, so that the depth test picks out where there are surfaces.
// On the CPU that is the only way to skip a fragment's fetches, which run on after `discard`.
in vec2 a_position;

void main() {
    gl_Position = vec4(a_position, 1.0, 1.0);
}
