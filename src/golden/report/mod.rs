//! The results of a run, and the four reports that are made of them.

mod html;
mod json;
mod junit;
mod markdown;

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub(super) use self::html::{Picture, Pictures};
use super::Comparison;
use crate::files::{self, Guard, write_error};
use crate::{Cause, Error};

const FILES: [&str; 4] = ["report.json", "junit.xml", "summary.md", "report.html"];

/// How one picture fared. Reports list them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    /// A picture could not be read or written.
    Error,
    /// The case failed to render.
    Unrendered,
    Different,
    /// One of the two pictures does not exist.
    Missing,
    /// The golden was written.
    Updated,
    Passed,
}

impl Status {
    const ALL: [Self; 6] = [Self::Error, Self::Unrendered, Self::Different, Self::Missing, Self::Updated, Self::Passed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Unrendered => "unrendered",
            Self::Different => "different",
            Self::Missing => "missing",
            Self::Updated => "updated",
            Self::Passed => "passed",
        }
    }

    pub fn is_failure(self) -> bool {
        self < Self::Updated
    }
}

/// A shell command that accepts one picture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accept {
    /// The part that all of a run's pictures share.
    pub command: String,
    /// The word that picks this picture. Those of several can follow one command.
    pub choice: Option<String>,
}

impl fmt::Display for Accept {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.command)?;
        self.choice.iter().try_for_each(|choice| write!(f, " {choice}"))
    }
}

/// The result for one picture, or for a case that gave none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub status: Status,
    #[serde(with = "crate::json::paths")]
    pub expected: PathBuf,
    /// `None` for a frame that was never written.
    #[serde(with = "crate::json::paths")]
    pub actual: Option<PathBuf>,
    pub comparison: Option<Comparison>,
    /// The kind of error, if it was not compared.
    pub error: Option<Cause>,
    /// Lines for people, the cause of a failure first.
    pub details: Vec<String>,
    pub accept: Option<Accept>,
    /// The golden or the heat map that was written for it.
    #[serde(with = "crate::json::paths")]
    pub(super) written: Option<PathBuf>,
    pub(super) pictures: Option<Pictures>,
}

impl Entry {
    /// An entry that is an error until something shows otherwise.
    pub(super) fn new(name: &Path, expected: &Path, actual: Option<&Path>) -> Self {
        Self {
            name: name.display().to_string(),
            status: Status::Error,
            expected: expected.to_owned(),
            actual: actual.map(Path::to_owned),
            comparison: None,
            error: None,
            details: Vec::new(),
            accept: None,
            written: None,
            pictures: None,
        }
    }

    /// The entry for a case that gave no picture.
    pub fn of_error(name: &Path, expected: &Path, status: Status, error: &Error) -> Self {
        Self { status, error: Some(error.cause()), details: lines_of(error), ..Self::new(name, expected, None) }
    }

    /// Lets `work` fill it in. If that fails, the entry becomes the error.
    pub(super) fn filled_by(mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if let Err(error) = work(&mut self) {
            let error = Error::of(Cause::Input, error);
            (self.status, self.error) = (Status::Error, Some(error.cause()));
            self.details.splice(0..0, lines_of(&error));
        }
        self
    }

    pub(super) fn record(&mut self, comparison: &Comparison) {
        self.status = if comparison.passes() { Status::Passed } else { Status::Different };
        (self.details, self.comparison) = (comparison.explain(), Some(comparison.clone()));
    }

    /// Writes its golden.
    pub(super) fn update(&mut self, golden: PathBuf, guard: &Guard, bytes: &[u8]) -> Result<()> {
        files::write(&golden, guard, bytes)?;
        self.details.push(format!("wrote {}", golden.display()));
        (self.status, self.written, self.expected) = (Status::Updated, Some(golden.clone()), golden);
        Ok(())
    }

    /// `None` if it passed, or was updated.
    pub fn cause(&self) -> Option<Cause> {
        self.error.or(self.status.is_failure().then_some(Cause::Different))
    }

    pub fn headline(&self) -> &str {
        self.details.first().map_or("", String::as_str)
    }
}

fn lines_of(error: &Error) -> Vec<String> {
    error.to_string().lines().map(str::to_owned).collect()
}

/// Everything that a run found.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    entries: Vec<Entry>,
    /// The renderer and version of the GL driver, if the run rendered.
    pub driver: Option<String>,
    /// Goldens that no case uses.
    pub orphans: Vec<PathBuf>,
}

impl Report {
    pub fn new(title: impl Into<String>, mut entries: Vec<Entry>) -> Self {
        entries.sort_by(|a, b| (a.status, &a.name, &a.expected).cmp(&(b.status, &b.name, &b.expected)));
        Self { title: title.into(), entries, driver: None, orphans: Vec::new() }
    }

    /// Failures first, and by name within each status.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn count(&self, status: Status) -> usize {
        self.entries.iter().filter(|entry| entry.status == status).count()
    }

    /// Whether something was compared or written, and nothing failed.
    pub fn passes(&self) -> bool {
        self.entries.first().is_some_and(|worst| !worst.status.is_failure())
    }

    /// The counts in one line, such as `2 different, 10 passed`.
    pub fn summary(&self) -> String {
        let shown = Status::ALL.into_iter().filter(|status| *status == Status::Passed || self.count(*status) > 0);
        shown.map(|status| format!("{} {}", self.count(status), status.name())).collect::<Vec<_>>().join(", ")
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", json::report(self))
    }

    /// Removes an earlier run's reports, which would speak for this one if it were killed.
    pub fn withdraw(folder: &Path, guard: &Guard) -> Result<()> {
        let paths = FILES.map(|name| folder.join(name));
        paths.iter().try_for_each(|path| guard.check(path))?;
        let is_ours = fs::read_to_string(&paths[0]).is_ok_and(|json| json.contains(r#""title": "rtt-render "#));
        let old = paths.iter().rev().filter(|path| is_ours && path.exists());
        old.into_iter().try_for_each(|path| fs::remove_file(path).map_err(|error| write_error(path, &error)))
    }

    /// Whether a report in this folder would replace anything.
    pub fn would_replace(folder: &Path) -> bool {
        FILES.iter().any(|name| folder.join(name).exists())
    }

    pub fn write(&self, folder: &Path, guard: &Guard) -> Result<()> {
        let paths = FILES.map(|name| folder.join(name));
        files::remove_abandoned(paths.clone());
        let [json, junit, markdown, html] = &paths;
        files::write(json, guard, self.to_json().as_bytes())?;
        files::write(junit, guard, junit::report(self).as_bytes())?;
        files::write(markdown, guard, markdown::report(self).as_bytes())?;
        html::write(self, html, guard)
    }

    /// Removes what a killed run left on its way to the goldens and heat maps that this one wrote.
    pub fn remove_litter(&self) {
        files::remove_abandoned(self.entries.iter().filter_map(|entry| entry.written.clone()));
    }
}
