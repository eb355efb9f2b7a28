//! Measures how large each map is on its model, which decides how much of it a picture can show.

use std::collections::BTreeMap;

use glam::{DMat3, DVec2};

use crate::world::{Model, Slot};

const MAX_TRIANGLES_OF_A_PART: usize = 400;
const MAX_TRIANGLES: usize = 50_000;
/// The share of the surface that may be stretched more than the measure says.
const IGNORED_SHARE: f64 = 0.05;

/// For each material and map, the most of the file's units that the picture's width and height cover at any of `times`.
pub fn spans(model: &Model, times: &[f64]) -> BTreeMap<(usize, Slot), DVec2> {
    let mut largest = BTreeMap::new();
    let times = times.iter().take(if model.is_still() { 1 } else { usize::MAX });
    for (map, span) in times.flat_map(|&time| spans_at(model, time)) {
        largest.entry(map).and_modify(|known: &mut DVec2| *known = known.max(span)).or_insert(span);
    }
    largest
}

fn spans_at(model: &Model, time: f64) -> BTreeMap<(usize, Slot), DVec2> {
    let mut samples = BTreeMap::<_, Vec<(DVec2, f64)>>::new();
    let most = (MAX_TRIANGLES / model.parts.len().max(1)).clamp(1, MAX_TRIANGLES_OF_A_PART);
    for part in &model.parts {
        let Some(material) = part.material.filter(|&material| !model.materials[material].maps.is_empty()) else {
            continue;
        };
        let (mesh, transform) = (part.mesh.at(time), DMat3::from_mat4(part.transform.at(time)));
        for (&slot, map) in &model.materials[material].maps {
            let samples = samples.entry((material, slot)).or_default();
            let Some(uvs) = mesh.uvs.get(map.uv_set).filter(|uvs| !uvs.is_empty()) else { continue };
            let placement = model.materials[material].map_transform(slot, time);
            let (triangles, weight) = mesh.some_triangles(most, 0);
            samples.extend(triangles.map(|[a, b, c]| {
                let [first, second] = [b, c].map(|to| transform * (mesh.positions[to] - mesh.positions[a]).as_dvec3());
                let [one, two] = [b, c].map(|to| placement.transform_vector2(uvs[to] - uvs[a]).as_dvec2());
                let lengths =
                    DVec2::new((first * two.y - second * one.y).length(), (second * one.x - first * two.x).length());
                // A triangle that reads one texel, as from a palette, needs the picture whole.
                let span = lengths / one.perp_dot(two).abs();
                (if span.is_finite() { span } else { DVec2::INFINITY }, first.cross(second).length() * weight)
            }));
        }
    }
    samples
        .into_iter()
        .map(|(key, mut samples)| (key, [0, 1].map(|axis| nearly_largest(&mut samples, axis)).into()))
        .collect()
}

fn nearly_largest(samples: &mut [(DVec2, f64)], axis: usize) -> f64 {
    samples.sort_unstable_by(|a, b| b.0[axis].total_cmp(&a.0[axis]));
    let mut ignored = samples.iter().map(|(_, area)| area).sum::<f64>() * IGNORED_SHARE;
    let is_past = |(_, area): &&(DVec2, f64)| {
        ignored -= area;
        ignored < 0.0
    };
    samples.iter().find(is_past).map_or(f64::INFINITY, |(span, _)| span[axis])
}
