//! A model's pictures, of which a UDIM set is one.

use anyhow::Result;
use image::imageops::{self, FilterType};
use image::{DynamicImage, RgbaImage};
use rayon::prelude::*;

use super::{Content, alpha};
use crate::color::{is_linear, linear_to_srgb, recoded};
use crate::frame::Size;
use crate::world::{EncodedImage, Tile};

/// The most that a set's tiles take up side by side.
const MAX_SET: Size = Size::square(16_384);

/// As [`size_of`](super::size_of).
pub fn size_of_map(image: &EncodedImage) -> Result<Size> {
    if image.tiles.is_empty() {
        return super::size_of(&image.bytes);
    }
    let (grid, cell) = layout(&image.tiles, MAX_SET)?;
    Ok(Size::new(grid.width * cell.width, grid.height * cell.height))
}

/// As [`decode`](super::decode), but a colour map's alpha is always straight.
pub fn decode_map(image: &EncodedImage, content: Content, bounds: Size) -> Result<DynamicImage> {
    if image.tiles.is_empty() {
        decode_one(&image.bytes, content, bounds)
    } else {
        stitch(&image.tiles, content, bounds)
    }
}

fn decode_one(bytes: &[u8], content: Content, bounds: Size) -> Result<DynamicImage> {
    let image = super::decode(bytes, content, bounds)?;
    Ok(if content == Content::Data { image } else { alpha::straightened(image) })
}

/// A set's columns and rows, and the size of each tile when all must fit inside `bounds`.
fn layout(tiles: &[Tile], bounds: Size) -> Result<(Size, Size)> {
    let widest = |a: Size, b: Size| Size::new(a.width.max(b.width), a.height.max(b.height));
    let (mut grid, mut cell) = (Size::square(1), Size::square(1));
    for tile in tiles {
        grid = widest(grid, Size::new(tile.column + 1, tile.row + 1));
        cell = widest(cell, super::size_of(&tile.bytes)?);
    }
    let bounds = bounds.shrunk_into(MAX_SET);
    Ok((grid, cell.shrunk_into(Size::new(bounds.width / grid.width, bounds.height / grid.height))))
}

fn stitch(tiles: &[Tile], content: Content, bounds: Size) -> Result<DynamicImage> {
    let (grid, cell) = layout(tiles, bounds)?;
    let decode = |tile: &Tile| {
        let mut image = decode_one(&tile.bytes, content, cell)?;
        let has_alpha = image.color().has_alpha();
        if content != Content::Data && is_linear(&image) {
            image = recoded(image.into_rgba32f(), linear_to_srgb);
        }
        if Size::of(&image) != cell {
            image = image.resize_exact(cell.width, cell.height, FilterType::Triangle);
        }
        Ok((image.into_rgba8(), has_alpha))
    };
    let decoded = tiles.par_iter().map(decode).collect::<Result<Vec<_>>>()?;
    // The first tile's mean suits a gap in any kind of map.
    let plain = imageops::resize(&decoded[0].0, 1, 1, FilterType::Triangle)[(0, 0)];
    let mut whole = RgbaImage::from_pixel(grid.width * cell.width, grid.height * cell.height, plain);
    for (tile, (pixels, _)) in tiles.iter().zip(&decoded) {
        imageops::replace(&mut whole, pixels, (tile.column * cell.width).into(), (tile.row * cell.height).into());
    }
    let whole = DynamicImage::from(whole);
    Ok(if decoded.iter().any(|(_, has_alpha)| *has_alpha) { whole } else { whole.into_rgb8().into() })
}
