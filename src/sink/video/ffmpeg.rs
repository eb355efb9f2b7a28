//! MP4 and WebM, through the user's own ffmpeg.

use std::fs::File;
use std::io::{self, ErrorKind, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use image::DynamicImage;
use rustix::fs::{MemfdFlags, memfd_create};

use super::yuv::{Converter, Matrix};
use crate::frame::Size;
use crate::sink::Format;
use crate::sink::encoder::{Clip, Encoder};
use crate::sink::target::{Target, widen_pipe};
use crate::sync::Mutex;

/// Said of the input too, or ffmpeg 7 would convert to them.
const COLOR_TAGS: &str = "-color_range tv -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1";

/// A running ffmpeg. Dropping it ends the process.
pub struct Ffmpeg {
    format: Format,
    converter: Converter,
    process: Mutex<Child>,
    messages: File,
    /// Holds the video if the output is a pipe, because both containers go back to write their index.
    spool: Option<File>,
}

impl Ffmpeg {
    pub fn start(clip: Clip, out: &mut Target) -> Result<Self> {
        let (format, size) = (clip.codec.format, coded_size(&clip));
        let (video, spool) = match out.share()? {
            Some(file) => (file, None),
            None => {
                let spool = tempfile::tempfile().map_err(|error| {
                    anyhow!("cannot make a temporary file for the video: {error}; set TMPDIR to a writable folder")
                })?;
                (spool.try_clone()?, Some(spool))
            }
        };
        let messages = File::from(memfd_create("ffmpeg", MemfdFlags::CLOEXEC)?);
        let mut command = Command::new("ffmpeg");
        command.args(arguments(&clip, size).split_whitespace());
        // In a group of its own it misses Ctrl-C, which would look like a failure to encode.
        command.stdin(Stdio::piped()).stdout(video).stderr(messages.try_clone()?).process_group(0);
        let process = command.spawn().map_err(|error| {
            let cause = if error.kind() == ErrorKind::NotFound { "is not on the PATH".into() } else { format!("cannot start: {error}") };
            anyhow!("{format} output needs ffmpeg, which {cause}; install it (apt install ffmpeg), or write gif, apng or y4m")
        })?;
        process.stdin.iter().for_each(widen_pipe);
        Ok(Self {
            format,
            converter: Converter::new(size, Matrix::BT709),
            process: Mutex::new(process),
            messages,
            spool,
        })
    }

    /// Closes ffmpeg's input and waits for it to end.
    fn wait(&self, process: &mut Child, took_every_frame: bool) -> Result<()> {
        let status = process.wait()?;
        let mut messages = &self.messages;
        messages.rewind()?;
        let messages = io::read_to_string(messages).unwrap_or_default();
        // Some versions exit with 0 after failing to write the end of the file.
        if messages.contains("No space left on device") {
            bail!(io::Error::from(rustix::io::Errno::NOSPC));
        }
        if !(status.success() && took_every_frame) || messages.contains("Error writing trailer") {
            let said: String = messages.lines().take(5).map(|line| format!("; {line}")).collect();
            let message = format!("ffmpeg could not write the {} video ({status}){said}", self.format);
            bail!(crate::Error::new(crate::Cause::Output, message));
        }
        Ok(())
    }
}

impl Encoder for Ffmpeg {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        Ok(self.converter.convert(image))
    }

    fn append(&self, packet: Vec<u8>, _out: &mut Target) -> Result<()> {
        let mut process = self.process.lock();
        let input = process.stdin.as_mut().context("ffmpeg has ended")?;
        self.converter.write(packet, input).or_else(|_| self.wait(&mut process, false))
    }

    fn finish(&self, out: &mut Target) -> Result<()> {
        self.wait(&mut self.process.lock(), true)?;
        if let Some(mut spool) = self.spool.as_ref() {
            io::copy(&mut spool, out)?;
        }
        Ok(())
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        let mut process = self.process.lock();
        // Both do nothing if it has ended.
        _ = process.kill();
        _ = process.wait();
    }
}

/// H.264 in 4:2:0, the only kind that every browser plays, has no odd sizes.
pub(super) fn coded_size(clip: &Clip) -> Size {
    let side = |side: u32| if clip.codec.format == Format::Mp4 { side.next_multiple_of(2) } else { side };
    Size::new(side(clip.size.width), side(clip.size.height))
}

fn arguments(clip: &Clip, size: Size) -> String {
    let rate_factor = |best: u32, worst: u32| best + (worst - best) * u32::from(100 - clip.codec.quality) / 99;
    let codec = match clip.codec.format {
        Format::Mp4 => format!("libx264 -preset veryfast -crf {} -movflags +faststart -f mp4", rate_factor(13, 51)),
        _ => format!("libvpx-vp9 -deadline realtime -cpu-used 6 -row-mt 1 -b:v 0 -crf {} -f webm", rate_factor(16, 63)),
    };
    // The file has no name yet, so ffmpeg opens it through its descriptor; as `pipe:` it would not seek.
    format!(
        "-v error -f rawvideo -pixel_format yuv420p -video_size {size} -framerate {} {COLOR_TAGS} -i pipe: \
         {COLOR_TAGS} -chroma_sample_location center -fflags +bitexact -c:v {codec} -y file:/proc/self/fd/1",
        clip.fps
    )
}
