//! Comparing pictures so that driver noise passes and real change fails.
//!
//! ```
//! use image::{DynamicImage, Rgb, RgbImage};
//! use rtt_render::golden::{Tolerance, compare};
//!
//! let grey = |level| DynamicImage::from(RgbImage::from_pixel(64, 64, Rgb([level; 3])));
//! assert!(compare(&grey(100), &grey(101), &Tolerance::default())?.passes());
//! assert!(!compare(&grey(100), &grey(105), &Tolerance::default())?.passes());
//! # anyhow::Ok(())
//! ```

mod checker;
mod evidence;
mod heat;
mod metric;
mod pairs;
mod picture;
mod record;
mod report;
mod store;
mod suite;
mod tolerance;
mod verdict;

pub use self::heat::heat_map;
pub use self::metric::compare;
pub use self::tolerance::{Budget, Limit, Method, Region, Tolerance};
pub use self::verdict::{Comparison, FailingRegion, Measure, Rule};
pub(crate) use self::{
    checker::{Check, Checker, Update},
    evidence::Evidence,
    pairs::Pair,
    report::{Accept, Entry, Report, Status},
    store::{Goldens, find_orphans, remove_orphan},
    suite::{Setting, Suite},
    tolerance::ToleranceOptions,
};
