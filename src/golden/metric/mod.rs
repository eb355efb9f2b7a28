//! Tells driver noise from real change. `docs/comparison-rules.md` explains the rules.

mod edges;
mod magnified;
mod pair;
mod patches;
mod pixels;
mod regions;
mod scan;
mod stream;
mod structure;
mod tile;
mod tone;

use image::DynamicImage;

pub(super) use self::pair::Pair;
use self::scan::Scan;
pub(super) use self::stream::compare_pngs;
use super::{Comparison, Measure, Method, Region, Tolerance};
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
                Method::Rules(limits) => {
                    let scan = Scan::new(&pair, limits);
                    let bands = scan.rows(&pair, 0..pair.height());
                    scan.conclude(&bands, Some(&pair), &mut comparison).expect("it has the whole pictures");
                }
                Method::Pixels { levels, budget } => pixels::count(&pair, *levels, *budget, &mut comparison),
            }
        }
        Ok(comparison)
    })
}

/// One rule's result: its measure, and the places that make it fail if it does.
type Reading = (Measure, Vec<Region>);

fn record(readings: Vec<Reading>, comparison: &mut Comparison) {
    comparison.measures = readings.iter().map(|(measure, _)| *measure).collect();
    comparison.regions = regions::merge(readings.into_iter().filter(|(measure, _)| measure.fails()));
}
