//! See-through surfaces, drawn over the opaque picture from back to front.
//!
//! Depth peeling finds the nearest few in each sample, so their order is exact even where they cross.
//! The last layer takes all that are left, in the order of their parts' centres.

use super::deferred::{GBuffer, Resolution};
use super::draws::{DrawFactory, ForwardTarget, MeshPass};
use super::transport::Transport;
use super::{Batch, Scene};
use crate::glsl::{Defines, Shader, Stage, embedded};
use crate::plan::*;
use crate::world::Wrap;

/// Each peel draws the batches twice more, so there are fewer as the batches grow.
fn peel_count(batches: &[&Batch]) -> usize {
    // Costs are in corners.
    const DRAW_COST: usize = 270;
    const INSTANCE_COST: usize = 30;
    match batches.iter().map(|batch| DRAW_COST + batch.instances.len() * INSTANCE_COST + batch.corners).sum() {
        0..30_000 => 4,
        30_000..300_000 => 3,
        300_000..3_000_000 => 2,
        _ => 0,
    }
}

/// The uniform that holds a copy of `light` with mip levels, for refraction.
pub(super) fn backdrop(builder: &mut Builder, scene: &Scene, resolution: Resolution, light: AttachmentId) -> Uniform {
    let backdrop = resolution.per_pixel(builder, "what is behind glass", Format::Rgba16f);
    let defines = Defines::default().value("SCALE", resolution.scale).flag("LINEAR", true);
    let shader = Shader::built_in(Stage::Fragment, defines, embedded!("effect/picture.glsl", "shading/backdrop.frag"));
    let draw = builder.full_screen("the backdrop", shader).with("u_picture", Binding::nearby(light, 0));
    builder.add_pass(Pass { phase: scene.phase, ..Pass::covering("the backdrop", backdrop, draw) });
    let blurring = Sampler { mipmaps: Some(Filter::Linear), ..Sampler::new(Filter::Linear, Wrap::Clamp) };
    Uniform::new("u_backdrop", Binding::new(Image::Current(backdrop), blurring))
}

/// Returns the depth of the nearest layer, unless there are too many triangles to peel.
pub(super) fn add(
    builder: &mut Builder,
    scene: &Scene,
    transport: &Transport,
    batches: &[&Batch],
    gbuffer: &GBuffer,
    light: AttachmentId,
    backdrop: Option<Uniform>,
) -> Option<AttachmentId> {
    let (resolution, subject) = (gbuffer.resolution, &scene.subject);
    let incident = transport.to_batches(builder, scene, batches, resolution);
    let mut draws_of = |pass, light| {
        let mut factory =
            DrawFactory::new(subject, pass, Default::default(), resolution.line_width(builder)).lit_by(light);
        batches.iter().map(|batch| factory.draw(builder, batch)).collect::<Vec<_>>()
    };
    let peeling = draws_of(MeshPass::Peel, Default::default());
    let target = ForwardTarget::Peeled { over_opaque: scene.shows_environment };
    let shading = draws_of(MeshPass::Forward(target, scene.early_tonemap()), incident);
    // Every sampler needs a picture, even where a flag says not to read it.
    let bound = |name: &str, depth: Option<AttachmentId>| {
        let picture = Binding::nearby(depth.unwrap_or(gbuffer.depth), 0);
        [Uniform::new(format!("u_{name}"), picture), Uniform::new(format!("u_has_{name}"), depth.is_some())]
    };
    let given = |draws: &[Draw], uniforms: &[Uniform]| {
        draws
            .iter()
            .map(|draw| Draw { uniforms: [&draw.uniforms, uniforms].concat(), ..draw.clone() })
            .collect::<Vec<_>>()
    };

    let mut peels = Vec::new();
    for _ in 0..peel_count(batches) {
        let depth = resolution.per_sample(builder, "a see-through layer", Format::Depth32f);
        let draws = given(&peeling, &bound("nearer", peels.last().copied()));
        builder.add_pass(resolution.pass(scene, "peeling", Target { color: Vec::new(), depth: Some(depth) }, draws));
        peels.push(depth);
    }

    let mut common = vec![Uniform::new("u_depth", Binding::nearby(gbuffer.depth, 0))];
    common.extend(backdrop);
    let blend = Some(Blend::with(Factor::One, Factor::OneMinusSrc1Color));
    for layer in (0..peels.len().max(1)).rev() {
        let (own, farther) = (peels.get(layer).copied(), peels.get(layer + 1).copied());
        // The depth test spares the shading of the layers on one side, and the shader discards those on the other.
        let (depth, depth_test, discarded) = match (layer, own) {
            (0, _) if farther.is_some() => (farther, Compare::Less, None),
            (_, Some(_)) => (own, Compare::GreaterEqual, farther),
            (_, None) => (None, Compare::Always, None),
        };
        let mut draws = given(&shading, &[&common[..], &bound("farther", discarded)].concat());
        for draw in &mut draws {
            draw.state = State { blend, depth_test, cull: draw.state.cull, ..State::OVERLAY };
            draw.is_sorted = farther.is_none();
        }
        let pass = resolution.pass(scene, "see-through surfaces", Target { color: vec![light], depth }, draws);
        builder.add_pass(Pass { color: Load::Keep, depth: Load::Keep, ..pass });
    }
    peels.first().copied()
}
