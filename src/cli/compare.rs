//! `compare`: two pictures or two folders, with no GL.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::running::{DeviceArgs, RunArgs};
use super::verdicts::{ReportArgs, not_started};
use super::{LAYOUT, console};
use crate::JobLimits;
use crate::assets::read_error;
use crate::files::Guard;
use crate::golden::{Entry, Evidence, Pair, Report, Status, ToleranceOptions};
use crate::pool::Task;
use crate::sync::Mutex;

const EXAMPLES: &str = "\
Examples:
  rtt-render compare expected.png actual.png --diff heat.png
  rtt-render compare expected/ actual/ --report report/";

#[derive(Args, Debug)]
#[command(before_help = EXAMPLES, help_template = LAYOUT)]
#[command(mut_arg("timeout", |arg| arg.help("The time that one pair may take; 0 is no limit [default: 1800]")))]
#[command(after_help = "Exits with 0 if everything matches, 1 if a picture differs or is missing, and 2 on bad input.")]
pub struct CompareArgs {
    /// The golden picture, or a folder of them
    expected: PathBuf,

    /// The new picture, or a folder of them
    actual: PathBuf,

    #[command(flatten)]
    tolerance: ToleranceOptions,

    #[command(flatten)]
    reports: ReportArgs,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    limits: JobLimits,
}

#[derive(Serialize, Deserialize)]
pub struct Compare {
    pair: Pair,
    tolerance: ToleranceOptions,
    evidence: Evidence,
}

impl Task for Compare {
    const NAME: &str = "compare";
    type Reply = Entry;
}

impl Compare {
    pub fn run(self) -> Entry {
        self.pair.compare(&self.tolerance.lower(), &self.evidence)
    }
}

pub fn run(args: &CompareArgs) -> Result<ExitCode> {
    let CompareArgs { expected, actual, reports, run, limits, .. } = args;
    let (folders, guard) = (expected.is_dir() || actual.is_dir(), Guard::of([expected, actual]));
    reports.withdraw(&guard)?;
    let evidence = reports.evidence(folders, &[expected, actual])?;
    let entries = if folders {
        for path in [expected, actual] {
            let is_folder = path.metadata().map_err(|error| read_error(path, &error))?.is_dir();
            ensure!(is_folder, "{} is a file and the other is a folder; give two files or two folders", path.display());
        }
        on_workers(args, Pair::of_folders(expected, actual)?, &evidence)?
    } else if limits.timeout.is_some() || limits.memory_limit.is_some() {
        on_workers(args, vec![Pair::of_files(expected, actual)], &evidence)?
    } else {
        // Starting a worker would take longer than most pairs do, and there are no others to save.
        rayon::ThreadPoolBuilder::new().num_threads(run.cores().get()).build_global()?;
        vec![Pair::of_files(expected, actual).compare(&args.tolerance.lower(), &evidence)]
    };
    reports.finish(&Report::new("rtt-render compare", entries), &guard, run.quiet)
}

/// The pairs start in order, so the first failures are the ones that a full report shows whole.
fn on_workers(args: &CompareArgs, pairs: Vec<Pair>, evidence: &Evidence) -> Result<Vec<Entry>> {
    let (pool, limits, count) = (DeviceArgs::default().pool(args.run.cores())?, args.limits.or_generous(), pairs.len());
    let (entries, bar) = (Mutex::new(Vec::new()), console::progress_bar(count, args.run.quiet));
    pool.run(pool.cores.get().min(count), pairs.into_iter(), |slot, pair| {
        let task = Compare { pair, tolerance: args.tolerance.clone(), evidence: evidence.so_far() };
        let lost = |error| Entry::of_error(&task.pair.name, &task.pair.expected, Status::Error, &error);
        let mut entry = slot.run(&task, limits, &|_, _| ()).unwrap_or_else(lost);
        evidence.admit(&mut entry);
        entries.lock().push(entry);
        bar.inc(1);
        Ok(())
    })?;
    let mut entries = entries.into_inner();
    entries.extend(not_started(count - entries.len(), "pair"));
    Ok(entries)
}
