// Follows every vertex shader. It maps the whole picture's clip space to that of the tile being drawn.
// RTT_NO_POINT_SIZE: the shader redeclares gl_PerVertex without gl_PointSize.
uniform vec4 rtt_tile_transform;

void main() {
#ifndef RTT_NO_POINT_SIZE
    gl_PointSize = 1.0;
#endif
    rtt_main();
    gl_Position.xy = gl_Position.xy * rtt_tile_transform.xy + rtt_tile_transform.zw * gl_Position.w;
}
