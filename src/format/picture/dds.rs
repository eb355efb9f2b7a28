//! DirectDraw Surface textures, read at the smallest mip level that will do.

use std::io::Cursor;

use ::dds::header::{AlphaMode, ParseOptions};
use ::dds::{Channels, ColorFormat, DecodingError, Format, ImageViewMut, Precision};
use anyhow::{Context, Error, Result, anyhow, ensure};
use image::{ColorType, DynamicImage};

use super::error::{check_memory, damaged, past_decoder_limit};
use super::{Content, Decoder, Pixels, alpha, bytes_mut};
use crate::frame::Size;

pub struct Dds<'a> {
    decoder: ::dds::Decoder<Cursor<&'a [u8]>>,
    length: u64,
}

impl<'a> Dds<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let length = bytes.len() as u64;
        // Many writers leave out flags, or miscount the mip levels.
        let options = ParseOptions::new_permissive(Some(length));
        Ok(Self { decoder: ::dds::Decoder::new_with_options(Cursor::new(bytes), &options).map_err(explain)?, length })
    }

    fn color(&self) -> (ColorFormat, ColorType) {
        let ColorFormat { channels, precision } = self.decoder.native_color();
        let has_alpha = matches!(channels, Channels::Rgba | Channels::Alpha)
            && self.decoder.header().alpha_mode() != AlphaMode::Opaque;
        let (precision, types) = match precision {
            Precision::U16 => (precision, [ColorType::Rgb16, ColorType::Rgba16]),
            Precision::F32 => (precision, [ColorType::Rgb32F, ColorType::Rgba32F]),
            Precision::U8 => (precision, [ColorType::Rgb8, ColorType::Rgba8]),
        };
        let channels = if has_alpha { Channels::Rgba } else { Channels::Rgb };
        (ColorFormat::new(channels, precision), types[usize::from(has_alpha)])
    }
}

impl Decoder for Dds<'_> {
    fn size(&self) -> Size {
        Size::new(self.decoder.main_size().width, self.decoder.main_size().height)
    }

    fn read(mut self: Box<Self>, _: Content, least: Size) -> Result<Pixels> {
        let ((format, color), top) = (self.color(), self.decoder.main_size());
        let levels = if self.decoder.header().is_volume() { 1 } else { self.decoder.header().mipmap_count().get() };
        let will_do = |size: &::dds::Size| size.width >= least.width && size.height >= least.height;
        let mut size = top;
        for smaller in (1..levels.min(16)).map(|level| top.get_mipmap(level as u8)).take_while(will_do) {
            self.decoder.skip_surface().map_err(explain)?;
            size = smaller;
        }
        let stored = self.decoder.surface_info().map_or(0, |surface| surface.data_len());
        ensure!(stored <= self.length, damaged("it is shorter than its header says"));
        check_memory(Size::new(size.width, size.height), color)?;
        let mut image = DynamicImage::new(size.width, size.height, color);
        let view = ImageViewMut::new(bytes_mut(&mut image), size, format).context("the picture has no pixels")?;
        self.decoder.read_surface(view).map_err(explain)?;
        let is_premultiplied = match self.decoder.format() {
            Format::BC5_UNORM | Format::BC5_SNORM => return Ok(with_normal_z(image).into()),
            // The decoder has made these straight.
            Format::BC2_UNORM_PREMULTIPLIED_ALPHA | Format::BC3_UNORM_PREMULTIPLIED_ALPHA => false,
            _ => self.decoder.header().alpha_mode() == AlphaMode::Premultiplied,
        };
        alpha::normalize_alpha(&mut image, is_premultiplied);
        Ok(image.into())
    }
}

/// BC5 holds the X and Y of unit normals, and leaves Z to the reader.
fn with_normal_z(image: DynamicImage) -> DynamicImage {
    let mut normals = image.into_rgb8();
    for [red, green, blue] in normals.as_chunks_mut().0 {
        let [x, y] = [*red, *green].map(|level| f32::from(level) / 127.5 - 1.0);
        *blue = ((1.0 - x * x - y * y).max(0.0).sqrt() * 127.5 + 128.0) as u8;
    }
    normals.into()
}

fn explain(error: DecodingError) -> Error {
    match error {
        DecodingError::Format(cause) => anyhow!("the DDS picture cannot be read ({cause}); save it as PNG"),
        DecodingError::MemoryLimitExceeded => past_decoder_limit(),
        other => damaged(other),
    }
}
