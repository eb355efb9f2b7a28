// pow with a constant whole power. GPU compilers multiply it out, so shaders give it negative bases.
#define WHOLE_POW(T) T rtt_whole_pow(T x, T n) { T odd = mod(n, 2.0); return pow(abs(x), n) * (sign(x) * odd + (1.0 - odd)); }

WHOLE_POW(float)
WHOLE_POW(vec2)
WHOLE_POW(vec3)
WHOLE_POW(vec4)
