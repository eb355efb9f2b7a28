//! Ordered dithering to any palette.
//!
//! Each colour becomes a mix of three palette entries, and a pixel's place picks one of them. Unlike error
//! diffusion, a change in one part of a frame leaves the rest alone, so an animation does not crawl.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};

use super::{TRANSPARENT, is_visible};

const LANES: usize = 16;
const CACHE_BITS: u32 = 14;
/// The steps of the 8×8 threshold pattern.
const LEVELS: f32 = 64.0;
/// How much the grain of a mix counts against it, beside the error of its mean.
const GRAIN_WEIGHT: f32 = 0.08;

/// Sixteen colours, channel by channel.
type Colors = [[f32; LANES]; 3];

/// Three palette entries, and the thresholds at which the second and the third take over.
#[derive(Clone, Copy, Default)]
struct Mix {
    entries: [u8; 3],
    thresholds: [u8; 2],
}

/// The palette entries nearest to one entry, itself among them, and the steps that lead to them.
struct Neighbors {
    entries: [u8; LANES],
    steps: Colors,
}

struct Mixer<'a> {
    palette: &'a [[u8; 3]],
    groups: Vec<Colors>,
    neighbors: Vec<Neighbors>,
}

/// Appends a palette index for each pixel.
pub fn dither(pixels: &[[u8; 4]], width: usize, palette: &[[u8; 3]], indices: &mut Vec<u8>) {
    let mixer = Mixer::new(palette);
    // No visible pixel is all zeros, so an empty slot never matches.
    let mut cache = vec![(0, Mix::default()); 1 << CACHE_BITS];
    for (y, row) in pixels.chunks_exact(width).enumerate() {
        let thresholds: [u8; 8] = std::array::from_fn(|x| bayer(x, y));
        indices.extend(row.iter().enumerate().map(|(x, &pixel)| {
            if !is_visible(pixel) {
                return TRANSPARENT;
            }
            let key = u32::from_le_bytes(pixel);
            let slot = &mut cache[(key.wrapping_mul(0x9e37_79b1) >> (32 - CACHE_BITS)) as usize];
            if slot.0 != key {
                *slot = (key, dispatch!(Level::new(), simd => mixer.mix(simd, [pixel[0], pixel[1], pixel[2]])));
            }
            let Mix { entries, thresholds: [second, third] } = slot.1;
            entries[usize::from(thresholds[x % 8] >= second) + usize::from(thresholds[x % 8] >= third)]
        }));
    }
}

fn bayer(x: usize, y: usize) -> u8 {
    (0..3).fold(0, |threshold, bit| threshold << 2 | ((x ^ y) >> bit & 1) << 1 | y >> bit & 1) as u8
}

impl<'a> Mixer<'a> {
    fn new(palette: &'a [[u8; 3]]) -> Self {
        let group = |group: &[[u8; 3]]| by_channel(|lane| group[lane.min(group.len() - 1)].map(f32::from));
        let neighbors = palette.iter().map(|&color| Neighbors::of(color, palette)).collect();
        Self { palette, groups: palette.chunks(LANES).map(group).collect(), neighbors }
    }

    /// Starts at the nearest entry, and twice moves part of the way to the neighbour that helps most.
    #[inline(always)]
    fn mix<S: Simd>(&self, simd: S, color: [u8; 3]) -> Mix {
        let nearest = self.nearest(simd, color.map(f32::from));
        let Neighbors { entries, steps } = &self.neighbors[nearest];
        let mut error = difference(color, self.palette[nearest]);
        let mut parts = [(nearest as u8, 1.0); 3];
        for part in 1..3 {
            let (lane, share) = best_step(simd, steps, error, parts[0].1);
            error = std::array::from_fn(|channel| error[channel] - share * steps[channel][lane]);
            parts[part] = (entries[lane], share);
            parts[0].1 -= share;
        }
        // In palette order, the pattern carries on where the nearest entry changes.
        for (a, b) in [(0, 1), (1, 2), (0, 1)] {
            let (low, high) = std::hint::select_unpredictable(parts[a].0 <= parts[b].0, (a, b), (b, a));
            (parts[a], parts[b]) = (parts[low], parts[high]);
        }
        let thresholds = [parts[0].1, parts[0].1 + parts[1].1].map(|share| (share * LEVELS + 0.5) as u8);
        Mix { entries: parts.map(|(entry, _)| entry), thresholds }
    }

    #[inline(always)]
    fn nearest<S: Simd>(&self, simd: S, color: [f32; 3]) -> usize {
        let (mut best, mut entries) = (u32x16::splat(simd, u32::MAX), lane_numbers(simd));
        for group in &self.groups {
            let [red, green, blue] = load(simd, group);
            let offset = [red - color[0], green - color[1], blue - color[2]];
            best = best.min(ranked(dot(offset, offset), entries));
            entries += LANES as u32;
        }
        (best.reduce_min() & 0xff) as usize
    }
}

impl Neighbors {
    fn of(color: [u8; 3], palette: &[[u8; 3]]) -> Self {
        let rank = |(entry, other): (usize, &[u8; 3])| {
            (0..3).map(|channel| u32::from(color[channel].abs_diff(other[channel])).pow(2)).sum::<u32>() << 8
                | entry as u32
        };
        let mut ranks: Vec<_> = palette.iter().enumerate().map(rank).collect();
        let last = ranks.len().min(LANES) - 1;
        ranks.select_nth_unstable(last).0.sort_unstable();
        let entries: [u8; LANES] = std::array::from_fn(|lane| ranks[lane.min(last)] as u8);
        Self { entries, steps: by_channel(|lane| difference(palette[usize::from(entries[lane])], color)) }
    }
}

/// The step that best cancels `error`, and how much of it to take, up to `most`.
#[inline(always)]
fn best_step<S: Simd>(simd: S, steps: &Colors, error: [f32; 3], most: f32) -> (usize, f32) {
    let steps = load(simd, steps);
    let error = [f32x16::splat(simd, error[0]), f32x16::splat(simd, error[1]), f32x16::splat(simd, error[2])];
    let length_squared = dot(steps, steps).max(1.0);
    let share = (dot(steps, error) / length_squared).max(0.0).min(most);
    let left = [error[0] - steps[0] * share, error[1] - steps[1] * share, error[2] - steps[2] * share];
    let cost = dot(left, left) + length_squared * share * GRAIN_WEIGHT;
    let lane = ranked(cost, lane_numbers(simd)).reduce_min() as usize % LANES;
    (lane, share[lane])
}

/// Costs of zero or more as integers in the same order, with a number in their lowest byte.
#[inline(always)]
fn ranked<S: Simd>(costs: f32x16<S>, numbers: u32x16<S>) -> u32x16<S> {
    costs.bitcast::<u32x16<S>>() & 0x7fff_ff00 | numbers
}

#[inline(always)]
fn lane_numbers<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::from_fn(simd, |lane| lane as u32)
}

#[inline(always)]
fn load<S: Simd>(simd: S, [red, green, blue]: &Colors) -> [f32x16<S>; 3] {
    [f32x16::load_array_ref(simd, red), f32x16::load_array_ref(simd, green), f32x16::load_array_ref(simd, blue)]
}

#[inline(always)]
fn dot<S: Simd>(a: [f32x16<S>; 3], b: [f32x16<S>; 3]) -> f32x16<S> {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
fn difference(a: [u8; 3], b: [u8; 3]) -> [f32; 3] {
    std::array::from_fn(|channel| f32::from(a[channel]) - f32::from(b[channel]))
}

fn by_channel(color: impl Fn(usize) -> [f32; 3]) -> Colors {
    std::array::from_fn(|channel| std::array::from_fn(|lane| color(lane)[channel]))
}
