//! Draws once what is the same in every frame and every tile, such as the shadow of a still model.

use std::collections::BTreeSet;

use crate::plan::{
    AttachmentId, Builtin, Draw, Image, Load, Pass, Phase, Resources, Source, Usage, VertexSource, parts,
};
use crate::world::Animated;

pub fn run_still_passes_once(passes: &mut [Pass], resources: &Resources, usage: &[Usage]) {
    // With a second writer, what an attachment holds depends on where in the frame it is read.
    let mut varies: Vec<_> = (resources.attachments.iter().zip(usage).enumerate())
        .map(|(index, (attachment, usage))| {
            let (id, mut seen) = (AttachmentId(index), BTreeSet::new());
            let writers = passes.iter().filter(|pass| modifies(pass, id));
            let is_drawn_twice = writers.flat_map(|pass| parts(pass, attachment)).any(|part| !seen.insert(part));
            attachment.extent.follows_output() || usage.persists() || is_drawn_twice
        })
        .collect();
    passes.iter().flat_map(Pass::stored).for_each(|id| varies[id.0] = true);
    let mut still: Vec<_> = passes.iter_mut().filter(|pass| pass.phase != Phase::Once).collect();
    // A pass that moves makes its attachments vary, and so may make others move.
    while let Some(moving) = still.iter().position(|pass| !is_still(pass, resources, &varies)) {
        still.swap_remove(moving).target.attachments().for_each(|id| varies[id.0] = true);
    }
    still.into_iter().for_each(|pass| pass.phase = Phase::Once);
    passes.sort_by_key(|pass| pass.phase);
}

fn modifies(pass: &Pass, id: AttachmentId) -> bool {
    let writes_depth = |draw: &Draw| draw.state.depth_write || draw.state.stencil.is_some();
    pass.target.color.contains(&id)
        || pass.target.depth == Some(id) && (pass.depth != Load::Keep || pass.draws.iter().any(writes_depth))
}

fn is_still(pass: &Pass, resources: &Resources, varies: &[bool]) -> bool {
    let is_constant = |source: &Source| match source {
        Source::Value(value) => value.is_fixed(),
        Source::Builtin(builtin) => !matches!(builtin, Builtin::Time | Builtin::Frame | Builtin::Sample),
        Source::Binding(binding) => match binding.image {
            Image::Texture(_) => true,
            Image::Current(id) => !varies[id.0],
            Image::Previous(_) => false,
        },
        Source::Buffer { .. } => false,
    };
    let is_fixed = |draw: &Draw| {
        draw.transform.is_fixed()
            && draw.instances.iter().all(|it| it.transform.is_fixed() && resources.meshes[it.mesh.0].is_fixed())
            && !draw.attributes.iter().any(|it| matches!(it.source, VertexSource::Constant(Animated::Timed(_))))
            && draw.uniforms.iter().all(|uniform| is_constant(&uniform.source))
    };
    pass.target.attachments().all(|id| !varies[id.0])
        && pass.kernel.is_none()
        && pass.camera.as_ref().is_none_or(Animated::is_fixed)
        && pass.draws.iter().all(is_fixed)
}
