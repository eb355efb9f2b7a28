//! Chooses the side that a model is shown from.

use glam::{DMat3, DVec3};

use super::View;
use crate::world::{Model, Topology};

const MOST_TRIANGLES: usize = 30_000;

/// The views to choose from, each with how much it is preferred. The usual one gives way only when it shows little.
const VIEWS: [(View, f64); 7] = [
    (View::new(30.0, 22.0), 1.0),
    (View::new(20.0, 55.0), 0.6),
    (View::new(65.0, 20.0), 0.55),
    (View::new(-65.0, 20.0), 0.3),
    (View::new(210.0, 22.0), 0.25),
    (View::new(20.0, -55.0), 0.2),
    (View::new(-30.0, 22.0), 0.5),
];

impl View {
    /// The camera's right, up and backwards, for a model whose own are `upright`.
    pub(super) fn axes(self, upright: DMat3) -> DMat3 {
        upright
            * DMat3::from_rotation_y(self.azimuth.to_radians())
            * DMat3::from_rotation_x(-self.elevation.to_radians())
    }
}

/// The usual view, unless a flat model would be edge-on in it or show its invisible back.
pub fn best_view(model: &Model, time: f64, upright: DMat3) -> View {
    let directions = VIEWS.map(|(view, _)| view.axes(upright).z_axis);
    let mut areas = [0.0; VIEWS.len()];
    let some_parts = model.parts.iter().step_by(model.parts.len().div_ceil(MOST_TRIANGLES / 4).max(1));
    for (number, part) in some_parts.enumerate() {
        let (mesh, transform) = (part.mesh.at(time), DMat3::from_mat4(part.transform.at(time)));
        let is_two_sided = part.material.is_none_or(|material| model.materials[material].double_sided);
        let (most, side) = ((MOST_TRIANGLES / model.parts.len()).max(4), transform.determinant().signum());
        let mut add = |vertices: [usize; 3], weight: f64, is_two_sided: bool| {
            let [a, b, c] = vertices.map(|vertex| mesh.positions[vertex].as_dvec3());
            let area: DVec3 = (transform * (b - a)).cross(transform * (c - a)) * side * weight;
            for (sum, seen) in areas.iter_mut().zip(directions.map(|direction| direction.dot(area))) {
                *sum += if is_two_sided { seen.abs() } else { seen.max(0.0) };
            }
        };
        let (triangles, weight) = mesh.some_triangles(most, number);
        triangles.for_each(|triangle| add(triangle, weight, is_two_sided));
        // Triangles that span a drawing or a cloud lie in its plane, if it has one.
        if mesh.topology != Topology::Triangles && model.parts.len() < 100 {
            let count = mesh.positions.len();
            let spanning = |first| [first, (first + count / 3) % count, (first + count * 5 / 7) % count];
            (0..count).step_by(count.div_ceil(64).max(1)).for_each(|first| add(spanning(first), 1.0 / 64.0, true));
        }
    }
    let scored = VIEWS.iter().zip(areas).map(|(&(view, liking), area)| (view, liking * area));
    scored.reduce(|best, next| if next.1 > best.1 { next } else { best }).map_or(VIEWS[0].0, |(view, _)| view)
}
