//! One test binary, so that the product is linked once.

mod check;

mod check_suite;

mod command_line;

mod compare;

mod compare_rules;

mod docs;

mod effects;

mod encoders;

mod framing;

mod library;

mod meshes;

mod outputs;

mod reference;

mod report;

mod pictures;

mod resume;

mod scene_errors;

mod scenes;

mod shaders;
mod shading;

mod shading_models;

mod support;

mod threads;

mod tiles;

mod thumbs;
