//! KTX2 textures in the Basis Universal codecs, read at the smallest mip level that will do.

use anyhow::{Context, Result, anyhow, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{DynamicImage, RgbaImage};

use super::{Content, Decoder, Pixels, check_size, damaged};
use crate::frame::Size;

pub struct Ktx2<'a> {
    bytes: &'a [u8],
    size: Size,
}

impl<'a> Ktx2<'a> {
    /// Reads only the size: opening a transcoder already decodes its code books.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let word = |at: usize| bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes);
        let (width, height) = word(20).zip(word(24)).ok_or_else(|| damaged("its header is cut short"))?;
        Ok(Self { bytes, size: Size::new(width, height) })
    }
}

impl Decoder for Ktx2<'_> {
    fn size(&self) -> Size {
        self.size
    }

    fn read(self: Box<Self>, _: Content, least: Size) -> Result<Pixels> {
        let explain =
            |error| anyhow!("the KTX2 picture is corrupt, or is not Basis Universal ({error:?}); save it again");
        let texture = Transcoder::new(self.bytes).map_err(explain)?;
        let levels = (0..texture.level_count()).map_while(|level| Some((level, texture.image_level_info(level).ok()?)));
        let sizes = levels.map(|(level, info)| (level, Size::new(info.width, info.height)));
        let (level, size) = (sizes.take_while(|(_, size)| size.width >= least.width && size.height >= least.height))
            .last()
            .ok_or_else(|| damaged("it has no mip level"))?;
        check_size(size)?;
        ensure!(texture.supports(TargetFormat::Rgba32), "the KTX2 picture is HDR, which is not read; save it as EXR");
        let pixels = texture.transcode(level, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(explain)?;
        let image = DynamicImage::from(RgbaImage::from_raw(size.width, size.height, pixels).context("too few pixels")?);
        Ok(if texture.has_alpha() { image } else { image.into_rgb8().into() }.into())
    }
}
