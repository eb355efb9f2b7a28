//! One test binary, so that the product is linked once.

mod check;

mod check_suite;

mod compare;

mod compare_rules;

mod encoders;

mod meshes;

mod outputs;

mod report;

mod resume;

mod support;
