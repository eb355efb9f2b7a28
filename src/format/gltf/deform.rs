//! Morphing and skinning, on the CPU.

use std::sync::Arc;

use glam::{DVec3, Mat3A, Mat4, Vec2, Vec3, Vec3A, Vec4};

use crate::world::Mesh;

/// A mesh at rest, and what can change it.
pub struct Shape {
    pub mesh: Arc<Mesh>,
    /// What the mesh's positions are measured from.
    pub origin: DVec3,
    pub influences: Vec<Influences>,
    pub targets: Vec<MorphTarget>,
}

/// Four joints for each vertex.
pub struct Influences {
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// Displacements. Each list is empty, or has one for each vertex.
pub struct MorphTarget {
    /// Which of the mesh's weights applies.
    pub index: usize,
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
    pub uvs: Vec<Vec<Vec2>>,
    pub colors: Vec<Vec4>,
}

impl Shape {
    /// The highest joint that has any weight.
    pub fn last_joint(&self) -> Option<u16> {
        let pairs =
            self.influences.iter().flat_map(|set| set.joints.as_flattened().iter().zip(set.weights.as_flattened()));
        pairs.filter(|(_, weight)| **weight > 0.0).map(|(joint, _)| *joint).max()
    }

    /// The mesh morphed by `weights`, then skinned by `joints` if there are any.
    pub fn posed(&self, weights: &[f32], joints: &[Mat4]) -> Arc<Mesh> {
        let weight_of = |target: &MorphTarget| weights.get(target.index).copied().unwrap_or(0.0);
        let active: Vec<_> = self.targets.iter().filter(|target| weight_of(target) != 0.0).collect();
        if active.is_empty() && joints.is_empty() {
            return self.mesh.clone();
        }
        let mut mesh = Mesh::clone(&self.mesh);
        active.iter().for_each(|target| morph(&mut mesh, target, weight_of(target)));
        let tinting: Vec<_> = active.into_iter().filter(|target| !target.colors.is_empty()).collect();
        if !tinting.is_empty() {
            // Only the sum is clamped, as the cast does.
            for (vertex, color) in mesh.colors.iter_mut().enumerate() {
                let by: Vec4 = tinting.iter().map(|target| target.colors[vertex] * weight_of(target)).sum();
                *color = (Vec4::from(color.map(f32::from)) + by * 65535.0 + 0.5).to_array().map(|level| level as u16);
            }
        }
        if !joints.is_empty() {
            self.skin(&mut mesh, joints);
        }
        mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        for (posed, rest) in mesh.positions.iter_mut().zip(&self.mesh.positions) {
            if !posed.is_finite() {
                *posed = *rest;
            }
        }
        Arc::new(mesh)
    }

    /// The mesh morphed by `weights`, with the joints and weights that would skin it.
    pub fn unskinned(&self, weights: &[f32]) -> Arc<Mesh> {
        let mut mesh = Arc::unwrap_or_clone(self.posed(weights, &[]));
        for vertex in 0..mesh.positions.len() {
            let sets = self.influences.iter();
            mesh.push_influences(sets.flat_map(|set| set.joints[vertex].into_iter().zip(set.weights[vertex])));
        }
        Arc::new(mesh)
    }

    fn skin(&self, mesh: &mut Mesh, joints: &[Mat4]) {
        for (vertex, position) in mesh.positions.iter_mut().enumerate() {
            let matrix = self.blend(vertex, joints);
            *position = matrix.transform_point3a(Vec3A::from(*position)).into();
            let linear = Mat3A::from_mat4(matrix);
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                // The inverse transpose but for its scale, so that a flattened joint is no trouble.
                let Mat3A { x_axis: x, y_axis: y, z_axis: z } = linear;
                let cofactors = Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y));
                *normal = cofactors * *normal * cofactors.z_axis.dot(z).signum();
            }
            if let Some(tangent) = mesh.tangents.get_mut(vertex) {
                *tangent = (linear * tangent.truncate()).normalize_or_zero().extend(tangent.w);
            }
        }
    }

    /// Weights are made to sum to one. A vertex with none follows the first joint.
    fn blend(&self, vertex: usize, joints: &[Mat4]) -> Mat4 {
        let (mut sum, mut total) = (Mat4::ZERO, 0.0);
        for set in &self.influences {
            for (joint, weight) in set.joints[vertex].into_iter().zip(set.weights[vertex]) {
                if weight > 0.0 {
                    sum += joints[usize::from(joint)] * weight;
                    total += weight;
                }
            }
        }
        if total > 0.0 { sum * total.recip() } else { joints[0] }
    }
}

fn morph(mesh: &mut Mesh, target: &MorphTarget, weight: f32) {
    for (values, moves) in [(&mut mesh.positions, &target.positions), (&mut mesh.normals, &target.normals)] {
        values.iter_mut().zip(moves).for_each(|(value, by)| *value += *by * weight);
    }
    mesh.tangents.iter_mut().zip(&target.tangents).for_each(|(tangent, by)| *tangent += by.extend(0.0) * weight);
    for (uvs, moves) in mesh.uvs.iter_mut().zip(&target.uvs) {
        uvs.iter_mut().zip(moves).for_each(|(uv, by)| *uv += *by * weight);
    }
}
