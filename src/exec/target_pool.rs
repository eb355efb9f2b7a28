//! The render targets of one context. Those that a plan is done with are kept for the next.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use crate::gl::{self, Framebuffer, ImageKind};

/// Enough for a thumbnail's targets. Larger ones take far longer to draw than to allocate.
const MAX_IDLE_BYTES: u64 = 64 << 20;
const MAX_IDLE_TARGETS: u64 = 256;

/// Targets that agree in all of this can stand in for each other.
#[derive(Clone, Copy, PartialEq)]
pub struct TargetKind {
    pub image: ImageKind,
    /// Clearing leaves mip levels as they were, so only a plan that makes them again may have them.
    pub is_mipmapped: bool,
}

pub struct RenderTarget {
    kind: TargetKind,
    pub image: gl::Image,
    /// Of each layer of each level alone, to clear, copy and read it.
    framebuffers: Vec<Framebuffer>,
}

pub struct TargetPool {
    context: Rc<gl::Context>,
    /// The most recently taken comes last. One that nothing else holds is idle.
    targets: RefCell<Vec<Rc<RenderTarget>>>,
}

impl TargetPool {
    pub fn new(context: Rc<gl::Context>) -> Self {
        Self { context, targets: RefCell::default() }
    }

    /// A target that holds nothing of an earlier picture. It is cleared if it `must_be_clear`.
    pub fn take(&self, kind: TargetKind, must_be_clear: bool) -> Result<Rc<RenderTarget>> {
        let mut targets = self.targets.borrow_mut();
        let idle = targets.iter().position(|target| target.kind == kind && Rc::strong_count(target) == 1);
        let target = idle.map_or_else(|| self.allocate(kind).map(Rc::new), |at| Ok(targets.remove(at)))?;
        // llvmpipe zeroes new memory, while a GPU may give back what was freed.
        if must_be_clear || idle.is_some() || !self.context.driver().is_software() {
            target.reset();
        }
        targets.push(target.clone());
        Ok(target)
    }

    /// Frees the idle targets that do not fit in the limit, keeping the most recent.
    pub fn trim(&self) {
        let (mut targets, mut room) = (self.targets.borrow_mut(), MAX_IDLE_BYTES);
        for at in (0..targets.len()).rev() {
            let ImageKind { size, format, samples, dimension, .. } = targets[at].kind.image;
            let bytes = size.pixels() * format.bytes_per_pixel() * u64::from(samples * dimension.layers(0));
            if Rc::strong_count(&targets[at]) == 1 {
                match room.checked_sub(bytes.max(MAX_IDLE_BYTES / MAX_IDLE_TARGETS)) {
                    Some(left) => room = left,
                    None => drop(targets.remove(at)),
                }
            }
        }
    }

    fn allocate(&self, kind: TargetKind) -> Result<RenderTarget> {
        let (image, ImageKind { dimension, levels, .. }) = (gl::Image::blank(&self.context, kind.image)?, kind.image);
        let parts = (0..levels).flat_map(|level| (0..dimension.layers(level)).map(move |layer| (level, layer)));
        let framebuffers = parts.map(|(level, layer)| Framebuffer::new(&self.context, &[&image], level, Some(layer)));
        Ok(RenderTarget { kind, framebuffers: framebuffers.collect::<Result<_>>()?, image })
    }
}

impl RenderTarget {
    /// Of its first layer and level.
    pub fn framebuffer(&self) -> &Framebuffer {
        &self.framebuffers[0]
    }

    pub fn reset(&self) {
        self.framebuffers.iter().for_each(Framebuffer::reset);
    }

    /// Copies its pixels to a target that differs at most in its samples, resolving any.
    pub fn copy_to(&self, other: &Self) {
        self.framebuffers.iter().zip(&other.framebuffers).for_each(|(from, to)| from.copy_to(to));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame::Size;
    use crate::plan::{Dimension, Format, Storage};

    #[test]
    fn idle_targets_are_reused_up_to_the_limit() {
        let context = gl::Context::new(gl::Device::Auto).unwrap();
        let (_entered, pool) = (context.enter().unwrap(), TargetPool::new(context));
        let (size, format, storage) = (Size::square(1024), Format::Rgba32f, Storage::Texture);
        let image = ImageKind { size, format, storage, samples: 1, dimension: Dimension::Flat, levels: 1 };
        let kind = TargetKind { image, is_mipmapped: false };
        let take_six = || [(); 6].map(|()| pool.take(kind, false).unwrap());
        let first = take_six().map(|target| Rc::downgrade(&target));
        pool.trim();
        let reused = take_six().into_iter().filter(|target| first.iter().any(|old| old.as_ptr() == Rc::as_ptr(target)));
        assert_eq!(reused.count(), 4, "each takes 16 MiB");
    }
}
