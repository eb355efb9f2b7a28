//! Follows each attachment through the passes: who writes it, who reads it, and what outlives a frame.

use anyhow::Result;

use super::{Attachment, AttachmentId, Image, Load, Pass, Phase, Storage};
use crate::diagnostic::error_at;

/// What the passes do with one attachment.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    pub written: bool,
    /// The first phase that writes it in every frame, if any does.
    pub redrawn: Option<Phase>,
    pub sampled: bool,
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
    let is_drawn = |id, when: fn(Phase) -> bool| passes.iter().any(|pass| when(pass.phase) && writes(pass, id));
    for pass in passes {
        for (uniform, binding) in pass.bindings() {
            let Some(id) = binding.image.attachment() else { continue };
            let (label, used) = (&attachments[id.0].label, &mut usage[id.0]);
            let is_current = binding.image == Image::Current(id);
            let is_redrawn = pass.phase != Phase::Once && is_drawn(id, |phase| phase != Phase::Once);
            let remedy = "sample its previous frame, by adding `.previous` to the name, or";
            // Our own effects, which have no place in a file, get the texture that they need.
            let fault = if attachments[id.0].storage == Some(Storage::Renderbuffer) && uniform.origin.is_some() {
                format!("samples {label}, which is a renderbuffer; make its storage \"texture\"")
            } else if !is_drawn(id, |_| true) {
                format!("samples {label}, which no pass draws; add a pass with that target")
            } else if !is_current && pass.phase == Phase::Once {
                format!("runs once, so {label} has no previous frame for it; sample something else")
            } else if is_current && writes(pass, id) {
                format!("samples its own target, {label}; {remedy} draw into another target")
            } else if is_current && !(used.written && used.redrawn.is_some() == is_redrawn) {
                format!("samples {label} before this frame has drawn it; {remedy} reorder the passes")
            } else {
                used.sampled = true;
                used.mipmapped |= binding.sampler.mipmaps.is_some();
                used.history |= !is_current && is_redrawn;
                continue;
            };
            return Err(error_at(uniform.origin.as_ref(), format!("{} {fault}", pass.label)));
        }
        for id in pass.target.attachments() {
            let used = &mut usage[id.0];
            used.overwritten |= !used.written && !keeps(pass, id, &attachments[id.0]);
            used.written = true;
            if pass.phase != Phase::Once && used.redrawn.is_none() {
                used.redrawn = Some(pass.phase);
                used.kept = keeps(pass, id, &attachments[id.0]);
                // Every shutter sample starts from the previous frame, not from the sample before.
                used.history |= used.kept && has_shutter && pass.phase == Phase::Sample;
            }
        }
    }
    Ok(usage)
}

fn writes(pass: &Pass, id: AttachmentId) -> bool {
    pass.target.attachments().any(|attached| attached == id)
}

fn keeps(pass: &Pass, id: AttachmentId, attachment: &Attachment) -> bool {
    let loads = if pass.target.depth == Some(id) {
        pass.depth == Load::Keep || attachment.format.has_stencil() && pass.stencil == Load::Keep
    } else {
        pass.color == Load::Keep
    };
    loads || pass.viewport.is_some()
}
