//! Which frames are drawn, and the instant that each one shows.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

crate::json::as_text!(Fps, Shard);

/// Frames per second, as an exact fraction in lowest terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fps {
    frames: u32,
    seconds: u32,
}

impl Fps {
    /// `frames` frames in every `seconds` seconds.
    pub fn new(frames: u64, seconds: u64) -> Result<Self> {
        ensure!(frames > 0 && seconds > 0, "the frame rate must be above zero, such as 60, 29.97 or 30000/1001");
        let (mut divisor, mut rest) = (frames, seconds);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let term = |term: u64| {
            i32::try_from(term / divisor)
                .map(i32::unsigned_abs)
                .map_err(|_| anyhow!("the frame rate is out of range; use one such as 60, 29.97 or 30000/1001"))
        };
        Ok(Self { frames: term(frames)?, seconds: term(seconds)? })
    }

    /// The numerator and the denominator.
    pub fn fraction(self) -> (u32, u32) {
        (self.frames, self.seconds)
    }

    /// How many seconds `frames` frames last.
    pub fn duration_of(self, frames: f64) -> f64 {
        frames * f64::from(self.seconds) / f64::from(self.frames)
    }
}

impl Default for Fps {
    fn default() -> Self {
        Self { frames: 60, seconds: 1 }
    }
}

impl fmt::Display for Fps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.seconds {
            1 => write!(f, "{}", self.frames),
            seconds => write!(f, "{}/{seconds}", self.frames),
        }
    }
}

impl FromStr for Fps {
    type Err = Error;

    /// Reads `60`, `29.97` or `30000/1001`, to six decimal places.
    fn from_str(text: &str) -> Result<Self> {
        let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
        let millionths = |term: &str| match term.trim().parse::<f64>() {
            Ok(value) if value.is_finite() => Ok((value * 1e6).round() as u64),
            _ => Err(anyhow!("the frame rate must be a finite number, such as 60, 29.97 or 30000/1001")),
        };
        Self::new(millionths(frames)?, millionths(seconds)?)
    }
}

/// Maps frame numbers to seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default)]
pub struct Timeline {
    /// A job takes it from its own `fps`, or from its output.
    #[arg(skip)]
    #[serde(skip_deserializing, rename = "rate")]
    pub fps: Fps,
    /// The instant that frame 0 shows, in seconds
    #[arg(
        id = "time",
        long = "time",
        value_name = "T",
        default_value_t = 0.0,
        allow_negative_numbers = true,
        help_heading = "Frames"
    )]
    #[serde(rename = "time")]
    pub origin: f64,
}

impl Timeline {
    /// The instant of a frame. A fraction lies between two frames.
    pub fn time_of(&self, frame: f64) -> f64 {
        self.origin + self.fps.duration_of(frame)
    }
}

/// Part `index` of a job that is split `count` ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The one part of a job that is not split.
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub(crate) fn new(index: usize, count: usize) -> Self {
        Self { index: index as u32, count: count as u32 }
    }

    /// Every so many items, by their places in line.
    pub(crate) fn pick<T>(self, items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        items.skip(self.index as usize).step_by(self.count as usize)
    }

    /// Which part it is, from 0.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many parts there are.
    pub fn count(self) -> u32 {
        self.count
    }

    /// Whether the item with this number, or hash, is in this part.
    pub(crate) fn holds(self, item: u64) -> bool {
        item % u64::from(self.count) == u64::from(self.index)
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self::WHOLE
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }))
            .filter(|shard| shard.index < shard.count)
            .ok_or_else(|| anyhow!("write a shard as K/N with K from 0 to N-1, such as 0/4"))
    }
}
