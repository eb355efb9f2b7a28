//! What a task may take.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, Result};

/// What one task may take. Zero is no limit.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Counted from the last frame or tile that was finished.
    pub time: Seconds,
    /// Whether it is counted from the last sample too. A stranger's scene file can ask for thousands.
    pub counts_samples: bool,
    /// Bytes that are resident and the worker's own. Address space is free, since GPU drivers reserve terabytes.
    pub memory: Bytes,
}

/// A length of time, written as a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seconds(pub Duration);

/// An amount of memory, written as `512M` or `8G`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes(pub u64);

crate::json::as_text!(Seconds, Bytes);

/// The machine's memory, or the container's if that is less.
pub fn machine_memory() -> u64 {
    let system = rustix::system::sysinfo();
    let files = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];
    let limits = files.into_iter().filter_map(|file| std::fs::read_to_string(file).ok()?.trim().parse().ok());
    limits.fold(system.totalram * u64::from(system.mem_unit), u64::min)
}

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_secs_f64().fmt(f)
    }
}

impl FromStr for Seconds {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let seconds = text.trim_end_matches('s').parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
        seconds.map(Self).context("write a number of seconds, such as 30 or 0.5")
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} MiB", self.0 as f64 / f64::from(1 << 20))
    }
}

impl FromStr for Bytes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_lowercase();
        let power = ["k", "m", "g", "t"].iter().position(|name| *name == unit.trim_end_matches(['i', 'b']));
        let bytes =
            number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).zip(power.or((text == "0").then_some(0)));
        let bytes = bytes.map(|(number, power)| (number * 1024_f64.powi(power as i32 + 1)) as u64);
        bytes.map(Self).context("write a size such as 512M or 8G")
    }
}
