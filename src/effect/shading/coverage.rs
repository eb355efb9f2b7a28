//! Sorts pixels by what their samples hold, so that later passes can skip the empty ones and find the silhouettes.

use super::Scene;
use super::deferred::{GBuffer, screen_draw};
use crate::effect::{Relief, Silhouettes};
use crate::glsl::{Defines, embedded};
use crate::plan::*;

/// A depth attachment with a texel for each pixel, as `coverage.frag` describes it. Passes must keep its stencil.
pub(super) fn add(builder: &mut Builder, scene: &Scene, gbuffer: &GBuffer) -> AttachmentId {
    mask(builder, scene, gbuffer, Relief { opaque: gbuffer.depth, layer: None })
}

/// The silhouettes of the opaque surfaces, which [`add`] has marked in `coverage`.
pub(super) fn silhouettes(gbuffer: &GBuffer, coverage: AttachmentId) -> Silhouettes {
    Silhouettes { mask: coverage, relief: Relief { opaque: gbuffer.depth, layer: None } }
}

/// Marks those of the nearest `layer` of see-through surfaces too.
pub(super) fn with_layer(builder: &mut Builder, scene: &Scene, gbuffer: &GBuffer, layer: AttachmentId) -> Silhouettes {
    let relief = Relief { opaque: gbuffer.depth, layer: Some(layer) };
    Silhouettes { mask: mask(builder, scene, gbuffer, relief), relief }
}

fn mask(builder: &mut Builder, scene: &Scene, gbuffer: &GBuffer, relief: Relief) -> AttachmentId {
    let (resolution, defines) = (gbuffer.resolution, Defines::default().value("SCALE", gbuffer.resolution.scale));
    let mask = resolution.per_pixel(builder, "the pixels' coverage", Format::Depth24Stencil8);
    let source = relief.source().then(embedded!("effect/sample_depth.glsl", "shading/coverage.frag"));
    let mut draw = screen_draw(builder, "covering", defines, source);
    draw.uniforms.extend(relief.uniforms(1));
    draw.state = State { stencil: Some(Silhouettes::MARKING), ..State::SOLID };
    builder.add_pass(resolution.pass(scene, "covering", Target { color: Vec::new(), depth: Some(mask) }, vec![draw]));
    mask
}
