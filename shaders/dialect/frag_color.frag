layout(location = 0) out vec4 rtt_FragColor;
