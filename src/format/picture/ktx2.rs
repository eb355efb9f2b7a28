//! KTX2 textures in the Basis Universal codecs, read at the smallest mip level that will do.

use anyhow::{Context, Result, anyhow, ensure};
use basisu::{DecodeFlags, TargetFormat, Transcoder};
use image::{ColorType, DynamicImage, RgbaImage};

use super::error::{MAX_BYTES, check_memory, damaged};
use super::{Content, Decoder, Pixels};
use crate::frame::Size;

/// The header, before the index of levels.
const HEADER_BYTES: usize = 80;
/// Far more than any GPU takes.
const MAX_IMAGES: u64 = 1 << 16;

pub struct Ktx2<'a> {
    bytes: &'a [u8],
    size: Size,
}

impl<'a> Ktx2<'a> {
    /// Reads only the header: opening a transcoder already decodes its code books.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let header = bytes.get(..HEADER_BYTES).ok_or_else(|| damaged("its header is cut short"))?;
        let [width, height, layers, faces, levels] =
            [5, 6, 8, 9, 10].map(|at| u32::from_le_bytes(header.as_chunks().0[at]));
        // The transcoder allocates what a level claims to inflate to. No codec takes over 16 bytes for 4×4 texels.
        let images = u64::from(layers.max(1)) * u64::from(faces);
        let blocks = Size::new(width.div_ceil(4), height.div_ceil(4)).pixels();
        let max_length = blocks.saturating_mul(16).saturating_mul(images).min(MAX_BYTES);
        let index = bytes[HEADER_BYTES..].as_chunks().0.iter().map(|number| u64::from_le_bytes(*number));
        let mut inflated_lengths = index.skip(2).step_by(3).take(levels as usize);
        let is_possible = images <= MAX_IMAGES && inflated_lengths.all(|length| length <= max_length);
        ensure!(is_possible, damaged("a mip level claims an impossible size"));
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
        check_memory(size, ColorType::Rgba8)?;
        ensure!(texture.supports(TargetFormat::Rgba32), "the KTX2 picture is HDR, which is not read; save it as EXR");
        let pixels = texture.transcode(level, TargetFormat::Rgba32, DecodeFlags::NONE).map_err(explain)?;
        let image = DynamicImage::from(RgbaImage::from_raw(size.width, size.height, pixels).context("too few pixels")?);
        Ok(if texture.has_alpha() { image } else { image.into_rgb8().into() }.into())
    }
}
