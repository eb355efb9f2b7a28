//! The normals and tangents that users' shaders read, for triangles that lack them.

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};
use glam::{Vec3, Vec4};

use super::{Mesh, Topology};

impl Mesh {
    /// Gives each triangle its own normal, and so its own vertices, unless the mesh has normals.
    pub(crate) fn add_flat_normals(&mut self) {
        if self.topology == Topology::Triangles && self.normals.is_empty() {
            self.unweld();
            let facing = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize_or(Vec3::Z); 3];
            self.normals = self.positions.as_chunks().0.iter().flat_map(facing).collect();
            self.normals.resize(self.positions.len(), Vec3::Z);
        }
    }

    /// Adds bitangents, and MikkTSpace tangents unless the mesh has its own. That gives each triangle its own vertices.
    pub(crate) fn add_tangent_frames(&mut self) {
        let has_uvs = self.uvs.first().is_some_and(|uvs| !uvs.is_empty());
        if self.tangents.is_empty() && self.topology == Topology::Triangles && has_uvs {
            self.add_flat_normals();
            self.unweld();
            // For corners of triangles with no area, in space or in the texture.
            let any = |normal: &Vec3| normal.normalize_or(Vec3::Z).any_orthonormal_vector().extend(1.0);
            self.tangents = self.normals.iter().map(any).collect();
            _ = generate_tangents(self);
        }
        let bitangent = |(normal, tangent): (&Vec3, &Vec4)| normal.cross(tangent.truncate()) * tangent.w;
        self.bitangents = self.normals.iter().zip(&self.tangents).map(bitangent).collect();
    }

    fn unweld(&mut self) {
        if !self.indices.is_empty() {
            *self = self.picked(&self.indices);
        }
    }
}

/// For a mesh with no indices.
impl Geometry for Mesh {
    fn num_faces(&self) -> usize {
        self.positions.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.positions[3 * face + corner].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.normals[3 * face + corner].normalize_or(Vec3::Z).into()
    }

    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        self.uvs[0][3 * face + corner].into()
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let found = space.map(|space| Vec4::from(space.tangent_encoded()));
        if let Some(tangent) = found.filter(|tangent| tangent.truncate().is_normalized()) {
            self.tangents[3 * face + corner] = tangent;
        }
    }
}
