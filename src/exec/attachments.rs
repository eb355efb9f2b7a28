//! The render targets behind a plan's attachments: their samples, mip levels and previous frames.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result};

use super::target_pool::{RenderTarget, TargetKind, TargetPool};
use crate::frame::Size;
use crate::gl::{self, Framebuffer};
use crate::plan::{Attachment, AttachmentId, Phase, Plan, Storage, Target, Usage};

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
            let &Attachment { extent, format, ref label, .. } = attachment;
            let (size, is_cube, is_mipmapped) = (extent.beside(window), extent.is_cube(), usage.mipmapped);
            let take = |storage, samples| {
                let kind = TargetKind { size, format, storage, samples, is_cube, is_mipmapped };
                pool.take(kind, !usage.overwritten).with_context(|| format!("cannot make {label}"))
            };
            let is_multisampled = usage.written && attachment.samples > 1;
            let is_read = usage.sampled || usage.history || index == plan.output.attachment.0;
            let count = usize::from(is_read || usage.written && !is_multisampled) + usize::from(usage.history);
            let storage =
                if usage.sampled { Storage::Texture } else { attachment.storage.unwrap_or(Storage::Renderbuffer) };
            let multisampled = is_multisampled.then(|| take(Storage::Renderbuffer, attachment.samples)).transpose()?;
            let targets = match usage.alias_of {
                Some(owner) => all.by_attachment[owner.0].targets.clone(),
                None => (0..count).map(|_| take(storage, 1)).collect::<Result<_>>()?,
            };
            all.by_attachment.push(Backing { multisampled, targets, usage, stale: Cell::new(false) });
        }
        Ok(all)
    }

    /// The framebuffers that draw into `target`: one, or one for each parity.
    pub fn framebuffers(&self, context: &Rc<gl::Context>, target: &Target) -> Result<Vec<Framebuffer>> {
        let backings: Vec<_> = target.attachments().map(|id| &self.by_attachment[id.0]).collect();
        let parities = 1 + usize::from(backings.iter().any(|backing| backing.usage.history));
        let images = |parity| backings.iter().map(|backing| &backing.drawn(parity).image).collect::<Vec<_>>();
        (0..parities).map(|parity| Framebuffer::new(context, &images(parity))).collect()
    }

    /// This frame's one of the framebuffers for `target`, which is about to be drawn.
    pub fn open<'a>(&self, target: &Target, framebuffers: &'a [Framebuffer]) -> &'a Framebuffer {
        target.attachments().for_each(|id| self.by_attachment[id.0].stale.set(true));
        &framebuffers[self.parity % framebuffers.len()]
    }

    /// Empties whatever outlives a frame.
    pub fn reset(&self) {
        for backing in self.by_attachment.iter().filter(|backing| backing.usage.persists()) {
            backing.multisampled.iter().chain(&backing.targets).for_each(|target| target.framebuffer.reset());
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
            backing.target(self.parity + 1).framebuffer.copy_to(&backing.drawn(self.parity).framebuffer);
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
        self.by_attachment[id.0].target(self.parity).sampled()
    }

    pub fn previous(&self, id: AttachmentId) -> &gl::Image {
        self.by_attachment[id.0].target(self.parity + 1).sampled()
    }

    pub fn readable(&self, id: AttachmentId) -> &Framebuffer {
        self.resolve_and_mipmap(id);
        &self.by_attachment[id.0].target(self.parity).framebuffer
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
            multisampled.framebuffer.copy_to(&self.target(parity).framebuffer);
        }
        let target = self.target(parity);
        if let Some(cube) = &target.cube {
            cube.copy_faces(&target.framebuffer);
        }
        if self.usage.mipmapped {
            target.sampled().make_mipmaps();
        }
    }
}
