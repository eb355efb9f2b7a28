//! The built-in shapes of scene files, for tests to build models from.

use glam::{Vec2, Vec3};

#[allow(dead_code, reason = "the tests need only the meshes")]
#[path = "../../src/world/shape.rs"]
mod shape;

pub use shape::Shape;

#[derive(Clone, Default)]
pub struct Mesh {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub uvs: Vec<Vec<Vec2>>,
    pub indices: Vec<u32>,
}
