//! Normals for the triangles that a file gives none, or bad ones.

use std::iter::repeat_n;

use glam::Vec3;

use super::{Mesh, Topology};

/// In place of an index that a corner does not have.
pub const ABSENT: u32 = u32::MAX;
/// A vertex with more triangles is the hub of a disc or a cone, and is left sharp.
const MAX_NEIGHBOURS: usize = 64;

/// How faces that have no normals are shaded.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Smoothing {
    #[default]
    Flat,
    /// Smooth with the rest of their group, except across an edge whose cosine is below `crease`.
    Group { number: u32, crease: f32 },
}

/// Gives a normal in `pool` to each corner whose entry in `named` is absent, unless all would be flat.
///
/// `runs` counts the triangles of each smoothing in turn.
pub fn complete(
    positions: &[Vec3],
    triangles: &[u32],
    runs: &[(usize, Smoothing)],
    pool: &mut Vec<Vec3>,
    named: &mut Vec<u32>,
) {
    let crease = |smoothing| match smoothing {
        Smoothing::Group { crease, .. } => Some(crease),
        Smoothing::Flat => None,
    };
    let all_flat = named.is_empty() && runs.iter().all(|&(_, smoothing)| crease(smoothing).is_none());
    if all_flat || named.len() == triangles.len() && !named.contains(&ABSENT) {
        return;
    }
    named.resize(triangles.len(), ABSENT);
    let smoothings = runs.iter().flat_map(|&(count, smoothing)| repeat_n(smoothing, count));
    let facets: Vec<_> = facings(positions, triangles).zip(smoothings).collect();
    let mut around = Vec::new();
    for corners in CornersByPosition::new(positions.len(), triangles).iter() {
        around.clear();
        around.extend(corners.iter().map(|&corner| facets[corner as usize / 3]));
        let first = pool.len();
        for (&corner, &((facing, _), smoothing)) in corners.iter().zip(&around) {
            if named[corner as usize] != ABSENT {
                continue;
            }
            let normal = crease(smoothing).filter(|_| around.len() <= MAX_NEIGHBOURS).map_or(facing, |crease| {
                let alike = around.iter().filter(|(other, its)| *its == smoothing && other.0.dot(facing) >= crease);
                alike.map(|((other, area), _)| *other * *area).sum::<Vec3>().normalize_or(facing)
            });
            if pool[first..].last() != Some(&normal) {
                pool.push(normal);
            }
            named[corner as usize] = pool.len() as u32 - 1;
        }
    }
}

/// Gives normals to triangles that have none: smooth, except across an edge whose cosine is below `crease`.
pub fn smoothed(mesh: &Mesh, crease: f32) -> Mesh {
    let (count, welded) = meshopt::generate_vertex_remap(&mesh.positions, None);
    let places = meshopt::remap_vertex_buffer(&mesh.positions, count, &welded);
    let triangles: Vec<_> = (0..mesh.corner_count()).map(|corner| welded[mesh.vertex(corner)]).collect();
    let (mut pool, mut named) = (Vec::new(), Vec::new());
    complete(
        &places,
        &triangles,
        &[(triangles.len() / 3, Smoothing::Group { number: 0, crease })],
        &mut pool,
        &mut named,
    );
    // A normal belongs to one place, so the corners that share it nearly always share their vertex too.
    let (mut latest, mut vertices, mut normals) = (vec![ABSENT; pool.len()], Vec::new(), Vec::new());
    let index = |(corner, &normal): (usize, &u32)| {
        let (vertex, index) = (mesh.vertex(corner) as u32, &mut latest[normal as usize]);
        if vertices.get(*index as usize) != Some(&vertex) {
            *index = vertices.len() as u32;
            vertices.push(vertex);
            normals.push(pool[normal as usize]);
        }
        *index
    };
    let indices = named.iter().enumerate().map(index).collect();
    Mesh { normals, indices, ..mesh.picked(&vertices) }
}

/// Makes every normal one unit long. One that is zero or not finite follows its triangles, and if all are so
/// the mesh is left flat.
pub fn repair(mesh: &mut Mesh) {
    mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    if !mesh.normals.contains(&Vec3::ZERO) {
        return;
    }
    if mesh.normals.iter().all(|normal| *normal == Vec3::ZERO) {
        mesh.normals = Vec::new();
        return;
    }
    let mut sums = vec![Vec3::ZERO; mesh.normals.len()];
    if mesh.topology == Topology::Triangles {
        for (corners, (facing, _)) in mesh.indices.chunks(3).zip(facings(&mesh.positions, &mesh.indices)) {
            corners.iter().for_each(|&vertex| sums[vertex as usize] += facing);
        }
    }
    for (normal, sum) in mesh.normals.iter_mut().zip(sums).filter(|(normal, _)| **normal == Vec3::ZERO) {
        *normal = sum.normalize_or(Vec3::Y);
    }
}

/// The unit normal of each triangle, and twice its area.
pub(crate) fn facings(positions: &[Vec3], triangles: &[u32]) -> impl Iterator<Item = (Vec3, f32)> {
    triangles.as_chunks::<3>().0.iter().map(|triangle| {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize].as_dvec3());
        let cross = (b - a).cross(c - a);
        (cross.normalize_or_zero().as_vec3(), cross.length() as f32)
    })
}

/// The corners that meet at each position, by a counting sort.
pub(crate) struct CornersByPosition {
    starts: Vec<u32>,
    corners: Vec<u32>,
}

impl CornersByPosition {
    pub fn new(position_count: usize, triangles: &[u32]) -> Self {
        let mut starts = vec![0; position_count + 1];
        triangles.iter().for_each(|&position| starts[position as usize] += 1);
        (1..starts.len()).for_each(|position| starts[position] += starts[position - 1]);
        let mut corners = vec![0; triangles.len()];
        for (corner, &position) in triangles.iter().enumerate() {
            starts[position as usize] -= 1;
            corners[starts[position as usize] as usize] = corner as u32;
        }
        Self { starts, corners }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.starts.array_windows().map(|&[start, end]| &self.corners[start as usize..end as usize])
    }
}
