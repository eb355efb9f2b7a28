// The change in a stored depth that is as long as a sample is wide, in a picture of this many rows of them.
float sample_depth(float depth, float rows) {
    return abs(u_projection[2].z - u_projection[2].w * (2.0 * depth - 1.0)) / (u_projection[1].y * rows);
}
