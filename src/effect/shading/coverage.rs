//! Sorts pixels by what their samples hold, so that later passes can skip the empty ones.

use super::Scene;
use super::deferred::{GBuffer, screen_draw};
use crate::glsl::{Defines, embedded};
use crate::plan::*;

/// A depth attachment with a texel for each pixel, as `coverage.frag` describes it.
pub(super) fn add(builder: &mut Builder, scene: &Scene, gbuffer: &GBuffer) -> AttachmentId {
    let (resolution, defines) = (gbuffer.resolution, Defines::default().value("SCALE", gbuffer.resolution.scale));
    let coverage = resolution.per_pixel(builder, "the pixels' coverage", Format::Depth32f);
    let mut draw = screen_draw(builder, "covering", defines, embedded!("shading/coverage.frag"))
        .with("u_depth", Binding::nearby(gbuffer.depth, 0));
    draw.state = State { depth_write: true, ..State::OVERLAY };
    let pass = resolution.pass(scene, "covering", Target { color: Vec::new(), depth: Some(coverage) }, vec![draw]);
    builder.add_pass(Pass { depth: Load::Discard, ..pass });
    coverage
}
