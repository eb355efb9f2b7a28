//! Runs cases on all cores. Each thread keeps one context, and so compiles each shader once.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{panic, thread};

use anyhow::{Error, Result, ensure};
use indicatif::ProgressBar;
use rtt_render::exec::{Cancelled, Schedule};
use rtt_render::files::{Unwritten, resolved};
use rtt_render::golden::{Checker, Entry, Policy, Status, Update};
use rtt_render::input::{Kind, Loader, idle_options};
use rtt_render::sink::Output;
use rtt_render::{Driver, Plan, Renderer, Unavailable};

use super::CheckArgs;
use super::cases::{Case, Cases};
use crate::cli::render::load_and_connect;
use crate::cli::{console, signals};

/// What the threads of one run share.
pub struct Session<'a> {
    args: &'a CheckArgs,
    /// Those of one input are together, so that a model is read once for its views.
    cases: Vec<&'a Case>,
    /// The options that a command to accept a failure repeats.
    repeated: Vec<OsString>,
    policy: Policy,
    next: AtomicUsize,
    cancel: &'static AtomicBool,
    bar: ProgressBar,
}

#[derive(Default)]
pub struct Findings {
    pub entries: Vec<Entry>,
    /// Every file that a case read.
    pub inputs: BTreeSet<PathBuf>,
    pub driver: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(args: &'a CheckArgs, cases: &'a Cases, repeated: Vec<OsString>) -> Result<Self> {
        let frames = cases.chosen.iter().map(|case| case.frames().count()).sum();
        let places = cases.chosen.iter().map(|case| case.goldens.place());
        let goldens: Vec<_> = cases.home.iter().map(|(home, _)| home.as_path()).chain(places).collect();
        args.copies.validate(&cases.chosen, &goldens)?;
        let update = match (args.update_all, args.update) {
            (true, _) => Update::All,
            (_, true) => Update::Failing,
            _ => Update::Nothing,
        };
        let policy =
            Policy { update, per_driver: args.per_driver, evidence: args.reports.evidence(frames > 1, &goldens)? };
        let (cancel, bar) = (signals::cancel_flag()?, console::progress_bar(frames, args.run.quiet)?);
        let mut cases: Vec<_> = cases.chosen.iter().collect();
        cases.sort_by_key(|case| &case.input);
        Ok(Self { args, cases, repeated, policy, next: AtomicUsize::new(0), cancel, bar })
    }

    pub fn run(self) -> Result<Findings> {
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
        let (mut findings, mut loader, mut renderer) = (Findings::default(), Loader::default(), None);
        loop {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let Some(case) = self.cases.get(index) else { return Ok(findings) };
            let mut load = || loader.load(case.input.as_deref(), &case.options);
            let (plan, renderer) = match &renderer {
                Some(renderer) => (load(), renderer),
                None => {
                    let (plan, connected) = load_and_connect(load, self.args.device.kind);
                    (plan, &*renderer.insert(connected?))
                }
            };
            // A suite's defaults are for cases of every kind.
            if let Some(kind) =
                case.input.as_deref().map_or(Some(Kind::Scene), Kind::of).filter(|_| case.name.is_empty())
            {
                self.bar.suspend(|| console::warn(idle_options(kind, loader.model(), &case.options)));
            }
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
        findings.inputs.extend(plan.files().iter().cloned());
        self.protect_inputs(case, plan)?;
        let output = self.args.copies.open(case, plan, renderer.driver())?;
        self.warn(case, plan.warnings().iter().chain(output.iter().flat_map(Output::warnings)));
        let checker = Checker {
            policy: &self.policy,
            driver: &describe(renderer.driver()),
            name: Path::new(&case.name),
            goldens: &case.goldens,
            tolerance: &case.tolerance,
            size: plan.size(),
            copy: output.as_ref(),
            accept: &self.accept_command(case),
            entries: Default::default(),
        };
        let mut frames = Vec::new();
        for frame in case.frames() {
            match output.as_ref().and_then(|output| self.args.copies.kept(case, output, frame)) {
                Some(path) => checker.check_file(frame, &path).map(|()| self.bar.inc(1))?,
                None => frames.push(frame),
            }
        }
        let schedule = Schedule { frames: &frames, jobs, cancel: self.cancel, on_frame: &|| self.bar.inc(1) };
        let rendered = renderer.run(plan, &schedule, &checker);
        findings.entries.extend(checker.into_entries());
        rendered.and_then(|()| output.map_or(Ok(()), Output::finish))
    }

    fn warn<'w>(&self, case: &Case, warnings: impl Iterator<Item = &'w String>) {
        let prefix = if case.name.is_empty() { String::new() } else { format!("{}: ", case.name) };
        warnings.for_each(|warning| self.bar.suspend(|| console::warn([format!("{prefix}{warning}")])));
    }

    fn protect_inputs(&self, case: &Case, plan: &Plan) -> Result<()> {
        let updated = case.golden_paths().filter(|_| self.policy.update != Update::Nothing);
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
        console::shell_line(start.chain(self.repeated.iter().cloned()).chain(chosen).chain(["--update".into()]))
    }
}

fn describe(driver: &Driver) -> String {
    format!("{}, OpenGL {}", driver.renderer, driver.version)
}

/// A suite's case is one item of a batch, unless the output is at fault. A single input that fails is bad input.
fn unchecked(case: &Case, error: &Error) -> Entry {
    let (name, status) = match (case.name.as_str(), &case.input) {
        ("", input) => (input.as_deref().unwrap_or("the reference scene".as_ref()), Status::Error),
        (name, _) if error.is::<Unwritten>() => (name.as_ref(), Status::Error),
        (name, _) => (name.as_ref(), Status::Unrendered),
    };
    Entry::of_error(name, case.goldens.place(), status, error)
}
