//! Tells driver noise from real change. `docs/comparison-rules.md` explains the rules.

mod edges;
mod magnified;
mod pixels;
mod structure;
mod tile;
mod tone;

use std::hint::black_box;
use std::ops::Range;

use anyhow::{Result, ensure};
use fearless_simd::{Level, dispatch};
use image::DynamicImage;
use rayon::prelude::*;

use self::tile::{LEVEL, SIDE, Tile};
use super::picture::{distance, read_levels};
use super::{Comparison, Limit, Measure, Method, Region, Tolerance};
use crate::Cause;
use crate::error::with_cause;
use crate::frame::Size;

/// Compares two pictures of any bit depth. Alpha counts, and colour counts as far as it shows.
///
/// Floats are [`premultiplied`](crate::format::picture::alpha::premultiplied), as an EXR file holds them.
///
/// It is an error if the ignored regions leave nothing to compare.
pub fn compare(expected: &DynamicImage, actual: &DynamicImage, tolerance: &Tolerance) -> crate::Result<Comparison> {
    with_cause(Cause::Usage, || {
        let mut comparison = Comparison::of_sizes(Size::of(expected), Size::of(actual));
        if comparison.passes() {
            let pair = Pair::new(expected, actual, &tolerance.ignored)?;
            match &tolerance.method {
                Method::Rules(limits) => apply_rules_past_bumps(pair, limits, &mut comparison),
                Method::Pixels { levels, budget } => pixels::count(&pair, *levels, *budget, &mut comparison),
            }
        }
        Ok(comparison)
    })
}

/// Two pictures of one size.
pub(super) struct Pair<'a> {
    images: [&'a DynamicImage; 2],
    size: Size,
    ignored: Vec<Region>,
    compared_pixels: u64,
}

impl<'a> Pair<'a> {
    pub(super) fn new(expected: &'a DynamicImage, actual: &'a DynamicImage, ignored: &[Region]) -> Result<Self> {
        let size = Size::of(expected);
        let ignored: Vec<_> = ignored.iter().filter_map(|region| region.within(size)).collect();
        let mut pair = Self { images: [expected, actual], size, ignored, compared_pixels: 0 };
        pair.compared_pixels = (0..size.height as usize).map(|y| pair.compared_in_row(y) as u64).sum();
        ensure!(pair.compared_pixels > 0, "the ignored regions cover all {size} pixels; leave some to compare");
        Ok(pair)
    }

    fn width(&self) -> usize {
        self.size.width as usize
    }

    fn height(&self) -> usize {
        self.size.height as usize
    }

    pub(super) fn ignored_in_row(&self, y: usize) -> impl Iterator<Item = Range<usize>> {
        self.ignored.iter().filter(move |region| region.rows().contains(&y)).map(|region| region.columns())
    }

    fn compared_in_row(&self, y: usize) -> usize {
        let mut spans: Vec<_> = self.ignored_in_row(y).collect();
        spans.sort_by_key(|span| span.start);
        let (mut compared, mut reached) = (0, 0);
        for span in spans {
            compared += span.start.saturating_sub(reached);
            reached = reached.max(span.end);
        }
        compared + self.width() - reached
    }

    /// Whether both store this part of a row in the very same bytes.
    #[inline(always)]
    fn same_bytes(&self, y: usize, columns: Range<usize>) -> bool {
        let [expected, actual] = self.images;
        expected.color() == actual.color() && self.bytes(expected, y, columns.clone()) == self.bytes(actual, y, columns)
    }

    #[inline(always)]
    fn bytes(&self, image: &'a DynamicImage, y: usize, columns: Range<usize>) -> &'a [u8] {
        let pixel = usize::from(image.color().bytes_per_pixel());
        &image.as_bytes()[(y * self.width() + columns.start) * pixel..][..columns.len() * pixel]
    }

    /// Hands `visit` the column and the distance of each pixel that differs in a row, at full precision.
    pub(super) fn for_each_difference(&self, y: usize, mut visit: impl FnMut(usize, f64)) {
        let mut levels = [[[0.0; 4]; SIDE]; 2];
        let ignored: Vec<_> = self.ignored_in_row(y).collect();
        for columns in spans(self.width()).filter(|columns| !self.same_bytes(y, columns.clone())) {
            for (image, levels) in self.images.into_iter().zip(&mut levels) {
                read_levels(image, y, columns.clone(), levels);
            }
            for (x, (expected, actual)) in columns.zip(levels[0].iter().zip(&levels[1])) {
                let distance = distance(expected, actual);
                if distance > 0.0 && !ignored.iter().any(|span| span.contains(&x)) {
                    visit(x, distance);
                }
            }
        }
    }

    /// The columns of each tile in a row of them.
    ///
    /// A tile's short rows defeat the processor's prefetching, so longer ones are read into the cache ahead.
    fn tiles(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        const AHEAD: usize = 8 * SIDE;
        const CACHE_LINE: usize = 64;
        spans(self.width()).inspect(move |columns| {
            for image in self.images.into_iter().filter(|_| columns.start.is_multiple_of(AHEAD)) {
                for y in rows.clone() {
                    let bytes = self.bytes(image, y, columns.start..self.width().min(columns.start + AHEAD));
                    black_box(bytes.iter().step_by(CACHE_LINE).fold(0, |sum, byte| sum ^ byte));
                }
            }
        })
    }

    /// Runs `work` on each row of tiles, in parallel, with a tile to load into.
    fn map_bands<T: Send>(&self, work: impl Fn(Range<usize>, &mut Tile) -> T + Sync) -> Vec<T> {
        let bands: Vec<_> = spans(self.height()).collect();
        bands.into_par_iter().map_init(Tile::new, |tile, rows| work(rows, tile)).collect()
    }
}

/// Cuts a side into tiles.
fn spans(length: usize) -> impl Iterator<Item = Range<usize>> {
    (0..length).step_by(SIDE).map(move |start| start..length.min(start + SIDE))
}

/// What the first two rules saw in a row of tiles.
#[derive(Default)]
struct RowFindings {
    differing_pixels: u64,
    largest_difference: i16,
    strays: Vec<structure::Strays>,
    tone: tone::Shifts,
}

/// Applies the rules, and again without any failing places that are only magnified noise.
fn apply_rules_past_bumps(mut pair: Pair, limits: &[Limit], comparison: &mut Comparison) {
    const MAX_ROUNDS: usize = 8;
    const MAX_BUMPS: usize = 128;
    let mut suspects = apply_rules(&pair, limits, comparison);
    let (mut excused, mut retried) = (0, comparison.clone());
    for _ in 0..MAX_ROUNDS {
        excused += suspects.len();
        if suspects.is_empty() || excused > MAX_BUMPS {
            break;
        }
        let bumps: Option<Vec<_>> = suspects.iter().map(|region| magnified::bump_at(&pair, *region)).collect();
        let Some(bumps) = bumps else { break };
        pair.ignored.extend(bumps);
        suspects = apply_rules(&pair, limits, &mut retried);
    }
    comparison.measures = retried.measures;
}

/// Returns the places that fail by structure or, if there are none, some that fail by tone.
fn apply_rules(pair: &Pair, limits: &[Limit], comparison: &mut Comparison) -> Vec<Region> {
    let limited = |measure: Measure| {
        let own = limits.iter().rfind(|limit| limit.rule == measure.rule);
        Measure { limit: own.map_or(measure.limit, |limit| limit.value), ..measure }
    };
    let simd = Level::new();
    let bands = pair.map_bands(|rows, tile| dispatch!(simd, _ => scan_band(pair, rows, tile)));
    let largest = bands.iter().map(|band| band.largest_difference).max().unwrap_or(0);
    comparison.differing_pixels = bands.iter().map(|band| band.differing_pixels).sum();
    comparison.largest_difference = f64::from(largest) / f64::from(LEVEL);
    let patches = structure::Patches::of(bands.iter().map(|band| band.strays.as_slice()));
    let structure = limited(patches.measure(pair.compared_pixels));
    let tone = limited(tone::measure(bands.iter().map(|band| &band.tone), pair.compared_pixels));
    comparison.measures = vec![structure, tone];
    match (structure.fails(), tone.fails()) {
        (true, _) => patches.larger_than(structure.limit).collect(),
        (_, true) => bands.iter().filter_map(|band| band.tone.worst_past(tone.limit)).collect(),
        _ => {
            comparison.measures.extend(edges::measure(pair, largest).map(limited));
            Vec::new()
        }
    }
}

#[inline(always)]
fn scan_band(pair: &Pair, rows: Range<usize>, tile: &mut Tile) -> RowFindings {
    let mut band = RowFindings::default();
    if rows.clone().all(|y| pair.same_bytes(y, 0..pair.width())) {
        return band;
    }
    for columns in pair.tiles(rows.clone()) {
        if rows.clone().all(|y| pair.same_bytes(y, columns.clone())) {
            continue;
        }
        tile.load(pair, Region::spanning(columns, rows.clone()));
        band.differing_pixels += tile.differing_pixels();
        band.largest_difference = band.largest_difference.max(tile.largest_difference());
        band.strays.extend(structure::find(tile));
        band.tone.add(tile);
    }
    band
}
