//! Beam lattices, as tubes with round ends.

use std::f32::consts::{FRAC_PI_2, TAU};

use anyhow::{Context, Result, ensure};
use glam::Vec3;

use super::xml::Tag;
use crate::world::Mesh;

const MAX_BEAMS: usize = 1_000_000;

#[derive(Default)]
pub(super) struct Lattice {
    radius: f32,
    ball_radius: f32,
    has_balls_everywhere: bool,
    has_flat_ends: bool,
    /// The vertex and radius at each end. A ball is a beam with both ends at one vertex.
    beams: Vec<[(usize, f32); 2]>,
}

impl Lattice {
    pub fn read(&mut self, tag: &Tag) -> Result<()> {
        match tag.name() {
            "beamlattice" => {
                self.radius = tag.required("radius")?;
                self.ball_radius = tag.get("ballradius").unwrap_or(self.radius);
                self.has_balls_everywhere = tag.text("ballmode").is_some_and(|mode| mode == "all");
                self.has_flat_ends = tag.text("cap").is_some_and(|cap| cap == "butt");
            }
            "beam" => {
                let first = tag.get("r1").unwrap_or(self.radius);
                self.beams.push([(tag.required("v1")?, first), (tag.required("v2")?, tag.get("r2").unwrap_or(first))]);
            }
            "ball" => self.beams.push([(tag.required("vindex")?, tag.get("r").unwrap_or(self.ball_radius)); 2]),
            _ => {}
        }
        ensure!(self.beams.len() <= MAX_BEAMS, "a lattice is past the limit of {MAX_BEAMS} beams; simplify it");
        Ok(())
    }

    /// The more beams there are, the smaller each is in the picture and the fewer triangles it gets.
    pub fn mesh(mut self, positions: &[Vec3]) -> Result<Mesh> {
        if self.has_balls_everywhere {
            let mut joints: Vec<_> = self.beams.iter().flatten().map(|(vertex, _)| *vertex).collect();
            joints.sort_unstable();
            joints.dedup();
            self.beams.extend(joints.into_iter().map(|vertex| [(vertex, self.ball_radius); 2]));
        }
        let (sides, cap_rings) = match self.beams.len() {
            ..500 => (20, 5),
            500..5_000 => (10, 2),
            5_000..100_000 => (6, 1),
            _ => (3, 0),
        };
        let mut mesh = Mesh::default();
        for beam in &self.beams {
            let [from, to] = beam.map(|(vertex, radius)| {
                let bad = || format!("a beam has the vertex index {vertex}, which is out of range; export it again");
                positions.get(vertex).map(|&centre| (centre, radius)).with_context(bad)
            });
            let is_flat = self.has_flat_ends && beam[0].0 != beam[1].0;
            add_tube(&mut mesh, [from?, to?], sides, cap_rings, is_flat);
        }
        mesh.positions.shrink_to_fit();
        mesh.normals.shrink_to_fit();
        mesh.indices.shrink_to_fit();
        Ok(mesh)
    }
}

fn add_tube(mesh: &mut Mesh, [from, to]: [(Vec3, f32); 2], sides: u32, cap_rings: i32, is_flat: bool) {
    let along = (to.0 - from.0).normalize_or(Vec3::Z);
    let across = along.any_orthonormal_vector();
    let rings = (-cap_rings..=0).map(|ring| (from, ring)).chain((0..=cap_rings).map(|ring| (to, ring)));
    for (count, ((centre, radius), ring)) in rings.enumerate() {
        let (rise, reach) = (FRAC_PI_2 * ring as f32 / cap_rings.max(1) as f32).sin_cos();
        let start = mesh.positions.len() as u32;
        for side in 0..sides {
            let (sin, cos) = (TAU * side as f32 / sides as f32).sin_cos();
            let outward = (across * cos + along.cross(across) * sin) * reach;
            let is_on_disc = is_flat && ring != 0;
            mesh.positions.push(centre + radius * if is_flat { outward } else { outward + along * rise });
            mesh.normals.push(if is_on_disc { along * rise.signum() } else { outward + along * rise });
            if count > 0 {
                let [this, next] = [start + side, start + (side + 1) % sides];
                mesh.indices.extend([this - sides, next - sides, next, this - sides, next, this]);
            }
        }
    }
}
