//! Applies the four rules in one pass over the tiles that differ.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};

use super::tile::{LEVEL, Tile};
use super::{Pair, edges, patches, record, structure, tone};
use crate::golden::{Comparison, Limit, Region, Rule};

pub(super) struct Scan<'a> {
    limits: &'a [Limit],
    compared_pixels: u64,
    /// Whether structure or tone is sure to fail, so that edges need not be counted.
    has_failed: AtomicBool,
}

/// What the rules saw in a row of tiles.
pub(super) struct Band {
    differing_pixels: u64,
    largest_difference: i16,
    strays: Vec<patches::Mask>,
    tone: tone::Shifts,
    edges: Vec<edges::Counts>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(pair: &Pair, limits: &'a [Limit]) -> Self {
        Self { limits, compared_pixels: pair.compared_pixels, has_failed: AtomicBool::new(false) }
    }

    fn own_limit(&self, rule: Rule) -> Option<f64> {
        self.limits.iter().rfind(|limit| limit.rule == rule).map(|limit| limit.value)
    }

    fn structure_limit(&self) -> f64 {
        self.own_limit(Rule::Structure).unwrap_or(structure::default_limit(self.compared_pixels))
    }

    pub(super) fn rows(&self, pair: &Pair, rows: Range<usize>) -> Vec<Band> {
        let simd = Level::new();
        pair.map_bands(rows, |rows, tile| dispatch!(simd, _ => self.band(pair, rows, tile)))
    }

    #[inline(always)]
    fn band(&self, pair: &Pair, rows: Range<usize>, tile: &mut Tile) -> Band {
        let tone = tone::Shifts::new(self.own_limit(Rule::Tone));
        let mut band = Band { differing_pixels: 0, largest_difference: 0, strays: Vec::new(), tone, edges: Vec::new() };
        if rows.clone().all(|y| pair.same_bytes(y, 0..pair.width())) {
            return band;
        }
        let mut strays = 0;
        for columns in pair.tiles(rows.clone()) {
            if rows.clone().all(|y| pair.same_bytes(y, columns.clone())) {
                continue;
            }
            tile.load(pair, Region::spanning(columns, rows.clone()));
            let largest = tile.largest_difference();
            band.differing_pixels += tile.differing_pixels();
            band.largest_difference = band.largest_difference.max(largest);
            band.strays.extend(structure::find(tile, pair.size).inspect(|mask| strays += mask.pixels()));
            band.tone.add(tile);
            if self.has_failed.load(Relaxed) {
                continue;
            } else if band.tone.fails() || structure::least_value(strays) > self.structure_limit() {
                self.has_failed.store(true, Relaxed);
            } else if largest > edges::FAINT {
                band.edges.push(edges::count(tile));
            }
        }
        band
    }

    /// Takes all the bands, from the top. A close call needs the `whole` pictures, and gives `None` without them.
    pub(super) fn conclude(&self, bands: &[Band], whole: Option<&Pair>, comparison: &mut Comparison) -> Option<()> {
        let largest = bands.iter().map(|band| band.largest_difference).max().unwrap_or(0);
        comparison.differing_pixels = bands.iter().map(|band| band.differing_pixels).sum();
        comparison.largest_difference = f64::from(largest) / f64::from(LEVEL);
        let patches = patches::find(bands.iter().map(|band| band.strays.as_slice()));
        let mut readings = vec![
            structure::measure(&patches, self.structure_limit(), whole)?,
            tone::measure(bands.iter().map(|band| &band.tone), self.compared_pixels),
        ];
        if readings.iter().all(|(measure, _)| !measure.fails()) {
            let measure = |tiles: Vec<_>| edges::measure(&tiles, |rule| self.own_limit(rule));
            let changed = measure(bands.iter().flat_map(|band| band.edges.iter().copied()).collect());
            // The other tiles' edges can only lower a share, so they are not counted for one that is far from failing.
            let is_close = changed.iter().any(|(measure, _)| measure.value > measure.limit / 2.0);
            readings.extend(if is_close { measure(edges::count_all(whole?)) } else { changed });
        }
        record(readings, comparison);
        Some(())
    }
}
