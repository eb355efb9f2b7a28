//! Finding a model's textures, and reading them.
