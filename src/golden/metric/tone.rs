//! Tone: did an area change in brightness, colour or opacity?
//!
//! Rounding and filtering push neighbouring pixels different ways, or by a few levels. The rule finds the
//! largest shift that three quarters of a block share, in one channel and one direction.

use super::Reading;
use super::tile::{LEVEL, SIDE, Tile, largest, row_of};
use crate::golden::{Measure, Region, Rule};

const BLOCK: usize = 8;
const BLOCKS: usize = SIDE / BLOCK;
/// Blurs and stacked blends round at each step, and drivers end up as much as three levels apart.
const LIMIT: f64 = 3.5;
/// In a dark block, a real change in light is only a few levels too.
const DARK_LIMIT: f64 = 2.5;
/// A block is dark if it stays below this level, even in front of white.
const DARK: i16 = 80 * LEVEL;
/// The limit when over a quarter of the picture is past it.
const WIDESPREAD_LIMIT: f64 = 1.75;

#[derive(Clone, Copy, Default)]
struct Worst {
    shift: i16,
    region: Option<Region>,
}

/// The blocks of a row of tiles.
#[derive(Clone)]
pub(super) struct Shifts {
    own_limit: Option<f64>,
    /// Of the other blocks, then of the dark ones.
    worst: [Worst; 2],
    /// The pixels of the blocks that are past the widespread limit.
    shifted_pixels: u64,
    /// The bounds of those blocks in each tile.
    shifted: Vec<Region>,
    /// The bounds of the blocks in each tile that are past their own limit.
    failing: Vec<Region>,
}

impl Shifts {
    pub(super) fn new(own_limit: Option<f64>) -> Self {
        Self { own_limit, worst: Default::default(), shifted_pixels: 0, shifted: Vec::new(), failing: Vec::new() }
    }

    pub(super) fn fails(&self) -> bool {
        !self.failing.is_empty()
    }

    fn limits(&self) -> [f64; 2] {
        [LIMIT, DARK_LIMIT].map(|limit| self.own_limit.unwrap_or(limit))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, tile: &Tile) {
        let in_plane = |levels: f64| (levels * f64::from(LEVEL)) as i16;
        let (widespread, limits) = (in_plane(WIDESPREAD_LIMIT), self.limits().map(in_plane));
        let (mut shifted, mut failing) = (None, None);
        for top in tile.rows().step_by(BLOCK) {
            let worst = self.worst.map(|worst| worst.shift);
            let most = tile.distance[top..][..BLOCK].iter().fold(0, |most, row| most.max(largest(row)));
            if most == 0 {
                continue;
            }
            let dark = dark_blocks(tile, top);
            let by_kind = |values: [i16; 2]| dark.map(|is_dark| values[usize::from(is_dark)]);
            let [is_shifted, fails, is_worse] = [
                blocks_past(tile, top, [widespread; BLOCKS], most),
                blocks_past(tile, top, by_kind(limits), most),
                blocks_past(tile, top, by_kind(worst), most),
            ];
            for (index, left) in (0..tile.region.width).step_by(BLOCK).enumerate() {
                let (width, height) = (tile.region.width - left, tile.region.height - top as u32);
                let (width, height) = (width.min(BLOCK as u32), height.min(BLOCK as u32));
                let block = Region { x: tile.region.x + left, y: tile.region.y + top as u32, width, height };
                let include = |bounds: &mut Option<Region>| *bounds = Some(bounds.unwrap_or(block).union(block));
                if is_shifted[index] {
                    self.shifted_pixels += u64::from(width * height);
                    include(&mut shifted);
                }
                // A sliver at the border repeats its few pixels, which could be one edge's noise.
                if width.min(height) < 4 && block.x + block.y > 0 {
                    continue;
                }
                if fails[index] {
                    include(&mut failing);
                }
                let shift = if is_worse[index] { shift_of(tile, left as usize, top) } else { 0 };
                let worst = &mut self.worst[usize::from(dark[index])];
                if shift > worst.shift {
                    *worst = Worst { shift, region: Some(block) };
                }
            }
        }
        self.shifted.extend(shifted);
        self.failing.extend(failing);
    }
}

/// Which blocks of a row are dark in both pictures.
#[inline(always)]
fn dark_blocks(tile: &Tile, top: usize) -> [bool; BLOCKS] {
    let mut brightest = [0; SIDE];
    for [red, green, blue, alpha] in tile.pictures() {
        for y in top..top + BLOCK {
            let (red, green, blue, alpha) =
                (red.row(y, 0, 0), green.row(y, 0, 0), blue.row(y, 0, 0), alpha.row(y, 0, 0));
            brightest =
                row_of(|x| brightest[x].max(red[x].max(green[x]).max(blue[x]).saturating_add(255 * LEVEL - alpha[x])));
        }
    }
    std::array::from_fn(|index| {
        brightest[index * BLOCK..][..BLOCK].iter().fold(0, |most, level| most.max(*level)) < DARK
    })
}

/// Which blocks of a row have shifted by more than their thresholds. No pixel differs by more than `most`.
#[inline(always)]
fn blocks_past(tile: &Tile, top: usize, thresholds: [i16; BLOCKS], most: i16) -> [bool; BLOCKS] {
    let mut past = [false; BLOCKS];
    if thresholds.iter().all(|threshold| most <= *threshold) {
        return past;
    }
    let thresholds = row_of(|x| thresholds[x / BLOCK]);
    for (expected, actual) in tile.channels() {
        let (mut up, mut down) = ([0; SIDE], [0; SIDE]);
        for y in top..top + BLOCK {
            let (a, b) = (expected.row(y, 0, 0), actual.row(y, 0, 0));
            up = row_of(|x| up[x] + i16::from(b[x] - a[x] > thresholds[x]));
            down = row_of(|x| down[x] + i16::from(a[x] - b[x] > thresholds[x]));
        }
        for counts in [&up, &down] {
            for (past, columns) in past.iter_mut().zip(counts.as_chunks::<BLOCK>().0) {
                *past |= columns.iter().sum::<i16>() >= (BLOCK * BLOCK * 3 / 4) as i16;
            }
        }
    }
    past
}

fn shift_of(tile: &Tile, left: usize, top: usize) -> i16 {
    let shifts = tile.channels().map(|(expected, actual)| {
        let mut changes: [i16; BLOCK * BLOCK] = std::array::from_fn(|index| {
            let (x, y) = (left + index % BLOCK, top + index / BLOCK);
            actual.row(y, 0, 0)[x] - expected.row(y, 0, 0)[x]
        });
        changes.sort_unstable();
        changes[changes.len() / 4].max(-changes[changes.len() * 3 / 4 - 1])
    });
    shifts.max().unwrap_or(0)
}

/// The block that is furthest past its limit, or nearest to it, in a picture of this many pixels.
pub(super) fn measure<'a>(bands: impl Iterator<Item = &'a Shifts> + Clone, pixels: u64) -> Reading {
    let shifted = bands.clone().filter(|band| band.own_limit.is_none()).map(|band| band.shifted_pixels);
    let widespread = shifted.sum::<u64>() > pixels / 4;
    let measures = bands.clone().flat_map(|band| band.worst.into_iter().zip(band.limits())).map(|(worst, limit)| {
        let limit = if widespread { WIDESPREAD_LIMIT } else { limit };
        Measure::new(Rule::Tone, f64::from(worst.shift) / f64::from(LEVEL), limit, worst.region)
    });
    let excess = |measure: &Measure| (measure.region.is_some(), measure.value - measure.limit);
    let worst = measures.reduce(|worst, next| if excess(&next) > excess(&worst) { next } else { worst });
    let worst = worst.expect("a picture has a row of tiles");
    let places = bands.flat_map(|band| if widespread { &band.shifted } else { &band.failing });
    (worst, worst.region.iter().chain(places).copied().collect())
}
