//! Pictures as the metric sees them: premultiplied sRGB, in levels of 255.

use std::borrow::Cow;
use std::io::Cursor;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use image::codecs::{gif::GifDecoder, png::PngDecoder, webp::WebPDecoder};
use image::{AnimationDecoder, DynamicImage, ImageFormat, RgbaImage};
use memchr::memmem::rfind;

use crate::assets::Assets;
use crate::color::{SLOPE_AT_WHITE, linear_to_srgb_f64};
use crate::format::picture::{self, alpha};

pub(super) fn read(path: &Path) -> Result<DynamicImage> {
    decode(&Assets::default().bytes(path)?, path)
}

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

/// A picture that a PNG can hold. Floats are clipped to 8-bit sRGB.
pub(super) fn for_display(image: &DynamicImage) -> Cow<'_, DynamicImage> {
    let Some(floats) = image.as_flat_samples_f32() else { return Cow::Borrowed(image) };
    let (mut shown, curve) = (RgbaImage::new(image.width(), image.height()), &*CURVE);
    for (pixel, out) in floats.samples.chunks_exact(floats.layout.channels.into()).zip(shown.pixels_mut()) {
        let [red, green, blue, alpha] = alpha::straight([pixel[0], pixel[1], pixel[2], *pixel.get(3).unwrap_or(&1.0)]);
        let levels = [curve.at(red), curve.at(green), curve.at(blue), f64::from(alpha) * 255.0];
        out.0 = levels.map(|level| (level + 0.5) as u8);
    }
    Cow::Owned(shown.into())
}

/// A float picture with each sample's big-endian bytes as a pixel, so that a PNG can carry them.
pub(super) fn float_bits(image: &DynamicImage) -> Option<DynamicImage> {
    let floats = image.as_flat_samples_f32()?;
    let bytes = floats.samples.iter().flat_map(|sample| sample.to_be_bytes()).collect();
    RgbaImage::from_raw(image.width() * u32::from(floats.layout.channels), image.height(), bytes).map(Into::into)
}

/// Reads part of a row at full precision.
pub(super) fn read_levels(image: &DynamicImage, y: usize, columns: Range<usize>, out: &mut [[f64; 4]]) {
    match image.color().channel_count() {
        1 => read_channels::<1>(image, y, columns, out),
        2 => read_channels::<2>(image, y, columns, out),
        3 => read_channels::<3>(image, y, columns, out),
        _ => read_channels::<4>(image, y, columns, out),
    }
}

fn read_channels<const N: usize>(image: &DynamicImage, y: usize, columns: Range<usize>, out: &mut [[f64; 4]]) {
    let row = y * image.width() as usize;
    let span = (row + columns.start) * N..(row + columns.end) * N;
    if let Some(flat) = image.as_flat_samples_u8() {
        premultiply::<_, N>(&flat.samples[span], out, f64::from);
    } else if let Some(flat) = image.as_flat_samples_u16() {
        let level = |sample| f64::from(sample) / 257.0;
        premultiply::<_, N>(&flat.samples[span], out, level);
    } else if let Some(flat) = image.as_flat_samples_f32() {
        let curve = &*CURVE;
        for (pixel, out) in flat.samples[span].as_chunks::<N>().0.iter().zip(out) {
            let alpha = *pixel.get(3).unwrap_or(&1.0);
            let shown = |channel: usize| curve.under(pixel[channel], alpha);
            *out = [shown(0), shown(1), shown(2), finite(alpha) * 255.0];
        }
    }
}

fn premultiply<T: Copy, const N: usize>(samples: &[T], out: &mut [[f64; 4]], level: impl Fn(T) -> f64) {
    for (pixel, out) in samples.as_chunks::<N>().0.iter().zip(out) {
        let alpha = if N.is_multiple_of(2) { level(pixel[N - 1]) } else { 255.0 };
        let shown = |channel: usize| level(pixel[if N < 3 { 0 } else { channel }]) * (alpha * (1.0 / 255.0));
        *out = [shown(0), shown(1), shown(2), alpha];
    }
}

static CURVE: LazyLock<Curve> = LazyLock::new(Curve::new);

/// [`level_of_light`] as straight lines between knots, which stay within a thousandth of a level and keep rising.
struct Curve(Vec<f64>);

impl Curve {
    /// The bits of the lights at its ends.
    const ENDS: Range<u32> = (1.0_f32 / 512.0).to_bits()..65_536_f32.to_bits();
    /// How many floats lie between two knots.
    const STEP: u32 = 1 << 15;

    fn new() -> Self {
        let knots = (Self::ENDS.start..=Self::ENDS.end).step_by(Self::STEP as usize);
        Self(knots.map(|bits| level_of_light(f32::from_bits(bits).into())).collect())
    }

    #[inline(always)]
    fn at(&self, light: f32) -> f64 {
        let offset = light.to_bits().wrapping_sub(Self::ENDS.start);
        match self.0.get((offset / Self::STEP) as usize..) {
            Some(&[low, high, ..]) => low + (high - low) * (f64::from(offset % Self::STEP) / f64::from(Self::STEP)),
            _ => level_of_light(finite(light)),
        }
    }

    /// The level of premultiplied light. As much as a white surface of that alpha gives counts as it would in a PNG.
    /// The rest is a glow, which counts at any alpha.
    #[inline(always)]
    fn under(&self, light: f32, alpha: f32) -> f64 {
        if !(alpha > 0.0 && alpha < 1.0) {
            return self.at(light);
        }
        let (light, alpha) = (finite(light), f64::from(alpha));
        let surface = light.clamp(0.0, alpha);
        let glow = if light == surface { 0.0 } else { level_of_light(light) - level_of_light(surface) };
        level_of_light(surface / alpha) * alpha + glow
    }
}

/// Linear light in levels: sRGB up to white, and past white a logarithm with the same slope. Negatives mirror it.
fn level_of_light(light: f64) -> f64 {
    let encoded = match light.abs() {
        bright @ 1.0.. => 1.0 + bright.ln() * SLOPE_AT_WHITE,
        shown => linear_to_srgb_f64(shown),
    };
    255.0 * encoded.copysign(light)
}

/// Gives NaN and the infinities values of their own, beyond every `f32`.
fn finite(value: f32) -> f64 {
    if value.is_nan() { -1e41 } else { f64::from(value).clamp(-1e39, 1e39) }
}

/// The largest difference in any channel.
#[inline]
pub(super) fn distance(a: &[f64; 4], b: &[f64; 4]) -> f64 {
    // Levels are never NaN, which `f64::max` would spend time on.
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, |largest, gap| if gap > largest { gap } else { largest })
}
