//! Coarser meshes for shadow maps, where many triangles would share a texel.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec3;

use super::{Batch, Scene};
use crate::plan::{Builder, Instance};
use crate::world::{Animated, Mesh, Topology};

/// A smaller subject is drawn sooner than it is simplified.
const MIN_CORNERS: usize = 150_000;
/// The side of the cells in which vertices are joined, in texels.
const CELL: f64 = 1.25;
/// Simplifying must leave at most this share of the triangles, judged by a few of them.
const MAX_KEPT: f32 = 0.5;

/// Batches that cast the subject's shadow, in maps with so many texels across it.
pub(super) fn for_shadows(builder: &mut Builder, scene: &Scene, texels: u32) -> Vec<Batch> {
    let subject = &scene.subject;
    if subject.batches.iter().map(|batch| batch.corners).sum::<usize>() < MIN_CORNERS {
        return subject.batches.clone();
    }
    let mut known = HashMap::new();
    let mut coarser = |instance: &Instance| {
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
    let batch = |batch: &Batch| match batch.key.topology {
        // Cut-outs need their UVs.
        Topology::Triangles if subject.material_of(batch).opacity().is_none() => {
            Batch { instances: Arc::new(batch.instances.iter().map(&mut coarser).collect()), ..batch.clone() }
        }
        _ => batch.clone(),
    };
    subject.batches.iter().map(batch).collect()
}

/// Joins the vertices in each cell of a grid (Rossignac and Borrel 1993), if that saves enough.
///
/// meshopt's own takes as long as drawing the mesh, since it searches for the grid.
fn clustered(mesh: &Mesh, cell: f32) -> Option<Mesh> {
    const BITS: u32 = 21;
    // A mesh this small costs more to upload again than to draw.
    const MIN_TRIANGLES: usize = 1000;
    let origin = *mesh.positions.first().filter(|_| mesh.corner_count() >= 3 * MIN_TRIANGLES)?;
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
