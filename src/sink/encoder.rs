//! What every format does to turn the frames of a clip into one file or stream.

use std::borrow::Cow;
use std::io::Write;

use anyhow::{Context, Result};
use image::{ColorType, DynamicImage, RgbaImage};

use super::format::{Codec, Format};
use super::target::Target;
use super::{encode_picture, exr, gif, jpeg, png, video};
use crate::frame::{Precision, Size};
use crate::timeline::Fps;

/// The full-width bands of one frame, from the top.
pub type Bands<'a, 'b> = &'a mut dyn Iterator<Item = Result<Cow<'b, DynamicImage>>>;

/// The frames that go into one file.
#[derive(Clone, Copy, Debug)]
pub struct Clip {
    pub codec: Codec,
    pub size: Size,
    pub fps: Fps,
    pub frame_count: u32,
    pub opaque: bool,
}

impl Clip {
    pub fn color(&self) -> ColorType {
        match self.codec.precision {
            Precision::Eight => ColorType::Rgba8,
            Precision::Sixteen => ColorType::Rgba16,
            Precision::Float => ColorType::Rgba32F,
        }
    }

    /// How many whole ticks a frame lasts. Its ends are rounded, not its length, so that errors never add up.
    pub fn ticks_of(&self, frame: u32, ticks_per_second: u16) -> u16 {
        let start = |frame: u32| (self.fps.duration_of(frame.into()) * f64::from(ticks_per_second)).round();
        (start(frame + 1) - start(frame)) as u16
    }
}

/// The parts of [`Sink`](super::Sink) that differ between formats.
pub trait Encoder: Send + Sync {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>>;

    fn append(&self, packet: Vec<u8>, out: &mut Target) -> Result<()> {
        Ok(out.write_all(&packet)?)
    }

    fn stream(&self, bands: Bands, out: &mut Target) -> Result<()> {
        self.append(self.encode(&join(bands)?)?, out)
    }

    fn finish(&self, _out: &mut Target) -> Result<()> {
        Ok(())
    }
}

/// Writes the start of a file, and returns what writes the rest.
pub fn start(clip: Clip, out: &mut Target) -> Result<Box<dyn Encoder>> {
    Ok(match clip.codec.format {
        Format::Png | Format::Jpeg | Format::Webp | Format::Exr => Box::new(Stills(clip)),
        Format::Raw => Box::new(Raw),
        Format::Apng => Box::new(png::Apng::start(clip, out)?),
        Format::Gif => Box::new(gif::Gif::start(clip)?),
        Format::Y4m => Box::new(video::Y4m::start(clip, out)?),
        Format::Mp4 | Format::Webm => Box::new(video::Ffmpeg::start(clip, out)?),
    })
}

/// One that only encodes, for packets that another process appends.
pub fn for_packets(clip: Clip) -> Result<Box<dyn Encoder>> {
    match clip.codec.format {
        Format::Mp4 | Format::Webm => Ok(Box::new(video::Y4m::for_ffmpeg(clip))),
        _ => start(clip, &mut Target::stream(Some("/dev/null".as_ref()))?),
    }
}

/// Whole picture files, one after another.
struct Stills(Clip);

impl Encoder for Stills {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        Ok(encode_picture(image, self.0.codec.format, Some(self.0.codec.quality))?)
    }

    fn stream(&self, bands: Bands, out: &mut Target) -> Result<()> {
        let Self(clip) = self;
        match clip.codec.format {
            Format::Png => png::stream(clip, bands, out),
            Format::Jpeg => jpeg::write(clip.size, clip.codec.quality, bands, out),
            Format::Exr => exr::write(clip.size, bands, out),
            _ => self.append(self.encode(&join(bands)?)?, out),
        }
    }
}

struct Raw;

impl Encoder for Raw {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        Ok(image.as_bytes().to_vec())
    }

    fn stream(&self, bands: Bands, out: &mut Target) -> Result<()> {
        for band in bands {
            out.write_all(band?.as_bytes())?;
        }
        Ok(())
    }
}

/// The whole frame, for the 8-bit formats that cannot be written in bands.
fn join(bands: Bands) -> Result<DynamicImage> {
    let (mut width, mut height, mut pixels) = (0, 0, Vec::new());
    for band in bands {
        let band = band?;
        (width, height) = (band.width(), height + band.height());
        pixels.extend_from_slice(band.as_bytes());
    }
    Ok(RgbaImage::from_raw(width, height, pixels).context("the bands of a frame differ in width")?.into())
}
