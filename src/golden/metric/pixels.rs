//! Explicit tolerances: counts the pixels that differ by more than a number of levels.

use std::ops::Range;

use rayon::prelude::*;

use super::pair::{Pair, spans};
use super::patches::{self, Mask};
use super::record;
use super::tile::SIDE;
use crate::golden::{Budget, Comparison, Measure, Region, Rule};

/// What a row of tiles holds.
struct Tally {
    differing: u64,
    largest: f64,
    outside: Vec<Mask>,
}

impl Tally {
    fn of_band(pair: &Pair, rows: Range<usize>, levels: f64) -> Self {
        let empty = |columns| Mask { region: Region::spanning(columns, rows.clone()), rows: [0; SIDE] };
        let mut tally = Self { differing: 0, largest: 0.0, outside: spans(0..pair.width()).map(empty).collect() };
        for y in rows {
            pair.for_each_difference(y, |x, distance| {
                tally.differing += 1;
                tally.largest = tally.largest.max(distance);
                // Premultiplying can leave a difference of exactly `levels` a rounding error above it.
                tally.outside[x / SIDE].rows[y % SIDE] |= u64::from(distance > levels * (1.0 + 1e-9)) << (x % SIDE);
            });
        }
        tally.outside.retain(|mask| mask.rows != [0; SIDE]);
        tally
    }
}

pub(super) fn count(pair: &Pair, levels: f64, budget: Budget, comparison: &mut Comparison) {
    let bands: Vec<_> = spans(0..pair.height()).collect();
    let bands: Vec<_> = bands.into_par_iter().map(|rows| Tally::of_band(pair, rows, levels)).collect();
    comparison.differing_pixels = bands.iter().map(|band| band.differing).sum();
    comparison.largest_difference = bands.iter().map(|band| band.largest).fold(0.0, f64::max);
    let patches = patches::find(bands.iter().map(|band| band.outside.as_slice()));
    let outside = patches.iter().fold(0.0, |sum, patch| sum + f64::from(patch.pixels));
    let places: Vec<_> = patches.iter().map(|patch| patch.region).collect();
    let bounds = places.iter().copied().reduce(Region::union);
    record(vec![(Measure::new(Rule::Pixels, outside, budget.of(pair.compared_pixels), bounds), places)], comparison);
}
