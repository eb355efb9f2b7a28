//! Errors, each with a cause that programs can rely on.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Unavailable;
use crate::exec::Cancelled;

/// A result whose error has a [`Cause`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kinds of failure. Their names in JSON, which are these in lower case, never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Cause {
    /// An option is not valid.
    Usage,
    /// The input, or a file that it needs, cannot be read.
    Input,
    /// The input is in a 3D format that is not read, or has only animation or a skeleton.
    Unsupported,
    /// The driver refuses a shader or a target.
    Render,
    /// Nothing of the model shows.
    Blank,
    /// A picture differs from its golden, or has none.
    Different,
    /// A file cannot be written.
    Output,
    /// OpenGL is unavailable.
    Driver,
    /// The job was stopped from outside.
    Interrupted,
    /// The job passed its time limit.
    Timeout,
    /// The job passed its memory limit, or the machine's.
    Memory,
    /// The worker process ended.
    Crash,
    /// One from a later release.
    #[serde(other)]
    Other,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Usage => "had a bad option",
            Self::Input => "could not be loaded",
            Self::Unsupported => "in a 3D format that is not read, or with no meshes",
            Self::Render => "could not be drawn",
            Self::Blank => "came out blank",
            Self::Different => "differed",
            Self::Output => "could not be written",
            Self::Driver => "had no driver",
            Self::Interrupted => "were interrupted",
            Self::Timeout => "ran past the time limit",
            Self::Memory => "ran past the memory limit",
            Self::Crash => "crashed",
            Self::Other => "failed",
        })
    }
}

/// A failure. Its text names the file, what is wrong and the remedy.
#[derive(Debug, Deserialize)]
#[serde(from = "(Cause, String)")]
pub struct Error {
    cause: Cause,
    detail: anyhow::Error,
}

impl Error {
    pub(crate) fn new(cause: Cause, message: impl fmt::Display) -> Self {
        Self::from((cause, message.to_string()))
    }

    /// `usual` is the cause, unless the error knows its own.
    pub(crate) fn of(usual: Cause, detail: anyhow::Error) -> Self {
        let own = |link: &(dyn std::error::Error + 'static)| match link.downcast_ref::<Self>() {
            Some(error) => Some(error.cause),
            None if link.is::<Unavailable>() => Some(Cause::Driver),
            None => link.is::<Cancelled>().then_some(Cause::Interrupted),
        };
        Self { cause: detail.chain().find_map(own).unwrap_or(usual), detail }
    }

    /// The same, with the name of what failed before it.
    pub(crate) fn about(self, name: &str) -> Self {
        Self { detail: self.detail.context(name.to_owned()), ..self }
    }

    /// What kind of failure it is.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The error of type `T` that lies behind this one, such as a [`Sink`](crate::sink::Sink)'s own.
    pub fn downcast_ref<T: std::error::Error + 'static>(&self) -> Option<&T> {
        self.detail.chain().find_map(|link| link.downcast_ref().or_else(|| link.downcast_ref::<Self>()?.downcast_ref()))
    }
}

impl From<(Cause, String)> for Error {
    fn from((cause, message): (Cause, String)) -> Self {
        Self { cause, detail: anyhow::Error::msg(message) }
    }
}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.cause, self.to_string()).serialize(serializer)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", self.detail)
    }
}

impl std::error::Error for Error {}

/// Gives a cause to an error that has none yet.
pub(crate) trait Because<T> {
    fn because(self, cause: Cause) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> Because<T> for Result<T, E> {
    fn because(self, cause: Cause) -> Result<T> {
        self.map_err(|error| Error::of(cause, error.into()))
    }
}

/// The same for the error of several steps.
pub(crate) fn with_cause<T>(cause: Cause, steps: impl FnOnce() -> anyhow::Result<T>) -> Result<T> {
    steps().because(cause)
}
