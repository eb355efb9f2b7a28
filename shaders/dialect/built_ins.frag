// What stands for built-in variables. A shader gets only those that it refers to.
layout(location = 0) out vec4 rtt_FragColor;

// GL 3.3 promises eight draw buffers.
layout(location = 0) out vec4 rtt_FragData[8];

uniform vec2 rtt_tile_origin;

// Counts from the corner of the whole picture, so that a shader cannot tell that it is drawn in tiles.
vec4 rtt_FragCoord() {
    return vec4(gl_FragCoord.xy + rtt_tile_origin, gl_FragCoord.zw);
}
