// The opaque picture at the output's size, for glass to look into.
out vec4 light;

void main() {
    light = picture_light();
}
