//! The textures behind channels.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use image::{ColorType, DynamicImage};

use super::options::ChannelSource;
use super::project::{Channel, ChannelInput};
use crate::assets::Assets;
use crate::color::{is_linear, linear_to_srgb, recoded};
use crate::frame::Size;
use crate::input::texture::{MAX_TEXTURE, read_picture, stacked, texture_of};
use crate::plan::{Dimension, Format, Texture};

const KEYBOARD: Size = Size::new(256, 3);

/// The texture of any channel but a buffer. `media` is the folder with the stock pictures.
pub fn load(channel: &Channel, number: usize, media: &Path, assets: &Assets) -> Result<Texture> {
    let flat = |label: &str, size: Size, cube: bool| {
        let dimension = if cube { Dimension::Cube } else { Dimension::Flat };
        let levels = vec![vec![0; size.pixels() as usize * dimension.layers(0) as usize]];
        Texture { label: label.to_owned(), size, format: Format::R8, dimension, levels }
    };
    let read = |path: &Path| read_picture(path, MAX_TEXTURE, assets);
    let read_stock = |reference: &Path| read(&find_stock(reference, number, media, assets)?);
    match &channel.input {
        ChannelInput::Given(ChannelSource::Keyboard) => Ok(flat("the keyboard", KEYBOARD, false)),
        ChannelInput::Given(ChannelSource::Picture(path)) => Ok(picture(path, read(path)?, channel)),
        ChannelInput::Given(ChannelSource::Cube(path)) => cube(path, channel, &read),
        ChannelInput::Stock { reference, cube: true } => cube(reference.as_ref(), channel, &read_stock),
        ChannelInput::Stock { reference, cube: false } => {
            let image = read_stock(reference.as_ref())?;
            let is_grey = image.color() == ColorType::L8 && !channel.srgb;
            let mut texture = picture(reference.as_ref(), image, channel);
            // The site gives its grey pictures only a red channel.
            if is_grey {
                texture.levels[0].chunks_exact_mut(4).for_each(|pixel| pixel[1..3].fill(0));
            }
            Ok(texture)
        }
        _ => Ok(flat("an empty channel", Size::square(1), channel.is_cube)),
    }
}

/// Looks under the site's own folders, and then directly in `media`.
fn find_stock(reference: &Path, number: usize, media: &Path, assets: &Assets) -> Result<PathBuf> {
    let reference = reference.to_string_lossy();
    let relative = reference.trim_start_matches('/');
    for candidate in [relative, relative.trim_start_matches("media/")] {
        if let Some(path) = assets.locate(media, media, candidate)? {
            return Ok(path);
        }
    }
    bail!(
        "the texture {} is not in {}; save it from Shadertoy and pass its folder as --media DIR, or pass another \
         picture as --channel{number} FILE",
        reference.escape_debug(),
        media.display()
    )
}

fn picture(path: &Path, mut image: DynamicImage, channel: &Channel) -> Texture {
    if channel.vflip {
        image.apply_orientation(image::metadata::Orientation::FlipVertical);
    }
    let label = path.display().to_string();
    match (is_linear(&image), channel.srgb) {
        (false, true) => Texture { format: Format::Srgb8, ..texture_of(label, image.into_rgba8().into(), false) },
        // Shaders take and give sRGB values, whatever the file holds.
        (true, false) => texture_of(label, recoded(image.into_rgba32f(), linear_to_srgb), false),
        _ => texture_of(label, image, false),
    }
}

/// The file of one of the six faces of the cube map that starts with `first`.
pub fn face_path(first: &Path, index: usize) -> PathBuf {
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    name.push(if index == 0 { ".".to_owned() } else { format!("_{index}.") });
    name.push(first.extension().unwrap_or_default());
    first.with_file_name(name)
}

fn cube(first: &Path, channel: &Channel, read: &dyn Fn(&Path) -> Result<DynamicImage>) -> Result<Texture> {
    let face = |index: usize| {
        let path = face_path(first, index);
        let image = read(&path).context("a cube map takes six files, NAME.EXT and NAME_1.EXT to NAME_5.EXT")?;
        anyhow::Ok(picture(&path, image, channel))
    };
    // Turning the cube over swaps its top and bottom too.
    let order = if channel.vflip { [0, 1, 3, 2, 4, 5] } else { [0, 1, 2, 3, 4, 5] };
    stacked(Dimension::Cube, order.into_iter().map(face))
}
