//! Turns pictures into textures.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytemuck::cast_slice;
use image::{ColorType, DynamicImage, Primitive};

use crate::assets::Assets;
use crate::color::{recoded, srgb_to_linear};
use crate::format::picture::{self, Content, alpha};
use crate::frame::Size;
use crate::plan::{Dimension, Format, Texture};

/// Larger pictures are shrunk to this, which drivers of the last decade all take.
pub const MAX_TEXTURE: Size = Size::square(16_384);

/// Reads a picture file, upright and inside `bounds`.
pub fn read_picture(path: &Path, bounds: Size, assets: &Assets) -> Result<DynamicImage> {
    decode_picture(&assets.bytes(path)?, path, bounds)
}

/// As [`read_picture`], for bytes that are the file at `path` or are held in it.
pub fn decode_picture(bytes: &[u8], path: &Path, bounds: Size) -> Result<DynamicImage> {
    picture::decode(bytes, Content::Photo, bounds)
        .with_context(|| format!("cannot read the picture {}", path.display()))
}

pub fn is_opaque(image: &DynamicImage) -> bool {
    match image {
        _ if !image.color().has_alpha() => true,
        DynamicImage::ImageRgba8(pixels) => pixels.pixels().all(|pixel| pixel[3] == u8::MAX),
        _ => image.to_rgba16().pixels().all(|pixel| pixel[3] == u16::MAX),
    }
}

/// A texture that is upright where v = 0 is the bottom, as in GL. It keeps the picture's precision.
pub fn upright_texture(label: &str, image: &DynamicImage, premultiplied: bool) -> Texture {
    texture_of(label, image.flipv(), premultiplied)
}

/// A texture with the picture's first row at v = 0. Floats are premultiplied already, and stay so.
pub fn texture_of(label: impl Into<String>, image: DynamicImage, premultiplied: bool) -> Texture {
    let (size, scale) = (Size::of(&image), premultiplied && image.color().has_alpha());
    let (format, bytes) = match image.color() {
        ColorType::Rgb32F | ColorType::Rgba32F => (Format::Rgba32f, cast_slice(image.into_rgba32f().as_raw()).to_vec()),
        ColorType::L16 | ColorType::La16 | ColorType::Rgb16 | ColorType::Rgba16 => {
            let channels = weighted(image.into_rgba16().into_raw(), scale, |x| (x + 0.5) as u16);
            (Format::Rgba16, cast_slice(&channels).to_vec())
        }
        _ => (Format::Rgba8, weighted(image.into_rgba8().into_raw(), scale, |x| (x + 0.5) as u8)),
    };
    Texture { label: label.into(), size, format, dimension: Dimension::Flat, levels: vec![bytes] }
}

/// A [`texture_of`] a picture that shaders sample in linear light.
pub fn decoded_texture(label: &str, image: &DynamicImage, premultiplied: bool) -> Texture {
    match image.color().bytes_per_pixel() / image.color().channel_count() {
        1 if !premultiplied => Texture { format: Format::Srgb8, ..texture_of(label, image.clone(), false) },
        // GL decodes only eight bits, and alpha must weigh the light rather than its encoding.
        1 | 2 => {
            let light = recoded(image.to_rgba32f(), srgb_to_linear);
            texture_of(label, if premultiplied { alpha::premultiplied(light) } else { light }, premultiplied)
        }
        _ => texture_of(label, image.clone(), premultiplied),
    }
}

/// One texture of several flat ones, of which there is at least one.
pub fn stacked(dimension: Dimension, mut layers: impl Iterator<Item = Result<Texture>>) -> Result<Texture> {
    let mut all = Texture { dimension, ..layers.next().context("there is no picture; name one")?? };
    let is_square = all.size.width == all.size.height;
    ensure!(
        is_square || dimension != Dimension::Cube,
        "{} is {}; make the faces of a cube map squares",
        all.label,
        all.size
    );
    for layer in layers {
        let Texture { label, size, format, mut levels, .. } = layer?;
        let (first, own) = (&all.label, all.size);
        ensure!(size == own, "{label} is {size} and {first} is {own}; make all faces or layers one size");
        ensure!(format == all.format, "{label} and {first} differ in bit depth; save them alike");
        all.levels[0].append(&mut levels[0]);
    }
    Ok(all)
}

/// RGBA channels, with colour multiplied by alpha if `by_alpha`.
fn weighted<T: Primitive + Into<f32>>(mut channels: Vec<T>, by_alpha: bool, store: fn(f32) -> T) -> Vec<T> {
    for pixel in channels.chunks_exact_mut(4).take_while(|_| by_alpha) {
        let alpha = pixel[3].into() / T::DEFAULT_MAX_VALUE.into();
        pixel[..3].iter_mut().for_each(|channel| *channel = store((*channel).into() * alpha));
    }
    channels
}
