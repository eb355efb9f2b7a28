//! Lists a mesh's triangles with their neighbours, for geometry shaders that find silhouettes.

use std::collections::HashMap;

use crate::world::Mesh;

/// Positions are one if they agree to this share of the mesh's size, so that a seam is no edge.
const WELD: f32 = 1e-5;

/// Six indices for each triangle: each corner, and then the vertex across the edge that starts there.
///
/// Across an open edge lies the triangle's own third corner, so that it always counts as a silhouette.
pub fn with_neighbours(mesh: &Mesh) -> Vec<u32> {
    let first = mesh.positions.first().copied().unwrap_or_default();
    let size = mesh.positions.iter().fold(f32::MIN_POSITIVE, |size, it| size.max((*it - first).abs().max_element()));
    let cell = |vertex: usize| ((mesh.positions[vertex] - first) / size / WELD).round().as_ivec3();
    let edges = (0..mesh.corner_count() / 3 * 3)
        .map(|corner| [0, 1, 2].map(|step| mesh.vertex(corner / 3 * 3 + (corner + step) % 3)));
    // A triangle with no area, as at a pole, is nobody's neighbour.
    let proper = edges.clone().filter(|&[from, to, third]| cell(third) != cell(from) && cell(third) != cell(to));
    let thirds: HashMap<_, _> = proper.map(|[from, to, third]| ((cell(from), cell(to)), third)).collect();
    let pair = |[from, to, third]: [usize; 3]| [from, *thirds.get(&(cell(to), cell(from))).unwrap_or(&third)];
    edges.flat_map(pair).map(|vertex| vertex as u32).collect()
}
