//! Brings pixels back from the driver, top row first.

use std::rc::Rc;

use anyhow::{Result, bail};
use glow::{HasContext, PixelPackData};
use rayon::prelude::*;

use super::image::layout;
use super::object::Owned;
use super::{Context, Framebuffer};
use crate::plan::{Format, Rect};

/// `GL_PACK_INVERT_MESA`, which reads rows from the top.
const PACK_INVERT: u32 = 0x8758;

/// One core copies a frame more slowly than a GPU draws it, so several share the copy.
const BYTES_FOR_A_THREAD: usize = 1 << 20;

/// One read in flight. Between its start and its finish the driver can work on other frames.
pub struct ReadBack {
    buffer: Owned<glow::Buffer>,
    capacity: usize,
    format: Format,
}

impl ReadBack {
    pub fn new(context: &Rc<Context>, format: Format) -> Result<Self> {
        Ok(Self { buffer: Owned::new(context)?, capacity: 0, format })
    }

    /// Reads `area` straight into `pixels`, which must be exactly as long.
    pub fn read(&mut self, source: &Framebuffer, area: Rect, pixels: &mut [u8]) -> Result<()> {
        if !self.buffer.context.driver().reads_directly {
            self.start(source, area);
            return self.finish(area, pixels);
        }
        assert_eq!(pixels.len(), self.length_of(area));
        let gl = self.buffer.gl();
        // SAFETY: the length is asserted above.
        unsafe {
            gl.pixel_store_bool(PACK_INVERT, true);
            self.read_pixels(source, area, PixelPackData::Slice(Some(pixels)));
            gl.pixel_store_bool(PACK_INVERT, false);
        }
        self.buffer.context.check("drawing a frame")
    }

    pub fn start(&mut self, source: &Framebuffer, area: Rect) {
        let (gl, length) = (&self.buffer.context.gl, self.length_of(area));
        // SAFETY: the pixels go to a buffer object, whose bounds GL checks.
        unsafe {
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(self.buffer.name));
            if self.capacity < length {
                gl.buffer_data_size(glow::PIXEL_PACK_BUFFER, length as i32, glow::STREAM_READ);
                self.capacity = length;
            }
            self.read_pixels(source, area, PixelPackData::BufferOffset(0));
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            gl.flush();
        }
    }

    /// Waits for the `area` that was started, and copies it into `pixels`.
    pub fn finish(&self, area: Rect, pixels: &mut [u8]) -> Result<()> {
        let (gl, length) = (self.buffer.gl(), self.length_of(area));
        let row_length = length / area.size.height as usize;
        // SAFETY: GL maps `length` bytes or returns null, and they are not used after the unmapping.
        let copied = unsafe {
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(self.buffer.name));
            let mapped = gl.map_buffer_range(glow::PIXEL_PACK_BUFFER, 0, length as i32, glow::MAP_READ_BIT);
            if !mapped.is_null() {
                let rows = std::slice::from_raw_parts(mapped, length).par_chunks_exact(row_length).rev();
                let rows =
                    pixels.par_chunks_exact_mut(row_length).zip(rows).with_min_len(BYTES_FOR_A_THREAD / row_length);
                rows.for_each(|(to, from)| to.copy_from_slice(from));
                gl.unmap_buffer(glow::PIXEL_PACK_BUFFER);
            }
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
            !mapped.is_null()
        };
        self.buffer.context.check("drawing a frame")?;
        if !copied {
            bail!("the driver did not return the frame's pixels");
        }
        Ok(())
    }

    fn length_of(&self, area: Rect) -> usize {
        (area.size.pixels() * self.format.bytes_per_pixel()) as usize
    }

    /// # Safety
    /// A slice must hold `length_of(area)` bytes.
    unsafe fn read_pixels(&self, source: &Framebuffer, area: Rect, destination: PixelPackData) {
        let [x, y, width, height] = [area.x, area.y, area.size.width, area.size.height].map(|value| value as i32);
        let (_, channels, kind) = layout(self.format);
        source.bind(glow::READ_FRAMEBUFFER);
        unsafe { self.buffer.gl().read_pixels(x, y, width, height, channels, kind, destination) };
    }
}
