// GL 3.3 promises eight draw buffers.
layout(location = 0) out vec4 rtt_FragData[8];
