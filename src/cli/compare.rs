//! `compare`: two pictures or two folders, with no GL.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Args, Command};
use serde::{Deserialize, Serialize};

use super::accept::UpdateCommand;
use super::running::{DeviceArgs, RunArgs};
use super::verdicts::{ReportArgs, chosen_pictures, not_started};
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

    /// Compare or update only the picture at this path below the folders (repeatable)
    #[arg(long, value_name = "NAME")]
    picture: Vec<PathBuf>,

    /// Replace the goldens that are missing or that fail with the new pictures
    #[arg(long)]
    update: bool,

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
    update: bool,
}

impl Task for Compare {
    const NAME: &str = "compare";
    type Reply = Entry;
}

impl Compare {
    pub fn run(&self) -> Entry {
        let judge = if self.update { Pair::update } else { Pair::compare };
        judge(&self.pair, &self.tolerance.lower(), &self.evidence)
    }
}

/// What the pairs of one run share.
struct Session<'a> {
    args: &'a CompareArgs,
    evidence: Evidence,
    update: UpdateCommand,
    has_folders: bool,
}

/// `matches` is what `args` was made from.
pub fn run(args: &CompareArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let CompareArgs { expected, actual, reports, run, limits, .. } = args;
    let (has_folders, guard) = (expected.is_dir() || actual.is_dir(), Guard::of([expected, actual]));
    reports.withdraw(&guard)?;
    let update = UpdateCommand::new(&CompareArgs::augment_args(Command::new("compare")), matches);
    let session = Session { args, evidence: reports.evidence(has_folders, &[expected, actual])?, update, has_folders };
    let pairs = session.pairs()?;
    let entries = if has_folders || limits.timeout.is_some() || limits.memory_limit.is_some() {
        session.on_workers(pairs)?
    } else {
        // Starting a worker would take longer than most pairs do, and there are no others to save.
        rayon::ThreadPoolBuilder::new().num_threads(run.cores().get()).build_global()?;
        pairs.into_iter().map(|pair| session.judge(pair, Compare::run)).collect()
    };
    reports.finish(&Report::new("rtt-render compare", entries), &guard, run.quiet)
}

impl Session<'_> {
    fn pairs(&self) -> Result<Vec<Pair>> {
        let CompareArgs { expected, actual, picture, .. } = self.args;
        for path in [expected, actual].into_iter().filter(|_| self.has_folders) {
            let is_folder = path.metadata().map_err(|error| read_error(path, &error))?.is_dir();
            ensure!(is_folder, "{} is a file and the other is a folder; give two files or two folders", path.display());
        }
        let mut pairs = if self.has_folders {
            Pair::of_folders(expected, actual)?
        } else {
            vec![Pair::of_files(expected, actual, self.args.update)]
        };
        if !picture.is_empty() {
            let wanted = chosen_pictures(picture, pairs.iter().map(|pair| pair.name.clone()))?;
            pairs.retain(|pair| wanted.contains(&pair.name));
        }
        Ok(pairs)
    }

    fn judge(&self, pair: Pair, run: impl FnOnce(&Compare) -> Entry) -> Entry {
        let CompareArgs { tolerance, update, .. } = self.args;
        let task = Compare { pair, tolerance: tolerance.clone(), evidence: self.evidence.so_far(), update: *update };
        let mut entry = run(&task);
        self.evidence.admit(&mut entry);
        if task.pair.has_actual() && matches!(entry.status, Status::Different | Status::Missing) {
            entry.accept = Some(self.update.accepting(self.has_folders.then_some(&task.pair.name)));
        }
        entry
    }

    /// The pairs start in order, so the first failures are the ones that a full report shows whole.
    fn on_workers(&self, pairs: Vec<Pair>) -> Result<Vec<Entry>> {
        let CompareArgs { run, limits, .. } = self.args;
        let (pool, limits, count) = (DeviceArgs::default().pool(run.cores())?, limits.or_generous(), pairs.len());
        let (entries, bar) = (Mutex::new(Vec::new()), console::progress_bar(count, run.quiet));
        pool.run(pool.cores.get().min(count), pairs.into_iter(), |slot, pair| {
            let entry = self.judge(pair, |task| {
                let lost = |error| Entry::of_error(&task.pair.name, &task.pair.expected, Status::Error, &error);
                slot.run(task, limits, &|_, _| ()).unwrap_or_else(lost)
            });
            entries.lock().push(entry);
            bar.inc(1);
            Ok(())
        })?;
        let mut entries = entries.into_inner();
        entries.extend(not_started(count - entries.len(), "pair"));
        Ok(entries)
    }
}
