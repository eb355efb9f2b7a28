//! What `compare` and `check` share: their tolerances, their reports and how they end.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use rtt_render::files::{extension_of, resolved};
use rtt_render::golden::{Budget, Entry, Evidence, Limit, Method, Region, Report, Status, Tolerance, parse_amount};
use rtt_render::markup::printable;

use super::console;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Tolerance (the default passes driver noise)")]
pub struct ToleranceArgs {
    /// Let no pixel differ, for a pinned driver
    #[arg(long, conflicts_with_all = ["tolerance", "max_pixels", "limit"])]
    exact: bool,

    /// Compare pixel by pixel, and let each channel differ by this many levels of 255
    #[arg(long, value_name = "LEVELS", value_parser = parse_amount, conflicts_with = "limit")]
    tolerance: Option<f64>,

    /// Compare pixel by pixel, and let this many pixels, or this share, be outside --tolerance
    #[arg(long, value_name = "N|P%", conflicts_with = "limit")]
    max_pixels: Option<Budget>,

    /// Change the limit of one default rule: structure, tone, movement or sharpness (repeatable)
    #[arg(long, value_name = "RULE=VALUE")]
    limit: Vec<Limit>,

    /// Leave out a rectangle, in pixels from the top left (repeatable)
    #[arg(long, value_name = "X,Y,W,H")]
    ignore: Vec<Region>,
}

impl ToleranceArgs {
    pub fn lower(&self) -> Tolerance {
        let method = match (self.exact, self.tolerance, self.max_pixels) {
            (false, None, None) => Method::Rules(self.limit.clone()),
            (_, levels, budget) => {
                Method::Pixels { levels: levels.unwrap_or(0.0), budget: budget.unwrap_or(Budget::Count(0)) }
            }
        };
        Tolerance { method, ignored: self.ignore.clone() }
    }
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write report.html, report.json, junit.xml and summary.md in this folder
    #[arg(long, value_name = "DIR")]
    report: Option<PathBuf>,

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
                extension == "png" || !rtt_render::format::picture::EXTENSIONS.contains(&extension.as_str()),
                "--diff {name}: a heat map is a PNG file; end its name in .png, or give a folder"
            );
            keep_apart("--diff", diff, inputs)?;
        }
        Ok(Evidence::new(self.diff.clone(), self.report.is_some()))
    }

    /// Prints the results, writes the reports and picks the exit code.
    pub fn finish(&self, report: &Report, quiet: bool) -> Result<ExitCode> {
        report.remove_litter();
        let errors = report.entries().iter().filter(|entry| entry.status <= Status::Unrendered);
        errors.for_each(|entry| console::note(describe(entry).trim_end()));
        let written = self.report.as_deref().map(|folder| report.write(folder).map(|()| folder)).transpose();
        let folder = written.as_ref().ok().copied().flatten();
        let text = if self.json { report.to_json() } else { text_of(report, folder, quiet) };
        if !text.is_empty() {
            console::print(text.trim_end())?;
        }
        written?;
        Ok(ExitCode::from(if report.count(Status::Error) > 0 { 2 } else { u8::from(!report.passes()) }))
    }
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
