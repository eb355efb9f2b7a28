//! Built-in meshes. Each spans −1 to 1, and its texture coordinates have v = 0 at the bottom.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Mat3, Vec2, Vec3, vec3};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Mesh;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// A square in the plane z = 0 that faces +Z.
    #[serde(alias = "square", alias = "quad")]
    Plane,
    /// A circle in the plane z = 0 that faces +Z.
    Disc,
    Cube,
    Sphere,
    /// Along Y.
    Cylinder,
    /// Along Y, pointing up.
    Cone,
    /// Around Y.
    Torus,
}

/// Steps around anything round.
const ROUND: u32 = 64;

impl Shape {
    pub fn is_flat(self) -> bool {
        matches!(self, Self::Plane | Self::Disc)
    }

    pub fn is_convex(self) -> bool {
        self != Self::Torus
    }

    pub fn mesh(self) -> Mesh {
        let mut mesh = Mesh { uvs: vec![Vec::new()], ..Mesh::default() };
        let (up, down) = (Mat3::from_rotation_x(-FRAC_PI_2), Mat3::from_rotation_x(FRAC_PI_2));
        match self {
            Self::Plane => add_square(&mut mesh, Mat3::IDENTITY, 0.0),
            Self::Disc => add_disc(&mut mesh, Mat3::IDENTITY, 0.0),
            Self::Cube => {
                let sides = [0.0, 1.0, 2.0, 3.0].map(|quarters| Mat3::from_rotation_y(quarters * FRAC_PI_2));
                for turn in sides.into_iter().chain([down, up]) {
                    // Rounded so that faces share their corners exactly.
                    add_square(&mut mesh, Mat3::from_cols_array(&turn.to_cols_array().map(f32::round)), 1.0);
                }
            }
            Self::Sphere => add_revolved(&mut mesh, ROUND / 2, |v| {
                let outward = Vec2::from_angle((v - 0.5) * PI);
                (outward, outward)
            }),
            Self::Cylinder => {
                add_revolved(&mut mesh, 1, |v| (Vec2::new(1.0, 2.0 * v - 1.0), Vec2::X));
                add_disc(&mut mesh, up, 1.0);
                add_disc(&mut mesh, down, 1.0);
            }
            Self::Cone => {
                add_revolved(&mut mesh, 8, |v| (Vec2::new(1.0 - v, 2.0 * v - 1.0), Vec2::new(2.0, 1.0).normalize()));
                add_disc(&mut mesh, down, 1.0);
            }
            Self::Torus => add_revolved(&mut mesh, ROUND / 2, |v| {
                let outward = Vec2::from_angle((v - 0.5) * TAU);
                (Vec2::X * 0.7 + outward * 0.3, outward)
            }),
        }
        mesh
    }
}

/// A square that faces +Z at `z`, and is then turned.
fn add_square(mesh: &mut Mesh, turn: Mat3, z: f32) {
    add_grid(mesh, [1, 1], |uv| (turn * (uv * 2.0 - 1.0).extend(z), turn.z_axis, uv));
}

/// A disc that faces +Z at `z`, and is then turned.
fn add_disc(mesh: &mut Mesh, turn: Mat3, z: f32) {
    add_grid(mesh, [1, ROUND], |polar| {
        let point = Vec2::from_angle(polar.y.fract() * TAU) * polar.x;
        (turn * point.extend(z), turn.z_axis, point * 0.5 + 0.5)
    });
}

/// Spins a profile about Y. From bottom to top, `profile` gives a point and its normal as (radius, y).
fn add_revolved(mesh: &mut Mesh, rows: u32, profile: impl Fn(f32) -> (Vec2, Vec2)) {
    add_grid(mesh, [ROUND, rows], |uv| {
        let (sine, cosine) = ((uv.x.fract() - 0.5) * TAU).sin_cos();
        let spin = |flat: Vec2| vec3(flat.x * sine, flat.y, flat.x * cosine);
        let (point, normal) = profile(uv.y);
        (spin(point), spin(normal), uv)
    });
}

/// A sheet of quads. For each point of the unit square, `vertex` gives a position, a normal and a texture coordinate.
fn add_grid(mesh: &mut Mesh, [columns, rows]: [u32; 2], vertex: impl Fn(Vec2) -> (Vec3, Vec3, Vec2)) {
    for row in 0..=rows {
        for column in 0..=columns {
            let here = mesh.positions.len() as u32;
            let (position, normal, uv) = vertex(Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32));
            mesh.positions.push(position);
            mesh.normals.push(normal);
            mesh.uvs[0].push(uv);
            if row < rows && column < columns {
                let above = here + columns + 1;
                mesh.indices.extend([above + 1, above, here, above + 1, here, here + 1]);
            }
        }
    }
}
