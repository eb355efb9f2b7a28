//! A picture of where two pictures differ.

use anyhow::{Result, ensure};
use image::{DynamicImage, RgbaImage};
use rayon::prelude::*;

use super::metric::Pair;
use super::picture::read_levels;
use super::{Comparison, Region, Tolerance};
use crate::Cause;
use crate::error::with_cause;
use crate::frame::Size;

/// The colours of differences of 1, 4, 16, 64 and 256 levels.
const RAMP: [[f64; 3]; 5] =
    [[40., 50., 150.], [150., 40., 190.], [240., 60., 60.], [255., 190., 30.], [255., 255., 220.]];
const IGNORED: [u8; 4] = [20, 80, 60, 255];
const OUTLINE: [u8; 4] = [0, 255, 255, 255];

/// The expected picture in dark grey, with differences in colour and a frame around each failure.
pub fn heat_map(
    expected: &DynamicImage,
    actual: &DynamicImage,
    tolerance: &Tolerance,
    comparison: &Comparison,
) -> crate::Result<RgbaImage> {
    with_cause(Cause::Usage, || Ok(framed(differences(expected, actual, tolerance)?, comparison)))
}

/// The heat map without its frames.
pub(super) fn differences(expected: &DynamicImage, actual: &DynamicImage, tolerance: &Tolerance) -> Result<RgbaImage> {
    let size = Size::of(expected);
    ensure!(size == Size::of(actual), "pictures of different sizes have no heat map");
    let pair = Pair::new(expected, actual, &tolerance.ignored)?;
    let (width, palette) = (size.width as usize, Palette::new());
    let mut map = RgbaImage::new(size.width, size.height);
    let rows = map.as_chunks_mut::<4>().0.par_chunks_mut(width).enumerate();
    rows.for_each_with(vec![[0.0; 4]; width], |levels, (y, row)| {
        read_levels(expected, y, 0..width, levels);
        for (pixel, [red, green, blue, _]) in row.iter_mut().zip(&*levels) {
            let grey = ((red + 2.0 * green + blue) / 16.0).min(64.0) as u8;
            *pixel = [grey, grey, grey, u8::MAX];
        }
        pair.ignored_in_row(y).for_each(|span| row[span].fill(IGNORED));
        pair.for_each_difference(y, |x, distance| row[x] = palette.colour_of(distance));
    });
    Ok(map)
}

pub(super) fn framed(mut map: RgbaImage, comparison: &Comparison) -> RgbaImage {
    comparison.regions.iter().for_each(|failing| outline(&mut map, failing.region));
    map
}

/// The ramp in steps of a sixteenth of a doubling, which are the leading bits of a float.
struct Palette([[u8; 4]; 128]);

impl Palette {
    const FIRST: u32 = 1_f32.to_bits();
    const STEP: u32 = 1 << 19;

    fn new() -> Self {
        Self(std::array::from_fn(|index| {
            let position = f64::from(f32::from_bits(Self::FIRST + index as u32 * Self::STEP)).log2() / 2.0;
            let (step, along) = (position as usize, position.fract());
            let mix = |channel: usize| (RAMP[step][channel] * (1.0 - along) + RAMP[step + 1][channel] * along) as u8;
            [mix(0), mix(1), mix(2), u8::MAX]
        }))
    }

    fn colour_of(&self, distance: f64) -> [u8; 4] {
        let index = (distance as f32).to_bits().saturating_sub(Self::FIRST) / Self::STEP;
        self.0[(index as usize).min(self.0.len() - 1)]
    }
}

/// Draws a frame a little outside a region. It grows with the picture, so that it shows when all of that is in view.
fn outline(map: &mut RgbaImage, region: Region) {
    const PIXELS_ON_SCREEN: u32 = 1000;
    let thickness = i64::from(map.width().max(map.height()).div_ceil(PIXELS_ON_SCREEN));
    for gap in 3 * thickness..4 * thickness {
        let (left, top) = (i64::from(region.x) - gap, i64::from(region.y) - gap);
        let (right, bottom) =
            (i64::from(region.x + region.width) - 1 + gap, i64::from(region.y + region.height) - 1 + gap);
        let across = (left..=right).flat_map(|x| [(x, top), (x, bottom)]);
        for (x, y) in across.chain((top..=bottom).flat_map(|y| [(left, y), (right, y)])) {
            if let (Ok(x), Ok(y)) = (x.try_into(), y.try_into())
                && let Some(pixel) = map.get_pixel_mut_checked(x, y)
            {
                pixel.0 = OUTLINE;
            }
        }
    }
}
