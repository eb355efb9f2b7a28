//! Spares depth tests that cannot change a picture. On llvmpipe a depth buffer costs a third of a simple pass.

use std::collections::BTreeSet;

use glam::DMat4;

use crate::plan::{Attachment, Compare, Cull, Draw, Load, Pass, State};
use crate::world::{Camera, Shape};

pub fn simplify(passes: &mut [Pass], attachments: &[Attachment]) {
    // A depth buffer that is not `shared` serves only to sort the surfaces of one draw.
    let mut shared: BTreeSet<_> = passes.iter().flat_map(Pass::sampled).collect();
    let (mut tested, mut needed) = (BTreeSet::new(), BTreeSet::new());
    let uses_depth = |draw: &&Draw| draw.state.depth_test != Compare::Always || draw.state.depth_write;
    for pass in &*passes {
        let Some(depth) = pass.target.depth else { continue };
        if pass.target.color.is_empty() || attachments[depth.0].format.has_stencil() {
            shared.insert(depth);
        }
        for draw in pass.draws.iter().filter(uses_depth) {
            if pass.depth != Load::Clear(1.0) || !tested.insert(depth) {
                shared.insert(depth);
            }
            // A flat shape passes the depth test everywhere when it is alone.
            if !(draw.shape.is_some_and(Shape::is_flat) && draw.state.depth_test == Compare::Less) {
                needed.insert(depth);
            }
        }
    }
    for pass in passes {
        pass.target.depth.take_if(|depth| !shared.contains(depth) && !needed.contains(depth));
        let (Some(depth), Some(camera)) = (pass.target.depth, &pass.camera) else { continue };
        for draw in pass.draws.iter_mut().filter(|draw| draw.state == State::SOLID) {
            let Some(shape) = draw.shape.filter(|shape| !shape.is_flat()) else { continue };
            // A closed shape hides its own back, and the front of a convex one needs no sorting.
            let sorting = if shape.is_convex() && !shared.contains(&depth) { State::OVERLAY } else { State::SOLID };
            let state = move |(camera, model)| match is_beyond_near_plane(camera, model) {
                true => State { cull: Cull::Back, ..sorting },
                false => State::SOLID,
            };
            draw.animated_state = Some(camera.clone().zip(draw.transform.clone()).map(state));
        }
    }
}

/// Whether the near plane leaves whole the cube from −1 to 1, which holds every shape.
fn is_beyond_near_plane(camera: Camera, model: DMat4) -> bool {
    // The aspect ratio does not move the near plane.
    let projection = camera.lens.projection(1.0);
    let to_clip = projection * camera.view * model;
    let near = to_clip.row(2) + to_clip.row(3);
    near.w > near.truncate().abs().element_sum()
}
