//! What lies far from the bulk of a model and is too small to see: stray triangles, and a scan's outliers.

use glam::DVec3;

use super::area_vector;
use crate::world::Topology;
use crate::world::hull::{Bounds, Corners, Hull, Placed};

pub const KIND: &str = "specks that are far from the rest";

/// Specks are left out only if the whole model is this many times the size of the rest.
const MIN_GAIN: f64 = 2.5;
/// Together they would fill no more than a square whose side is this share of the whole model's size.
const MAX_SIDE: f64 = 1.0 / 60.0;
/// How wide a line is drawn, as a share of that size.
const LINE_WIDTH: f64 = 1.0 / 500.0;
/// The bulk holds at least this share of the model's weight.
const MIN_BULK: f64 = 0.6;
/// It ends where a shell this much wider holds no more than the other share.
const SHELL: f64 = 1.5;
const SPARSE: f64 = 0.015;
const SAMPLES: usize = 1024;

/// A primitive, standing for `weight` of the model.
struct Sample {
    corners: [DVec3; 3],
    weight: f64,
}

pub fn of(hull: &Hull) -> Corners {
    let size = hull.bounds().diagonal();
    let bulk = bulk(&samples(hull, size)).filter(|(_, radius)| MIN_GAIN * radius < size);
    let specks = bulk.and_then(|(centre, radius)| outside(hull, centre, radius, size));
    specks.filter(|specks| MIN_GAIN * hull.without(specks).bounds().diagonal() < size).unwrap_or_default()
}

/// Triangles weigh their area. A thousand or more points and lines weigh as much together as all triangles do.
fn samples(hull: &Hull, size: f64) -> Vec<Sample> {
    const CLOUD: f64 = 1000.0;
    let (mut triangles, mut others) = (Vec::new(), Vec::new());
    let stride = hull.placed.len().div_ceil(SAMPLES).max(1);
    for placed in hull.placed.iter().step_by(stride) {
        let (firsts, count) = placed.some_primitives((SAMPLES / hull.placed.len()).max(8));
        for corners @ [a, b, c] in firsts.map(|first| placed.primitive(first)) {
            // What is this long cannot be part of a small bulk, and a spike to a stray vertex would outweigh it.
            if MIN_GAIN * a.distance(b).max(a.distance(c)) > size {
                continue;
            }
            match placed.blocks.mesh.topology {
                Topology::Triangles => {
                    triangles.push(Sample { corners, weight: count * area_vector(corners).length() })
                }
                _ => others.push(Sample { corners, weight: count }),
            }
        }
    }
    let [area, count] = [&triangles, &others].map(|samples| samples.iter().map(|it| it.weight).sum::<f64>());
    let share = if area > 0.0 { area / count.max(CLOUD) } else { 1.0 };
    triangles.extend(others.into_iter().map(|sample| Sample { weight: sample.weight * share, ..sample }));
    triangles
}

/// The centre and radius of a ball that holds the bulk, with a sparse shell around it.
fn bulk(samples: &[Sample]) -> Option<(DVec3, f64)> {
    let total = Some(samples.iter().map(|sample| sample.weight).sum::<f64>()).filter(|total| *total > 0.0)?;
    // Each value in order, with the share of the weight up to it.
    let ranked = |measure: &dyn Fn([DVec3; 3]) -> f64| {
        let mut values: Vec<_> = samples.iter().map(|it| (measure(it.corners), it.weight / total)).collect();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        (1..values.len()).for_each(|at| values[at].1 += values[at - 1].1);
        values
    };
    let quantile = |values: &[(f64, f64)], share: f64| values[values.partition_point(|it| it.1 < share)].0;
    let centre = DVec3::from([0, 1, 2].map(|axis| quantile(&ranked(&|[a, b, c]| (a + b + c)[axis] / 3.0), 0.5)));
    let reaches = ranked(&|corners| corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max));
    let within = |radius: f64| reaches[..reaches.partition_point(|it| it.0 <= radius)].last().map_or(0.0, |it| it.1);
    let mut radius = Some(quantile(&reaches, MIN_BULK)).filter(|radius| *radius > 0.0)?;
    while within(SHELL * radius) - within(radius) > SPARSE {
        radius *= SHELL.sqrt();
    }
    Some((centre, SHELL * radius))
}

/// The primitives that reach out of a ball. `None` if they would show in a picture of this size.
fn outside(hull: &Hull, centre: DVec3, radius: f64, size: f64) -> Option<Corners> {
    let pokes_out = |Bounds { low, high }: Bounds| (high - centre).max(centre - low).length() > radius;
    let (mut specks, mut room) = (Corners::default(), (MAX_SIDE * size).powi(2));
    for placed @ Placed { part, blocks, transform } in hull.placed.iter().filter(|it| pokes_out(it.bounds())) {
        let each = blocks.mesh.topology.corners();
        let far = blocks.blocks.iter().filter(|block| pokes_out(block.placed(*transform)));
        for first in far.flat_map(|block| block.corners.clone().step_by(each)) {
            let corners @ [a, b, _] = placed.primitive(first);
            if corners.iter().any(|corner| corner.distance(centre) > radius) {
                room -= if each == 2 { a.distance(b) * LINE_WIDTH * size } else { area_vector(corners).length() };
                specks.add(*part, first..first + each);
            }
            if room < 0.0 {
                return None;
            }
        }
    }
    Some(specks)
}
