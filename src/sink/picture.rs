//! Still pictures.

use std::io::Cursor;

use anyhow::{Context, Result};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat};

use super::Format;

/// Encodes one picture. `quality` runs from 1 to 100, and only JPEG uses it.
pub fn encode_picture(image: &DynamicImage, format: Format, quality: Option<u8>) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    match format {
        Format::Jpeg => image.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, quality.unwrap_or(90)))?,
        _ => {
            let still = ImageFormat::from_extension(format.extension());
            image.write_to(&mut bytes, still.with_context(|| format!("{format} is not a picture format"))?)?
        }
    }
    Ok(bytes.into_inner())
}
