//! What became of a job.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::golden::Entry;
use crate::{Cause, Driver, Error, Size};

/// What became of a job. Text, JSON, reports and manifests are views of it.
#[derive(Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The files that hold its frames, with those that were kept.
    #[serde(with = "crate::json::paths")]
    pub outputs: Vec<PathBuf>,
    /// What the user should know about the input and the output.
    pub warnings: Vec<String>,
    /// How many frames were drawn.
    pub drawn: usize,
    /// How many frames of an earlier run were kept.
    pub kept: usize,
    /// The size of its frames, if it got as far as that.
    pub size: Option<Size>,
    /// What drew them.
    pub driver: Option<Driver>,
    /// Every file that it read.
    #[serde(with = "crate::json::paths")]
    pub files: Vec<PathBuf>,
    pub(crate) error: Option<Error>,
    /// The warnings of options that can have no effect. A batch of mixed inputs passes them over.
    pub(crate) idle_options: Vec<String>,
    /// The verdict on each frame of a check.
    pub(crate) entries: Vec<Entry>,
    /// Whether it drew nothing, because it was one part of a job that one worker should do.
    pub(crate) needs_one_worker: bool,
    /// Whether the reader of the output stopped before its end.
    pub(crate) is_cut_short: bool,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { error: Some(error), ..Self::default() }
    }
}

impl Outcome {
    pub(crate) fn cause(&self) -> Option<Cause> {
        self.error.as_ref().map(Error::cause)
    }

    /// Adds the outcome of another part of the same job.
    pub(crate) fn merge(&mut self, other: Self) {
        fn add_new<T: PartialEq>(all: &mut Vec<T>, more: Vec<T>) {
            more.into_iter().for_each(|item| all.extend((!all.contains(&item)).then_some(item)));
        }
        add_new(&mut self.warnings, other.warnings);
        add_new(&mut self.idle_options, other.idle_options);
        self.entries.extend(other.entries);
        (self.drawn, self.kept) = (self.drawn + other.drawn, self.kept + other.kept);
        self.needs_one_worker |= other.needs_one_worker;
        self.is_cut_short |= other.is_cut_short;
        // One part's failure interrupts the others.
        if other.error.is_some() && matches!(self.cause(), None | Some(Cause::Interrupted)) {
            self.error = other.error;
        }
        // These are the same for every part that has them.
        if other.size.is_some() {
            (self.outputs, self.files) = (other.outputs, other.files);
            (self.size, self.driver) = (other.size, other.driver);
        }
    }

    pub(crate) fn all_warnings(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().chain(&self.idle_options)
    }

    /// What `--json` prints, and `serve` replies. Later releases only add keys.
    pub(crate) fn to_json(&self) -> Value {
        let outputs = self.outputs.iter().filter(|_| self.error.is_none()).map(|path| path.to_string_lossy());
        json!({
            "status": if self.error.is_some() { "failed" } else { "ok" },
            "outputs": outputs.collect::<Value>(),
            "warnings": self.all_warnings().collect::<Vec<_>>(),
            "error": self.error.as_ref().map(Error::to_string),
            "cause": self.cause(),
        })
    }
}
