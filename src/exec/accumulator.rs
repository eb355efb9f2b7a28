//! Motion blur: the mean of a frame's shutter samples, in linear light.
//!
//! It is done here rather than in a pass because on the CPU a blending pass costs seven simple draws,
//! while this skips whatever holds still.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch};
use glam::Vec4;

use crate::color::{byte_encoder, linear_to_srgb, srgb_to_linear_quickly, word_levels};
use crate::frame::Precision;

/// Pixels that move or hold still together.
pub const CHUNK: usize = 32;

/// Premultiplied light: red, green, blue and alpha, each for every pixel of a chunk.
type Sums = [[f32; CHUNK]; 4];

/// The light gathered so far, for chunks of pixels that have differed from the first sample.
#[derive(Default)]
pub struct Accumulator {
    chunks: Vec<Chunk>,
    sums: Vec<Sums>,
}

#[derive(Clone, Copy)]
enum Chunk {
    /// With the first of the equal chunks before it, so that a plain background is compared with one cached chunk.
    Still { like: u32 },
    /// With its place in `sums`.
    Moving { place: u32 },
}

/// Part of one of a frame's later samples. Each sample's rows come in order.
pub struct SampleRows<'a> {
    pub pixels: &'a [u8],
    /// Where it starts in the frame, in bytes. That is where a chunk starts.
    pub start: usize,
    /// How many samples came before.
    pub sample: u32,
}

impl Accumulator {
    /// Adds to the pixels in `first`, the frame's first sample.
    pub fn add(&mut self, precision: Precision, first: &[u8], rows: &SampleRows) {
        dispatch!(Level::new(), _ => match precision {
            Precision::Eight => self.add_as::<u8>(first, rows),
            Precision::Sixteen => self.add_as::<u16>(first, rows),
            Precision::Float => self.add_as::<f32>(first, rows),
        })
    }

    /// Replaces the first of the `samples` with the mean of them all, and starts afresh.
    pub fn resolve(&mut self, precision: Precision, first: &mut [u8], samples: u32) {
        match precision {
            Precision::Eight => self.resolve_as::<u8>(first, samples),
            Precision::Sixteen => self.resolve_as::<u16>(first, samples),
            Precision::Float => self.resolve_as::<f32>(first, samples),
        }
        self.sums.clear();
        self.chunks.clear();
    }

    #[inline(always)]
    fn add_as<C: Channel>(&mut self, first: &[u8], rows: &SampleRows) {
        let (first, later) = (Chunks::<C>::of(first), Chunks::<C>::of(rows.pixels));
        let start = rows.start / size_of::<[[C; 4]; CHUNK]>();
        for at in start..start + later.count() {
            if at == self.chunks.len() {
                let like = match self.chunks.last() {
                    Some(&Chunk::Still { like }) if are_same(first.get(like as usize), first.get(at)) => like,
                    _ => at as u32,
                };
                self.chunks.push(Chunk::Still { like });
            }
            let place = match self.chunks[at] {
                Chunk::Moving { place } => place as usize,
                Chunk::Still { like } if are_same(first.get(like as usize), later.get(at - start)) => continue,
                Chunk::Still { .. } => {
                    let place = self.sums.len();
                    self.chunks[at] = Chunk::Moving { place: place as u32 };
                    self.sums.push([[0.0; CHUNK]; 4]);
                    add_weighted(&mut self.sums[place], first.get(at), rows.sample as f32);
                    place
                }
            };
            add_weighted(&mut self.sums[place], later.get(at - start), 1.0);
        }
    }

    fn resolve_as<C: Channel>(&self, first: &mut [u8], samples: u32) {
        let encode = C::encoder();
        for (pixels, chunk) in cast_slice_mut::<_, [C; 4]>(first).chunks_mut(CHUNK).zip(&self.chunks) {
            let Chunk::Moving { place } = *chunk else { continue };
            let sums = &self.sums[place as usize];
            for (at, pixel) in pixels.iter_mut().enumerate() {
                let sum = Vec4::from_array(from_fn(|channel| sums[channel][at]));
                let straight = if sum.w > 0.0 { sum / sum.w } else { Vec4::ZERO };
                *pixel = encode(straight.with_w(sum.w / samples as f32));
            }
        }
    }
}

/// Pixels as whole chunks. The last is padded with zeros.
struct Chunks<'a, C> {
    whole: &'a [[[C; 4]; CHUNK]],
    last: Option<[[C; 4]; CHUNK]>,
}

impl<'a, C: Channel> Chunks<'a, C> {
    fn of(bytes: &'a [u8]) -> Self {
        let (whole, rest) = cast_slice::<_, [C; 4]>(bytes).as_chunks();
        let padded = || from_fn(|at| rest.get(at).copied().unwrap_or([C::zeroed(); 4]));
        Self { whole, last: (!rest.is_empty()).then(padded) }
    }

    fn count(&self) -> usize {
        self.whole.len() + usize::from(self.last.is_some())
    }

    #[inline(always)]
    fn get(&self, at: usize) -> &[[C; 4]; CHUNK] {
        self.last.as_ref().filter(|_| at == self.whole.len()).unwrap_or_else(|| &self.whole[at])
    }
}

/// With no early exit it compiles to a few vector instructions, where `==` would call `memcmp`.
#[inline(always)]
fn are_same<C: Channel>(one: &[[C; 4]; CHUNK], other: &[[C; 4]; CHUNK]) -> bool {
    let (one, other) = (cast_slice::<_, u8>(one), cast_slice::<_, u8>(other));
    one.iter().zip(other).fold(true, |same, (one, other)| same & (one == other))
}

#[inline(always)]
fn add_weighted<C: Channel>(sums: &mut Sums, pixels: &[[C; 4]; CHUNK], times: f32) {
    for (at, &pixel) in pixels.iter().enumerate() {
        let [red, green, blue, alpha] = C::decode(pixel);
        let weight = alpha * times;
        sums[0][at] += red * weight;
        sums[1][at] += green * weight;
        sums[2][at] += blue * weight;
        sums[3][at] += weight;
    }
}

/// A frame's kind of number. Light is linear, with straight alpha.
trait Channel: Pod {
    fn decode(pixel: [Self; 4]) -> [f32; 4];
    fn encoder() -> impl Fn(Vec4) -> [Self; 4];
}

impl Channel for u8 {
    #[inline(always)]
    fn decode(pixel: [Self; 4]) -> [f32; 4] {
        let level = |shift: u32| (u32::from_le_bytes(pixel) >> shift & 0xff) as f32 * (1.0 / 255.0);
        let light = |shift| srgb_to_linear_quickly(level(shift));
        [light(0), light(8), light(16), level(24)]
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        let level = byte_encoder();
        move |light| [level(light.x), level(light.y), level(light.z), (light.w * 255.0 + 0.5) as u8]
    }
}

impl Channel for u16 {
    #[inline(always)]
    fn decode([red, green, blue, alpha]: [Self; 4]) -> [f32; 4] {
        let levels = word_levels();
        let light = |level: u16| levels[usize::from(level)];
        [light(red), light(green), light(blue), f32::from(alpha) / 65535.0]
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        |light| {
            light.truncate().map(linear_to_srgb).extend(light.w).to_array().map(|value| (value * 65535.0 + 0.5) as u16)
        }
    }
}

impl Channel for f32 {
    #[inline(always)]
    fn decode(pixel: [Self; 4]) -> [f32; 4] {
        pixel
    }

    fn encoder() -> impl Fn(Vec4) -> [Self; 4] {
        |light| light.to_array()
    }
}
