//! JPEG, decoded at a half, a quarter or an eighth of its size when that is enough.

mod huffman;
mod plane;
mod reduced;
mod scan;
mod segments;

use std::borrow::Cow;

use anyhow::Result;
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, GrayImage, RgbImage};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::shrink::nearest;
use super::{Content, Conversion, Decoder, Pixels, damaged, profile};
use crate::frame::Size;
use crate::memory;

/// A half or a quarter is not averaged in linear light, and for a photo up to this size it saves little.
const SMALL_PHOTO: u64 = 1 << 21;

pub struct Jpeg<'a> {
    bytes: &'a [u8],
    header: JpegDecoder<ZCursor<&'a [u8]>>,
}

fn options() -> DecoderOptions {
    DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX)
}

impl<'a> Jpeg<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut header = JpegDecoder::new_with_options(ZCursor::new(bytes), options().set_strict_mode(false));
        header.decode_headers().map_err(damaged)?;
        Ok(Self { bytes, header })
    }

    fn space(&self) -> ColorSpace {
        self.header.input_colorspace().unwrap_or(ColorSpace::YCbCr)
    }

    /// Decodes every coefficient. Returns the picture, and how many times smaller than the file's it is.
    fn decode(&self, most_reduction: f64) -> Result<(DynamicImage, u8)> {
        let scales = [(8, JpegScale::Eighth), (4, JpegScale::Quarter), (2, JpegScale::Half)];
        let scale = (scales.into_iter()).find(|&(reduction, scale)| {
            f64::from(reduction) <= most_reduction && self.header.scaled_dimensions(scale).is_some()
        });
        let space = match self.space() {
            kept @ (ColorSpace::Luma | ColorSpace::CMYK | ColorSpace::YCCK) => kept,
            _ => ColorSpace::RGB,
        };
        // Only the strict decoder reports missing data, but it also refuses the harmless padding between segments.
        let bytes = segments::without_padding(self.bytes).map_or(Cow::Borrowed(self.bytes), Cow::Owned);
        let options = options().set_strict_mode(true).jpeg_set_out_colorspace(space).jpeg_set_scale(scale.map(|s| s.1));
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&*bytes), options);
        decoder.decode_headers().map_err(damaged)?;
        let (width, height) = decoder.output_dimensions().unwrap_or_default();
        let mut samples = memory::zeroed(decoder.output_buffer_size().unwrap_or(0));
        decoder.decode_into(&mut samples).map_err(damaged)?;
        if space.num_components() == 4 {
            to_inks(&mut samples, space);
            samples = profile::print(&samples, self.header.icc_profile().as_deref());
        }
        let image = match space {
            ColorSpace::Luma => GrayImage::from_raw(width as u32, height as u32, samples).map(Into::into),
            _ => RgbImage::from_raw(width as u32, height as u32, samples).map(Into::into),
        };
        Ok((image.ok_or_else(|| damaged("it has too few samples"))?, scale.map_or(1, |(reduction, _)| reduction)))
    }
}

impl Decoder for Jpeg<'_> {
    fn size(&self) -> Size {
        let (width, height) = self.header.dimensions().unwrap_or_default();
        Size::new(width as u32, height as u32)
    }

    fn orientation(&mut self) -> Orientation {
        self.header.exif().and_then(|exif| Orientation::from_exif_chunk(exif)).unwrap_or(Orientation::NoTransforms)
    }

    fn conversion(&mut self) -> Option<Conversion> {
        let color = if self.space() == ColorSpace::Luma { ColorType::L8 } else { ColorType::Rgb8 };
        Conversion::from_icc(&self.header.icc_profile()?, color)
    }

    fn read(self: Box<Self>, content: Content, least: Size) -> Result<Pixels> {
        let size = self.size();
        // Every block takes at least a bit, which bounds the memory that a header can ask for.
        if size.pixels() / 64 > self.bytes.len() as u64 * 8 {
            return Err(damaged(format!("it is far too short for {size} pixels")));
        }
        let ratio =
            (f64::from(size.width) / f64::from(least.width)).min(f64::from(size.height) / f64::from(least.height));
        // A photo's sharp filter needs more pixels than it gives.
        let (quick, general) = match content {
            Content::Photo if size.pixels() <= SMALL_PHOTO => (None, 1.0),
            Content::Photo => ((ratio >= 10.0).then_some(8), ratio / 1.9),
            _ => ([8, 4].into_iter().find(|&reduction| f64::from(reduction) <= ratio), ratio),
        };
        let quick =
            quick.filter(|_| matches!(self.space(), ColorSpace::Luma | ColorSpace::YCbCr)).and_then(|reduction| {
                let request = reduced::Request { reduction, ratio, linear_light: content != Content::Data };
                Some((reduced::decode(self.bytes, size, request)?, reduction))
            });
        let (image, reduction) = quick.map_or_else(|| self.decode(general), Ok)?;
        Ok(Pixels { image, extent: [size.width, size.height].map(|side| f64::from(side) / f64::from(reduction)) })
    }
}

/// JFIF's conversion.
#[inline(always)]
fn rgb_of([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) = (f32::from(luma), f32::from(blue) - 128.0, f32::from(red) - 128.0);
    let rgb = [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue];
    rgb.map(|level| nearest(level * (1.0 / 255.0), 255.0) as u8)
}

/// Adobe's convention, which every writer follows, stores 255 for no ink. YCCK inverts three of them again.
fn to_inks(samples: &mut [u8], space: ColorSpace) {
    for [colors @ .., black] in samples.as_chunks_mut::<4>().0 {
        *colors = if space == ColorSpace::YCCK { rgb_of(*colors) } else { colors.map(|level| !level) };
        *black = !*black;
    }
}
