#define GL_ES 1

#if __VERSION__ == 100
#define GL_OES_standard_derivatives 1
#define GL_EXT_shader_texture_lod 1
#define GL_EXT_frag_depth 1
#define GL_EXT_draw_buffers 1
#endif
