//! The render targets behind a plan's attachments: their samples, mip levels and previous frames.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::target_pool::{RenderTarget, TargetKind, TargetPool};
use crate::frame::Size;
use crate::gl::{self, Framebuffer, ImageKind};
use crate::plan::{Attachment, AttachmentId, Pass, Phase, Plan, Storage, Usage};

pub struct Attachments {
    by_attachment: Vec<Backing>,
    /// Which target of each pair belongs to this frame.
    parity: usize,
    pool: Rc<TargetPool>,
}

/// What holds one attachment's pixels.
struct Backing {
    multisampled: Option<Rc<RenderTarget>>,
    /// Two with history; none if nothing draws it, or reads what its samples resolve to.
    targets: Vec<Rc<RenderTarget>>,
    usage: Usage,
    /// Whether it has been drawn since it was last resolved and its mip levels made.
    stale: Cell<bool>,
}

impl Attachments {
    /// Makes every attachment that is drawn, for an output or a tile of size `window`.
    pub fn new(pool: &Rc<TargetPool>, plan: &Plan, window: Size) -> Result<Self> {
        let mut all = Self { by_attachment: Vec::new(), parity: 0, pool: pool.clone() };
        for (index, (attachment, &usage)) in plan.resources.attachments.iter().zip(&plan.usage).enumerate() {
            let &Attachment { extent, format, dimension, levels, ref label, .. } = attachment;
            let take = |storage, samples| {
                let image = ImageKind { size: extent.beside(window), format, storage, samples, dimension, levels };
                let kind = TargetKind { image, is_mipmapped: usage.mipmapped };
                pool.take(kind, !usage.overwritten).with_context(|| format!("cannot make {label}"))
            };
            let is_multisampled = usage.written && attachment.samples > 1;
            let is_read = usage.sampled || usage.history || index == plan.output.attachment.0;
            let count = usize::from(is_read || usage.written && !is_multisampled) + usize::from(usage.history);
            let texture_if = |is_needed, otherwise: Option<Storage>| match is_needed {
                true => Storage::Texture,
                false => otherwise.unwrap_or(Storage::Renderbuffer),
            };
            let storage = texture_if(usage.sampled || attachment.has_parts(), attachment.storage);
            let multisampled =
                is_multisampled.then(|| take(texture_if(usage.multisampled, None), attachment.samples)).transpose()?;
            let targets = match usage.alias_of {
                Some(owner) => all.by_attachment[owner.0].targets.clone(),
                None => (0..count).map(|_| take(storage, 1)).collect::<Result<_>>()?,
            };
            all.by_attachment.push(Backing { multisampled, targets, usage, stale: Cell::new(false) });
        }
        Ok(all)
    }

    /// The framebuffers that a pass draws into: one, one for each parity, or none if it has no target.
    pub fn framebuffers(&self, context: &Rc<gl::Context>, pass: &Pass) -> Result<Vec<Framebuffer>> {
        let backings: Vec<_> = pass.target.attachments().map(|id| &self.by_attachment[id.0]).collect();
        let parities = backings.iter().map(|backing| 1 + usize::from(backing.usage.history)).max().unwrap_or(0);
        let images = |parity| backings.iter().map(|backing| &backing.drawn(parity).image).collect::<Vec<_>>();
        (0..parities).map(|parity| Framebuffer::new(context, &images(parity), pass.level, pass.layer)).collect()
    }

    /// This frame's one of the `framebuffers` of a pass.
    pub fn open<'a>(&self, framebuffers: &'a [Framebuffer]) -> Option<&'a Framebuffer> {
        framebuffers.get(self.parity.checked_rem(framebuffers.len())?)
    }

    /// Notes that an attachment's pixels have changed.
    pub fn touch(&self, id: AttachmentId) {
        self.by_attachment[id.0].stale.set(true);
    }

    /// Empties whatever outlives a frame.
    pub fn reset(&self) {
        for backing in self.by_attachment.iter().filter(|backing| backing.usage.persists()) {
            backing.multisampled.iter().chain(&backing.targets).for_each(|target| target.reset());
            backing.stale.set(true);
        }
    }

    /// Turns this frame's targets into the previous frame's.
    pub fn advance(&mut self) {
        self.with_history().for_each(|backing| backing.resolve_and_mipmap(self.parity));
        self.parity ^= 1;
    }

    /// Copies the previous frame into the attachments that `phase` goes on from.
    pub fn restore(&self, phase: Phase) {
        for backing in self.with_history().filter(|backing| backing.usage.kept && backing.usage.redrawn == Some(phase))
        {
            backing.target(self.parity + 1).copy_to(backing.drawn(self.parity));
        }
    }

    fn with_history(&self) -> impl Iterator<Item = &Backing> {
        self.by_attachment.iter().filter(|backing| backing.usage.history)
    }

    /// Readies an attachment for sampling. It disturbs GL's bindings, so it comes before a pass begins.
    pub fn resolve_and_mipmap(&self, id: AttachmentId) {
        self.by_attachment[id.0].resolve_and_mipmap(self.parity);
    }

    pub fn current(&self, id: AttachmentId) -> &gl::Image {
        &self.by_attachment[id.0].target(self.parity).image
    }

    pub fn previous(&self, id: AttachmentId) -> &gl::Image {
        &self.by_attachment[id.0].target(self.parity + 1).image
    }

    /// What passes draw into, with any samples unresolved.
    pub fn drawn(&self, id: AttachmentId) -> &gl::Image {
        &self.by_attachment[id.0].drawn(self.parity).image
    }

    pub fn readable(&self, id: AttachmentId) -> &Framebuffer {
        self.resolve_and_mipmap(id);
        self.by_attachment[id.0].target(self.parity).framebuffer()
    }
}

impl Drop for Attachments {
    fn drop(&mut self) {
        self.by_attachment.clear();
        self.pool.trim();
    }
}

impl Backing {
    fn target(&self, parity: usize) -> &RenderTarget {
        &self.targets[parity % self.targets.len()]
    }

    fn drawn(&self, parity: usize) -> &RenderTarget {
        self.multisampled.as_deref().unwrap_or_else(|| self.target(parity))
    }

    fn resolve_and_mipmap(&self, parity: usize) {
        if !self.stale.replace(false) {
            return;
        }
        if let Some(multisampled) = &self.multisampled {
            multisampled.copy_to(self.target(parity));
        }
        if self.usage.mipmapped {
            self.target(parity).image.make_mipmaps();
        }
    }
}
