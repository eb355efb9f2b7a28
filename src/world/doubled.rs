//! Finds faces that lie back to back, as modellers export a surface with a look for each side.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DMat4, DVec3};

use super::{Mesh, Model, Topology};

/// Larger models are scans and sculpts, which have one side, and the search would slow them.
const MAX_CORNERS: usize = 1_000_000;
/// The triangles whose twins are looked for.
const SAMPLES: usize = 512;
/// Many a mesh has a folded sliver here and there, which is not worth a slower shader.
const SAMPLES_PER_FLAW: usize = 100;
/// Corners count as one within a cell of a grid with this many across the model.
const CELLS: f64 = 65_536.0;
/// The cosine between normals that are opposite, to within rounding.
const OPPOSITE: f64 = -0.9999;
const FILTER_SIZE: usize = 1 << 16;

/// Whether some triangles share an edge with one that faces the other way, where that could show.
///
/// Edges are matched rather than triangles, since a polygon's two sides may be cut up differently.
pub fn has_doubled_faces(model: &Model) -> bool {
    let is_two_sided = |material: Option<usize>| material.is_none_or(|it| model.materials[it].double_sided);
    if !model.parts.iter().any(|part| is_two_sided(part.material)) {
        return false;
    }
    let mut placed: Vec<_> = model.parts.iter().map(|part| (part.mesh.at(0.0), part.transform.at(0.0))).collect();
    placed.retain(|(mesh, _)| mesh.topology == Topology::Triangles);
    let is_mapped = |material: Option<usize>| material.is_some_and(|it| !model.materials[it].maps.is_empty());
    let has_looks = placed.iter().any(|(mesh, _)| !mesh.colors.is_empty())
        || model.parts.iter().any(|part| part.material != model.parts[0].material || is_mapped(part.material));
    if !has_looks || placed.iter().map(|(mesh, _)| mesh.corner_count()).sum::<usize>() > MAX_CORNERS {
        return false;
    }
    let mut samples = Vec::new();
    for (mesh, transform) in placed.iter().step_by(placed.len().div_ceil(SAMPLES).max(1)) {
        let some = mesh.some_triangles(SAMPLES / placed.len(), 0).0;
        samples.extend(some.map(|vertices| corners(mesh, transform, vertices)));
    }
    let points = || samples.as_flattened().iter().copied();
    let (low, high) = (points().fold(DVec3::MAX, DVec3::min), points().fold(DVec3::MIN, DVec3::max));
    let scale = CELLS / (high - low).max_element();
    // Odd multipliers mix the three coordinates into the high bits.
    let cell = |point: DVec3| {
        let steps = ((point - low) * scale + 0.5).to_array();
        steps.iter().fold(0u64, |hash, &step| (hash ^ step as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    };
    let slot = |cell: u64| (cell >> (64 - FILTER_SIZE.ilog2())) as usize;
    let (mut normals, mut may_be_sampled) = (HashMap::new(), vec![false; FILTER_SIZE]);
    for triangle in &samples {
        let cells = triangle.map(cell);
        for at in 0..3 {
            may_be_sampled[slot(cells[at])] = true;
            normals.insert([cells[(at + 1) % 3], cells[at]], normal(triangle));
        }
    }
    let count_twins = |(mesh, transform): &(Arc<Mesh>, DMat4)| {
        let cells: Vec<_> = mesh.positions.iter().map(|at| cell(transform.transform_point3(at.as_dvec3()))).collect();
        let is_twin = |triangle: &usize| {
            let vertices @ [a, b, c] = [0, 1, 2].map(|at| mesh.vertex(3 * triangle + at));
            let edges = [[a, b], [b, c], [c, a]].map(|edge| edge.map(|vertex| cells[vertex]));
            let likely = edges.iter().filter(|edge| edge.iter().all(|&cell| may_be_sampled[slot(cell)]));
            let mut others = likely.filter_map(|edge| normals.get(edge));
            others.any(|other| other.dot(normal(&corners(mesh, transform, vertices))) < OPPOSITE)
        };
        (0..mesh.corner_count() / 3).filter(is_twin).count()
    };
    let twins: usize = placed.iter().map(count_twins).sum();
    twins > samples.len() / SAMPLES_PER_FLAW
}

fn corners(mesh: &Mesh, transform: &DMat4, vertices: [usize; 3]) -> [DVec3; 3] {
    vertices.map(|vertex| transform.transform_point3(mesh.positions[vertex].as_dvec3()))
}

fn normal(&[a, b, c]: &[DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a).normalize_or_zero()
}
