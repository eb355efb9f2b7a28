//! Coarser meshes for shadow maps, where many triangles would share a texel.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::{Batch, Scene};
use crate::plan::{Builder, Instance};
use crate::world::{Animated, Mesh, Topology};

/// A smaller batch is drawn sooner than it is simplified.
const MIN_CORNERS: usize = 150_000;
/// The side of the cells in which vertices are joined, in texels.
const CELL: f64 = 1.25;
/// Simplifying must leave at most this share of the triangles, judged by a few of them.
const MAX_KEPT: f32 = 0.5;

/// A batch that casts the same shadow, in maps with so many texels across the subject.
pub(super) fn for_shadows(builder: &mut Builder, scene: &Scene, batch: &Batch, texels: u32) -> Batch {
    // Cut-outs need their UVs.
    if batch.corners < MIN_CORNERS
        || batch.key.topology != Topology::Triangles
        || scene.subject.material_of(batch).opacity().is_some()
    {
        return batch.clone();
    }
    let mut known = HashMap::new();
    let coarser = |instance: &Instance| {
        let (Animated::Fixed(mesh), Animated::Fixed(transform)) = (builder.mesh(instance.mesh), &instance.transform)
        else {
            return instance.clone();
        };
        let scale = (0..3).map(|axis| transform.col(axis).length()).fold(0.0, f64::max);
        // Copies of about one size share a mesh.
        let step = (4.0 * (CELL * 2.0 * scene.sphere.radius / (f64::from(texels) * scale)).log2()).floor() as i32;
        let mesh = mesh.clone();
        let id = known.entry((instance.mesh, step)).or_insert_with(|| {
            let coarse = clustered(&mesh, (step as f32 / 4.0).exp2());
            coarse.map_or(instance.mesh, |coarse| builder.add_mesh(Arc::new(coarse).into()))
        });
        Instance { mesh: *id, ..instance.clone() }
    };
    Batch { instances: Arc::new(batch.instances.iter().map(coarser).collect()), ..batch.clone() }
}

/// Joins the vertices in each cell of a grid (Rossignac and Borrel 1993), if that saves enough.
///
/// meshopt's own takes as long as drawing the mesh, since it searches for the grid.
fn clustered(mesh: &Mesh, cell: f32) -> Option<Mesh> {
    const BITS: u32 = 21;
    let origin = *mesh.positions.first()?;
    let key = |position: Vec3| {
        let [x, y, z] =
            ((position - origin) * cell.recip() + (1 << (BITS - 1)) as f32).to_array().map(|at| at as i64 as u64);
        x ^ y << BITS ^ z << (2 * BITS)
    };
    let spanning = |positions: [Vec3; 3]| Some(positions.map(key)).filter(|[a, b, c]| a != b && b != c && c != a);
    let some: Vec<_> = mesh.some_triangles(256, 0).0.map(|it| spanning(it.map(|at| mesh.positions[at]))).collect();
    if some.iter().flatten().count() as f32 > MAX_KEPT * some.len() as f32 {
        return None;
    }
    let (mut coarse, mut numbers) = (Mesh::default(), foldhash::HashMap::default());
    for first in (0..mesh.corner_count() / 3).map(|triangle| 3 * triangle) {
        let positions = [0, 1, 2].map(|corner| mesh.corner(first + corner));
        for (key, position) in spanning(positions).into_iter().flatten().zip(positions) {
            // A vertex of the mesh itself stands for the cell, so the surface does not shift.
            let number = numbers.entry(key).or_insert_with(|| {
                coarse.positions.push(position);
                coarse.positions.len() as u32 - 1
            });
            coarse.indices.push(*number);
        }
    }
    (!coarse.indices.is_empty()).then_some(coarse)
}
