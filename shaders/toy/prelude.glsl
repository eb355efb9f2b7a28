// Goes before the user's text. RTT_SCALE: samples along each side of a pixel.
#define HW_PERFORMANCE 1

// Supersampling shows only as finer steps between the coordinates of pixels.
#if RTT_SCALE > 1
#define gl_FragCoord vec4(gl_FragCoord.xy / float(RTT_SCALE), gl_FragCoord.zw)
#endif

#define gl_FragColor rtt_color
#define gl_FragData rtt_colors

// glslViewer's name for the position from 0 to 1.
#define v_texcoord v_uv
