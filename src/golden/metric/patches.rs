//! The connected patches of a set of pixels.

use std::cmp::Reverse;
use std::ops::Range;

use super::tile::SIDE;
use crate::golden::Region;

/// Some of a tile's pixels, one bit each.
pub(super) struct Mask {
    pub region: Region,
    pub rows: [u64; SIDE],
}

impl Mask {
    pub(super) fn pixels(&self) -> u32 {
        self.rows.iter().map(|row| row.count_ones()).sum()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub pixels: u32,
    pub region: Region,
    /// The patch that it was merged into, or itself.
    parent: usize,
}

/// Takes the masks of each row of tiles, from the top. The largest patch comes first.
pub(super) fn find<'a>(bands: impl Iterator<Item = &'a [Mask]>) -> Vec<Patch> {
    let mut patches = Patches::default();
    for band in bands {
        for (line, y) in band.first().into_iter().flat_map(|mask| mask.region.rows()).enumerate() {
            patches.add_row(y, band.iter().flat_map(|mask| runs(mask.rows[line], mask.region.x as usize)));
        }
    }
    let whole = patches.all.into_iter().enumerate().filter(|(index, patch)| patch.parent == *index);
    let mut whole: Vec<_> = whole.map(|(_, patch)| patch).collect();
    whole.sort_by_key(|patch| Reverse(patch.pixels));
    whole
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

/// Joins runs that touch, corners included, a row at a time.
#[derive(Default)]
struct Patches {
    all: Vec<Patch>,
    /// The last row's runs, each with its patch.
    above: Vec<(Range<usize>, usize)>,
    next_row: usize,
}

impl Patches {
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
