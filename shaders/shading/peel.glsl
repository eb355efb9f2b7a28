// Depths this close are one surface: a few steps of a float near 1.
const float DEPTH_TOLERANCE = 2e-7;
