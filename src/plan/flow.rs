//! Follows each attachment through the passes: who writes it, who reads it, and what outlives a frame.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{Access, Attachment, AttachmentId, Image, Load, Pass, Phase, Storage};
use crate::diagnostic::error_at;

/// What the passes do with one attachment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub written: bool,
    /// The first phase that writes it in every frame, if any does.
    pub redrawn: Option<Phase>,
    pub sampled: bool,
    /// Whether a shader reads its samples one by one.
    pub multisampled: bool,
    /// Whether GL makes its mip levels.
    pub mipmapped: bool,
    /// Its previous frame is needed after this one is begun, so it has two pictures.
    pub history: bool,
    /// Each frame starts from what the one before left.
    pub kept: bool,
    /// Its first pass replaces all of it, so what it holds before that does not matter.
    pub overwritten: bool,
    /// An earlier attachment whose memory it shares.
    pub alias_of: Option<AttachmentId>,
}

impl Usage {
    pub fn persists(&self) -> bool {
        self.history || self.kept
    }
}

pub fn trace(attachments: &[Attachment], passes: &[Pass], has_shutter: bool) -> Result<Vec<Usage>> {
    let mut usage = vec![Usage::default(); attachments.len()];
    // For each part of each attachment, the first pass that draws it in every frame, or else the first of all.
    let mut first_drawn = vec![BTreeMap::<Part, (usize, Phase)>::new(); attachments.len()];
    for (at, pass) in passes.iter().enumerate() {
        for id in pass.target.attachments() {
            for part in parts(pass, &attachments[id.0]) {
                let first = first_drawn[id.0].entry(part).or_insert((at, pass.phase));
                if first.1 == Phase::Once && pass.phase != Phase::Once {
                    *first = (at, pass.phase);
                }
            }
        }
    }
    let mut started = BTreeSet::new();
    for (at, pass) in passes.iter().enumerate() {
        for (uniform, binding) in pass.bindings() {
            let Some(id) = binding.image.attachment() else { continue };
            let (attachment, used) = (&attachments[id.0], &mut usage[id.0]);
            let is_seen = |level: u32| binding.level.is_none_or(|seen| seen == level);
            let mut seen = first_drawn[id.0].iter().filter(|((level, _), _)| is_seen(*level)).map(|(_, first)| *first);
            let label = match binding.level.filter(|_| attachment.levels > 1) {
                Some(level) => &format!("level {level} of {}", attachment.label),
                None => &attachment.label,
            };
            let is_current = binding.image == Image::Current(id);
            let is_ready =
                |(first, _): (usize, Phase)| if pass.phase == Phase::Once { used.written } else { first < at };
            let remedy = "sample its previous frame, by adding `.previous` to the name, or";
            // Our own effects, which have no place in a file, get the texture that they need.
            let fault = if attachment.storage == Some(Storage::Renderbuffer) && uniform.origin.is_some() {
                format!("samples {label}, which is a renderbuffer; make its storage \"texture\"")
            } else if seen.clone().next().is_none() {
                format!("samples {label}, which no pass draws; add a pass with that target")
            } else if !is_current && pass.phase == Phase::Once {
                format!("runs once, so {label} has no previous frame for it; sample something else")
            } else if is_current && pass.target.holds(id) && is_seen(pass.level) {
                format!("samples its own target, {label}; {remedy} draw into another target")
            } else if is_current && !seen.clone().all(is_ready) {
                format!("samples {label} before this frame has drawn it; {remedy} reorder the passes")
            } else {
                used.sampled = true;
                used.multisampled |= binding.access == Access::Multisample;
                used.mipmapped |= binding.sampler.mipmaps.is_some() && attachment.levels == 1;
                used.history |= !is_current && seen.any(|(_, phase)| phase != Phase::Once);
                // A frame may draw only some parts, and the others must be in both pictures.
                used.kept |= used.history && attachment.has_parts();
                continue;
            };
            return Err(error_at(uniform.origin.as_ref(), format!("{} {fault}", pass.label)));
        }
        for id in pass.target.attachments() {
            let (attachment, used) = (&attachments[id.0], &mut usage[id.0]);
            let keeps = keeps(pass, id, attachment);
            used.overwritten |= !used.written && !keeps && !attachment.has_parts();
            used.written = true;
            if pass.phase != Phase::Once {
                used.redrawn.get_or_insert(pass.phase);
                let new_parts = parts(pass, attachment).filter(|&part| started.insert((id, part))).count();
                used.kept |= keeps && new_parts > 0;
                // Every shutter sample starts from the previous frame, not from the sample before.
                used.history |= used.kept && has_shutter && used.redrawn == Some(Phase::Sample);
            }
        }
    }
    Ok(usage)
}

/// A mip level, and a layer of it.
pub type Part = (u32, u32);

/// Those of an attachment that a pass draws.
pub fn parts(pass: &Pass, attachment: &Attachment) -> impl Iterator<Item = Part> + use<> {
    let (level, all) = (pass.level, 0..attachment.dimension.layers(pass.level));
    pass.layer.map_or(all, |layer| layer..layer + 1).map(move |layer| (level, layer))
}

fn keeps(pass: &Pass, id: AttachmentId, attachment: &Attachment) -> bool {
    let loads = match pass.target.color.iter().position(|&color| color == id) {
        Some(index) => pass.color_load(index) == Load::Keep,
        None => pass.depth == Load::Keep || attachment.format.has_stencil() && pass.stencil == Load::Keep,
    };
    loads || pass.viewport.or(pass.scissor).is_some()
}
