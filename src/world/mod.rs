//! Meshes, materials, cameras, lights and animation as plain data. Every file format loads into these.

mod animated;
mod camera;
mod material;
mod mesh;
mod model;
mod shape;

pub use animated::Animated;
pub use camera::{Camera, Lens};
pub use material::*;
pub use mesh::{Mesh, Topology};
pub use model::*;
pub use shape::Shape;
