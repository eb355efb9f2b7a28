//! JPEG, decoded at a half, a quarter or an eighth of its size when that is enough.

use std::borrow::Cow;

use anyhow::{Error, Result};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage, GrayImage, RgbImage};
use memchr::memchr_iter;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale, SampleRatios};

use super::error::{check_memory, damaged, out_of_memory};
use super::{Content, Conversion, Decoder, Pixels, profile};
use crate::frame::Size;
use crate::memory;

/// A reduced picture is not averaged in linear light, and for a photo up to this size it saves little.
const SMALL_PHOTO: u64 = 1 << 21;
/// How many pixels a photo's sharp filter needs, along a side, for each that it gives.
const FILTER_MARGIN: f64 = 1.9;

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;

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
        header.decode_headers().map_err(explain)?;
        Ok(Self { bytes, header })
    }

    fn space(&self) -> ColorSpace {
        self.header.input_colorspace().unwrap_or(ColorSpace::YCbCr)
    }

    fn color(&self) -> ColorType {
        if self.space() == ColorSpace::Luma { ColorType::L8 } else { ColorType::Rgb8 }
    }

    /// Returns the picture, and how many times smaller than the file's it is.
    fn decode(&self, max_reduction: f64) -> Result<(DynamicImage, u8)> {
        let scales = [(8, JpegScale::Eighth), (4, JpegScale::Quarter), (2, JpegScale::Half)];
        let scale = (scales.into_iter()).find(|&(reduction, scale)| {
            f64::from(reduction) <= max_reduction && self.header.scaled_dimensions(scale).is_some()
        });
        let space = match self.space() {
            kept @ (ColorSpace::Luma | ColorSpace::CMYK | ColorSpace::YCCK) => kept,
            _ => ColorSpace::RGB,
        };
        // Only the strict decoder reports missing data, but it also refuses the harmless padding between segments.
        let bytes = without_padding(self.bytes);
        let options = options().set_strict_mode(true).jpeg_set_out_colorspace(space).jpeg_set_scale(scale.map(|s| s.1));
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(&*bytes), options);
        decoder.decode_headers().map_err(explain)?;
        let (width, height) = decoder.output_dimensions().unwrap_or_default();
        let color = if space.num_components() == 4 { ColorType::Rgba8 } else { self.color() };
        check_memory(Size::new(width as u32, height as u32), color)?;
        let mut samples = memory::zeroed(decoder.output_buffer_size().unwrap_or(0));
        decoder.decode_into(&mut samples).map_err(explain)?;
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
        Conversion::from_icc(&self.header.icc_profile()?, self.color())
    }

    fn streams(&self) -> bool {
        self.header.buffers_all_coefficients() == Some(false)
    }

    fn read(self: Box<Self>, content: Content, least: Size) -> Result<Pixels> {
        let size = self.size();
        // Every block takes at least a bit, which bounds the memory that a header can ask for.
        if size.pixels() / 64 > self.bytes.len() as u64 * 8 {
            return Err(damaged(format!("it is far too short for {size} pixels")));
        }
        let ratio =
            (f64::from(size.width) / f64::from(least.width)).min(f64::from(size.height) / f64::from(least.height));
        let sampling = self.header.info().map(|info| info.sample_ratio);
        let (image, reduction) = self.decode(match content {
            Content::Photo if size.pixels() <= SMALL_PHOTO => 1.0,
            Content::Photo => ratio / FILTER_MARGIN,
            // With colour halved along one axis only, an eighth has one colour sample for two pixels.
            _ if matches!(sampling, Some(SampleRatios::H | SampleRatios::V)) => ratio.min(4.0),
            _ => ratio,
        })?;
        Ok(Pixels { image, extent: [size.width, size.height].map(|side| f64::from(side) / f64::from(reduction)) })
    }
}

fn explain(error: DecodeErrors) -> Error {
    match error {
        DecodeErrors::FormatStatic(cause) if cause.starts_with("Could not allocate") => out_of_memory(),
        other => damaged(other),
    }
}

/// The file without the stray bytes between its segments.
fn without_padding(file: &[u8]) -> Cow<'_, [u8]> {
    // Stuffed zeros, fill bytes and restart markers are passed over.
    let next_marker = |from: usize| {
        let mut candidates = memchr_iter(0xff, file.get(from..)?).map(|at| from + at);
        candidates.find(|at| !matches!(file.get(at + 1), None | Some(0 | 0xd0..=0xd7 | 0xff)))
    };
    let (mut segments, mut end, mut is_padded) = (vec![&file[..2]], 2, false);
    while let Some(start) = next_marker(end) {
        is_padded |= start > end;
        let length = file[start + 2..].first_chunk().map_or(0, |length| usize::from(u16::from_be_bytes(*length)));
        end = match file[start + 1] {
            START_OF_SCAN => next_marker(start + 2 + length).unwrap_or(file.len()),
            END_OF_IMAGE => file.len(),
            _ => file.len().min(start + 2 + length),
        };
        segments.push(&file[start..end]);
    }
    if is_padded { segments.concat().into() } else { file.into() }
}

/// JFIF's conversion.
fn rgb_of([luma, blue, red]: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) = (f32::from(luma), f32::from(blue) - 128.0, f32::from(red) - 128.0);
    let rgb = [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue];
    rgb.map(|level| (level + 0.5) as u8)
}

/// Adobe's convention, which every writer follows, stores 255 for no ink. YCCK inverts three of them again.
fn to_inks(samples: &mut [u8], space: ColorSpace) {
    for [colors @ .., black] in samples.as_chunks_mut::<4>().0 {
        *colors = if space == ColorSpace::YCCK { rgb_of(*colors) } else { colors.map(|level| !level) };
        *black = !*black;
    }
}
