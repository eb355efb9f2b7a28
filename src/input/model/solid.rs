//! Recognises meshes whose back faces cannot be seen from outside, and so need not be drawn.

use crate::world::{Mesh, Topology};

/// Past this, most triangles miss every sample, and the search costs more than it saves.
const MAX_TRIANGLES: usize = 300_000;
/// The search gives up where many edges meet at each vertex.
const MAX_STEPS_OF_AN_EDGE: usize = 64;

/// Whether a mesh is made of watertight shells that all face outwards.
pub fn is_solid(mesh: &Mesh) -> bool {
    let triangles = mesh.corner_count() / 3;
    if mesh.topology != Topology::Triangles
        || !(4..=MAX_TRIANGLES).contains(&triangles)
        || mesh.positions.len() > 3 * MAX_TRIANGLES
    {
        return false;
    }
    let Some(twins) = twins(mesh) else { return false };
    let (mut is_reached, mut pending) = (vec![false; triangles], Vec::new());
    (0..triangles).all(|first| {
        let (mut volume, origin) = (0.0, mesh.corner(3 * first).as_dvec3());
        pending.push(first);
        while let Some(triangle) = pending.pop() {
            if !std::mem::replace(&mut is_reached[triangle], true) {
                let [a, b, c] = [0, 1, 2].map(|at| mesh.corner(3 * triangle + at).as_dvec3() - origin);
                volume += a.dot(b.cross(c));
                pending.extend(twins[3 * triangle..][..3].iter().map(|twin| twin / 3));
            }
        }
        volume >= 0.0
    })
}

/// For the edge from each corner, the one edge that runs the other way. `None` if any has none, or several.
fn twins(mesh: &Mesh) -> Option<Vec<usize>> {
    const NONE: u32 = u32::MAX;
    let (count, welded) = meshopt::generate_vertex_remap(&mesh.positions, None);
    let starts: Vec<_> = (0..mesh.corner_count() / 3 * 3).map(|corner| welded[mesh.vertex(corner)]).collect();
    // The edges that leave each vertex, as linked lists of where each ends and the next edge.
    let (mut heads, mut links) = (vec![NONE; count], Vec::with_capacity(starts.len()));
    for (edge, &start) in starts.iter().enumerate() {
        let end = starts[edge - edge % 3 + (edge + 1) % 3];
        links.push((end, std::mem::replace(&mut heads[start as usize], edge as u32)));
    }
    let mut steps = MAX_STEPS_OF_AN_EDGE * starts.len();
    let twin = |(&start, &(end, _)): (&u32, &(u32, u32))| {
        let (mut other, mut found) = (heads[end as usize] as usize, None);
        while let Some(&(other_end, next)) = links.get(other) {
            steps = steps.checked_sub(1)?;
            if other_end == start && found.replace(other).is_some() {
                return None;
            }
            other = next as usize;
        }
        found
    };
    starts.iter().zip(&links).map(twin).collect()
}
