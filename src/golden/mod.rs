//! Golden-image checks: the metric, folders of goldens, and reports.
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

pub use self::checker::{Checker, Policy, Update};
pub use self::evidence::Evidence;
pub use self::heat::heat_map;
pub use self::metric::compare;
pub use self::pairs::{compare_files, compare_folders};
pub use self::report::{Entry, Report, Status};
pub use self::store::{Goldens, find_orphans, remove_orphan};
pub use self::suite::{Setting, Suite, SuiteCase};
pub use self::tolerance::{Budget, Limit, Method, Region, Tolerance, parse_amount};
pub use self::verdict::{Comparison, Measure, Rule};
