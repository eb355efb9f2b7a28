//! The driver's pictures behind a plan's attachments: their samples, mip levels and previous frames.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result};

use crate::frame::Size;
use crate::gl::{self, Framebuffer};
use crate::plan::{AttachmentId, Extent, Phase, Plan, Storage, Target, Usage};

pub struct Surfaces {
    by_attachment: Vec<Surface>,
    /// Which picture of each pair belongs to this frame.
    parity: usize,
}

struct Surface {
    multisampled: Option<Picture>,
    /// Two with history; none if nothing draws it, or reads what its samples resolve to.
    pictures: Vec<Picture>,
    usage: Usage,
    /// Whether it has been drawn since it was last resolved and its mip levels made.
    stale: Cell<bool>,
}

struct Picture {
    image: gl::Image,
    /// Of this image alone, to clear, copy and read it.
    framebuffer: Framebuffer,
    /// For a cube map, what its faces are copied to.
    cube: Option<gl::Image>,
}

impl Surfaces {
    /// Makes every attachment that is drawn, for an output or a tile of size `window`.
    pub fn new(context: &Rc<gl::Context>, plan: &Plan, window: Size) -> Result<Self> {
        let mut by_attachment = Vec::new();
        for (index, (attachment, &usage)) in plan.resources.attachments.iter().zip(&plan.usage).enumerate() {
            let picture = |storage, samples| {
                gl::Image::blank(context, attachment.extent.beside(window), attachment.format, storage, samples)
                    .and_then(|image| Picture::new(context, image, attachment.extent))
                    .with_context(|| format!("cannot make {}", attachment.label))
            };
            let is_multisampled = usage.written && attachment.samples > 1;
            let is_read = usage.sampled || usage.history || index == plan.output.attachment.0;
            let count = usize::from(is_read || usage.written && !is_multisampled) + usize::from(usage.history);
            let needed = if usage.sampled { Storage::Texture } else { Storage::Renderbuffer };
            by_attachment.push(Surface {
                multisampled: is_multisampled
                    .then(|| picture(Storage::Renderbuffer, attachment.samples))
                    .transpose()?,
                pictures: (0..count)
                    .map(|_| picture(attachment.storage.unwrap_or(needed), 1))
                    .collect::<Result<_>>()?,
                usage,
                stale: Cell::new(false),
            });
        }
        Ok(Self { by_attachment, parity: 0 })
    }

    /// The framebuffers that draw into `target`: one, or one for each parity.
    pub fn framebuffers(&self, context: &Rc<gl::Context>, target: &Target) -> Result<Vec<Framebuffer>> {
        let surfaces: Vec<_> = target.attachments().map(|id| &self.by_attachment[id.0]).collect();
        let parities = 1 + usize::from(surfaces.iter().any(|surface| surface.usage.history));
        let images = |parity| surfaces.iter().map(|surface| &surface.drawn(parity).image).collect::<Vec<_>>();
        (0..parities).map(|parity| Framebuffer::new(context, &images(parity))).collect()
    }

    /// This frame's one of the framebuffers for `target`, which is about to be drawn.
    pub fn open<'a>(&self, target: &Target, framebuffers: &'a [Framebuffer]) -> &'a Framebuffer {
        target.attachments().for_each(|id| self.by_attachment[id.0].stale.set(true));
        &framebuffers[self.parity % framebuffers.len()]
    }

    /// Empties whatever outlives a frame.
    pub fn reset(&self) {
        for surface in self.by_attachment.iter().filter(|surface| surface.usage.persists()) {
            surface.multisampled.iter().chain(&surface.pictures).for_each(|picture| picture.framebuffer.reset());
            surface.stale.set(true);
        }
    }

    /// Turns this frame's pictures into the previous frame's.
    pub fn advance(&mut self) {
        self.with_history().for_each(|surface| surface.settle(self.parity));
        self.parity ^= 1;
    }

    /// Copies the previous frame into the attachments that `phase` goes on from.
    pub fn restore(&self, phase: Phase) {
        for surface in self.with_history().filter(|surface| surface.usage.kept && surface.usage.redrawn == Some(phase))
        {
            surface.picture(self.parity + 1).framebuffer.copy_to(&surface.drawn(self.parity).framebuffer);
        }
    }

    fn with_history(&self) -> impl Iterator<Item = &Surface> {
        self.by_attachment.iter().filter(|surface| surface.usage.history)
    }

    /// Readies an attachment for sampling. It disturbs GL's bindings, so it comes before a pass begins.
    pub fn settle(&self, id: AttachmentId) {
        self.by_attachment[id.0].settle(self.parity);
    }

    pub fn current(&self, id: AttachmentId) -> &gl::Image {
        self.by_attachment[id.0].picture(self.parity).sampled()
    }

    pub fn previous(&self, id: AttachmentId) -> &gl::Image {
        self.by_attachment[id.0].picture(self.parity + 1).sampled()
    }

    pub fn readable(&self, id: AttachmentId) -> &Framebuffer {
        self.settle(id);
        &self.by_attachment[id.0].picture(self.parity).framebuffer
    }
}

impl Picture {
    fn new(context: &Rc<gl::Context>, image: gl::Image, extent: Extent) -> Result<Self> {
        let cube = extent.is_cube().then(|| image.blank_cube(context)).transpose()?;
        Ok(Self { framebuffer: Framebuffer::new(context, &[&image])?, image, cube })
    }

    fn sampled(&self) -> &gl::Image {
        self.cube.as_ref().unwrap_or(&self.image)
    }
}

impl Surface {
    fn picture(&self, parity: usize) -> &Picture {
        &self.pictures[parity % self.pictures.len()]
    }

    fn drawn(&self, parity: usize) -> &Picture {
        self.multisampled.as_ref().unwrap_or_else(|| self.picture(parity))
    }

    fn settle(&self, parity: usize) {
        if !self.stale.replace(false) {
            return;
        }
        if let Some(multisampled) = &self.multisampled {
            multisampled.framebuffer.copy_to(&self.picture(parity).framebuffer);
        }
        let picture = self.picture(parity);
        if let Some(cube) = &picture.cube {
            cube.copy_faces(&picture.framebuffer);
        }
        if self.usage.mipmapped {
            picture.sampled().make_mipmaps();
        }
    }
}
