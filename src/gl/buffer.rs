//! Buffer objects.

use std::rc::Rc;

use anyhow::{Result, ensure};
use glow::HasContext;

use super::object::Owned;
use super::{Context, Feature};
use crate::plan;

/// Bytes that the driver holds: vertex data, a uniform block or a storage block.
pub struct Buffer(pub(super) Owned<glow::Buffer>);

impl Buffer {
    pub fn new(context: &Rc<Context>, bytes: &[u8]) -> Result<Self> {
        let buffer = Self(Owned::new(context)?);
        buffer.fill(bytes);
        Ok(buffer)
    }

    /// An empty one, for a storage block of this `size`.
    pub fn for_storage(context: &Rc<Context>, size: usize) -> Result<Self> {
        context.require(Feature::StorageBuffers)?;
        let most = context.limit(glow::MAX_SHADER_STORAGE_BLOCK_SIZE);
        ensure!(size <= most as usize, "the driver takes storage buffers of at most {most} bytes; use a smaller one");
        Self::new(context, &[])
    }

    pub fn fill(&self, bytes: &[u8]) {
        // SAFETY: glow takes the length from the slice.
        unsafe {
            self.0.gl().bind_buffer(glow::ARRAY_BUFFER, Some(self.0.name));
            self.0.gl().buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::DYNAMIC_DRAW);
        }
    }

    /// Gives it the bytes that `source` starts with.
    pub fn reset(&self, source: &plan::Buffer) {
        let mut bytes = source.data.clone();
        bytes.resize(source.size, 0);
        self.fill(&bytes);
    }

    pub fn bind_storage(&self, binding: u32) {
        unsafe { self.0.gl().bind_buffer_base(glow::SHADER_STORAGE_BUFFER, binding, Some(self.0.name)) };
    }
}
