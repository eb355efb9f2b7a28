//! The formats that have no cheaper way to a small picture than decoding all of it.

use std::io::{Cursor, ErrorKind};

use anyhow::{Error, Result, anyhow};
use image::codecs::hdr::HdrDecoder;
use image::codecs::tga::TgaDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::error::{MAX_BYTES, check_memory, damaged, out_of_memory, past_decoder_limit, unsupported};
use super::{Content, Conversion, Decoder, EXTENSIONS, Pixels, alpha, exr};
use crate::frame::Size;

pub struct General<'a> {
    decoder: Box<dyn ImageDecoder + 'a>,
    premultiplied: bool,
}

impl<'a> General<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(b"#?") {
            // The strict reader takes only one of the names that Radiance files begin with.
            return Ok(Self {
                decoder: Box::new(HdrDecoder::new_nonstrict(bytes).map_err(explain)?),
                premultiplied: false,
            });
        }
        let Ok(format) = image::guess_format(bytes) else {
            // TGA has no signature: only its kinds of colour map and of picture tell it from other files.
            let tga = matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]).then(|| TgaDecoder::new(Cursor::new(bytes)).ok());
            let unknown = || anyhow!("it is not a picture of a known format; use one of: {}", EXTENSIONS.join(", "));
            return Ok(Self { decoder: Box::new(tga.flatten().ok_or_else(unknown)?), premultiplied: false });
        };
        let mut limits = Limits::no_limits();
        limits.max_alloc = Some(MAX_BYTES);
        let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
        reader.limits(limits);
        // The WebP decoder can fill in what is missing from a lossy picture.
        if let Some(length) = bytes.strip_prefix(b"RIFF").and_then(|rest| rest.first_chunk())
            && u32::from_le_bytes(*length) as usize > bytes.len() - 7
        {
            return Err(damaged("it is shorter than its header says"));
        }
        if format == ImageFormat::OpenExr {
            exr::check_sizes(bytes)?;
        }
        let premultiplied = format == ImageFormat::OpenExr;
        Ok(Self { decoder: Box::new(reader.into_decoder().map_err(explain)?), premultiplied })
    }
}

impl Decoder for General<'_> {
    fn size(&self) -> Size {
        let (width, height) = self.decoder.dimensions();
        Size::new(width, height)
    }

    fn orientation(&mut self) -> Orientation {
        self.decoder.orientation().unwrap_or(Orientation::NoTransforms)
    }

    fn conversion(&mut self) -> Option<Conversion> {
        Conversion::from_icc(&self.decoder.icc_profile().ok()??, self.decoder.color_type())
    }

    fn read(self: Box<Self>, _: Content, _: Size) -> Result<Pixels> {
        check_memory(self.size(), self.decoder.color_type())?;
        let mut image = DynamicImage::from_decoder(self.decoder).map_err(explain)?;
        alpha::normalize_alpha(&mut image, self.premultiplied);
        Ok(image.into())
    }
}

fn explain(error: ImageError) -> Error {
    match error {
        ImageError::Unsupported(cause) => unsupported(cause),
        ImageError::Limits(_) => past_decoder_limit(),
        ImageError::IoError(cause) if cause.kind() == ErrorKind::OutOfMemory => out_of_memory(),
        other => damaged(other),
    }
}
