// The ground's occlusion is kept in a square from -1 to 1, whose texels are smallest under the model.
uniform float u_radius;
// The ground that a unit of the square covers at its middle, in radii of the model.
const float MIDDLE_SCALE = 1.2;

vec2 on_ground(vec2 square) {
    return square * (MIDDLE_SCALE / (1.0 - abs(square) * (1.0 - MIDDLE_SCALE / u_radius)));
}

vec2 in_square(vec2 point) {
    return point / (MIDDLE_SCALE + abs(point) * (1.0 - MIDDLE_SCALE / u_radius));
}
