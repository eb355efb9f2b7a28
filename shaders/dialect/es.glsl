// What GLSL ES has and 330 lacks.
#extension GL_ARB_shading_language_packing : enable
