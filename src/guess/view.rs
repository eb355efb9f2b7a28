//! Chooses the side that a flat model is shown from.

use glam::{DMat3, DVec3};

use super::{Guess, Guesser};
use crate::world::hull::Hull;
use crate::world::{Model, Topology, View};

const SAMPLES: usize = 8192;
/// A flat model is no thicker than this share of its width.
const MAX_THICKNESS: f64 = 0.12;
/// Any other gives up the usual view only if that shows less than this share of what another does.
const MIN_SHOWN: f64 = 0.15;

/// The views to choose from, each with how much it is preferred.
const VIEWS: [(View, f64); 7] = [
    (View::USUAL, 1.0),
    (View::new(20.0, 55.0), 0.6),
    (View::new(65.0, 20.0), 0.55),
    (View::new(-65.0, 20.0), 0.3),
    (View::new(210.0, 22.0), 0.25),
    (View::new(20.0, -55.0), 0.2),
    (View::new(-30.0, 22.0), 0.5),
];

/// The usual view, unless the model would be edge-on in it or show its invisible back.
pub fn best_view(model: &Model, hull: &Hull, upright: DMat3, guesser: Guesser) -> View {
    let directions = VIEWS.map(|(view, _)| view.axes(upright).z_axis);
    let (mut areas, mut facing) = ([0.0; VIEWS.len()], DVec3::ZERO);
    let mut add = |[a, b, c]: [DVec3; 3], weight: f64, is_two_sided: bool| {
        let area = (b - a).cross(c - a) * weight;
        facing += area * area.dot(facing).signum();
        for (sum, seen) in areas.iter_mut().zip(directions.map(|direction| direction.dot(area))) {
            *sum += if is_two_sided { seen.abs() } else { seen.max(0.0) };
        }
    };
    for placed in hull.placed.iter().step_by(hull.placed.len().div_ceil(SAMPLES / 4).max(1)) {
        let (firsts, weight) = placed.some_primitives((SAMPLES / hull.placed.len()).max(4));
        if placed.blocks.mesh.topology == Topology::Triangles {
            let is_two_sided = model.parts[placed.part].material.is_none_or(|it| model.materials[it].double_sided);
            let weight = weight * placed.transform.determinant().signum();
            firsts.for_each(|first| add(placed.primitive(first), weight, is_two_sided));
        } else {
            // Triangles that span a drawing or a cloud lie in its plane, if it has one.
            let points: Vec<_> = firsts.flat_map(|first| placed.primitive(first)).collect();
            let count = points.len();
            let spanning = |at| [at, at + count / 3, at + count * 5 / 7].map(|at| points[at % count]);
            (0..count).for_each(|at| add(spanning(at), (count as f64).recip(), true));
        }
    }
    let scored = VIEWS.iter().zip(areas).map(|(&(view, liking), area)| (view, liking * area, area));
    let best = scored.reduce(|best, next| if next.1 > best.1 { next } else { best });
    let Some((view, _, area)) = best.filter(|(view, ..)| *view != View::USUAL) else { return View::USUAL };
    let extent = |axis: DVec3| (hull.farthest(axis) - hull.farthest(-axis)).dot(axis);
    let normal = facing.normalize_or(DVec3::Y);
    let width = <[DVec3; 2]>::from(normal.any_orthonormal_pair()).map(extent).into_iter().fold(f64::MAX, f64::min);
    let report = format!(
        "the model is flat or faces away, so it is seen from azimuth {} and elevation {}",
        view.azimuth, view.elevation
    );
    let shows_little = extent(normal) < MAX_THICKNESS * width || areas[0] < MIN_SHOWN * area;
    if shows_little && guesser.makes(Guess::View, report) { view } else { View::USUAL }
}
