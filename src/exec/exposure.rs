//! Motion blur: the mean of a frame's shutter samples, in linear light.
//!
//! It is done here rather than in a pass because on the CPU a blending pass costs seven simple draws,
//! while this skips whatever holds still.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use glam::Vec4;

use crate::color::{byte_encoder, byte_levels, linear_to_srgb, word_levels};
use crate::frame::Precision;

/// Pixels that move or hold still together.
const RUN: usize = 32;

/// The light gathered so far, for runs of pixels that have differed from the first sample.
#[derive(Default)]
pub struct Exposure {
    /// Premultiplied, one array for each run that has moved, in the order in which they did.
    sums: Vec<[Vec4; RUN]>,
    /// For each run, its place in `sums`.
    places: Vec<Option<u32>>,
    samples: u32,
}

impl Exposure {
    /// Adds a later `sample` of the pixels in `first`.
    pub fn add(&mut self, precision: Precision, first: &[u8], sample: &[u8]) {
        match precision {
            Precision::Eight => self.add_as::<u8>(first, sample),
            Precision::Sixteen => self.add_as::<u16>(first, sample),
            Precision::Float => self.add_as::<f32>(first, sample),
        }
    }

    /// Replaces the first sample with the mean of them all, and starts afresh.
    pub fn develop(&mut self, precision: Precision, first: &mut [u8]) {
        match precision {
            Precision::Eight => self.develop_as::<u8>(first),
            Precision::Sixteen => self.develop_as::<u16>(first),
            Precision::Float => self.develop_as::<f32>(first),
        }
        self.sums.clear();
        self.places.clear();
        self.samples = 0;
    }

    fn add_as<C: Channel>(&mut self, first: &[u8], sample: &[u8]) {
        let (run_bytes, light) = (RUN * size_of::<[C; 4]>(), C::decoder());
        self.samples += 1;
        self.places.resize(first.len().div_ceil(run_bytes), None);
        for ((first, sample), place) in first.chunks(run_bytes).zip(sample.chunks(run_bytes)).zip(&mut self.places) {
            if place.is_none() && first != sample {
                *place = Some(self.sums.len() as u32);
                let mut sums = [Vec4::ZERO; RUN];
                sums.iter_mut()
                    .zip(cast_slice(first))
                    .for_each(|(sum, pixel)| *sum = light(pixel) * self.samples as f32);
                self.sums.push(sums);
            }
            if let Some(place) = *place {
                self.sums[place as usize]
                    .iter_mut()
                    .zip(cast_slice(sample))
                    .for_each(|(sum, pixel)| *sum += light(pixel));
            }
        }
    }

    fn develop_as<C: Channel>(&self, first: &mut [u8]) {
        let (count, encode) = ((self.samples + 1) as f32, C::encoder());
        for (run, place) in cast_slice_mut::<_, [C; 4]>(first).chunks_mut(RUN).zip(&self.places) {
            let Some(place) = *place else { continue };
            for (pixel, sum) in run.iter_mut().zip(&self.sums[place as usize]) {
                let straight = if sum.w > 0.0 { *sum / sum.w } else { Vec4::ZERO };
                *pixel = encode(straight.with_w(sum.w / count));
            }
        }
    }
}

/// A frame's kind of number.
trait Channel: Pod {
    /// From a pixel to premultiplied linear light.
    fn decoder() -> impl Fn(&[Self; 4]) -> Vec4;
    /// From linear light with straight alpha to a pixel.
    fn encoder() -> impl Fn(Vec4) -> [Self; 4];
}

fn premultiplied([red, green, blue]: [f32; 3], alpha: f32) -> Vec4 {
    Vec4::new(red, green, blue, 1.0) * alpha
}

impl Channel for u8 {
    fn decoder() -> impl Fn(&[Self; 4]) -> Vec4 {
        let level = |level: u8| byte_levels()[usize::from(level)];
        // Whole vectors, so that a pixel takes four loads and no shuffling.
        let [red, green, blue, alpha]: [[Vec4; 256]; 4] = [
            from_fn(|at| Vec4::new(level(at as u8), 0.0, 0.0, 1.0)),
            from_fn(|at| Vec4::Y * level(at as u8)),
            from_fn(|at| Vec4::Z * level(at as u8)),
            from_fn(|at| Vec4::splat(at as f32 / 255.0)),
        ];
        move |&[r, g, b, a]| {
            (red[usize::from(r)] + green[usize::from(g)] + blue[usize::from(b)]) * alpha[usize::from(a)]
        }
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        let level = byte_encoder();
        move |light| [level(light.x), level(light.y), level(light.z), (light.w * 255.0 + 0.5) as u8]
    }
}

impl Channel for u16 {
    fn decoder() -> impl Fn(&[Self; 4]) -> Vec4 {
        let levels = word_levels();
        |&[r, g, b, a]| premultiplied([r, g, b].map(|level| levels[usize::from(level)]), f32::from(a) / 65535.0)
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        |light| {
            light.truncate().map(linear_to_srgb).extend(light.w).to_array().map(|value| (value * 65535.0 + 0.5) as u16)
        }
    }
}

impl Channel for f32 {
    fn decoder() -> impl Fn(&[Self; 4]) -> Vec4 {
        |&[r, g, b, a]| premultiplied([r, g, b], a)
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        |light| light.to_array()
    }
}
