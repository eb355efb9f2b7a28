//! Structure: did something appear or vanish?
//!
//! A driver moves an edge by less than a pixel, so each colour stays within the range of the 3×3 pixels
//! around it in the other picture. The rule finds the largest connected patch of pixels that stray from it.

use std::ops::Range;

use super::tile::{LEVEL, SIDE, Tile, largest, row_of};
use crate::golden::{Measure, Region, Rule};

const LIMIT: f64 = 8.0;
/// How far a pixel may lie outside the range, on top of a third of the smaller range.
const ALLOWANCE: i16 = 4 * LEVEL;

/// A tile's stray pixels, one bit each.
pub(super) struct Strays {
    region: Region,
    rows: [u64; SIDE],
}

#[inline(always)]
pub(super) fn find(tile: &Tile) -> Option<Strays> {
    let mut rows = [0; SIDE];
    for y in tile.rows() {
        if largest(&tile.distance[y]) <= ALLOWANCE {
            continue;
        }
        let mut excess = [0; SIDE];
        for (expected, actual) in tile.channels() {
            let (a, (a_low, a_high)) = (expected.row(y, 0, 0), expected.range(y));
            let (b, (b_low, b_high)) = (actual.row(y, 0, 0), actual.range(y));
            excess = row_of(|x| {
                let outside = (a[x] - b_high[x]).max(b_low[x] - a[x]).max(b[x] - a_high[x]).max(a_low[x] - b[x]);
                let contrast = (a_high[x] - a_low[x]).min(b_high[x] - b_low[x]);
                excess[x].max(outside.max(0) - contrast / 3)
            });
        }
        let bits = excess.iter().enumerate().fold(0, |bits, (x, excess)| bits | u64::from(*excess > ALLOWANCE) << x);
        rows[y] = bits & u64::MAX >> (SIDE - tile.region.width as usize);
    }
    (rows != [0; SIDE]).then_some(Strays { region: tile.region, rows })
}

/// The columns of each run of set bits.
fn runs(mut bits: u64, left: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = (bits != 0).then(|| bits.trailing_zeros())?;
        let end = start + (bits >> start).trailing_ones();
        bits &= u64::MAX.checked_shl(end).unwrap_or(0);
        Some(left + start as usize..left + end as usize)
    })
}

/// Connected pixels. One that was merged into another names it as its parent.
struct Patch {
    parent: usize,
    pixels: u32,
    region: Region,
}

/// Joins runs that touch, corners included, a row at a time.
#[derive(Default)]
pub(super) struct Patches {
    all: Vec<Patch>,
    /// The last row's runs, each with its patch.
    above: Vec<(Range<usize>, usize)>,
    next_row: usize,
}

impl Patches {
    /// Takes the strays of each row of tiles, from the top.
    pub(super) fn of<'a>(bands: impl Iterator<Item = &'a [Strays]>) -> Self {
        let mut patches = Self::default();
        for band in bands {
            for (line, y) in band.first().into_iter().flat_map(|strays| strays.region.rows()).enumerate() {
                patches.add_row(y, band.iter().flat_map(|strays| runs(strays.rows[line], strays.region.x as usize)));
            }
        }
        patches
    }

    /// The largest patch, in a picture of this many pixels.
    pub(super) fn measure(&self, pixels: u64) -> Measure {
        let largest = self.all.iter().max_by_key(|patch| patch.pixels);
        let value = largest.map_or(0.0, |patch| f64::from(patch.pixels));
        // In a tiny picture even a few pixels are a large part.
        let limit = LIMIT.min((pixels / 256) as f64);
        Measure { rule: Rule::Structure, value, limit, region: largest.map(|patch| patch.region) }
    }

    pub(super) fn larger_than(&self, pixels: f64) -> impl Iterator<Item = Region> {
        let whole = self.all.iter().enumerate().filter(|(index, patch)| patch.parent == *index);
        whole.filter(move |(_, patch)| f64::from(patch.pixels) > pixels).map(|(_, patch)| patch.region)
    }

    fn add_row(&mut self, y: usize, runs: impl Iterator<Item = Range<usize>>) {
        let mut above = std::mem::take(&mut self.above);
        if y != self.next_row {
            above.clear();
        }
        let mut rest = above.as_slice();
        for run in runs {
            rest = &rest[rest.iter().take_while(|(other, _)| other.end < run.start).count()..];
            let beside = self.above.last().filter(|(other, _)| other.end == run.start).map(|(_, patch)| *patch);
            let touching = rest.iter().take_while(|(other, _)| other.start <= run.end).map(|(_, patch)| *patch);
            let region = Region::spanning(run.clone(), y..y + 1);
            let joined = touching.chain(beside).reduce(|first, second| self.join(first, second));
            let patch = self.root(joined.unwrap_or(self.all.len()));
            if patch == self.all.len() {
                self.all.push(Patch { parent: patch, pixels: 0, region });
            }
            self.grow(patch, region.width, region);
            self.above.push((run, patch));
        }
        self.next_row = y + 1;
    }

    fn root(&mut self, mut patch: usize) -> usize {
        while let Some(parent) = self.all.get(patch).map(|found| found.parent).filter(|parent| *parent != patch) {
            self.all[patch].parent = self.all[parent].parent;
            patch = parent;
        }
        patch
    }

    fn join(&mut self, first: usize, second: usize) -> usize {
        let (first, second) = (self.root(first), self.root(second));
        if first != second {
            self.all[second].parent = first;
            self.grow(first, self.all[second].pixels, self.all[second].region);
        }
        first
    }

    fn grow(&mut self, patch: usize, pixels: u32, region: Region) {
        let patch = &mut self.all[patch];
        patch.pixels += pixels;
        patch.region = patch.region.union(region);
    }
}
