//! Compares two large PNG files as they are decoded, a window of rows at a time.
//!
//! Touching the memory for two whole pictures can take longer than decoding them.

use std::ops::Range;

use image::DynamicImage;
use rayon::prelude::*;

use super::tile::{APRON, SIDE};
use super::{Pair, Scan};
use crate::format::picture::{PngRows, bytes_mut};
use crate::frame::Size;
use crate::golden::{Comparison, Method, Tolerance};

/// How many rows are compared while the next ones are decoded.
const STEP: usize = 2 * SIDE;
/// A picture no larger than this is as quickly decoded whole.
const SMALL: Size = Size::square(1024);

/// What [`compare`](super::compare) would give, or `None` if that takes the whole pictures or is an error.
pub fn compare_pngs(files: [&[u8]; 2], tolerance: &Tolerance) -> Option<Comparison> {
    let Method::Rules(limits) = &tolerance.method else { return None };
    crate::format::picture::size_of(files[0]).ok().filter(|size| size.pixels() > SMALL.pixels())?;
    let (expected, actual) = rayon::join(|| PngRows::open(files[0]), || PngRows::open(files[1]));
    let mut decoders = [expected?, actual?];
    let size = Some(decoders[0].size).filter(|size| *size == decoders[1].size)?;
    let height = size.height as usize;
    let (mut current, mut next) = (Window::for_rows_of(&decoders)?, Window::for_rows_of(&decoders)?);
    let empty = Window::for_rows_of(&decoders)?;
    let whole = Pair::of_size(empty.images.each_ref(), size, &tolerance.ignored).ok()?;
    let (scan, mut bands) = (Scan::new(&whole, limits), Vec::new());
    current.follow(&empty, 0, &mut decoders)?;
    for top in (0..height).step_by(STEP) {
        let pair = Pair { images: current.images.each_ref(), top: current.rows.start, ..whole.clone() };
        let (decoded, scanned) = rayon::join(
            || next.follow(&current, top + STEP, &mut decoders),
            || scan.rows(&pair, top..height.min(top + STEP)),
        );
        decoded?;
        bands.extend(scanned);
        std::mem::swap(&mut current, &mut next);
    }
    let mut comparison = Comparison::of_sizes(size, size);
    scan.conclude(&bands, None, &mut comparison).map(|()| comparison)
}

/// One step's rows of both pictures, and those around them that its tiles read.
struct Window {
    images: [DynamicImage; 2],
    rows: Range<usize>,
}

impl Window {
    fn for_rows_of([expected, actual]: &[PngRows; 2]) -> Option<Self> {
        let rows = (STEP + 2 * APRON) as u32;
        Some(Self { images: [expected.blank(rows)?, actual.blank(rows)?], rows: 0..0 })
    }

    /// Moves to the step at `top`, which comes after that of `before`.
    fn follow(&mut self, before: &Self, top: usize, decoders: &mut [PngRows; 2]) -> Option<()> {
        let height = decoders[0].size.height as usize;
        self.rows = top.saturating_sub(APRON).min(height)..height.min(top + STEP + APRON);
        let shared = self.rows.start - before.rows.start..before.rows.len();
        (&mut self.images, &before.images, decoders).into_par_iter().try_for_each(|(image, before, decoder)| {
            let row = image.width() as usize * usize::from(image.color().bytes_per_pixel());
            let (kept, new) = bytes_mut(image)[..self.rows.len() * row].split_at_mut(shared.len() * row);
            kept.copy_from_slice(&before.as_bytes()[shared.start * row..shared.end * row]);
            decoder.read(new)
        })
    }
}
