// The depth of the sample that stands for each pixel: the nearer of two in opposite corners.
uniform sampler2D u_depth;

void main() {
    ivec2 texel = ivec2(gl_FragCoord.xy) * SCALE;
    gl_FragDepth = min(texelFetch(u_depth, texel, 0).r, texelFetch(u_depth, texel + SCALE - 1, 0).r);
}
