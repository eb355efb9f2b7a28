//! Picture files.

pub(crate) mod quick_png;

use std::io::Cursor;

use anyhow::Result;
use image::{DynamicImage, ImageDecoder, ImageReader};

use crate::frame::Size;

/// The extensions of picture files, in lower case.
pub const EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "webp", "gif", "bmp", "tga", "hdr", "exr"];

/// What a picture's numbers mean, which decides how it is decoded and scaled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    /// Something to look at: turned upright by EXIF, converted to sRGB and scaled in linear light.
    Photo,
    /// A model's colour map: EXIF and colour profiles are ignored, as glTF requires.
    ColorMap,
    /// A model's other maps: every channel is a number of its own.
    Data,
}

/// Decodes a picture at its own size, or shrunk to fit inside `bounds`. The top row is first.
pub fn decode(bytes: &[u8], content: Content, bounds: Size) -> Result<DynamicImage> {
    let mut decoder = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    if content == Content::Photo {
        image.apply_orientation(orientation);
    }
    let size = Size::of(&image).shrunk_into(bounds);
    Ok(if size == Size::of(&image) { image } else { image.thumbnail_exact(size.width, size.height) })
}
