//! Finds the edges of a mesh, and tells its creases from those that only approximate a curve.

use glam::{DVec4, Vec3};

use crate::world::Mesh;
use crate::world::normals::{CornersByPosition, facings};

/// The cosine of the angle between two faces past which they meet in a crease: 31°, so a dodecagon is a circle.
const CREASE: f32 = 0.857;
/// The same where the mesh's normals say that the surface is smooth: 80°.
const SMOOTHED_CREASE: f32 = 0.174;
/// The cosine between normals that are the same but for their quantisation.
const SAME_NORMAL: f32 = 0.995;

/// Each edge once, by a corner that it runs from. Vertices at one position count as one.
#[derive(Default)]
pub struct Edges {
    /// Those with one face.
    pub borders: Vec<u32>,
    pub creases: Vec<u32>,
    pub smooth: Vec<Hinge>,
}

/// An edge between two faces.
pub struct Hinge {
    pub corner: u32,
    other_triangle: u32,
    /// Whether both run the same way along it, so that one has its back where the other has its front.
    is_flipped: bool,
}

fn next(corner: u32) -> u32 {
    corner - corner % 3 + (corner + 1) % 3
}

/// The ends of the edge from a corner.
pub fn ends(mesh: &Mesh, corner: u32) -> [Vec3; 2] {
    [corner, next(corner)].map(|corner| mesh.corner(corner as usize))
}

impl Edges {
    pub fn of(mesh: &Mesh) -> Self {
        let (count, welded) = meshopt::generate_vertex_remap(&mesh.positions, None);
        let vertices: Vec<_> = (0..mesh.corner_count() / 3 * 3).map(|corner| mesh.vertex(corner) as u32).collect();
        let faces: Vec<_> = facings(&mesh.positions, &vertices).map(|(normal, _)| normal).collect();
        let (place, face) = (|corner| welded[vertices[corner as usize] as usize], |corner| faces[corner as usize / 3]);
        let lower_ends: Vec<_> = (0..vertices.len() as u32).map(|at| place(at).min(place(next(at)))).collect();
        let higher_end = |&corner: &u32| place(corner).max(place(next(corner)));
        let is_smoothed = |[first, second]: [u32; 2]| {
            let normal = |corner| mesh.normals.get(vertices[corner as usize] as usize);
            normal(first).zip(normal(second)).is_some_and(|(first, second)| first.dot(*second) > SAME_NORMAL)
        };

        let (mut edges, mut around) = (Self::default(), Vec::new());
        for corners in CornersByPosition::new(count, &lower_ends).iter() {
            around.clear();
            around.extend(corners.iter().filter(|&&corner| face(corner) != Vec3::ZERO));
            around.sort_unstable_by_key(|corner| (higher_end(corner), *corner));
            for sharing in around.chunk_by(|a, b| higher_end(a) == higher_end(b)) {
                let (corner, others) = (sharing[0], &sharing[1..]);
                let is_flipped = |other| place(other) == place(corner);
                let continues = |&other: &u32| {
                    let cosine = face(corner).dot(face(other)) * if is_flipped(other) { -1.0 } else { 1.0 };
                    let is_rounded = || is_smoothed([corner, next(other)]) && is_smoothed([next(corner), other]);
                    cosine > CREASE || cosine > SMOOTHED_CREASE && !is_flipped(other) && is_rounded()
                };
                // A face may be there twice, or once for each side, without making a crease.
                let is_copy = |other: &u32| face(corner).dot(face(*other)).abs() > CREASE;
                match others.iter().find(|other| continues(other)) {
                    Some(&other) if others.iter().all(|it| continues(it) || is_copy(it)) => {
                        edges.smooth.push(Hinge { corner, other_triangle: other / 3, is_flipped: is_flipped(other) })
                    }
                    None if others.is_empty() => edges.borders.push(corner),
                    _ => edges.creases.push(corner),
                }
            }
        }
        edges
    }

    /// The smooth edges at which a pose of the mesh turns away from an `eye`. Its `w` is zero if it is at infinity.
    pub fn outline(&self, mesh: &Mesh, eye: DVec4) -> Vec<[Vec3; 2]> {
        let faces_eye = |triangle: usize| {
            let [a, b, c] = [0, 1, 2].map(|at| mesh.corner(3 * triangle + at).as_dvec3());
            (b - a).cross(c - a).dot(eye.truncate() - a * eye.w) > 0.0
        };
        let fronts: Vec<_> = (0..mesh.corner_count() / 3).map(faces_eye).collect();
        let turns = |it: &&Hinge| fronts[it.corner as usize / 3] ^ fronts[it.other_triangle as usize] ^ it.is_flipped;
        self.smooth.iter().filter(turns).map(|hinge| ends(mesh, hinge.corner)).collect()
    }
}
