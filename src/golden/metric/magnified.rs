//! Recognises a driver's flipped edge pixel after a later pass has magnified it.
//!
//! A scene that shows a small render target on a large surface turns such a pixel into a soft bump on an edge.

use std::ops::Range;

use super::Pair;
use crate::golden::Region;
use crate::golden::picture::{distance, read_levels};

/// The smallest target that is allowed for, as texels along the picture's shorter side.
const FEWEST_TEXELS: f64 = 160.0;
/// How many of the small target's pixels a bump may cover.
const MAX_TEXELS: f64 = 5.0;
/// A larger place is no bump, and is not worth reading again.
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

/// If the difference in `region` is such a bump, the rectangle that holds all of it.
pub(super) fn bump_at(pair: &Pair, region: Region) -> Option<Region> {
    let close = (region.width.max(region.height) <= LONGEST_SIDE).then(|| Window::around(pair, region, 2))?;
    // Linear filtering spreads the step between two texels over a texel's width. Sampling clips the peak a little.
    let peak = close.peak();
    let texel = peak / close.steepest_slope() + 0.5;
    if texel > pair.width().min(pair.height()) as f64 / FEWEST_TEXELS {
        return None;
    }
    let wide = Window::around(pair, region, (2.0 * texel) as usize);
    let area = wide.distances.iter().filter(|distance| **distance > peak / 3.0).count() as f64;
    let is_bump = area <= MAX_TEXELS * texel * texel && wide.contrast() >= peak / 4.0;
    is_bump.then(|| Window::around(pair, region, texel as usize).region)
}
