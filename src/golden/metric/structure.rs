//! Structure: did something appear or vanish?
//!
//! A driver moves an edge by less than a pixel. So each colour stays within the range of the 3×3 pixels around it in
//! the other picture, and strong changes lie in lines one pixel thick. The rule adds up the patches of pixels that
//! stray from that. Nothing in it depends on the size of the picture, so a fault cannot hide in a large one.

use std::cmp::Reverse;

use super::patches::{Mask, Patch};
use super::tile::{LEVEL, Plane, Row, SIDE, Tile, bits_of, largest, row_of};
use super::{Pair, Reading, magnified};
use crate::frame::Size;
use crate::golden::{Measure, Region, Rule};

const LIMIT: f64 = 8.0;
/// How far a pixel may lie outside the range, on top of a third of the smaller range.
const ALLOWANCE: i16 = 4 * LEVEL;
/// How far all of a 2×2 square may change one way, on top of a quarter of the larger range.
const THICK_ALLOWANCE: i16 = 8 * LEVEL;
/// Patches add up as this norm of their sizes. Drivers leave a few lone pixels, so it takes 32 to equal a patch of 8.
const NORM: f64 = 5.0 / 3.0;

/// A tile's stray pixels, in a picture of this size.
#[inline(always)]
pub(super) fn find(tile: &Tile, size: Size) -> Option<Mask> {
    let (mut rows, Region { x: left, y: top, width, .. }) = ([0; SIDE], tile.region);
    let first = |columns: u32| u64::MAX.checked_shr(u64::BITS.saturating_sub(columns)).unwrap_or(0);
    for y in tile.rows() {
        if largest(&tile.distance[y]) <= ALLOWANCE {
            continue;
        }
        let (mut excess, mut thick) = ([0; SIDE], [0; SIDE]);
        for (expected, actual) in tile.channels() {
            let (a, (a_low, a_high)) = (expected.row(y, 0, 0), expected.range(y));
            let (b, (b_low, b_high)) = (actual.row(y, 0, 0), actual.range(y));
            let shared = shared_change(expected, actual, y);
            for x in 0..SIDE {
                let outside = (a[x] - b_high[x]).max(b_low[x] - a[x]).max(b[x] - a_high[x]).max(a_low[x] - b[x]);
                let (a_range, b_range) = (a_high[x] - a_low[x], b_high[x] - b_low[x]);
                excess[x] = excess[x].max(outside.max(0) - a_range.min(b_range) / 3);
                thick[x] = thick[x].max(shared[x] - (a_range.max(b_range) >> 2));
            }
        }
        // The border repeats outwards, which would make a line along it look thick.
        let squares = if top + y as u32 + 1 < size.height { first(size.width - left - 1) } else { 0 };
        rows[y] = bits_of(&excess, ALLOWANCE) & first(width) | bits_of(&thick, THICK_ALLOWANCE) & squares;
    }
    (rows != [0; SIDE]).then_some(Mask { region: tile.region, rows })
}

/// How far each pixel has changed together with those to its right and below it, all in one direction.
#[inline(always)]
fn shared_change(expected: &Plane, actual: &Plane, y: usize) -> Row {
    let (mut least, mut most) = ([i16::MAX; SIDE], [-i16::MAX; SIDE]);
    for (right, down) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
        let (a, b) = (expected.row(y, right, down), actual.row(y, right, down));
        least = row_of(|x| least[x].min(b[x] - a[x]));
        most = row_of(|x| most[x].max(b[x] - a[x]));
    }
    row_of(|x| least[x].max(-most[x]).max(0))
}

/// In a tiny picture even a few pixels are a large part.
pub(super) fn default_limit(pixels: u64) -> f64 {
    LIMIT.min((pixels / 256) as f64)
}

/// Takes the patches with the largest first. If they may be magnified noise, it needs the `whole` pictures.
pub(super) fn measure(patches: &[Patch], limit: f64, whole: Option<&Pair>) -> Option<Reading> {
    let mut patches = patches.to_vec();
    let mut value = together(&patches);
    if value > limit && least_value(patches.len() as u32) <= limit && patches.iter().all(magnified::may_be_bump) {
        let whole = whole?;
        patches.iter_mut().for_each(|patch| patch.pixels = magnified::size_of(whole, patch));
        // The message must point at what weighs most, not at a bump that was excused.
        patches.sort_by_key(|patch| Reverse(patch.pixels));
        value = together(&patches);
    }
    let region = patches.first().map(|patch| patch.region);
    let measure = Measure { patches: patches.len(), ..Measure::new(Rule::Structure, value, limit, region) };
    Some((measure, patches.iter().map(|patch| patch.region).collect()))
}

/// The size of the one patch that would weigh as much as these.
fn together(patches: &[Patch]) -> f64 {
    let alike = patches.chunk_by(|a, b| a.pixels == b.pixels);
    size_of_weight(alike.fold(0.0, |sum, alike| sum + alike.len() as f64 * f64::from(alike[0].pixels).powf(NORM)))
}

/// What this many stray pixels measure if none touches another.
pub(super) fn least_value(strays: u32) -> f64 {
    size_of_weight(strays.into())
}

/// Rounded, so that one patch gives its own size exactly.
fn size_of_weight(weight: f64) -> f64 {
    (weight.powf(NORM.recip()) * 100.0).round() / 100.0
}
