//! `check`: renders cases and compares their frames with goldens.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use clap::{ArgGroup, Args, CommandFactory};
use indicatif::ProgressBar;
use rtt_render::exec::{Cancelled, Schedule};
use rtt_render::files::extension_of;
use rtt_render::golden::{Checker, Entry, Policy, Report, Status, Update, find_orphans, remove_orphan};
use rtt_render::sink::{Destination, Format, Output, Run, Sink};
use rtt_render::{Driver, Plan, Renderer, Unavailable, fingerprint};

use super::cases::{Case, CaseArgs, Cases, ChoiceArgs};
use super::options::OptionList;
use super::render::load_and_connect;
use super::settings::RunArgs;
use super::verdicts::{ReportArgs, keep_apart, resolved, shell_line};
use super::{Cli, console, signals};

#[derive(Args)]
#[command(group = ArgGroup::new("updating").args(["update", "update_all"]).multiple(true))]
pub struct CheckArgs {
    /// A file of named cases, in place of one input
    #[arg(long, value_name = "FILE", conflicts_with = "input", help_heading = "Choosing cases")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Print the names of the chosen cases, and run none
    #[arg(long, requires = "suite", help_heading = "Choosing cases")]
    list: bool,
    /// Write the goldens that are missing or that fail
    #[arg(long, help_heading = "Goldens")]
    update: bool,
    /// Write every golden, even one that passes
    #[arg(long, help_heading = "Goldens")]
    update_all: bool,
    /// Write goldens for this driver alone, and leave the shared ones
    #[arg(long, requires = "updating", help_heading = "Goldens")]
    per_driver: bool,
    /// Remove the goldens that no case uses, after a run of everything
    #[arg(long, help_heading = "Goldens")]
    prune: bool,
    #[command(flatten)]
    case: CaseArgs,
    #[command(flatten)]
    reports: ReportArgs,
    /// Keep the rendered frames too, in this folder
    #[arg(long, short, value_name = "DIR", help_heading = "Reports")]
    out: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: &CheckArgs) -> Result<ExitCode> {
    let command = Cli::command();
    let matches = command.clone().get_matches();
    let (command, matches) =
        command.find_subcommand("check").zip(matches.subcommand_matches("check")).context("not a check")?;
    let cases = match &args.suite {
        Some(path) => Cases::of_suite(path, &args.case, &args.choice, matches)?,
        None => Cases::single(&args.case, &args.choice)?,
    };
    if args.list {
        return console::finish_with(cases.chosen.iter().map(|case| &*case.name).collect::<Vec<_>>().join("\n"));
    }
    ensure!(
        cases.complete || !args.prune,
        "--prune needs a run of everything, or goldens in use would look orphaned; leave out whatever picks cases or frames"
    );
    let this_run_only = ["filter", "case", "shard", "prune", "report", "diff", "json", "out", "quiet"];
    let repeated = OptionList::typed(command, matches).without(&this_run_only);
    let findings = Session::new(args, &cases, repeated.words().cloned().collect())?.run()?;

    let mut report = Report::new("rtt-render check", findings.entries);
    report.driver = findings.driver;
    if let Some((home, depth)) = cases.home.as_ref().filter(|_| cases.complete) {
        let goldens = cases.chosen.iter().flat_map(|case| case.frames().map(|frame| case.goldens.path(frame)));
        report.orphans = find_orphans(home, *depth, goldens.chain(findings.inputs))?;
        if args.prune {
            prune(home, &mut report)?;
        }
    }
    args.reports.finish(&report)
}

fn prune(home: &Path, report: &mut Report) -> Result<()> {
    if report.count(Status::Error) + report.count(Status::Unrendered) > 0 {
        console::note("warning: no orphan was removed, because a case could not be checked");
        return Ok(());
    }
    for orphan in std::mem::take(&mut report.orphans) {
        if remove_orphan(home, &orphan)? {
            console::note(format!("Removed {}", orphan.display()));
        } else {
            console::note(format!("warning: {} stays, because check did not write it", orphan.display()));
            report.orphans.push(orphan);
        }
    }
    Ok(())
}

/// What the workers of one run share.
struct Session<'a> {
    args: &'a CheckArgs,
    cases: &'a [Case],
    /// The options that a command to accept a failure repeats.
    repeated: Vec<OsString>,
    policy: Policy,
    next: AtomicUsize,
    cancel: &'static AtomicBool,
    bar: ProgressBar,
}

#[derive(Default)]
struct Findings {
    entries: Vec<Entry>,
    /// Every file that a case read.
    inputs: BTreeSet<PathBuf>,
    driver: Option<String>,
}

impl<'a> Session<'a> {
    fn new(args: &'a CheckArgs, cases: &'a Cases, repeated: Vec<OsString>) -> Result<Self> {
        let frames = cases.chosen.iter().map(|case| case.frames().count()).sum();
        let places = cases.chosen.iter().map(|case| case.goldens.place());
        let goldens: Vec<_> = cases.home.iter().map(|(home, _)| home.as_path()).chain(places).collect();
        if let Some(out) = &args.out {
            let is_folder = out.as_os_str() != "-" && extension_of(out).parse::<Format>().is_err();
            ensure!(is_folder, "--out {} is not a folder, which check needs", out.display());
            keep_apart("--out", out, &goldens)?;
        }
        let update = match (args.update_all, args.update) {
            (true, _) => Update::All,
            (_, true) => Update::Failing,
            _ => Update::Nothing,
        };
        let policy =
            Policy { update, per_driver: args.per_driver, evidence: args.reports.evidence(frames > 1, &goldens)? };
        let (cancel, bar) = (signals::cancel_flag()?, console::progress_bar(frames, args.run.quiet)?);
        Ok(Self { args, cases: &cases.chosen, repeated, policy, next: AtomicUsize::new(0), cancel, bar })
    }

    /// Runs the cases on all cores. Each worker keeps one context, and so compiles each shader once.
    fn run(self) -> Result<Findings> {
        let work = || self.work().inspect_err(|_| self.next.store(self.cases.len(), Ordering::Relaxed));
        thread::scope(|scope| {
            let others: Vec<_> =
                (1..self.args.run.jobs().get().min(self.cases.len())).map(|_| scope.spawn(work)).collect();
            let mut all = work()?;
            for other in others {
                let found = other.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
                all.entries.extend(found.entries);
                all.inputs.extend(found.inputs);
                all.driver = all.driver.or(found.driver);
            }
            Ok(all)
        })
    }

    fn work(&self) -> Result<Findings> {
        let (mut findings, mut renderer) = (Findings::default(), None);
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(case) = self.cases.get(index) else { return Ok(findings) };
            let input = case.input.as_deref();
            let (plan, renderer) = match &renderer {
                Some(renderer) => (rtt_render::load(input, &case.options), renderer),
                None => {
                    let (plan, connected) = load_and_connect(input, &case.options, self.args.run.device.kind);
                    (plan, &*renderer.insert(connected?))
                }
            };
            findings.driver = Some(describe(renderer.driver()));
            // The last few cases share the cores that others have left.
            let jobs =
                NonZero::new(self.args.run.jobs().get() / (self.cases.len() - index)).unwrap_or(NonZero::<usize>::MIN);
            match plan.and_then(|plan| self.check(case, &plan, renderer, jobs, &mut findings)) {
                Err(error) if error.chain().any(|cause| cause.is::<Unavailable>() || cause.is::<Cancelled>()) => {
                    return Err(error);
                }
                Err(error) => findings.entries.push(unchecked(case, &error)),
                Ok(()) => {}
            }
        }
    }

    fn check(
        &self,
        case: &Case,
        plan: &Plan,
        renderer: &Renderer,
        jobs: NonZero<usize>,
        findings: &mut Findings,
    ) -> Result<()> {
        let prefix = if case.name.is_empty() { String::new() } else { format!("{}: ", case.name) };
        plan.warnings().iter().for_each(|warning| self.bar.suspend(|| console::warn([&format!("{prefix}{warning}")])));
        findings.inputs.extend(plan.files().iter().cloned());
        self.protect_inputs(case, plan)?;
        let output = self.args.out.as_ref().map(|out| open_output(out, case, plan, renderer.driver())).transpose()?;
        let checker = Checker {
            policy: &self.policy,
            driver: &describe(renderer.driver()),
            name: Path::new(&case.name),
            goldens: &case.goldens,
            tolerance: &case.tolerance,
            size: plan.size(),
            copy: output.as_ref().map(|output| output as &dyn Sink),
            entries: Default::default(),
        };
        let frames: Vec<_> = case.frames().collect();
        let schedule = Schedule { frames: &frames, jobs, cancel: self.cancel, on_frame: &|| self.bar.inc(1) };
        let rendered = renderer.run(plan, &schedule, &checker);
        for mut entry in checker.into_entries() {
            entry.accept =
                matches!(entry.status, Status::Different | Status::Missing).then(|| self.accept_command(case));
            findings.entries.push(entry);
        }
        rendered.and_then(|()| output.map_or(Ok(()), Output::finish))
    }

    fn protect_inputs(&self, case: &Case, plan: &Plan) -> Result<()> {
        let updated =
            case.frames().map(|frame| case.goldens.path(frame)).filter(|_| self.policy.update != Update::Nothing);
        let mut inputs = None;
        for written in updated.chain(self.args.reports.diff.clone()).filter(|path| path.is_file()) {
            let inputs: &BTreeSet<_> =
                inputs.get_or_insert_with(|| plan.files().iter().flat_map(|file| resolved(file)).collect());
            ensure!(
                !inputs.contains(&resolved(&written)?),
                "{} is an input of this render; write elsewhere",
                written.display()
            );
        }
        Ok(())
    }

    fn accept_command(&self, case: &Case) -> String {
        let start = std::env::args_os().take(1).chain(["check".into()]);
        let chosen = (!case.name.is_empty()).then(|| format!("--case={}", case.name).into());
        shell_line(start.chain(self.repeated.iter().cloned()).chain(chosen).chain(["--update".into()]))
    }
}

fn describe(driver: &Driver) -> String {
    format!("{}, OpenGL {}", driver.renderer, driver.version)
}

/// A suite's case is one item of a batch. A single input that cannot be drawn is bad input.
fn unchecked(case: &Case, error: &anyhow::Error) -> Entry {
    let (name, status) = match (case.name.as_str(), &case.input) {
        ("", input) => (input.as_deref().unwrap_or("the reference scene".as_ref()), Status::Error),
        (name, _) => (name.as_ref(), Status::Unrendered),
    };
    Entry::of_error(name, case.goldens.place(), status, error)
}

fn open_output(out: &Path, case: &Case, plan: &Plan, driver: &Driver) -> Result<Output> {
    let destination = Destination::new(Some(&out.join(&case.name).join("")), &case.encoding, case.range.len() as u32)?;
    let run = Run {
        size: plan.size(),
        fps: case.options.timeline.fps,
        frames: case.range.clone(),
        shard: case.shard,
        resume: false,
        fingerprint: fingerprint::of_render(plan, &case.options, driver)?,
        inputs: plan.files(),
        opaque: plan.is_opaque(),
    };
    Output::open(&destination, &run)
}
