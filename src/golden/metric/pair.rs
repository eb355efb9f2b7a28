//! Two pictures of one size, and their tiles.

use std::hint::black_box;
use std::ops::Range;

use anyhow::{Result, ensure};
use image::DynamicImage;
use rayon::prelude::*;

use super::tile::{SIDE, Tile};
use crate::frame::Size;
use crate::golden::Region;
use crate::golden::picture::{distance, read_levels};

/// Both pictures, or the same run of rows of both.
#[derive(Clone)]
pub struct Pair<'a> {
    pub(super) images: [&'a DynamicImage; 2],
    /// The pictures' row that `images` start at.
    pub(super) top: usize,
    pub(super) size: Size,
    pub(super) ignored: Vec<Region>,
    pub(super) compared_pixels: u64,
}

impl<'a> Pair<'a> {
    pub fn new(expected: &'a DynamicImage, actual: &'a DynamicImage, ignored: &[Region]) -> Result<Self> {
        Self::of_size([expected, actual], Size::of(expected), ignored)
    }

    /// `images` may hold only the first rows.
    pub(super) fn of_size(images: [&'a DynamicImage; 2], size: Size, ignored: &[Region]) -> Result<Self> {
        let ignored: Vec<_> = ignored.iter().filter_map(|region| region.within(size)).collect();
        let mut pair = Self { images, top: 0, size, ignored, compared_pixels: 0 };
        pair.compared_pixels = (0..size.height as usize).map(|y| pair.compared_in_row(y) as u64).sum();
        ensure!(pair.compared_pixels > 0, "the ignored regions cover all {size} pixels; leave some to compare");
        Ok(pair)
    }

    pub(super) fn width(&self) -> usize {
        self.size.width as usize
    }

    pub(super) fn height(&self) -> usize {
        self.size.height as usize
    }

    pub fn ignored_in_row(&self, y: usize) -> impl Iterator<Item = Range<usize>> {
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
    pub(super) fn same_bytes(&self, y: usize, columns: Range<usize>) -> bool {
        let [expected, actual] = self.images;
        expected.color() == actual.color() && self.bytes(expected, y, columns.clone()) == self.bytes(actual, y, columns)
    }

    #[inline(always)]
    fn bytes(&self, image: &'a DynamicImage, y: usize, columns: Range<usize>) -> &'a [u8] {
        let pixel = usize::from(image.color().bytes_per_pixel());
        &image.as_bytes()[((y - self.top) * self.width() + columns.start) * pixel..][..columns.len() * pixel]
    }

    /// Hands `visit` the column and the distance of each pixel that differs in a row, at full precision.
    pub fn for_each_difference(&self, y: usize, mut visit: impl FnMut(usize, f64)) {
        let mut levels = [[[0.0; 4]; SIDE]; 2];
        let ignored: Vec<_> = self.ignored_in_row(y).collect();
        for columns in spans(0..self.width()).filter(|columns| !self.same_bytes(y, columns.clone())) {
            for (image, levels) in self.images.into_iter().zip(&mut levels) {
                read_levels(image, y - self.top, columns.clone(), levels);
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
    pub(super) fn tiles(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        const AHEAD: usize = 8 * SIDE;
        const CACHE_LINE: usize = 64;
        spans(0..self.width()).inspect(move |columns| {
            for image in self.images.into_iter().filter(|_| columns.start.is_multiple_of(AHEAD)) {
                for y in rows.clone() {
                    let bytes = self.bytes(image, y, columns.start..self.width().min(columns.start + AHEAD));
                    black_box(bytes.iter().step_by(CACHE_LINE).fold(0, |sum, byte| sum ^ byte));
                }
            }
        })
    }

    /// Runs `work` on each row of tiles in `rows`, in parallel, with a tile to load into.
    pub(super) fn map_bands<T: Send>(
        &self,
        rows: Range<usize>,
        work: impl Fn(Range<usize>, &mut Tile) -> T + Sync,
    ) -> Vec<T> {
        let bands: Vec<_> = spans(rows).collect();
        bands.into_par_iter().map_init(Tile::new, |tile, rows| work(rows, tile)).collect()
    }
}

/// Cuts a side into tiles.
pub(super) fn spans(side: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    side.clone().step_by(SIDE).map(move |start| start..side.end.min(start + SIDE))
}
