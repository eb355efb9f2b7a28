// A colour, times a premultiplied texture if TEXTURED, under one light and a sky if LIT.
uniform vec4 u_color;
out vec4 color;

#ifdef TEXTURED
uniform sampler2D u_texture;
in vec2 v_uv;
#endif

#ifdef LIT
uniform vec3 u_light;
uniform vec3 u_eye;
in vec3 v_position;
in vec3 v_normal;

// Blinn-Phong. A surface that faces a light from above shows about its own colour, and the sky shapes the unlit side.
const float AMBIENT = 0.32, SKY = 0.1, DIFFUSE = 0.62, SPECULAR = 0.3, SHININESS = 60.0;

vec3 lit(vec4 surface) {
    vec3 to_eye = normalize(u_eye - v_position), to_light = normalize(u_light);
    vec3 normal = normalize(v_normal) * (gl_FrontFacing ? 1.0 : -1.0);
    float facing = max(dot(normal, to_light), 0.0);
    float highlight = pow(max(dot(normal, normalize(to_light + to_eye)), 0.0), SHININESS);
    return surface.rgb * (AMBIENT + SKY * normal.y + DIFFUSE * facing) + SPECULAR * highlight * facing * surface.a;
}
#endif

void main() {
    color = vec4(u_color.rgb * u_color.a, u_color.a);
#ifdef TEXTURED
    color *= texture(u_texture, v_uv);
#endif
#ifdef LIT
    color.rgb = lit(color);
#endif
}
