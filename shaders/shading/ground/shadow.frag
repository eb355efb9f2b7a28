// Lays the ground's shadow on the samples that hold no surface. SCALE: samples along each side of a pixel.
uniform sampler2D u_opacity;
out vec4 shadow;

void main() {
    shadow = vec4(0.0, 0.0, 0.0, texel_at(u_opacity, ivec2(gl_FragCoord.xy) / SCALE).r);
}
