//! Reads a frame's pixels from its samples: their mean in linear light, with straight alpha.
//!
//! On a CPU driver this stands in for the present pass, whose fetches alone take several times as long.

use anyhow::Result;
use bytemuck::cast_slice_mut;
use glam::Vec4;

use crate::color::{byte_encoder, byte_levels, srgb_to_linear_quickly};
use crate::frame::Size;
use crate::gl::{Framebuffer, ReadBack};
use crate::plan::Rect;

/// Samples are read this many at a time, so that they are still in the cache when they are averaged.
const SAMPLES_AT_ONCE: u32 = 1 << 16;
const OPAQUE: u32 = u32::from_ne_bytes([0, 0, 0, u8::MAX]);

pub struct Resolver {
    /// Samples along each side of a pixel.
    scale: u32,
    /// Bits that are set in every sample.
    forced: u32,
    samples: Vec<u32>,
}

impl Resolver {
    pub fn new(scale: u32, opaque: bool) -> Self {
        Self { scale, forced: if opaque { OPAQUE } else { 0 }, samples: Vec::new() }
    }

    /// Fills `pixels` with an `area` of the frame, whose premultiplied 8-bit sRGB samples are in `source`.
    pub fn read(
        &mut self,
        read_back: &mut ReadBack,
        source: &Framebuffer,
        area: Rect,
        pixels: &mut [u8],
    ) -> Result<()> {
        let (scale, width) = (self.scale, area.size.width);
        let rows = (SAMPLES_AT_ONCE / (width * scale * scale)).max(1);
        for (top, strip) in (0..).step_by(rows as usize).zip(pixels.chunks_mut((4 * width * rows) as usize)) {
            let part = area.rows_from_top(top, rows);
            let size = Size::new(width * scale, part.size.height * scale);
            self.samples.resize(size.pixels() as usize, 0);
            let sampled = Rect { x: part.x * scale, y: part.y * scale, size };
            read_back.read(source, sampled, cast_slice_mut(&mut self.samples))?;
            // The usual scales get code of their own, with no inner loops.
            match scale {
                1 => self.resolve(1, width as usize, strip),
                2 => self.resolve(2, width as usize, strip),
                _ => self.resolve(scale as usize, width as usize, strip),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn resolve(&self, scale: usize, width: usize, pixels: &mut [u8]) {
        let (levels, level_of) = (byte_levels(), byte_encoder());
        for (row, samples) in pixels.chunks_exact_mut(4 * width).zip(self.samples.chunks_exact(width * scale * scale)) {
            for (x, pixel) in row.as_chunks_mut().0.iter_mut().enumerate() {
                let line = |y: usize| &samples[(y * width + x) * scale..][..scale];
                let first = line(0)[0] | self.forced;
                let mut differences = 0;
                for y in 0..scale {
                    line(y).iter().for_each(|sample| differences |= (sample | self.forced) ^ first);
                }
                *pixel = if differences == 0 {
                    straightened(first.to_ne_bytes())
                } else {
                    let mut sum = Vec4::ZERO;
                    for y in 0..scale {
                        for sample in line(y) {
                            sum += light_of((sample | self.forced).to_ne_bytes(), levels);
                        }
                    }
                    let (light, alpha) = (sum / sum.w.max(f32::MIN_POSITIVE), sum.w / (scale * scale) as f32);
                    [level_of(light.x), level_of(light.y), level_of(light.z), (alpha * 255.0 + 0.5) as u8]
                };
            }
        }
    }
}

#[inline(always)]
fn straightened(pixel @ [red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
    let straight = |level: u8| (f32::from(level) * 255.0 / f32::from(alpha) + 0.5) as u8;
    match alpha {
        u8::MAX => pixel,
        0 => [0; 4],
        _ => [straight(red), straight(green), straight(blue), alpha],
    }
}

/// Premultiplied linear light.
#[inline(always)]
fn light_of([red, green, blue, alpha]: [u8; 4], levels: &[f32; 256]) -> Vec4 {
    let light = |level: u8| match alpha {
        u8::MAX => levels[usize::from(level)],
        _ => srgb_to_linear_quickly((f32::from(level) / f32::from(alpha)).min(1.0)),
    };
    Vec4::new(light(red), light(green), light(blue), 1.0) * (f32::from(alpha) / 255.0)
}
