//! Colours as users write them, and the sRGB transfer curve, whose GLSL twin is `shaders/color.glsl`.

use std::sync::LazyLock;

use glam::Vec4;
use image::{DynamicImage, Rgba32FImage};

/// Decodes an sRGB value in 0..=1 to linear light.
pub fn srgb_to_linear(encoded: f32) -> f32 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

/// The same to within a twentieth of an 8-bit level, by a polynomial, which vectorises where a table does not.
#[inline(always)]
pub(crate) fn srgb_to_linear_quickly(x: f32) -> f32 {
    let curve = (((-0.115_290_5 * x + 0.523_674_1) * x + 0.562_056_3) * x + 0.028_061_97) * x + 0.001_064_577;
    if x <= 0.04045 { x * (1.0 / 12.92) } else { curve }
}

/// Encodes linear light in 0..=1 as sRGB.
pub fn linear_to_srgb(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The same, so finely that no two `f32` values meet.
pub(crate) fn linear_to_srgb_f64(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// The slope of that curve at white.
pub(crate) const SLOPE_AT_WHITE: f64 = 1.055 / 2.4;

/// The linear light of each 8-bit sRGB level.
pub(crate) fn byte_levels() -> &'static [f32; 256] {
    static LEVELS: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0)));
    &LEVELS
}

/// The linear light of each 16-bit sRGB level.
pub(crate) fn word_levels() -> &'static [f32] {
    static LEVELS: LazyLock<Vec<f32>> =
        LazyLock::new(|| (0..=u16::MAX).map(|level| srgb_to_linear(f32::from(level) / 65535.0)).collect());
    &LEVELS
}

/// Gives the 8-bit sRGB level of linear light, from a table fine enough to undo [`byte_levels`] exactly.
pub(crate) fn byte_encoder() -> impl Fn(f32) -> u8 + Copy {
    const LAST: usize = 8191;
    static LEVELS: LazyLock<[u8; LAST + 1]> =
        LazyLock::new(|| std::array::from_fn(|step| (linear_to_srgb(step as f32 / LAST as f32) * 255.0 + 0.5) as u8));
    let levels = &*LEVELS;
    move |linear| levels[((linear * LAST as f32 + 0.5) as u32 as usize).min(LAST)]
}

/// Whether a picture holds linear light, as floats do. Integers are sRGB.
pub(crate) fn is_linear(image: &DynamicImage) -> bool {
    matches!(image, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_))
}

/// The picture with `curve` applied to every channel but alpha.
pub(crate) fn recoded(mut image: Rgba32FImage, curve: fn(f32) -> f32) -> DynamicImage {
    image.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]).for_each(|channel| *channel = curve(*channel));
    image.into()
}

/// Reads a CSS colour, or three numbers from 0 to 1 with commas between, as sRGB and straight alpha.
pub fn parse(text: &str) -> Option<Vec4> {
    let channel = |number: &str| number.trim().parse().ok().filter(|number| (0.0..=1.0).contains(number));
    match text.split(',').map(channel).collect::<Option<Vec<f32>>>().as_deref() {
        Some(&[red, green, blue]) => Some(Vec4::new(red, green, blue, 1.0)),
        _ => csscolorparser::parse(text).ok().map(|color| color.to_array().into()),
    }
}

/// The numbers of `#rrggbb` or `#rrggbbaa`: three, or four with alpha.
pub fn hex_numbers(text: &str) -> Option<Vec<f64>> {
    let count = if matches!(text.strip_prefix('#')?.len(), 3 | 6) { 3 } else { 4 };
    Some(parse(text)?.as_dvec4().to_array()[..count].to_vec())
}
