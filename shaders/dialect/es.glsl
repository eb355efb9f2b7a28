// What GLSL ES has and 330 lacks.
#extension GL_ARB_shading_language_packing : enable

#define rtt_user_GL_ES 1
#define rtt_user_GL_FRAGMENT_PRECISION_HIGH 1
#define rtt_user_GL_OES_standard_derivatives 1
#define rtt_user_GL_EXT_shader_texture_lod 1
#define rtt_user_GL_EXT_frag_depth 1
#define rtt_user_GL_EXT_draw_buffers 1
