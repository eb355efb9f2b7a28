//! Shades a scan smoothly, though its file has no normals.

use std::ops::RangeInclusive;

use super::{Guess, Guesser, distinct_meshes, edit_meshes};
use crate::world::{Animated, Model, Part, Topology, normals};

/// With fewer triangles the facets are the design; with more they are no larger than pixels.
const TRIANGLES: RangeInclusive<usize> = 2_000..=200_000;
/// The cosine of 35°, beyond which an edge stays sharp.
const CREASE: f32 = 0.82;

pub fn smooth(model: &mut Model, guesser: Guesser) {
    let is_faceted = |part: &Part| matches!(&part.mesh, Animated::Fixed(mesh) if mesh.topology == Topology::Triangles && mesh.normals.is_empty());
    let faceted = distinct_meshes(model.parts.iter().filter(|part| is_faceted(part)));
    let triangles = faceted.into_iter().map(|mesh| mesh.corner_count() / 3).sum();
    if TRIANGLES.contains(&triangles)
        && guesser
            .makes(Guess::Smooth, format!("its {triangles} triangles have no normals, so they are shaded smoothly"))
    {
        edit_meshes(model.parts.iter_mut().filter(|part| is_faceted(part)), |mesh| {
            *mesh = normals::smoothed(mesh, CREASE);
        });
    }
}
