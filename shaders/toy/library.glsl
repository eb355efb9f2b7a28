// What a shader may use without declaring it. It gets only what it refers to.
// RTT_SAMPLER0 to 3: the type of each channel.
uniform vec3 iResolution;
uniform float iTime;
uniform float iGlobalTime;
uniform float iTimeDelta;
uniform float iFrameRate;
uniform int iFrame;
uniform vec4 iMouse;
uniform vec4 iDate;
uniform float iSampleRate;
uniform float iChannelTime[4];
uniform vec3 iChannelResolution[4];
uniform RTT_SAMPLER0 iChannel0;
uniform RTT_SAMPLER1 iChannel1;
uniform RTT_SAMPLER2 iChannel2;
uniform RTT_SAMPLER3 iChannel3;

vec4 rtt_color;
vec4 rtt_colors[8];

// The colour of a failed assertion, with an alpha of 1 once there is one.
vec4 rtt_failure;

void st_assert(bool holds, int kind) {
    if (!holds) {
        rtt_failure = vec4(kind != 1 && kind != 2, kind != 0 && kind != 2, kind == 2, 1.0);
    }
}

void st_assert(bool holds) {
    st_assert(holds, 0);
}
