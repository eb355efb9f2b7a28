//! A job: one input, what to draw of it and where that goes. Flags, suites' cases and lines of JSON all fill it in.

mod keys;
mod outcome;
mod runner;
mod split;

use std::num::NonZero;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::Args;
use serde::{Deserialize, Deserializer, Serialize};

pub(crate) use self::keys::Keys;
pub use self::outcome::Outcome;
pub use self::runner::run;
pub(crate) use self::runner::{FilesOf, Probe, Render, Runner};
use crate::error::Because;
use crate::input::Kind;
pub use crate::pool::{Bytes, Seconds};
use crate::pool::{Limits, machine_memory};
use crate::sink::{Destination, Encoding};
use crate::timeline::{Fps, Shard};
use crate::{Cause, Options, Precision, Result};

/// One input, what to draw of it and where that goes. Each field is the flag of its name.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// A scene file, a model, a shader or a picture, or - for standard input [default: the reference scene]
    #[serde(with = "crate::json::paths")]
    pub input: Option<PathBuf>,
    /// The input's format, as an extension, for standard input or a file with none
    #[arg(long, value_name = "EXT")]
    pub input_format: Option<String>,
    /// A folder (dir/), a pattern (name_%03d.png), one file (shot.png, spin.gif, clip.mp4), or - for standard output
    /// [default: snapshot.png, or frames/]
    #[arg(long, short, value_name = "PATH", help_heading = "Output")]
    #[serde(with = "crate::json::paths")]
    pub out: Option<PathBuf>,
    /// How its files are encoded.
    #[command(flatten)]
    #[serde(flatten)]
    pub encoding: Encoding,
    /// How many frames to draw [default: 1, or in an animation one whole turn or clip of a model]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Frames")]
    #[serde(deserialize_with = "not_zero")]
    pub frames: Option<u32>,
    /// The number of the first frame
    #[arg(long, value_name = "K", default_value_t = 0, help_heading = "Frames")]
    pub start: u32,
    /// Frames per second, such as 29.97 or 30000/1001 [default: 60]
    #[arg(long, value_name = "F", allow_hyphen_values = true, help_heading = "Frames")]
    pub fps: Option<Fps>,
    /// Turn the model once over the frames
    #[arg(long, help_heading = "A model's camera")]
    pub turntable: bool,
    /// What iChannel0 or u_tex0 reads: a picture, cube:FILE, keyboard or none. A picture also sets the default size
    #[arg(long, value_name = "FILE", help_heading = "Shaders")]
    #[serde(with = "crate::json::paths")]
    pub channel0: Option<PathBuf>,
    /// What iChannel1 or u_tex1 reads
    #[arg(long, value_name = "FILE", help_heading = "Shaders")]
    #[serde(with = "crate::json::paths")]
    pub channel1: Option<PathBuf>,
    /// What iChannel2 or u_tex2 reads
    #[arg(long, value_name = "FILE", help_heading = "Shaders")]
    #[serde(with = "crate::json::paths")]
    pub channel2: Option<PathBuf>,
    /// What iChannel3 or u_tex3 reads
    #[arg(long, value_name = "FILE", help_heading = "Shaders")]
    #[serde(with = "crate::json::paths")]
    pub channel3: Option<PathBuf>,
    /// What a frame looks like.
    #[command(flatten)]
    #[serde(flatten)]
    pub options: Options,
    /// Keep the frames that an earlier run with the same inputs and settings wrote
    #[arg(long, help_heading = "Running")]
    pub resume: bool,
    /// Draw only part K, counted from 0, of N
    #[arg(long, value_name = "K/N", help_heading = "Running")]
    pub shard: Option<Shard>,
    /// What it may take.
    #[command(flatten)]
    #[serde(flatten)]
    pub limits: JobLimits,
}

fn not_zero<'de, D: Deserializer<'de>>(value: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<NonZero<u32>>::deserialize(value)?.map(NonZero::get))
}

/// What a job may take when a worker process does it. Zero is no limit.
#[derive(Clone, Copy, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Running")]
pub struct JobLimits {
    /// The time that may pass with no frame, tile or sample finished; 0 is no limit [default: 1800]
    #[arg(long, value_name = "SECONDS", alias = "time-limit")]
    pub timeout: Option<Seconds>,
    /// The memory that one worker may take, such as 512M or 8G; 0 is no limit [default: 90% of the machine's]
    #[arg(long, value_name = "SIZE", alias = "max-memory")]
    pub memory_limit: Option<Bytes>,
}

impl JobLimits {
    /// With the defaults for a user's own files.
    pub(crate) fn or_generous(self) -> Limits {
        const TIME: Seconds = Seconds(Duration::from_secs(1800));
        let memory = self.memory_limit.unwrap_or_else(|| Bytes((machine_memory() / 10 * 9) >> 20 << 20));
        Limits { time: self.timeout.unwrap_or(TIME), counts_samples: true, memory }
    }
}

impl Job {
    /// Refuses what can be known to fail before anything is read.
    pub(crate) fn validate(&self) -> Result<Destination> {
        let validate = || {
            ensure!(
                !self.reads_stdin() || self.input_format.is_some(),
                "standard input has no extension; give --input-format, such as glb or glsl"
            );
            if let Some(format) = &self.input_format {
                ensure!(self.input.is_some(), "--input-format needs an input; give a file, or - for standard input");
                ensure!(
                    Kind::by_extension(
                        &Path::new("a").with_extension(format.trim_start_matches('.').replace('/', "_"))
                    )
                    .is_some(),
                    "--input-format {format} is no format that is read; give an extension such as glb, stl or glsl"
                );
            }
            let destination = self.destination()?;
            self.options_at(Fps::default(), destination.precision())?.validate()?;
            Ok(destination)
        };
        validate().because(Cause::Usage)
    }

    pub(crate) fn reads_stdin(&self) -> bool {
        self.input.as_deref() == Some(Path::new("-"))
    }

    /// What messages call it.
    pub(crate) fn name(&self) -> String {
        match &self.input {
            _ if self.reads_stdin() => "standard input".into(),
            Some(path) => path.display().to_string(),
            None => "the reference scene".into(),
        }
    }

    pub(crate) fn range(&self) -> anyhow::Result<Range<u32>> {
        let end = self.start.checked_add(self.frames.unwrap_or(1));
        Ok(self.start..end.context("--start plus --frames is past 4294967295; lower them")?)
    }

    /// The frames of its shard.
    pub(crate) fn own_frames(&self) -> impl Iterator<Item = u32> + use<> {
        let shard = self.shard.unwrap_or_default();
        self.range().unwrap_or_default().filter(move |frame| shard.holds(u64::from(*frame)))
    }

    pub(crate) fn turns(&self) -> bool {
        self.turntable || self.options.model.framing.turntable.is_some()
    }

    /// Whether the number of frames is left to a model's turn or clip.
    pub(crate) fn plays_whole_loop(&self, destination: &Destination) -> bool {
        self.frames.is_none() && (destination.is_animation() || self.turns() && destination.is_numbered())
    }

    pub(crate) fn destination(&self) -> Result<Destination> {
        Destination::new(self.out.as_deref(), &self.encoding, self.frames.unwrap_or(1))
    }

    /// Its options, with what follows from its frames and its output. `usual_fps` is for a job that names no rate.
    pub(crate) fn options_at(&self, usual_fps: Fps, precision: Precision) -> anyhow::Result<Options> {
        let (mut options, frames) = (Options { precision, ..self.options.clone() }, self.range()?);
        options.timeline.fps = self.fps.unwrap_or(usual_fps);
        let framing = &mut options.model.framing;
        framing.turntable = framing.turntable.or(self.turntable.then_some(frames.end));
        framing.whole_clip = frames != (0..1) || options.timeline.origin != 0.0;
        let given = [&self.channel0, &self.channel1, &self.channel2, &self.channel3];
        for (channel, path) in options.shader.channels.iter_mut().zip(given) {
            *channel = path.clone().map(Into::into).or(channel.take());
        }
        Ok(options)
    }

    /// The files that it names.
    pub(crate) fn named_files(&self) -> Vec<PathBuf> {
        let options = self.options_at(Fps::default(), Precision::default()).unwrap_or_default();
        options.files().into_iter().chain(self.input.clone()).collect()
    }
}
