//! Explicit tolerances: counts the pixels that differ by more than a number of levels.

use rayon::prelude::*;

use super::Pair;
use crate::golden::{Budget, Comparison, Measure, Region, Rule};

#[derive(Clone, Copy, Default)]
struct Tally {
    differing: u64,
    largest: f64,
    outside: u64,
    region: Option<Region>,
}

impl Tally {
    fn of_row(pair: &Pair, y: usize, levels: f64) -> Self {
        let (mut tally, mut first, mut last) = (Self::default(), None, 0);
        pair.for_each_difference(y, |x, distance| {
            tally.differing += 1;
            tally.largest = tally.largest.max(distance);
            // Premultiplying can leave a difference of exactly `levels` a rounding error above it.
            if distance > levels * (1.0 + 1e-9) {
                tally.outside += 1;
                first.get_or_insert(x);
                last = x;
            }
        });
        Self { region: first.map(|first| Region::spanning(first..last + 1, y..y + 1)), ..tally }
    }

    fn merge(self, other: Self) -> Self {
        Self {
            differing: self.differing + other.differing,
            largest: self.largest.max(other.largest),
            outside: self.outside + other.outside,
            region: self.region.into_iter().chain(other.region).reduce(Region::union),
        }
    }
}

pub(super) fn count(pair: &Pair, levels: f64, budget: Budget, comparison: &mut Comparison) {
    let rows = (0..pair.height()).into_par_iter();
    let tally = rows.map(|y| Tally::of_row(pair, y, levels)).reduce(Tally::default, Tally::merge);
    comparison.differing_pixels = tally.differing;
    comparison.largest_difference = tally.largest;
    let limit = budget.of(pair.compared_pixels);
    comparison.measures =
        vec![Measure { rule: Rule::Pixels, value: tally.outside as f64, limit, region: tally.region }];
}
