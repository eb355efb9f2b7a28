uniform float u_weight;
out vec4 share;

void main() {
    share = picture_light() * u_weight;
}
