//! What `compare` and `check` share: their reports and how they end.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::console;
use crate::diagnostic::suggest;
use crate::exec::Cancelled;
use crate::files::{Guard, extension_of, resolved};
use crate::golden::{Entry, Evidence, Report, Status};
use crate::markup::printable;
use crate::{Cause, Error};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write report.html, report.json, junit.xml and summary.md in this folder
    #[arg(long, value_name = "DIR")]
    pub report: Option<PathBuf>,

    /// Write a heat map of each failure in this folder, or of a single one to this .png file
    #[arg(long, value_name = "PATH", visible_alias = "heat-map", alias = "heatmap")]
    pub diff: Option<PathBuf>,

    /// Print the JSON report instead of text
    #[arg(long)]
    json: bool,
}

impl ReportArgs {
    /// Refuses heat maps that would land on each other, or on or among the pictures in `inputs`.
    pub fn evidence(&self, several: bool, inputs: &[&Path]) -> Result<Evidence> {
        if let Some(diff) = &self.diff {
            let (name, extension) = (diff.display(), extension_of(diff));
            ensure!(!several || extension != "png", "--diff {name} holds only one heat map; give a folder");
            ensure!(
                extension == "png" || !crate::format::picture::EXTENSIONS.contains(&extension.as_str()),
                "--diff {name}: a heat map is a PNG file; end its name in .png, or give a folder"
            );
            keep_apart("--diff", diff, inputs)?;
        }
        Ok(Evidence::new(self.diff.clone(), self.report.is_some()))
    }

    /// Removes an earlier run's reports, before anything else can fail.
    pub fn withdraw(&self, guard: &Guard) -> Result<()> {
        self.report.iter().try_for_each(|folder| Report::withdraw(folder, guard))
    }

    /// Prints the results, writes the reports and picks the exit code.
    pub fn finish(&self, report: &Report, guard: &Guard, quiet: bool) -> Result<ExitCode> {
        report.remove_litter();
        let errors = report.entries().iter().filter(|entry| entry.status <= Status::Unrendered);
        errors.for_each(|entry| console::note(describe(entry).trim_end()));
        let written = self.report.as_deref().map(|folder| report.write(folder, guard).map(|()| folder)).transpose();
        let folder = written.as_ref().ok().copied().flatten();
        let text = if self.json { report.to_json() } else { text_of(report, folder, quiet) };
        if !text.is_empty() {
            console::print(text.trim_end())?;
        }
        written?;
        ensure!(super::signals::exit_code().is_none(), Cancelled);
        Ok(ExitCode::from(if report.count(Status::Error) > 0 { 2 } else { u8::from(!report.passes()) }))
    }
}

/// The names that `--picture` gave. Each must be one of `known`.
pub fn chosen_pictures(names: &[PathBuf], known: impl Iterator<Item = PathBuf>) -> Result<BTreeSet<PathBuf>> {
    let known: BTreeSet<_> = known.collect();
    if let Some(name) = names.iter().find(|name| !known.contains(*name)) {
        let (name, known) = (name.to_string_lossy(), known.iter().filter_map(|name| name.to_str()));
        bail!("nothing was compared: no picture is named `{name}`; {}", suggest(&name, known));
    }
    Ok(names.iter().cloned().collect())
}

/// What stands in a report for the `count` items that a signal kept from starting.
pub fn not_started(count: usize, noun: &str) -> Option<Entry> {
    let error = format!("the run was interrupted before {}", console::counted(count, noun));
    (count > 0).then(|| {
        Entry::of_error("the rest".as_ref(), "".as_ref(), Status::Unrendered, &Error::new(Cause::Interrupted, error))
    })
}

/// Everything but the errors, which go to standard error. `folder` holds the written reports.
fn text_of(report: &Report, folder: Option<&Path>, quiet: bool) -> String {
    let alone = report.entries().len() == 1;
    let shown = |entry: &&Entry| match entry.status {
        Status::Error | Status::Unrendered => false,
        Status::Different | Status::Missing => true,
        Status::Updated => !quiet,
        Status::Passed => alone && !quiet,
    };
    let mut text: String = report.entries().iter().filter(shown).map(describe).collect();
    for orphan in &report.orphans {
        text += &format!("orphan: {}\n", printable(&orphan.to_string_lossy()));
    }
    if report.entries().iter().filter(|entry| entry.accept.is_some()).count() > 1 {
        text += "To accept them all, run this command again with --update.\n";
    }
    let place = folder.map(|folder| format!("; see {}", folder.join("report.html").display()));
    if quiet && report.passes() { text } else { text + &report.summary() + &place.unwrap_or_default() }
}

fn describe(entry: &Entry) -> String {
    let accept = entry.accept.as_ref().map(|command| format!("to accept: {command}"));
    let details: String = entry.details.iter().chain(&accept).map(|line| format!("  {}\n", printable(line))).collect();
    format!("{}: {}\n{details}", entry.status.name(), printable(&entry.name))
}

/// Refuses an output that is one of `inputs` or lies inside one, links resolved.
pub fn keep_apart(option: &str, output: &Path, inputs: &[&Path]) -> Result<()> {
    let real = resolved(output)?;
    for input in inputs {
        let (output, name) = (output.display(), input.display());
        ensure!(
            !real.starts_with(resolved(input)?),
            "{option} {output} would write over or into {name}; choose another path"
        );
    }
    Ok(())
}
