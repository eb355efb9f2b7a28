//! One test binary, so that the product is linked once.

mod encoders;

mod meshes;

mod outputs;

mod resume;

mod support;
