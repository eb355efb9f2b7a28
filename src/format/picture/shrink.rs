//! Scaling down in linear light, one row at a time, so that the large picture need never be held.

use std::collections::VecDeque;
use std::f64::consts::PI;

use fearless_simd::{Level, dispatch};
use image::{ColorType, DynamicImage};

use super::{Content, bytes_mut};
use crate::color::{byte_encoder, byte_levels, linear_to_srgb, word_levels};
use crate::frame::Size;

/// The picture at `size`, which is no larger than it is. `extent` is the width and height that it covers.
pub fn shrunk(image: &DynamicImage, extent: [f64; 2], content: Content, size: Size) -> DynamicImage {
    let mut shrinker = Shrinker::new(image.color(), content, Size::of(image), extent, size);
    let row = image.width() as usize * usize::from(image.color().bytes_per_pixel());
    image.as_bytes().chunks_exact(row).for_each(|row| shrinker.push(row));
    shrinker.finish()
}

/// For each output pixel along one axis, the first input that it takes and a weight for each.
struct Taps {
    starts: Vec<usize>,
    weights: Vec<f32>,
    each: usize,
}

impl Taps {
    /// `sharp` is Lanczos with three lobes. Otherwise each output is the mean of the area that it covers.
    fn new(inputs: u32, extent: f64, outputs: u32, sharp: bool) -> Self {
        let (inputs, ratio) = (inputs as usize, extent / f64::from(outputs));
        let reach = if sharp { 3.0 * ratio } else { ratio / 2.0 };
        let centres = (0..outputs).map(|output| (f64::from(output) + 0.5) * ratio);
        let first = |centre: f64| (centre - reach + 1e-9) as usize;
        let lengths = centres.clone().map(|centre| (centre + reach - 1e-9).ceil() as usize - first(centre));
        let each = lengths.max().unwrap_or(1).min(inputs);
        let weight = |offset: f64| match sharp {
            true if offset.abs() >= reach => 0.0,
            true => sinc(offset / ratio) * sinc(offset / reach),
            false => ((offset + 0.5).min(reach) - (offset - 0.5).max(-reach)).max(0.0),
        };
        let mut taps = Self { starts: Vec::new(), weights: Vec::new(), each };
        for centre in centres {
            let (start, known) = (first(centre).min(inputs - each), taps.weights.len());
            taps.starts.push(start);
            taps.weights.extend((start..start + each).map(|input| weight(input as f64 + 0.5 - centre) as f32));
            let total: f32 = taps.weights[known..].iter().sum();
            taps.weights[known..].iter_mut().for_each(|weight| *weight /= total);
        }
        taps
    }
}

fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) }
}

/// How stored samples relate to the numbers that are averaged.
#[derive(Clone, Copy)]
struct Coding {
    /// Bytes in a sample.
    depth: usize,
    srgb: bool,
    /// If colour is weighted by alpha, the weight that it keeps at zero alpha.
    alpha_floor: Option<f32>,
}

impl Coding {
    #[inline(always)]
    fn decode<const N: usize>(self, row: &[u8], out: &mut [f32]) {
        let (bytes, words) =
            (|level: u8| f32::from(level) / 255.0, |level| f32::from(u16::from_ne_bytes(level)) / 65535.0);
        match (self.depth, self.srgb) {
            (1, true) => {
                let table = byte_levels();
                self.each_in::<N, 1>(row, out, |[level]| table[usize::from(level)], |[level]| bytes(level));
            }
            (1, false) => self.each_in::<N, 1>(row, out, |[level]| bytes(level), |[level]| bytes(level)),
            (2, true) => {
                let table = word_levels();
                self.each_in::<N, 2>(row, out, |level| table[usize::from(u16::from_ne_bytes(level))], words);
            }
            (2, false) => self.each_in::<N, 2>(row, out, words, words),
            _ => self.each_in::<N, 4>(row, out, f32::from_ne_bytes, f32::from_ne_bytes),
        }
    }

    #[inline(always)]
    fn each_in<const N: usize, const B: usize>(
        self,
        row: &[u8],
        out: &mut [f32],
        color: impl Fn([u8; B]) -> f32,
        alpha: impl Fn([u8; B]) -> f32,
    ) {
        let samples = row.as_chunks::<B>().0;
        let Some(floor) = self.alpha_floor else {
            return out.iter_mut().zip(samples).for_each(|(out, sample)| *out = color(*sample));
        };
        for (out, pixel) in out.as_chunks_mut::<N>().0.iter_mut().zip(samples.as_chunks::<N>().0) {
            let weight = alpha(pixel[N - 1]) + floor;
            *out = std::array::from_fn(|channel| if channel < N - 1 { color(pixel[channel]) * weight } else { weight });
        }
    }

    #[inline(always)]
    fn encode<const N: usize>(self, row: &mut [f32], out: &mut [u8]) {
        if let Some(floor) = self.alpha_floor {
            for pixel in row.as_chunks_mut::<N>().0 {
                let weight = pixel[N - 1];
                let scale = if weight > 1e-6 { weight.recip() } else { 0.0 };
                *pixel = std::array::from_fn(
                    |channel| if channel < N - 1 { pixel[channel] * scale } else { weight - floor },
                );
            }
        }
        let byte = |value: f32| [nearest(value, 255.0) as u8];
        let word = |value: f32| (nearest(value, 65535.0) as u16).to_ne_bytes();
        match (self.depth, self.srgb) {
            (1, true) => {
                let encode = byte_encoder();
                let level = |value| [encode(value)];
                self.each_out::<N, 1>(row, out, level, byte);
            }
            (1, false) => self.each_out::<N, 1>(row, out, byte, byte),
            (2, true) => self.each_out::<N, 2>(row, out, |value| word(linear_to_srgb(value)), word),
            (2, false) => self.each_out::<N, 2>(row, out, word, word),
            _ => self.each_out::<N, 4>(row, out, f32::to_ne_bytes, f32::to_ne_bytes),
        }
    }

    #[inline(always)]
    fn each_out<const N: usize, const B: usize>(
        self,
        row: &[f32],
        out: &mut [u8],
        color: impl Fn(f32) -> [u8; B],
        alpha: impl Fn(f32) -> [u8; B],
    ) {
        let samples = out.as_chunks_mut::<B>().0;
        samples.iter_mut().zip(row).for_each(|(sample, value)| *sample = color(*value));
        if self.alpha_floor.is_some() {
            let pixels = samples.as_chunks_mut::<N>().0.iter_mut().zip(row.as_chunks::<N>().0);
            pixels.for_each(|(pixel, values)| pixel[N - 1] = alpha(values[N - 1]));
        }
    }
}

/// `value` in 0..=1 times `max`, rounded. Unlike a cast from a float, adding 2²³ is vectorised.
#[inline(always)]
fn nearest(value: f32, max: f32) -> u32 {
    (value.clamp(0.0, 1.0) * max + 8_388_608.0).to_bits() & 0x7f_ffff
}

/// Takes the rows of a picture from the top, and filters down the columns first, which vectorises best.
pub struct Shrinker {
    image: DynamicImage,
    coding: Coding,
    across: Taps,
    down: Taps,
    rows_in: usize,
    rows_out: usize,
    /// The sums for the output rows that have begun, at the input's width.
    sums: VecDeque<Vec<f32>>,
    spare: Vec<Vec<f32>>,
    wide: Vec<f32>,
    narrow: Vec<f32>,
}

impl Shrinker {
    pub fn new(color: ColorType, content: Content, from: Size, extent: [f64; 2], to: Size) -> Self {
        let channels = usize::from(color.channel_count());
        let depth = usize::from(color.bytes_per_pixel()) / channels;
        let alpha_floor = match content {
            Content::Photo => Some(0.0),
            // An opaque material shows the colour under zero alpha; a cut-out must not get a fringe of it.
            Content::ColorMap => Some(1.0 / 256.0),
            Content::Data => None,
        };
        // Maps are filtered again when drawn, and around a float picture's sun a sharp filter would ring.
        let sharp = content == Content::Photo && depth < 4;
        Self {
            image: DynamicImage::new(to.width, to.height, color),
            coding: Coding {
                depth,
                srgb: content != Content::Data,
                // Floats are premultiplied already.
                alpha_floor: alpha_floor.filter(|_| color.has_alpha() && depth < 4),
            },
            across: Taps::new(from.width, extent[0], to.width, sharp),
            down: Taps::new(from.height, extent[1], to.height, sharp),
            rows_in: 0,
            rows_out: 0,
            sums: VecDeque::new(),
            spare: Vec::new(),
            wide: vec![0.0; from.width as usize * channels],
            // One to spare, since three channels are moved as four.
            narrow: vec![0.0; to.width as usize * channels + 1],
        }
    }

    pub fn push(&mut self, row: &[u8]) {
        match self.image.color().channel_count() {
            1 => dispatch!(Level::new(), _ => self.take::<1, 1>(row)),
            2 => dispatch!(Level::new(), _ => self.take::<2, 2>(row)),
            3 => dispatch!(Level::new(), _ => self.take::<3, 4>(row)),
            _ => dispatch!(Level::new(), _ => self.take::<4, 4>(row)),
        }
    }

    pub fn finish(self) -> DynamicImage {
        self.image
    }

    /// A pixel has `N` channels, and is worked on in `LANES`.
    #[inline(always)]
    fn take<const N: usize, const LANES: usize>(&mut self, row: &[u8]) {
        self.coding.decode::<N>(row, &mut self.wide);
        while self.down.starts.get(self.rows_out + self.sums.len()) == Some(&self.rows_in) {
            self.sums.push_back(self.spare.pop().unwrap_or_else(|| vec![0.0; self.wide.len() + 1]));
        }
        for (output, sum) in (self.rows_out..).zip(&mut self.sums) {
            let tap = self.rows_in - self.down.starts[output];
            let (weight, pairs) = (self.down.weights[output * self.down.each + tap], sum.iter_mut().zip(&self.wide));
            if tap == 0 {
                pairs.for_each(|(sum, value)| *sum = value * weight);
            } else if weight != 0.0 {
                pairs.for_each(|(sum, value)| *sum += value * weight);
            }
        }
        self.rows_in += 1;
        while self.down.starts.get(self.rows_out).is_some_and(|start| start + self.down.each == self.rows_in)
            && let Some(sum) = self.sums.pop_front()
        {
            self.emit::<N, LANES>(&sum);
            self.spare.push(sum);
        }
    }

    #[inline(always)]
    fn emit<const N: usize, const LANES: usize>(&mut self, sum: &[f32]) {
        let Taps { starts, weights, each } = &self.across;
        for (output, (start, weights)) in starts.iter().zip(weights.chunks_exact(*each)).enumerate() {
            let mut total = [0.0; LANES];
            for (pixel, weight) in sum[start * N..].array_windows::<LANES>().step_by(N).zip(weights) {
                total = std::array::from_fn(|lane| total[lane] + pixel[lane] * weight);
            }
            self.narrow[output * N..][..LANES].copy_from_slice(&total);
        }
        let length = starts.len() * N;
        let out = &mut bytes_mut(&mut self.image)[self.rows_out * length * self.coding.depth..];
        self.coding.encode::<N>(&mut self.narrow[..length], out);
        self.rows_out += 1;
    }
}
