// The built-in functions of ES 1.00, under the names that a user's overloads of them are given.
// In desktop GLSL an overload would hide them. FRAGMENT: that is the stage.
#define ONE(R, f, A) R rtt_user_##f(A a) { return f(a); }
#define TWO(R, f, A, B) R rtt_user_##f(A a, B b) { return f(a, b); }
#define THREE(R, f, A, B, C) R rtt_user_##f(A a, B b, C c) { return f(a, b, c); }

#define OF_NUMBERS(T) \
    ONE(T, radians, T) ONE(T, degrees, T) ONE(T, sin, T) ONE(T, cos, T) ONE(T, tan, T) \
    ONE(T, asin, T) ONE(T, acos, T) ONE(T, atan, T) TWO(T, atan, T, T) TWO(T, pow, T, T) \
    ONE(T, exp, T) ONE(T, log, T) ONE(T, exp2, T) ONE(T, log2, T) ONE(T, sqrt, T) ONE(T, inversesqrt, T) \
    ONE(T, abs, T) ONE(T, sign, T) ONE(T, floor, T) ONE(T, ceil, T) ONE(T, fract, T) \
    ONE(float, length, T) TWO(float, distance, T, T) TWO(float, dot, T, T) ONE(T, normalize, T) \
    THREE(T, faceforward, T, T, T) TWO(T, reflect, T, T) THREE(T, refract, T, T, float) BOUNDED(T, T)

#define BOUNDED(T, S) \
    TWO(T, mod, T, S) TWO(T, min, T, S) TWO(T, max, T, S) THREE(T, clamp, T, S, S) \
    THREE(T, mix, T, T, S) TWO(T, step, S, T) THREE(T, smoothstep, S, S, T)

#define EQUATED(B, T) TWO(B, equal, T, T) TWO(B, notEqual, T, T)
#define ORDERED(B, T) EQUATED(B, T) \
    TWO(B, lessThan, T, T) TWO(B, lessThanEqual, T, T) TWO(B, greaterThan, T, T) TWO(B, greaterThanEqual, T, T)

#define OF_SIZE(N) \
    OF_NUMBERS(vec##N) BOUNDED(vec##N, float) TWO(mat##N, matrixCompMult, mat##N, mat##N) \
    ORDERED(bvec##N, vec##N) ORDERED(bvec##N, ivec##N) EQUATED(bvec##N, bvec##N) \
    ONE(bool, any, bvec##N) ONE(bool, all, bvec##N) ONE(bvec##N, not, bvec##N)

OF_NUMBERS(float) OF_SIZE(2) OF_SIZE(3) OF_SIZE(4)
TWO(vec3, cross, vec3, vec3)

#define SAMPLE(f, g, S, P) vec4 rtt_user_##f(S s, P p) { return g(s, p); }
#define SAMPLE_AT(f, g, S, P) vec4 rtt_user_##f(S s, P p, float level) { return g(s, p, level); }
#define LOOKUPS(EACH, end) \
    EACH(texture2D##end, texture##end, sampler2D, vec2) EACH(textureCube##end, texture##end, samplerCube, vec3) \
    EACH(texture2DProj##end, textureProj##end, sampler2D, vec3) EACH(texture2DProj##end, textureProj##end, sampler2D, vec4)

LOOKUPS(SAMPLE, )
LOOKUPS(SAMPLE_AT, Lod)

#ifdef FRAGMENT
#define DERIVATIVES(T) ONE(T, dFdx, T) ONE(T, dFdy, T) ONE(T, fwidth, T)
DERIVATIVES(float) DERIVATIVES(vec2) DERIVATIVES(vec3) DERIVATIVES(vec4)
LOOKUPS(SAMPLE_AT, )
#endif
