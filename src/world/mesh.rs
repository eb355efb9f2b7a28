//! Vertex data, laid out as it is uploaded.

use glam::{DMat3, Vec2, Vec3, Vec4};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    Points,
    Lines,
    /// Counter-clockwise from the front.
    #[default]
    Triangles,
}

impl Topology {
    /// How many corners make one point, line or triangle.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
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
    /// Only users' shaders read these three.
    pub bitangents: Vec<Vec3>,
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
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

    /// The number of the vertex at a corner.
    pub fn vertex(&self, corner: usize) -> usize {
        self.indices.get(corner).map_or(corner, |&index| index as usize)
    }

    /// Where a corner is.
    pub fn corner(&self, corner: usize) -> Vec3 {
        self.positions[self.vertex(corner)]
    }

    /// Gives the next vertex the four heaviest of these joints and weights, with the weights summing to one.
    pub(crate) fn push_influences(&mut self, influences: impl Iterator<Item = (u16, f32)>) {
        let mut heaviest: Vec<_> = influences.filter(|(_, weight)| *weight > 0.0).collect();
        heaviest.sort_by(|a, b| b.1.total_cmp(&a.1));
        heaviest.resize(4, (0, 0.0));
        let weights = Vec4::from(std::array::from_fn(|at| heaviest[at].1));
        self.joints.push(std::array::from_fn(|at| heaviest[at].0));
        self.weights.push(if weights == Vec4::ZERO { Vec4::X } else { weights / weights.element_sum() }.into());
    }

    /// A mesh of these vertices in this order, with no indices.
    pub(crate) fn picked(&self, vertices: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], vertices: &[u32]) -> Vec<T> {
            if values.is_empty() { Vec::new() } else { vertices.iter().map(|&at| values[at as usize]).collect() }
        }
        Self {
            topology: self.topology,
            positions: pick(&self.positions, vertices),
            normals: pick(&self.normals, vertices),
            tangents: pick(&self.tangents, vertices),
            bitangents: pick(&self.bitangents, vertices),
            joints: pick(&self.joints, vertices),
            weights: pick(&self.weights, vertices),
            uvs: self.uvs.iter().map(|uvs| pick(uvs, vertices)).collect(),
            colors: pick(&self.colors, vertices),
            indices: Vec::new(),
        }
    }

    /// The vertices of at most `most` triangles from all over the mesh, and how many triangles each stands for.
    ///
    /// Each `offset` picks others, so that the copies of one mesh need not all give the same few.
    pub(crate) fn some_triangles(&self, most: usize, offset: usize) -> (impl Iterator<Item = [usize; 3]>, f64) {
        let count = if self.topology == Topology::Triangles { self.corner_count() / 3 } else { 0 };
        // An odd step does not fall in with the pairs that quads are made of.
        let step = count.div_ceil(most.max(1)) | 1;
        (
            (offset % step..count).step_by(step).map(|triangle| [0, 1, 2].map(|at| self.vertex(3 * triangle + at))),
            step as f64,
        )
    }
}

/// What `linear` does to normals, but for their length: its inverse transpose, which this has even if it flattens.
pub(crate) fn normal_matrix(linear: DMat3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = linear;
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * linear.determinant().signum()
}
