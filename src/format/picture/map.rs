//! A model's pictures.

use anyhow::Result;
use image::DynamicImage;

use super::Content;
use crate::frame::Size;
use crate::world::EncodedImage;

/// As [`size_of`](super::size_of).
pub fn size_of_map(image: &EncodedImage) -> Result<Size> {
    super::size_of(&image.bytes)
}

/// As [`decode`](super::decode).
pub fn decode_map(image: &EncodedImage, content: Content, bounds: Size) -> Result<DynamicImage> {
    super::decode(&image.bytes, content, bounds)
}
