// Follows every vertex shader. It maps the whole picture's clip space to that of the tile being drawn.
uniform vec4 rtt_tile_transform;

void main() {
    gl_PointSize = 1.0;
    rtt_main();
    gl_Position.xy = gl_Position.xy * rtt_tile_transform.xy + rtt_tile_transform.zw * gl_Position.w;
}
