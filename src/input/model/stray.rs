//! Leaves out of the fit the odd triangle or point that an exporter has flung far from a model.

use std::sync::Arc;

use glam::DVec3;

use super::hull::{Block, Blocks, Bounds, Hull};
use crate::world::Topology;

/// A few more than this are a real part. A scan's noise can be a hundredth of its points.
const MOST_STRAYS: usize = 8;
const MOST_STRAY_POINTS: usize = 256;
/// A stray is at least this many of the model's diagonals away from it.
const FAR: f64 = 2.0;
/// A model is a speck in a picture that spans this many of its diagonals.
const SPECK: f64 = 20.0;

/// A primitive with a corner far from the rest of the model.
struct Suspect {
    part: usize,
    first_corner: usize,
    corners: Vec<DVec3>,
}

impl Suspect {
    /// `None` for a line or a point.
    fn area(&self) -> Option<f64> {
        let &[a, b, c] = self.corners.as_slice() else { return None };
        Some((b - a).cross(c - a).length() / 2.0)
    }
}

/// The hull without its strays, and how many there were.
pub fn without_strays(hull: &Hull) -> Option<(Hull, usize)> {
    let most = most_strays(hull);
    let core = core(hull, most)?;
    let near = Bounds { low: core.low - FAR * core.diagonal(), high: core.high + FAR * core.diagonal() };
    let suspects = suspects(hull, near, most).filter(|suspects| !suspects.is_empty())?;
    let is_joined = |one: &Suspect| {
        let shares_corner = |other: &&Suspect| other.corners.iter().any(|corner| one.corners.contains(corner));
        suspects.iter().filter(shares_corner).count() > 1
    };
    // What reaches back to the model, or joins up into a surface, was put there on purpose.
    let surrounds = |one: &Suspect| {
        let (low, high) = one
            .corners
            .iter()
            .fold((DVec3::INFINITY, DVec3::NEG_INFINITY), |(low, high), &at| (low.min(at), high.max(at)));
        low.cmple(near.high).all() && high.cmpge(near.low).all()
    };
    let is_meant = |one: &Suspect| one.area() != Some(0.0) && (is_joined(one) || surrounds(one));
    // Unless keeping it would leave next to nothing to see.
    let span = hull.bounds().diagonal();
    let area: f64 = suspects.iter().filter_map(Suspect::area).sum();
    let ruins_the_picture = span > SPECK * core.diagonal() && area < (span / SPECK).powi(2);
    if suspects.iter().any(is_meant) && !ruins_the_picture {
        return None;
    }
    let mut hull = hull.clone();
    for Suspect { part, first_corner, corners } in &suspects {
        let (Blocks { mesh, blocks, .. }, end) = (&*hull.placed[*part].0, first_corner + corners.len());
        let split = |block: &Block| match block.corners.contains(first_corner) {
            true => vec![Block::of(mesh, block.corners.start..*first_corner), Block::of(mesh, end..block.corners.end)],
            false => vec![block.clone()],
        };
        let blocks = blocks.iter().flat_map(split).filter(|block| !block.corners.is_empty()).collect();
        hull.placed[*part].0 = Arc::new(Blocks::new(mesh.clone(), blocks));
    }
    hull.placed.retain(|(blocks, _)| !blocks.blocks.is_empty());
    Some((hull, suspects.len()))
}

fn most_strays(hull: &Hull) -> usize {
    let clouds = hull
        .placed
        .iter()
        .map(|(blocks, _)| &blocks.mesh)
        .map(|mesh| (mesh.topology == Topology::Points).then(|| mesh.corner_count()));
    (clouds.sum::<Option<usize>>().unwrap_or(0) / 100).clamp(MOST_STRAYS, MOST_STRAY_POINTS)
}

/// The box around all but the few outermost blocks on each side.
fn core(hull: &Hull, most_strays: usize) -> Option<Bounds> {
    const MOST_BLOCKS: usize = 1 << 20;
    let count: usize = hull.placed.iter().map(|(blocks, _)| blocks.blocks.len()).sum();
    // A model has eight times as many primitives as it has strays, or is at least a tetrahedron beside one.
    let trimmed = (count / 9).max(usize::from(count > 4)).min(most_strays);
    // A model of so many instances is boxed by instance.
    let boxes = hull.placed.iter().flat_map(|(blocks, transform)| {
        let blocks = if count > MOST_BLOCKS { std::slice::from_ref(&blocks.whole) } else { &blocks.blocks };
        blocks.iter().map(|block| block.placed(*transform))
    });
    let boxes: Vec<_> = boxes.collect();
    if trimmed == 0 || boxes.len() <= 2 * trimmed {
        return None;
    }
    let least = |value: &dyn Fn(&Bounds) -> f64| {
        *boxes.iter().map(value).collect::<Vec<_>>().select_nth_unstable_by(trimmed, f64::total_cmp).1
    };
    let low = DVec3::from([0, 1, 2].map(|axis| least(&|bounds| bounds.low[axis])));
    let high = DVec3::from([0, 1, 2].map(|axis| -least(&|bounds| -bounds.high[axis])));
    (low != high).then_some(Bounds { low, high })
}

/// `None` if there are too many to be strays.
fn suspects(hull: &Hull, near: Bounds, most: usize) -> Option<Vec<Suspect>> {
    let mut suspects = Vec::new();
    for (part, (blocks, transform)) in hull.placed.iter().enumerate() {
        let pokes_out = |block: &&Block| {
            let Bounds { low, high } = block.placed(*transform);
            !near.holds(low) || !near.holds(high)
        };
        if !pokes_out(&&blocks.whole) {
            continue;
        }
        let each = blocks.mesh.topology.corners();
        for first_corner in blocks.blocks.iter().filter(pokes_out).flat_map(|block| block.corners.clone().step_by(each))
        {
            let corners = (first_corner..blocks.mesh.corner_count().min(first_corner + each))
                .map(|at| transform.transform_point3(blocks.mesh.corner(at).as_dvec3()));
            if corners.clone().any(|corner| !near.holds(corner)) {
                suspects.push(Suspect { part, first_corner, corners: corners.collect() });
            }
            if suspects.len() > most {
                return None;
            }
        }
    }
    Some(suspects)
}
