//! Recognises a driver's flipped edge pixel after a later pass has magnified it.
//!
//! A scene that shows a small render target on a large surface turns such a pixel into a soft bump on an edge.

use std::ops::Range;

use super::Pair;
use crate::golden::Region;
use crate::golden::picture::{distance, read_levels};

const MAGNIFICATIONS: Range<f64> = 1.5..24.0;
/// How many of the small target's pixels a bump may cover.
const MOST_TEXELS: f64 = 8.0;
const LONGEST_SIDE: u32 = 128;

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
        across.chain(all.iter().zip(&all[width..])).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }

    /// Whether each channel spans the same values in both pictures, to within `allowance`.
    fn has_same_colours(&self, allowance: f64) -> bool {
        [f64::min, f64::max].into_iter().all(|extreme| {
            let of = |pixels: &[[f64; 4]]| {
                pixels.iter().fold(pixels[0], |so_far, pixel| std::array::from_fn(|c| extreme(so_far[c], pixel[c])))
            };
            distance(&of(&self.pixels[0]), &of(&self.pixels[1])) <= allowance
        })
    }
}

/// If the difference in `region` is such a bump, the rectangle that holds all of it.
pub(super) fn bump_at(pair: &Pair, region: Region) -> Option<Region> {
    let close = (region.width.max(region.height) <= LONGEST_SIDE).then(|| Window::around(pair, region, 2))?;
    // Linear filtering spreads the step between two texels over as many pixels as a texel is wide.
    let (peak, magnification) = (close.peak(), close.peak() / close.steepest_slope());
    if !MAGNIFICATIONS.contains(&magnification) {
        return None;
    }
    let wide = Window::around(pair, region, (3.0 * magnification) as usize);
    let area = wide.distances.iter().filter(|distance| **distance > peak / 3.0).count() as f64;
    let is_bump = area <= MOST_TEXELS * magnification * magnification && wide.has_same_colours(peak / 3.0);
    is_bump.then(|| Window::around(pair, region, magnification as usize).region)
}
