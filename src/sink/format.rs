//! The output formats, and the options that tune them.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, bail, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::frame::{Precision, Size};

pub(super) const DEFAULT_QUALITY: u8 = 90;
/// The most pixels in a frame that must be held whole: 8192×8192.
const MAX_HELD_PIXELS: u64 = 1 << 26;

/// A format that frames can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// PNG, with 8 or 16 bits a channel.
    Png,
    /// JPEG, laid on white.
    Jpeg,
    /// Lossless WebP.
    Webp,
    /// OpenEXR, in linear light.
    Exr,
    /// Animated PNG.
    Apng,
    /// Animated GIF.
    Gif,
    /// Uncompressed YUV4MPEG2 video.
    Y4m,
    /// RGBA pixels with no header.
    Raw,
    /// H.264 video, through ffmpeg.
    Mp4,
    /// VP9 video, through ffmpeg.
    Webm,
}

impl Format {
    const ALL: [Self; 10] = {
        use Format::*;
        [Png, Jpeg, Webp, Exr, Apng, Gif, Y4m, Raw, Mp4, Webm]
    };

    /// The usual extension, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
            Self::Exr => "exr",
            Self::Apng => "apng",
            Self::Gif => "gif",
            Self::Y4m => "y4m",
            Self::Raw => "rgba",
            Self::Mp4 => "mp4",
            Self::Webm => "webm",
        }
    }

    /// Whether a file of this format holds only one frame.
    pub fn is_still(self) -> bool {
        matches!(self, Self::Png | Self::Jpeg | Self::Webp | Self::Exr)
    }

    /// Refuses a size that the format, or its usual readers, cannot hold.
    pub(super) fn check_sides(self, size: Size) -> Result<()> {
        let longest = match self {
            Self::Webp => 16_383,
            Self::Mp4 | Self::Webm => 16_384,
            Self::Jpeg => 65_500,
            Self::Gif => u16::MAX.into(),
            _ => i32::MAX.unsigned_abs(),
        };
        ensure!(size.pixels() > 0, "a picture of {size} is empty, so it cannot be written");
        ensure!(
            size.longest_side() <= longest,
            "{self} holds at most {longest} pixels a side, not {size}; write png, or choose a smaller size"
        );
        Ok(())
    }

    /// Also refuses a frame that is too large to hold, if the format cannot take it in bands.
    pub(super) fn check_frame(self, size: Size) -> Result<()> {
        self.check_sides(size)?;
        ensure!(
            size.pixels() <= MAX_HELD_PIXELS
                || matches!(self, Self::Png | Self::Apng | Self::Jpeg | Self::Exr | Self::Raw),
            "{self} needs a whole frame in memory at once, so its limit is 8192x8192 pixels in all, not {size}; \
             write png, jpg or exr, or choose a smaller size"
        );
        Ok(())
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.extension())
    }
}

impl FromStr for Format {
    type Err = Error;

    /// Reads a name or an extension, in any letter case.
    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "jpeg" => Ok(Self::Jpeg),
            "raw" => Ok(Self::Raw),
            name => Self::ALL.into_iter().find(|format| format.extension() == name).ok_or_else(|| {
                anyhow!("`{text}` is not an output format; use one of {}", Self::ALL.map(Self::extension).join(", "))
            }),
        }
    }
}

/// How frames are encoded. What is left out follows from the output's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Output")]
pub struct Encoding {
    /// png, jpg, webp, exr, apng, gif, mp4, webm, y4m or rgba [default: by the extension]
    #[arg(long, value_name = "FORMAT")]
    pub format: Option<Format>,
    /// 8 or 16 bits a channel in PNG
    #[arg(long, value_name = "BITS")]
    pub bit_depth: Option<u8>,
    /// From 1 to 100, for JPEG and video
    #[arg(long, value_name = "Q")]
    pub quality: Option<u8>,
}

crate::json::as_text!(Format);

/// An [`Encoding`] with its format settled, and options that the format has.
#[derive(Clone, Copy, Debug, Serialize)]
pub(super) struct Codec {
    pub format: Format,
    pub precision: Precision,
    pub quality: u8,
}

impl Codec {
    pub fn new(format: Format, encoding: &Encoding) -> Result<Self> {
        let precision = match (format, encoding.bit_depth) {
            (Format::Exr, None | Some(32)) => Precision::Float,
            (Format::Exr, Some(_)) => bail!("exr holds 32-bit floats; leave out --bit-depth"),
            (_, None | Some(8)) => Precision::Eight,
            (Format::Png | Format::Apng | Format::Raw, Some(16)) => Precision::Sixteen,
            (_, Some(16)) => bail!("{format} holds 8 bits a channel; for 16, write png, apng or rgba"),
            (_, Some(depth)) => bail!("the bit depth must be 8 or 16, not {depth}; for floats, write exr"),
        };
        if let Some(quality) = encoding.quality {
            ensure!((1..=100).contains(&quality), "the quality must be from 1 to 100, not {quality}");
            ensure!(
                matches!(format, Format::Jpeg | Format::Mp4 | Format::Webm),
                "{format} has no quality setting; leave out --quality, or write jpg, mp4 or webm"
            );
        }
        Ok(Self { format, precision, quality: encoding.quality.unwrap_or(DEFAULT_QUALITY) })
    }
}
