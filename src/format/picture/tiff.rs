//! TIFF. The `tiff` crate gives the samples, and their meaning is worked out here.
//!
//! Left to itself, the crate refuses palettes, scrambles predicted rows whose extra samples it drops, and fails on some
//! tiles that overhang the picture. So every file is put to it as a column of whole tiles of many-sampled grey.

use std::io::Cursor;

use anyhow::{Error, Result, ensure};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage};
use tiff::TiffError;
use tiff::decoder::{ChunkType, DecodingResult, Limits};
use tiff::tags::{ByteOrder, PhotometricInterpretation as Space, Tag};

use super::error::{MAX_BYTES, check_memory, damaged, past_decoder_limit, unsupported};
use super::{Content, Conversion, Decoder, Pixels, alpha, bytes_mut};
use crate::frame::Size;

// The kinds of extra sample.
const UNSPECIFIED: u16 = 0;
const ASSOCIATED: u16 = 1;
const UNASSOCIATED: u16 = 2;

pub struct Tiff<'a> {
    bytes: &'a [u8],
    tags: tiff::decoder::Decoder<Cursor<&'a [u8]>>,
    size: Size,
    /// The whole picture, if it is in strips.
    tile: Size,
    space: Space,
    bits: usize,
    /// How many samples of a pixel give its colour.
    colors: usize,
    /// The kinds of those that follow.
    extras: Vec<u16>,
    /// All reds, then all greens, then all blues.
    palette: Vec<u16>,
}

impl<'a> Tiff<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut tags = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(explain)?;
        let (width, height) = tags.dimensions().map_err(explain)?;
        let mut list = |tag| tags.get_tag_u16_vec(tag).unwrap_or_default();
        let (mut extras, palette) = (list(Tag::ExtraSamples), list(Tag::ColorMap));
        let [space, bits, samples, fill_order] =
            [Tag::PhotometricInterpretation, Tag::BitsPerSample, Tag::SamplesPerPixel, Tag::FillOrder]
                .map(|tag| list(tag).first().copied().unwrap_or(1));
        let (space, colors) = match Space::from_u16(space) {
            Some(space @ (Space::BlackIsZero | Space::WhiteIsZero | Space::RGBPalette)) => (space, 1),
            Some(space @ Space::RGB) => (space, 3),
            Some(space @ Space::CMYK) => (space, 4),
            _ => return Err(unsupported("its colours are not RGB, grey, CMYK or a palette")),
        };
        ensure!(fill_order == 1, unsupported("its bits are in reverse order"));
        ensure!(bits.is_power_of_two(), unsupported(format!("its samples have {bits} bits")));
        let is_palette_whole = space != Space::RGBPalette || bits <= 16 && palette.len() == 3 << bits;
        ensure!(usize::from(samples) >= colors && is_palette_whole, damaged("some of its colours are missing"));
        // Some writers do not declare their alpha.
        extras.resize(usize::from(samples) - colors, UNASSOCIATED);
        let (wide, high) =
            if tags.get_chunk_type() == ChunkType::Tile { tags.chunk_dimensions() } else { (width, height) };
        Ok(Self {
            bytes,
            tags,
            size: Size::new(width, height),
            tile: Size::new(wide, high),
            space,
            bits: bits.into(),
            colors,
            extras,
            palette,
        })
    }

    /// Which extra sample is alpha. Photoshop leaves an alpha channel unspecified, and game engines use it.
    fn alpha(&self, content: Content) -> Option<usize> {
        let declared = self.extras.iter().position(|kind| [ASSOCIATED, UNASSOCIATED].contains(kind));
        declared.or((content != Content::Photo && self.extras.first() == Some(&UNSPECIFIED)).then_some(0))
    }

    fn is_premultiplied(&self) -> bool {
        self.alpha(Content::Photo).is_some_and(|extra| self.extras[extra] == ASSOCIATED)
    }

    fn color_type(&mut self, content: Content) -> ColorType {
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgb32F, Rgba8, Rgba16, Rgba32F};
        let is_float = self.tags.get_tag_u16_vec(Tag::SampleFormat).is_ok_and(|formats| formats.contains(&3));
        let is_grey = matches!(self.space, Space::BlackIsZero | Space::WhiteIsZero) && !self.is_premultiplied();
        let types = match (is_grey, self.bits) {
            _ if is_float => [Rgb32F, Rgba32F],
            (true, ..=8) => [L8, La8],
            (true, _) => [L16, La16],
            (false, ..=8) => [Rgb8, Rgba8],
            (false, _) => [Rgb16, Rgba16],
        };
        types[usize::from(self.alpha(content).is_some())]
    }

    /// How many tiles there are across, and how many rows all of a plane's tiles have together.
    fn grid(&self) -> (usize, usize) {
        let across = self.size.width.div_ceil(self.tile.width) as usize;
        (across, across * self.size.height.div_ceil(self.tile.height) as usize * self.tile.height as usize)
    }

    /// The file, with its first picture said to be grey and one tile wide.
    fn simplified(&mut self) -> Option<Vec<u8>> {
        let is_little = self.tags.byte_order() == ByteOrder::LittleEndian;
        let short = |value: u16| if is_little { value.to_le_bytes() } else { value.to_be_bytes() };
        // BigTIFF's counts and values are wider.
        let (head, field) = if self.bytes[2..4] == short(43) { (8, 8) } else { (2, 4) };
        let mut bytes = self.bytes.to_vec();
        let entries = bytes.get_mut(self.tags.ifd_pointer()?.0 as usize + head..)?;
        for (tag, value) in [
            (Tag::PhotometricInterpretation, Space::BlackIsZero.to_u16().into()),
            (Tag::ImageWidth, self.tile.width),
            (Tag::ImageLength, self.grid().1.try_into().ok()?),
        ] {
            let entry = entries.chunks_exact_mut(4 + 2 * field).find(|entry| entry[..2] == short(tag.to_u16()))?;
            entry[2..4].copy_from_slice(&short(tiff::tags::Type::LONG.to_u16()));
            entry[4 + field..][..4].copy_from_slice(&if is_little { value.to_le_bytes() } else { value.to_be_bytes() });
        }
        Some(bytes)
    }

    /// The samples, and whether each has a plane of its own.
    fn samples(&mut self) -> Result<(DecodingResult, bool)> {
        let mut limits = Limits::default();
        (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (MAX_BYTES as usize, MAX_BYTES as usize);
        let bytes = self.simplified().ok_or_else(|| damaged("its tags are cut short"))?;
        let mut decoder = tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
        // A tag that is repeated keeps its old value.
        let is_grey = matches!(decoder.colortype(), Ok(tiff::ColorType::Gray(_) | tiff::ColorType::Multiband { .. }));
        let is_column = decoder.dimensions().is_ok_and(|size| size == (self.tile.width, self.grid().1 as u32));
        ensure!(is_grey && is_column, damaged("its tags disagree"));
        let mut samples = DecodingResult::U8(Vec::new());
        let layout = decoder.read_image_to_buffer(&mut samples).map_err(explain)?;
        ensure!(samples.as_buffer(0).byte_len() >= layout.complete_len, past_decoder_limit());
        Ok((samples, layout.planes > 1))
    }

    /// Paints `image` from the samples, which `level` gives by their numbers, from 0 to 1.
    fn paint(&self, image: &mut DynamicImage, content: Content, is_planar: bool, level: impl Fn(usize) -> f32) {
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let (wide, high, (across, rows)) = (self.tile.width as usize, self.tile.height as usize, self.grid());
        let step = if is_planar { 1 } else { self.colors + self.extras.len() };
        // A row ends at a whole byte.
        let row = (wide * step * self.bits).next_multiple_of(8) / self.bits;
        let (plane, alpha) = (if is_planar { row * rows } else { 1 }, self.alpha(content));
        let (color, shades) = (image.color(), self.palette.len() / 3);
        let channels: &[usize] = if color.has_color() { &[0, 1, 2, 3] } else { &[0, 3] };
        let depth = usize::from(color.bytes_per_pixel() / color.channel_count());
        let starts = (0..height).flat_map(|y| (0..across).map(move |column| (y, column))).flat_map(|(y, column)| {
            let first = ((y / high * across + column) * high + y % high) * row;
            (0..wide.min(width - column * wide)).map(move |x| first + x * step)
        });
        for (start, pixel) in starts.zip(bytes_mut(image).chunks_exact_mut(color.bytes_per_pixel().into())) {
            let sample = |number: usize| level(start + number * plane);
            for (&channel, out) in channels.iter().zip(pixel.chunks_exact_mut(depth)) {
                let value = match self.space {
                    _ if channel == 3 => alpha.map_or(1.0, |extra| sample(self.colors + extra)),
                    Space::RGB => sample(channel),
                    Space::CMYK => (1.0 - sample(channel)) * (1.0 - sample(3)),
                    Space::RGBPalette => {
                        let shade = ((sample(0) * (shades - 1) as f32 + 0.5) as usize).min(shades - 1);
                        f32::from(self.palette[channel * shades + shade]) / 65535.0
                    }
                    Space::WhiteIsZero => 1.0 - sample(0),
                    _ => sample(0),
                };
                match depth {
                    1 => out[0] = (value * 255.0 + 0.5) as u8,
                    2 => out.copy_from_slice(&((value * 65535.0 + 0.5) as u16).to_ne_bytes()),
                    _ => out.copy_from_slice(&value.to_ne_bytes()),
                }
            }
        }
    }
}

impl Decoder for Tiff<'_> {
    fn size(&self) -> Size {
        self.size
    }

    fn orientation(&mut self) -> Orientation {
        let stated = self.tags.get_tag_unsigned(Tag::Orientation).ok();
        stated.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms)
    }

    fn conversion(&mut self) -> Option<Conversion> {
        Conversion::from_icc(&self.tags.get_tag_u8_vec(Tag::IccProfile).ok()?, self.color_type(Content::Photo))
    }

    fn read(mut self: Box<Self>, content: Content, _: Size) -> Result<Pixels> {
        let (color, bits) = (self.color_type(content), self.bits);
        check_memory(self.size, color)?;
        let (samples, is_planar) = self.samples()?;
        let mut image = DynamicImage::new(self.size.width, self.size.height, color);
        match samples {
            DecodingResult::U8(bytes) => {
                let most = u8::MAX >> (8 - bits);
                let packed = |at: usize| bytes[at * bits / 8] >> (8 - bits - at * bits % 8) & most;
                self.paint(&mut image, content, is_planar, |at| f32::from(packed(at)) / f32::from(most));
            }
            DecodingResult::U16(all) => self.paint(&mut image, content, is_planar, |at| f32::from(all[at]) / 65535.0),
            DecodingResult::F16(all) => self.paint(&mut image, content, is_planar, |at| all[at].to_f32()),
            DecodingResult::F32(all) => self.paint(&mut image, content, is_planar, |at| all[at]),
            _ => return Err(unsupported("its samples are signed, or too wide")),
        }
        alpha::normalize_alpha(&mut image, self.is_premultiplied());
        Ok(image.into())
    }
}

fn explain(error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(cause) => unsupported(cause),
        TiffError::LimitsExceeded => past_decoder_limit(),
        other => damaged(other),
    }
}
