//! Where a vertex shader's inputs get their data, and how vertices join.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Value;
use crate::diagnostic::Location;
use crate::world::{Animated, Topology};

/// A kind of vertex data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attribute {
    Position,
    Normal,
    Tangent,
    Bitangent,
    Color,
    Uv,
    Uv1,
    Uv2,
    Uv3,
    /// The four joints of a skin that move the vertex.
    Joints,
    Weights,
    /// A row of the instance's model-view matrix.
    #[serde(skip)]
    InstanceRow(u8),
    /// One of the instance's two vectors of material factors.
    #[serde(skip)]
    InstanceFactors(u8),
}

impl Attribute {
    /// The names that need no binding.
    pub const STANDARD_NAMES: [(&str, Self); 16] = [
        ("a_position", Self::Position),
        ("a_normal", Self::Normal),
        ("a_tangent", Self::Tangent),
        ("a_bitangent", Self::Bitangent),
        ("a_color", Self::Color),
        ("a_uv", Self::Uv),
        ("a_uv1", Self::Uv1),
        ("a_uv2", Self::Uv2),
        ("a_uv3", Self::Uv3),
        ("a_joints", Self::Joints),
        ("a_weights", Self::Weights),
        ("a_model_view_row0", Self::InstanceRow(0)),
        ("a_model_view_row1", Self::InstanceRow(1)),
        ("a_model_view_row2", Self::InstanceRow(2)),
        ("a_base_color_factor", Self::InstanceFactors(0)),
        ("a_metallic_roughness_factors", Self::InstanceFactors(1)),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::STANDARD_NAMES.iter().find(|(known, _)| *known == name).map(|&(_, attribute)| attribute)
    }
}

/// Numbers in rows of one `width`, which is above zero.
#[derive(Clone, Debug)]
pub struct Rows {
    pub width: usize,
    pub numbers: Arc<[f64]>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// These rows, in this order.
    pub fn picked(&self, rows: &[u32]) -> Self {
        let row = |&at: &u32| &self.numbers[at as usize * self.width..][..self.width];
        Self { width: self.width, numbers: rows.iter().flat_map(row).copied().collect() }
    }
}

#[derive(Clone, Debug)]
pub enum VertexSource {
    Mesh(Attribute),
    Constant(Animated<Value>),
    /// A row for each vertex that the draw takes.
    PerVertex(Rows),
    /// A row for each of the draw's copies.
    PerInstance(Rows),
}

/// A shader's own name for vertex data. The last of a name wins.
#[derive(Clone, Debug)]
pub struct VertexInput {
    pub name: String,
    pub source: VertexSource,
    pub origin: Option<Location>,
}

/// How a draw's vertices join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Primitive {
    Points,
    Lines,
    LineStrip,
    LineLoop,
    Triangles,
    TriangleStrip,
    TriangleFan,
    LinesAdjacency,
    LineStripAdjacency,
    TrianglesAdjacency,
    TriangleStripAdjacency,
    /// For tessellation shaders.
    Patches,
}

impl Primitive {
    /// What a geometry shader must say that it takes.
    pub fn geometry_input(self) -> &'static str {
        match self {
            Self::Points => "points",
            Self::Lines | Self::LineStrip | Self::LineLoop => "lines",
            Self::Triangles | Self::TriangleStrip | Self::TriangleFan | Self::Patches => "triangles",
            Self::LinesAdjacency | Self::LineStripAdjacency => "lines_adjacency",
            Self::TrianglesAdjacency | Self::TriangleStripAdjacency => "triangles_adjacency",
        }
    }
}

impl From<Topology> for Primitive {
    fn from(topology: Topology) -> Self {
        match topology {
            Topology::Points => Self::Points,
            Topology::Lines => Self::Lines,
            Topology::Triangles => Self::Triangles,
        }
    }
}
