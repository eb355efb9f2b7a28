// pow with a constant whole power. GPU compilers multiply it out, so shaders give it negative bases.
#define INTEGER_POW(T) T rtt_integer_pow(T x, T n) { T odd = mod(n, 2.0); return pow(abs(x), n) * (sign(x) * odd + (1.0 - odd)); }

INTEGER_POW(float)
INTEGER_POW(vec2)
INTEGER_POW(vec3)
INTEGER_POW(vec4)
