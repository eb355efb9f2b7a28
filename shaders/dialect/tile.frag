// Stands for gl_FragCoord, so that a shader cannot tell that it is drawn in tiles.
uniform vec2 rtt_tile_origin;
#define rtt_FragCoord vec4(gl_FragCoord.xy + rtt_tile_origin, gl_FragCoord.zw)
