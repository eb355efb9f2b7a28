//! Pictures as the metric sees them: premultiplied sRGB, in levels of 255.

use std::io::Cursor;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use crate::format::picture::quick_png;
use crate::frame::Size;

/// Decodes a picture file's own numbers: no colour profile or orientation is applied.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<DynamicImage> {
    let decode = || -> Result<_> {
        let mut reader = ImageReader::new(Cursor::new(bytes));
        if let Ok(format) = ImageFormat::from_path(path) {
            reader.set_format(format);
        }
        let decoder = reader.with_guessed_format()?.into_decoder()?;
        let (width, height) = decoder.dimensions();
        Size::new(width, height).validated()?;
        Ok(DynamicImage::from_decoder(decoder)?)
    };
    quick_png::decode(bytes)
        .map_or_else(decode, Ok)
        .with_context(|| format!("{} is damaged, cut short or not a picture; make it again", path.display()))
}

/// Reads part of a row at full precision.
pub(super) fn read_levels(image: &DynamicImage, y: usize, columns: Range<usize>, out: &mut [[f64; 4]]) {
    let channels = usize::from(image.color().channel_count());
    let row = y * image.width() as usize;
    let span = (row + columns.start) * channels..(row + columns.end) * channels;
    if let Some(flat) = image.as_flat_samples_u8() {
        premultiply(&flat.samples[span], channels, out, f64::from, f64::from);
    } else if let Some(flat) = image.as_flat_samples_u16() {
        let level = |sample| f64::from(sample) / 257.0;
        premultiply(&flat.samples[span], channels, out, level, level);
    } else if let Some(flat) = image.as_flat_samples_f32() {
        premultiply(&flat.samples[span], channels, out, level_of_light, |alpha| finite(alpha) * 255.0);
    }
}

fn premultiply<T: Copy>(
    samples: &[T],
    channels: usize,
    out: &mut [[f64; 4]],
    colour: impl Fn(T) -> f64,
    alpha: impl Fn(T) -> f64,
) {
    for (pixel, out) in samples.chunks_exact(channels).zip(out) {
        let alpha = if channels.is_multiple_of(2) { alpha(pixel[channels - 1]) } else { 255.0 };
        let rgb = if channels < 3 { [pixel[0]; 3] } else { [pixel[0], pixel[1], pixel[2]] };
        let [red, green, blue] = rgb.map(|sample| colour(sample) * (alpha / 255.0));
        *out = [red, green, blue, alpha];
    }
}

/// Linear light in levels: sRGB up to white, and past white a logarithm with the same slope. Negatives mirror it.
///
/// It is worked in `f64`, unlike [`crate::color`], so that no two `f32` values meet.
fn level_of_light(light: f32) -> f64 {
    let light = finite(light);
    let encoded = match light.abs() {
        dark @ ..=0.003_130_8 => dark * 12.92,
        bright @ 1.0.. => 1.0 + bright.ln() * 1.055 / 2.4,
        middle => 1.055 * middle.powf(1.0 / 2.4) - 0.055,
    };
    255.0 * encoded.copysign(light)
}

/// Gives NaN and the infinities values of their own, beyond every `f32`.
fn finite(value: f32) -> f64 {
    if value.is_nan() { -1e41 } else { f64::from(value).clamp(-1e39, 1e39) }
}

/// The largest difference in any channel.
pub(super) fn distance(a: &[f64; 4], b: &[f64; 4]) -> f64 {
    a.iter().zip(b).fold(0.0, |largest, (a, b)| (a - b).abs().max(largest))
}
