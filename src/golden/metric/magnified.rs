//! Measures a driver's flipped edge pixel at its own size, after a later pass has magnified it.
//!
//! A scene that shows a small render target on a large surface turns such a pixel into a soft bump on an edge.

use std::ops::Range;

use super::Pair;
use super::patches::Patch;
use crate::golden::Region;
use crate::golden::picture::{distance, read_levels};

/// A larger patch is no bump.
const LONGEST_SIDE: u32 = 12;
/// In pixels. A sharper change was not magnified, and a softer one counts as if it were this soft.
const TEXEL_WIDTHS: Range<f64> = 1.8..5.0;
/// How far from a bump its edge may lie, in pixels.
const REACH: usize = 6;
/// The least contrast of that edge, as a share of the bump's height. A flipped pixel takes the other side's colour.
const MIN_CONTRAST: f64 = 0.75;

/// Both pictures' pixels in a rectangle.
struct Window {
    region: Region,
    pixels: [Vec<[f64; 4]>; 2],
    distances: Vec<f64>,
}

impl Window {
    fn around(pair: &Pair, region: Region, margin: usize) -> Self {
        let grow = |span: Range<usize>, side: usize| span.start.saturating_sub(margin)..side.min(span.end + margin);
        let region = Region::spanning(grow(region.columns(), pair.width()), grow(region.rows(), pair.height()));
        let pixels = pair.images.map(|image| {
            let mut pixels = vec![[0.0; 4]; (region.width * region.height) as usize];
            for (y, row) in region.rows().zip(pixels.chunks_mut(region.width as usize)) {
                read_levels(image, y, region.columns(), row);
            }
            pixels
        });
        let distances = pixels[0].iter().zip(&pixels[1]).map(|(a, b)| distance(a, b)).collect();
        Self { region, pixels, distances }
    }

    fn peak(&self) -> f64 {
        self.distances.iter().copied().fold(0.0, f64::max)
    }

    /// The most that the difference changes from one pixel to the next.
    fn steepest_slope(&self) -> f64 {
        let (all, width) = (&self.distances, self.region.width as usize);
        let across = all.chunks(width).flat_map(|row| row.iter().zip(&row[1..]));
        across.chain(all.iter().zip(&all[width..])).map(|(a, b)| (a - b).abs()).fold(f64::EPSILON, f64::max)
    }

    /// The widest range of any channel, in the picture where that is narrower.
    fn contrast(&self) -> f64 {
        let range = |pixels: &Vec<[f64; 4]>| {
            let [low, high] = [f64::min, f64::max].map(|extreme| {
                pixels.iter().fold(pixels[0], |so_far, pixel| std::array::from_fn(|c| extreme(so_far[c], pixel[c])))
            });
            distance(&low, &high)
        };
        range(&self.pixels[0]).min(range(&self.pixels[1]))
    }
}

pub(super) fn may_be_bump(patch: &Patch) -> bool {
    patch.region.width.max(patch.region.height) <= LONGEST_SIDE
}

/// The size of a small patch: in texels if it is such a bump, and otherwise in pixels.
pub(super) fn size_of(pair: &Pair, patch: &Patch) -> u32 {
    let close = Window::around(pair, patch.region, 2);
    // Linear filtering spreads the step between two texels over a texel's width. Sampling clips the peak a little.
    let peak = close.peak();
    let texel = (peak / close.steepest_slope() + 0.5).min(TEXEL_WIDTHS.end);
    let is_bump =
        texel >= TEXEL_WIDTHS.start && Window::around(pair, patch.region, REACH).contrast() >= MIN_CONTRAST * peak;
    if is_bump { (f64::from(patch.pixels) / (texel * texel)).ceil() as u32 } else { patch.pixels }
}
