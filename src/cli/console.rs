//! Printing that survives a closed pipe, and the progress bar.

use std::ffi::OsStr;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::markup::printable;
use crate::progress::Count;

/// Prints a result. A reader that has gone away is no fault.
pub fn print(line: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(anyhow!("cannot write to standard output: {error}")),
        _ => Ok(()),
    }
}

/// Prints a command's last result.
pub fn finish_with(line: impl Display) -> Result<ExitCode> {
    print(line).map(|()| ExitCode::SUCCESS)
}

/// Prints a diagnostic. The names that it quotes from users' files cannot steer the terminal.
pub fn note(text: impl Display) {
    let lines: String = text.to_string().lines().map(|line| format!("{}\n", printable(line))).collect();
    _ = io::stderr().write_all(lines.as_bytes());
}

pub fn warn(warnings: impl IntoIterator<Item = impl Display>) {
    warnings.into_iter().for_each(|warning| note(format!("warning: {warning}")));
}

/// A bar with the rate and the time left. It shows only on a terminal, and vanishes when dropped.
pub fn progress_bar(length: usize, quiet: bool) -> ProgressBar {
    let bar = if quiet || length < 2 { ProgressBar::hidden() } else { ProgressBar::new(length as u64) };
    bar.with_style(bar_style()).with_finish(ProgressFinish::AndClear)
}

/// The progress of frames whose number comes to light as their jobs start.
pub struct FrameBar {
    pub bar: ProgressBar,
    quiet: bool,
}

impl FrameBar {
    pub fn new(quiet: bool) -> Self {
        let bar = ProgressBar::with_draw_target(Some(0), ProgressDrawTarget::hidden());
        Self { bar: bar.with_style(bar_style()).with_finish(ProgressFinish::AndClear), quiet }
    }

    pub fn add(&self, count: Count, more: u64) {
        match count {
            Count::Planned => self.bar.inc_length(more),
            _ => self.bar.inc(more),
        }
        if more > 0 && !self.quiet && self.bar.is_hidden() && self.bar.length() > Some(1) {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    pub fn so_far(&self) -> String {
        let done = self.bar.position() as usize;
        self.bar.finish_and_clear();
        counted(done, "frame")
    }
}

fn bar_style() -> ProgressStyle {
    ProgressStyle::with_template("{wide_bar} {pos}/{len}  {per_sec:1}  {eta} left").expect("the template is valid")
}

/// `1 frame`, `2 frames`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Words as one line that a shell splits into the same words.
pub fn shell_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quote = |word: &OsStr| {
        let plain = word.to_str().filter(|text| printable(text) == *text);
        let harmless =
            |text: &&str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "-_./=,:@%+".contains(c));
        match plain.filter(harmless).map(Into::into).or_else(|| shlex::try_quote(plain?).ok()) {
            Some(quoted) => quoted.into_owned(),
            None => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
        }
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
