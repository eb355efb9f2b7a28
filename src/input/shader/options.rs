//! The settings that only shaders have.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Error, Result, ensure};
use clap::Args;
use glam::DVec4;
use serde::{Deserialize, Serialize};

use crate::json::{as_text, commas};
use crate::world::Wrap;

/// How many pictures a pass can read.
pub const CHANNELS: usize = 4;

/// What decides a shader's pixels, beside the options of every input. Other inputs ignore it.
#[derive(Clone, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Shaders")]
pub struct ShaderOptions {
    /// Which shader of a Shadertoy export to draw: its number, id or name
    #[arg(id = "shader", long = "shader", value_name = "WHICH")]
    #[serde(rename = "shader")]
    pub pick: Option<String>,
    /// What `iChannel0` to `iChannel3` read, in each pass that does not read a buffer or the keyboard there.
    #[arg(skip)]
    #[serde(skip_deserializing)]
    pub channels: [Option<ChannelSource>; CHANNELS],
    /// How those channels are filtered [default: as the input says, else mipmap]
    #[arg(id = "channel_filter", long = "channel-filter", value_name = "FILTER")]
    #[serde(rename = "channel_filter")]
    pub filter: Option<ChannelFilter>,
    /// What those channels give past their edges [default: as the input says, else repeat]
    #[arg(id = "channel_wrap", long = "channel-wrap", value_name = "WRAP")]
    #[serde(rename = "channel_wrap")]
    pub wrap: Option<Wrap>,
    /// The folder with Shadertoy's stock textures [default: the export's own]
    #[arg(long, value_name = "DIR", aliases = ["media-dir", "textures"])]
    #[serde(with = "crate::json::paths")]
    pub media: Option<PathBuf>,
    /// Where the mouse is held down, in pixels from the lower left, or all four numbers of iMouse
    #[arg(long, value_name = "X,Y", allow_hyphen_values = true, default_value_t)]
    pub mouse: Mouse,
    /// The date at time 0, such as 2024-03-31T18:30:00
    #[arg(long, value_name = "DATE", default_value_t)]
    pub date: Date,
    /// Use the shader's alpha, rather than make every pixel opaque
    #[arg(long)]
    pub keep_alpha: bool,
}

as_text!(Mouse, Date);

impl ShaderOptions {
    /// The files and folders that these options name.
    pub(in crate::input) fn files(&self) -> impl Iterator<Item = PathBuf> {
        let files_of = |source: &ChannelSource| match source {
            ChannelSource::Picture(path) => vec![path.clone()],
            ChannelSource::Cube(first) => (0..6).map(|face| super::textures::face_path(first, face)).collect(),
            ChannelSource::Nothing | ChannelSource::Keyboard => Vec::new(),
        };
        self.channels.iter().flatten().flat_map(files_of).chain(self.media.clone())
    }
}

/// What a user can bind to a channel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum ChannelSource {
    /// Opaque black.
    Nothing,
    /// With no key down.
    Keyboard,
    /// A picture file.
    Picture(#[serde(with = "crate::json::paths")] PathBuf),
    /// The first of six faces. The others have `_1` to `_5` before the extension.
    Cube(#[serde(with = "crate::json::paths")] PathBuf),
}

/// Reads `none`, `keyboard`, `cube:FILE` or `FILE`, even if a folder has been put before it.
impl From<PathBuf> for ChannelSource {
    fn from(path: PathBuf) -> Self {
        match path.to_str().and_then(|text| text.split_once("cube:")) {
            Some((folder, file)) if folder.is_empty() || folder.ends_with('/') => {
                Self::Cube(Path::new(folder).join(file))
            }
            _ if path.ends_with("none") => Self::Nothing,
            _ if path.ends_with("keyboard") => Self::Keyboard,
            _ => Self::Picture(path),
        }
    }
}

/// How a channel's picture is sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum ChannelFilter {
    /// The nearest texel.
    Nearest,
    /// A blend of the four nearest.
    Linear,
    /// A blend of the two nearest mip levels too.
    Mipmap,
}

/// The value of `iMouse`, in pixels from the lower left.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mouse(pub DVec4);

impl fmt::Display for Mouse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&commas(self.0.to_array()))
    }
}

/// Reads all four numbers, or `X,Y` for a button that is held down there.
impl FromStr for Mouse {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |word: &str| word.trim().parse().ok().filter(|number: &f64| number.is_finite());
        match text.split(',').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[x, y]) => Some(Self(DVec4::new(x, y, x, -y))),
            Some(&[x, y, z, w]) => Some(Self(DVec4::new(x, y, z, w))),
            _ => None,
        }
        .context("write X,Y in pixels from the lower left, or all four numbers of iMouse")
    }
}

/// The date and time of day at time 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Date {
    /// In full, such as 2024.
    pub year: u16,
    /// From 1.
    pub month: u8,
    /// Of the month, from 1.
    pub day: u8,
    /// Since midnight.
    pub seconds: f64,
}

impl Default for Date {
    fn default() -> Self {
        Self { year: 2000, month: 1, day: 1, seconds: 0.0 }
    }
}

impl Date {
    /// The value of `iDate` at `time`. Its months count from 0.
    pub(super) fn at(self, time: f64) -> DVec4 {
        DVec4::new(self.year.into(), f64::from(self.month) - 1.0, self.day.into(), self.seconds + time)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { year, month, day, seconds } = *self;
        let minutes = ((seconds / 60.0) as u32).min(24 * 60 - 1);
        write!(f, "{year:04}-{month:02}-{day:02}")?;
        if seconds != 0.0 {
            write!(f, "T{:02}:{:02}:{:012.9}", minutes / 60, minutes % 60, seconds - f64::from(minutes) * 60.0)?;
        }
        Ok(())
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "write a date such as 2024-03-31 or 2024-03-31T18:30:00";
        let parsed: toml::value::Datetime = text.trim().parse().ok().context(FORM)?;
        ensure!(parsed.offset.is_none(), "{FORM}, with no time zone");
        let toml::value::Date { year, month, day } = parsed.date.context(FORM)?;
        let seconds = parsed.time.map_or(0.0, |time| {
            let minutes = f64::from(time.hour) * 60.0 + f64::from(time.minute);
            minutes * 60.0 + f64::from(time.second.unwrap_or(0)) + f64::from(time.nanosecond.unwrap_or(0)) / 1e9
        });
        Ok(Self { year, month, day, seconds })
    }
}
