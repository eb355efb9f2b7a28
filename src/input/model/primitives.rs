//! Walks a mesh's points, lines and triangles, whether or not it has indices.

use glam::Vec3;

use crate::world::{Mesh, Topology};

pub fn corners_each(topology: Topology) -> usize {
    match topology {
        Topology::Points => 1,
        Topology::Lines => 2,
        Topology::Triangles => 3,
    }
}

/// The number of the vertex at a corner.
pub fn vertex(mesh: &Mesh, corner: usize) -> usize {
    mesh.indices.get(corner).map_or(corner, |&index| index as usize)
}

pub fn corner(mesh: &Mesh, corner: usize) -> Vec3 {
    mesh.positions[vertex(mesh, corner)]
}

/// The vertices of at most `most` triangles from all over a mesh, and how many triangles each stands for.
pub fn some_triangles(mesh: &Mesh, most: usize) -> (impl Iterator<Item = [usize; 3]>, f64) {
    let count = if mesh.topology == Topology::Triangles { mesh.corner_count() / 3 } else { 0 };
    // An odd step does not fall in with the pairs that quads are made of.
    let step = count.div_ceil(most.max(1)) | 1;
    ((0..count).step_by(step).map(|triangle| [0, 1, 2].map(|at| vertex(mesh, 3 * triangle + at))), step as f64)
}
