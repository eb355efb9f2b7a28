//! Video: Y4M streams, and MP4 or WebM through ffmpeg.

mod ffmpeg;
mod yuv;

use std::io::Write;

use anyhow::Result;
use image::DynamicImage;

pub use self::ffmpeg::Ffmpeg;
use self::yuv::{Converter, Matrix};
use super::encoder::{Clip, Encoder};
use super::target::Target;

pub struct Y4m(Converter);

impl Y4m {
    /// One whose packets are those that ffmpeg is given.
    pub fn for_ffmpeg(clip: Clip) -> Self {
        Self(Converter::new(ffmpeg::coded_size(&clip), Matrix::BT709))
    }

    pub fn start(clip: Clip, out: &mut Target) -> Result<Self> {
        let (size, (frames, seconds)) = (clip.size, clip.fps.fraction());
        let (width, height) = (size.width, size.height);
        writeln!(out, "YUV4MPEG2 W{width} H{height} F{frames}:{seconds} Ip A1:1 C420jpeg XCOLORRANGE=LIMITED")?;
        // Y4M cannot name its matrix, and ffmpeg takes an unnamed one as BT.601 at every size.
        Ok(Self(Converter::new(size, Matrix::BT601)))
    }
}

impl Encoder for Y4m {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        Ok(self.0.convert(image))
    }

    fn append(&self, packet: Vec<u8>, out: &mut Target) -> Result<()> {
        out.write_all(b"FRAME\n")?;
        Ok(self.0.write(packet, out)?)
    }
}
