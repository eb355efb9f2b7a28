//! Meshes, materials, cameras, lights and animation as plain data. Every file format loads into these.

mod animated;
mod camera;
pub(crate) mod doubled;
pub(crate) mod hull;
mod image;
mod material;
mod mesh;
mod model;
pub(crate) mod normals;
mod shape;
mod tangents;
mod view;

pub use animated::Animated;
pub(crate) use animated::looped;
pub use camera::{Camera, Lens};
pub use image::{EncodedImage, Tile};
pub use material::*;
pub(crate) use mesh::normal_matrix;
pub use mesh::{Mesh, Topology};
pub use model::*;
pub use shape::Shape;
pub use view::View;
