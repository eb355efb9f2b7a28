//! Still pictures, encoded in memory.

use std::borrow::Cow;
use std::io::Cursor;
use std::iter::once;

use anyhow::{Result, bail};
use image::codecs::webp::WebPEncoder;
use image::{DynamicImage, RgbaImage};

use super::format::{DEFAULT_QUALITY, Format};
use super::{exr, jpeg, png};
use crate::Cause;
use crate::color::{is_linear, linear_to_srgb, recoded, srgb_to_linear};
use crate::error::with_cause;
use crate::format::picture::alpha::straightened;
use crate::frame::Size;

/// Encodes one picture as PNG, JPEG, WebP or EXR. `quality` runs from 1 to 100, and only JPEG uses it.
///
/// Integer pixels are taken as sRGB and floats as linear light. They are converted if the format holds the other.
/// Alpha is straight, as in a frame; an EXR file gets it premultiplied.
pub fn encode_picture(image: &DynamicImage, format: Format, quality: Option<u8>) -> crate::Result<Vec<u8>> {
    with_cause(Cause::Output, || {
        let size = Size::of(image);
        format.check_sides(size)?;
        let image = in_encoding_of(format, image);
        let mut file = Cursor::new(Vec::new());
        match format {
            Format::Png => return png::encode(&image),
            Format::Jpeg => jpeg::write(size, quality.unwrap_or(DEFAULT_QUALITY), &mut once(Ok(image)), &mut file)?,
            Format::Exr => exr::write(size, &mut once(Ok(image)), &mut file)?,
            Format::Webp => rgba8(&image).write_with_encoder(WebPEncoder::new_lossless(&mut file))?,
            _ => bail!("{format} is not a format for still pictures; use png, jpg, webp or exr"),
        }
        Ok(file.into_inner())
    })
}

/// As [`encode_picture`], for a picture whose floats are premultiplied, as those of a decoded one are.
pub(crate) fn encode_decoded(image: &DynamicImage, format: Format) -> Result<Vec<u8>> {
    match (image, format) {
        (DynamicImage::ImageRgba32F(_), Format::Exr) => {
            let mut file = Cursor::new(Vec::new());
            exr::write_premultiplied(Size::of(image), &mut once(Ok(Cow::Borrowed(image))), &mut file)?;
            Ok(file.into_inner())
        }
        (DynamicImage::ImageRgba32F(_), _) => Ok(encode_picture(&straightened(image.clone()), format, None)?),
        _ => Ok(encode_picture(image, format, None)?),
    }
}

/// The picture as 8-bit RGBA, without a copy if it is that already.
pub(super) fn rgba8(image: &DynamicImage) -> Cow<'_, RgbaImage> {
    image.as_rgba8().map_or_else(|| Cow::Owned(image.to_rgba8()), Cow::Borrowed)
}

/// Linear RGBA floats for EXR, and sRGB integers for the rest.
fn in_encoding_of(format: Format, image: &DynamicImage) -> Cow<'_, DynamicImage> {
    Cow::Owned(match (format, image) {
        (Format::Exr, DynamicImage::ImageRgba32F(_)) => return Cow::Borrowed(image),
        (Format::Exr, DynamicImage::ImageRgb32F(_)) => image.to_rgba32f().into(),
        (Format::Exr, _) => recoded(image.to_rgba32f(), srgb_to_linear),
        _ if is_linear(image) => recoded(image.to_rgba32f(), linear_to_srgb).to_rgba16().into(),
        _ => return Cow::Borrowed(image),
    })
}
