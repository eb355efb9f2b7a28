//! Work that the CPU does between two GL passes, such as casting rays.

use std::fmt;
use std::sync::Arc;

use glam::Vec4;

use super::{AttachmentId, Binding, Uniform};

/// Gives each pixel of the outputs from the same pixel of the inputs, at a time in seconds.
pub type KernelFn = dyn Fn(f64, &[Vec<Vec4>], &mut [Vec<Vec4>]) + Send + Sync;

/// Fills a pass's colour attachments in place of draws. They and its inputs are `rgba32f`, and of one size.
#[derive(Clone)]
pub struct Kernel {
    pub(super) inputs: Vec<Uniform>,
    pub run: Arc<KernelFn>,
}

impl Kernel {
    pub fn new(inputs: &[AttachmentId], run: Arc<KernelFn>) -> Self {
        Self { inputs: inputs.iter().map(|&id| Uniform::new("an input", Binding::nearby(id, 0))).collect(), run }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("inputs", &self.inputs).finish_non_exhaustive()
    }
}
