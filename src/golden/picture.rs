//! Pictures as the metric sees them: premultiplied sRGB, in levels of 255.

use std::io::Cursor;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageFormat};
use memchr::memmem::rfind;

use crate::format::picture;

/// Decodes a picture file's own numbers: no colour profile or orientation is applied.
pub(super) fn decode(bytes: &[u8], path: &Path) -> Result<DynamicImage> {
    let decode = || {
        let image = picture::decode_as_stored(bytes)?;
        if let Ok(format) = image::guess_format(bytes) {
            ensure!(has_its_end(bytes, format), "the picture is truncated; save or download it again");
            ensure!(
                !is_animation(bytes, format)?,
                "it is an animation; write its frames to a folder, and compare that"
            );
        }
        Ok(image)
    };
    decode().with_context(|| format!("cannot compare {}", path.display()))
}

/// Decoders make the best of a file that was cut short, which must not count as a match.
fn has_its_end(bytes: &[u8], format: ImageFormat) -> bool {
    match format {
        ImageFormat::Png => rfind(bytes, b"IEND\xae\x42\x60\x82").is_some(),
        ImageFormat::Jpeg => rfind(bytes, b"\xff\xd9") > rfind(bytes, b"\xff\xda"),
        ImageFormat::WebP => {
            bytes[4..].first_chunk().is_some_and(|length| u32::from_le_bytes(*length) as usize <= bytes.len() - 8)
        }
        _ => true,
    }
}

/// Comparing only a first frame would miss a change in any other.
fn is_animation(bytes: &[u8], format: ImageFormat) -> Result<bool> {
    let file = Cursor::new(bytes);
    Ok(match format {
        ImageFormat::Png => PngDecoder::new(file)?.is_apng()?,
        ImageFormat::WebP => WebPDecoder::new(file)?.has_animation(),
        ImageFormat::Gif => GifDecoder::new(file)?.into_frames().nth(1).transpose()?.is_some(),
        _ => false,
    })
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
