//! Tells when llvmpipe has cut a shader's loops short, which it does in silence.

use std::rc::Rc;

use anyhow::Result;
use glow::HasContext;

use super::Context;
use super::object::Owned;

/// The loop iterations that llvmpipe allows one pixel, in all of its loops together. Mesa 26.2 has no such limit.
pub const LOOP_LIMIT: u32 = 65_535;

const TARGET: u32 = glow::ATOMIC_COUNTER_BUFFER;
const ZERO: [u8; 4] = [0; 4];

/// The atomic counter of `shaders/dialect/loop_limit.frag`.
pub(super) struct TruncationCounter(Owned<glow::Buffer>);

impl TruncationCounter {
    pub fn is_needed(context: &Context) -> bool {
        context.driver().renderer.contains("llvmpipe")
            && context.gl.supported_extensions().contains("GL_ARB_shader_atomic_counters")
    }

    pub fn new(context: &Rc<Context>) -> Result<Self> {
        let counter = Self(Owned::new(context)?);
        counter.clear();
        Ok(counter)
    }

    pub fn bind(&self) {
        unsafe { self.0.gl().bind_buffer_base(TARGET, 0, Some(self.0.name)) };
    }

    /// Whether any pixel's loops were cut since the last call. The draws must have finished.
    pub fn take(&self) -> bool {
        let mut count = ZERO;
        self.bind();
        // SAFETY: glow takes the length from the slice.
        unsafe { self.0.gl().get_buffer_sub_data(TARGET, 0, &mut count) };
        if count != ZERO {
            self.clear();
        }
        count != ZERO
    }

    fn clear(&self) {
        self.bind();
        unsafe { self.0.gl().buffer_data_u8_slice(TARGET, &ZERO, glow::DYNAMIC_READ) };
    }
}
