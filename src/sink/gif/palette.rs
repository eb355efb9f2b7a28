//! Picks the colours of one GIF frame.

use std::collections::BTreeMap;

use quantette::PaletteSize;
use quantette::deps::palette::Srgb;
use quantette::wu::{BinnerU8x3, WuU8x3};

use super::is_visible;

/// One index is kept for transparency.
pub const MAX_COLORS: usize = 255;
/// The most colours that are kept exactly because they fill flat areas.
const MAX_FLAT_COLORS: usize = 32;
/// So many equal pixels in a row are part of a flat area.
const FLAT_RUN: usize = 16;

/// The palette for these pixels, from dark to light. Flat areas keep their own colours, so they are never speckled.
pub fn choose(pixels: &[[u8; 4]]) -> Vec<[u8; 3]> {
    let (mut colors, mut areas) = (Vec::new(), BTreeMap::<_, usize>::new());
    for run in pixels.chunk_by(|a, b| a == b).filter(|run| is_visible(run[0])) {
        let [red, green, blue, _] = run[0];
        colors.push(Srgb::new(red, green, blue));
        if run.len() >= FLAT_RUN {
            *areas.entry([red, green, blue]).or_default() += run.len();
        }
    }
    let mut palette = distinct(&colors).unwrap_or_else(|| {
        let mut flat: Vec<_> = areas.into_iter().filter(|&(_, area)| area > pixels.len() / 1000).collect();
        flat.sort_by_key(|&(_, area)| std::cmp::Reverse(area));
        flat.truncate(MAX_FLAT_COLORS);
        let fitted = fit(&colors, MAX_COLORS - flat.len());
        flat.into_iter().map(|(color, _)| color).chain(fitted).collect()
    });
    palette.sort_by_key(|&color @ [red, green, blue]| {
        (3 * u16::from(red) + 6 * u16::from(green) + u16::from(blue), color)
    });
    palette.dedup();
    palette
}

/// Every colour, if they all fit.
fn distinct(colors: &[Srgb<u8>]) -> Option<Vec<[u8; 3]>> {
    let mut found = Vec::new();
    for color in colors {
        let key = u32::from_le_bytes([color.red, color.green, color.blue, 0]);
        match found.binary_search(&key) {
            Ok(_) => {}
            Err(_) if found.len() == MAX_COLORS => return None,
            Err(place) => found.insert(place, key),
        }
    }
    Some(found.into_iter().map(u32::to_le_bytes).map(|[red, green, blue, _]| [red, green, blue]).collect())
}

fn fit(colors: &[Srgb<u8>], count: usize) -> Vec<[u8; 3]> {
    let histogram = WuU8x3::run_slice(colors, BinnerU8x3::<32, 32, 32>::new());
    let palette = histogram.map(|histogram| histogram.palette(PaletteSize::from_usize_clamped(count)).into_vec());
    palette.into_iter().flatten().map(Into::into).collect()
}
