//! Picture files, decoded at no more than the size that is needed.

pub mod alpha;
mod dds;
mod error;
mod exr;
mod general;
mod inflate;
mod jpeg;
mod ktx2;
mod map;
mod png;
mod profile;
mod quick_png;
mod shrink;
mod tiff;

use std::iter::successors;

use anyhow::{Result, bail};
use image::metadata::Orientation;
use image::{DynamicImage, RgbaImage};

pub use crate::assets::PICTURE_EXTENSIONS as EXTENSIONS;
use crate::color::is_linear;
use crate::frame::Size;
use crate::sync::Mutex;
pub use error::{TooLarge, is_out_of_memory};
pub use map::{decode_map, size_of_map};
use profile::Conversion;
pub(crate) use quick_png::Bands as PngRows;

/// Larger pictures that have to be held whole are decoded one at a time, so that their memory does not add up.
const MAX_CONCURRENT: Size = Size::square(4096);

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
///
/// Channels keep their depth. Integers have straight alpha. Floats are premultiplied linear light, as in OpenEXR.
pub fn decode(bytes: &[u8], content: Content, bounds: Size) -> Result<DynamicImage> {
    let mut decoder = open(bytes)?;
    let stored = decoder.size();
    static LARGE: Mutex<()> = Mutex::new(());
    let _turn = (stored.pixels() > MAX_CONCURRENT.pixels() && !decoder.streams()).then(|| LARGE.lock());
    let (orientation, conversion) = match content {
        Content::Photo => (decoder.orientation(), decoder.conversion()),
        _ => (Orientation::NoTransforms, None),
    };
    let size = turned(turned(stored, orientation).shrunk_into(bounds), orientation);
    // Converting the few pixels that are left is quicker, but shrinking takes them to be on sRGB's curve.
    let (early, late) = if conversion.as_ref().is_some_and(Conversion::changes_curve) {
        (conversion, None)
    } else {
        (None, conversion)
    };
    let mut pixels = decoder.read(content, if early.is_some() { stored } else { size })?;
    make_finite(&mut pixels.image);
    if let Some(conversion) = early {
        pixels.image = conversion.apply(pixels.image)?;
    }
    let Pixels { mut image, extent } = pixels;
    if Size::of(&image) != size {
        image = shrink::shrunk(&image, extent, content, size);
    }
    if let Some(conversion) = late {
        image = conversion.apply(image)?;
    }
    image.apply_orientation(orientation);
    Ok(image)
}

/// Decodes a picture's own numbers, NaN and infinity among them.
pub(crate) fn decode_as_stored(bytes: &[u8]) -> Result<DynamicImage> {
    let decoder = open(bytes)?;
    let size = decoder.size();
    Ok(decoder.read(Content::Data, size)?.image)
}

/// One NaN or infinity would spread through every filter that touches it.
fn make_finite(image: &mut DynamicImage) {
    if is_linear(image) {
        for value in bytemuck::cast_slice_mut::<_, f32>(bytes_mut(image)) {
            if !value.is_finite() {
                *value = if *value > 0.0 { half::f16::MAX.to_f32() } else { 0.0 };
            }
        }
    }
}

/// A decoded photo, shrunk further to fit inside `bounds`.
pub(crate) fn shrink_into(image: DynamicImage, bounds: Size) -> DynamicImage {
    let (own, size) = (Size::of(&image), Size::of(&image).shrunk_into(bounds));
    if size == own { image } else { shrink::shrunk(&image, extent_of(own), Content::Photo, size) }
}

/// The texels of each mip level of a map, down to a single one. On the CPU, GL would compile a shader to make them.
pub(crate) fn mip_chain(top: RgbaImage, content: Content) -> Vec<Vec<u8>> {
    let halved = |level: &DynamicImage| {
        let size = Size::of(level);
        let half = Size::new((size.width / 2).max(1), (size.height / 2).max(1));
        (half != size).then(|| shrink::shrunk(level, extent_of(size), content, half))
    };
    successors(Some(top.into()), halved).map(DynamicImage::into_bytes).collect()
}

/// The size of a picture as it is stored, before any EXIF turn, from its header alone.
pub fn size_of(bytes: &[u8]) -> Result<Size> {
    Ok(open(bytes)?.size())
}

/// A file whose header has been read.
trait Decoder {
    fn size(&self) -> Size;

    fn orientation(&mut self) -> Orientation {
        Orientation::NoTransforms
    }

    /// How to get to sRGB, if the picture is in another colour space.
    fn conversion(&mut self) -> Option<Conversion> {
        None
    }

    /// Whether it can give a small picture without holding the large one.
    fn streams(&self) -> bool {
        false
    }

    /// The pixels, at any size from `least` to their own.
    fn read(self: Box<Self>, content: Content, least: Size) -> Result<Pixels>;
}

struct Pixels {
    image: DynamicImage,
    /// The width and height that the picture covers. A reduced JPEG ends part of the way through a pixel.
    extent: [f64; 2],
}

impl From<DynamicImage> for Pixels {
    fn from(image: DynamicImage) -> Self {
        Self { extent: extent_of(Size::of(&image)), image }
    }
}

fn extent_of(size: Size) -> [f64; 2] {
    [size.width.into(), size.height.into()]
}

fn open(bytes: &[u8]) -> Result<Box<dyn Decoder + '_>> {
    let decoder: Box<dyn Decoder> = match bytes {
        [0xff, 0xd8, ..] => Box::new(jpeg::Jpeg::open(bytes)?),
        [0x89, b'P', b'N', b'G', ..] => Box::new(png::Png::open(bytes)?),
        [0xab, b'K', b'T', b'X', ..] => Box::new(ktx2::Ktx2::open(bytes)?),
        [b'D', b'D', b'S', b' ', ..] => Box::new(dds::Dds::open(bytes)?),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Box::new(tiff::Tiff::open(bytes)?),
        [b'8', b'B', b'P', b'S', ..] => {
            bail!("PSD is not read; save it as a PNG of the same name, which a model will use")
        }
        _ => Box::new(general::General::open(bytes)?),
    };
    error::check_size(decoder.size())?;
    Ok(decoder)
}

fn turned(size: Size, orientation: Orientation) -> Size {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    match orientation {
        Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH => Size::new(size.height, size.width),
        _ => size,
    }
}

/// The picture's bytes, whatever its type of pixel.
pub(crate) fn bytes_mut(image: &mut DynamicImage) -> &mut [u8] {
    use bytemuck::cast_slice_mut as cast;
    match image {
        DynamicImage::ImageLuma8(pixels) => pixels,
        DynamicImage::ImageLumaA8(pixels) => pixels,
        DynamicImage::ImageRgb8(pixels) => pixels,
        DynamicImage::ImageRgba8(pixels) => pixels,
        DynamicImage::ImageLuma16(pixels) => cast(pixels),
        DynamicImage::ImageLumaA16(pixels) => cast(pixels),
        DynamicImage::ImageRgb16(pixels) => cast(pixels),
        DynamicImage::ImageRgba16(pixels) => cast(pixels),
        DynamicImage::ImageRgb32F(pixels) => cast(pixels),
        DynamicImage::ImageRgba32F(pixels) => cast(pixels),
        _ => &mut [],
    }
}
