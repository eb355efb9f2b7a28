//! Tone: did an area change in brightness, colour or opacity?
//!
//! Rounding and filtering push neighbouring pixels different ways, or by a level or two. The rule finds the
//! largest shift that three quarters of a block share, in one channel and one direction.

use super::tile::{LEVEL, SIDE, Tile, largest, row_of};
use crate::golden::{Measure, Region, Rule};

const BLOCK: usize = 8;
const LIMIT: f64 = 2.5;
/// The limit when over a quarter of the picture is past it.
const WIDESPREAD_LIMIT: f64 = 1.75;

/// The blocks of a row of tiles.
#[derive(Default)]
pub(super) struct Shifts {
    worst: i16,
    region: Option<Region>,
    /// The pixels of the blocks that are past the lower limit.
    shifted_pixels: u64,
}

impl Shifts {
    pub(super) fn worst_past(&self, levels: f64) -> Option<Region> {
        self.region.filter(|_| f64::from(self.worst) > levels * f64::from(LEVEL))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, tile: &Tile) {
        let widespread = (WIDESPREAD_LIMIT * f64::from(LEVEL)) as i16;
        let quiet = self.worst.min(widespread);
        for top in tile.rows().step_by(BLOCK) {
            if tile.distance[top..][..BLOCK].iter().all(|row| largest(row) <= quiet) {
                continue;
            }
            let shifted = blocks_past(tile, top, widespread);
            let worse = blocks_past(tile, top, self.worst);
            for (index, left) in (0..tile.region.width as usize).step_by(BLOCK).enumerate() {
                let (width, height) = (tile.region.width - left as u32, tile.region.height - top as u32);
                let (width, height) = (width.min(BLOCK as u32), height.min(BLOCK as u32));
                self.shifted_pixels += u64::from(shifted[index]) * u64::from(width * height);
                // A sliver at the border repeats its few pixels, which could be one edge's noise.
                let sliver = width.min(height) < 4 && tile.region.x + tile.region.y + (left + top) as u32 > 0;
                let shift = if worse[index] && !sliver { shift_of(tile, left, top) } else { 0 };
                if shift > self.worst {
                    let (x, y) = (tile.region.x + left as u32, tile.region.y + top as u32);
                    (self.worst, self.region) = (shift, Some(Region { x, y, width, height }));
                }
            }
        }
    }
}

/// Which blocks of a row have shifted by more than `threshold`.
#[inline(always)]
fn blocks_past(tile: &Tile, top: usize, threshold: i16) -> [bool; SIDE / BLOCK] {
    let mut past = [false; SIDE / BLOCK];
    for (expected, actual) in tile.channels() {
        let (mut up, mut down) = ([0; SIDE], [0; SIDE]);
        for y in top..top + BLOCK {
            let (a, b) = (expected.row(y, 0, 0), actual.row(y, 0, 0));
            up = row_of(|x| up[x] + i16::from(b[x] - a[x] > threshold));
            down = row_of(|x| down[x] + i16::from(a[x] - b[x] > threshold));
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

pub(super) fn measure<'a>(bands: impl Iterator<Item = &'a Shifts> + Clone, pixels: u64) -> Measure {
    let widespread = bands.clone().map(|band| band.shifted_pixels).sum::<u64>() > pixels / 4;
    let worst = bands.max_by_key(|band| band.worst);
    Measure {
        rule: Rule::Tone,
        value: f64::from(worst.map_or(0, |band| band.worst)) / f64::from(LEVEL),
        limit: if widespread { WIDESPREAD_LIMIT } else { LIMIT },
        region: worst.and_then(|band| band.region),
    }
}
