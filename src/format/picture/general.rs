//! The formats that have no cheaper way to a small picture than decoding all of it.

use std::io::Cursor;

use anyhow::{Error, Result, anyhow};
use image::codecs::hdr::HdrDecoder;
use image::codecs::tga::TgaDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, Limits};

use super::{Content, Conversion, Decoder, EXTENSIONS, MOST_BYTES, Pixels, bytes_mut, check_memory, damaged};
use crate::frame::Size;

pub struct General<'a>(Box<dyn ImageDecoder + 'a>);

impl<'a> General<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(b"#?") {
            // The strict reader takes only one of the names that Radiance files begin with.
            return Ok(Self(Box::new(HdrDecoder::new_nonstrict(bytes).map_err(explain)?)));
        }
        let Ok(format) = image::guess_format(bytes) else {
            // TGA has no signature: only its kinds of colour map and of picture tell it from other files.
            let tga = matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]).then(|| TgaDecoder::new(Cursor::new(bytes)).ok());
            let unknown = || anyhow!("it is not a picture of a known format; use one of: {}", EXTENSIONS.join(", "));
            return Ok(Self(Box::new(tga.flatten().ok_or_else(unknown)?)));
        };
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(MOST_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits);
        // This decoder fills in whatever is missing from a lossy picture.
        if let Some(length) = bytes.strip_prefix(b"RIFF").and_then(|rest| rest.first_chunk())
            && u32::from_le_bytes(*length) as usize > bytes.len() - 7
        {
            return Err(damaged("it is shorter than its header says"));
        }
        Ok(Self(Box::new(reader.into_decoder().map_err(explain)?)))
    }
}

impl Decoder for General<'_> {
    fn size(&self) -> Size {
        let (width, height) = self.0.dimensions();
        Size::new(width, height)
    }

    fn orientation(&mut self) -> Orientation {
        self.0.orientation().unwrap_or(Orientation::NoTransforms)
    }

    fn conversion(&mut self) -> Option<Conversion> {
        Conversion::from_icc(&self.0.icc_profile().ok()??, self.0.color_type())
    }

    fn read(self: Box<Self>, _: Content, _: Size) -> Result<Pixels> {
        check_memory(self.size(), self.0.color_type())?;
        let mut image = DynamicImage::from_decoder(self.0).map_err(explain)?;
        if matches!(image, DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_)) {
            // One NaN or infinity would spread through every filter that touches it.
            for value in bytemuck::cast_slice_mut::<_, f32>(bytes_mut(&mut image)) {
                if !value.is_finite() {
                    *value = if *value > 0.0 { half::f16::MAX.to_f32() } else { 0.0 };
                }
            }
        }
        Ok(image.into())
    }
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::Unsupported(cause) => anyhow!("the picture cannot be read ({cause}); save it as PNG or JPEG"),
        ImageError::Limits(_) => anyhow!("the picture is past the limit of 1 GiB; scale it down"),
        other => damaged(other),
    }
}
