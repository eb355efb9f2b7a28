//! Vertex data, laid out as it is uploaded.

use glam::{Vec2, Vec3, Vec4};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    /// Counter-clockwise from the front.
    #[default]
    Triangles,
}

/// Vertices and how they join. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    pub topology: Topology,
    /// All finite.
    pub positions: Vec<Vec3>,
    /// Without them, triangles are shaded flat.
    pub normals: Vec<Vec3>,
    /// `w` is the handedness, as in glTF.
    pub tangents: Vec<Vec4>,
    /// Sets of texture coordinates. A model's have (0, 0) at the picture's top left, as in glTF.
    pub uvs: Vec<Vec<Vec2>>,
    /// Linear RGB and straight alpha, with 65535 as 1.
    pub colors: Vec<[u16; 4]>,
    /// Each below the number of positions. Without them, vertices are taken in order.
    pub indices: Vec<u32>,
}

impl Mesh {
    /// How many vertices a draw takes.
    pub fn corner_count(&self) -> usize {
        if self.indices.is_empty() { self.positions.len() } else { self.indices.len() }
    }
}
