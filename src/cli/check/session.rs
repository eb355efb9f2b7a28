//! Runs cases on the pool, and gathers what they find.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::cases::{Case, Cases, Policy};
use crate::cli::accept::UpdateCommand;
use crate::cli::console::{self, FrameBar};
use crate::cli::verdicts::not_started;
use crate::files::Guard;
use crate::golden::{Entry, Status};
use crate::job::{FilesOf, Render};
use crate::pool::Pool;
use crate::sync::Mutex;
use crate::timeline::Shard;
use crate::{Cause, Outcome};

/// What the cases of one run share.
pub struct Session<'a> {
    pub pool: Pool,
    pub policy: Policy,
    pub cases: &'a Cases,
    pub update: UpdateCommand,
    pub bar: FrameBar,
}

#[derive(Default)]
pub struct Findings {
    pub entries: Vec<Entry>,
    /// Every file that a case read.
    pub inputs: BTreeSet<PathBuf>,
    pub driver: Option<String>,
}

impl Session<'_> {
    /// The files that any case of the suite reads, chosen or not. It takes a load of each.
    pub fn inputs(&self) -> Result<BTreeSet<PathBuf>> {
        let cases = by_input(self.cases.chosen.iter().chain(&self.cases.left_out));
        let files = Mutex::new(cases.iter().flat_map(|case| case.job.named_files()).collect::<BTreeSet<_>>());
        self.pool.run(self.pool.cores.get().min(cases.len()), cases.into_iter(), |slot, case| {
            // A case that cannot be loaded says so when it runs.
            let found = slot.run(&FilesOf(Render::of(case.job.clone())), case.job.limits.or_generous(), &|_, _| ());
            files.lock().extend(found.into_iter().flat_map(|outcome| outcome.files));
            Ok(())
        })?;
        Ok(files.into_inner())
    }

    /// `guard` has the inputs that a case may not know of.
    pub fn run(self, guard: &Guard) -> Result<Findings> {
        let (findings, watch) = (Mutex::new(Findings::default()), |count, more| self.bar.add(count, more));
        let task = |case: &Case| Render { guard: guard.clone(), reuses_model: true, ..case.task(&self.policy) };
        if let [only] = &self.cases.chosen[..] {
            self.record(only, self.pool.run_job(&|| task(only), &watch)?, &mut findings.lock())?;
            return Ok(findings.into_inner());
        }
        // A long case is split, so that it does not leave the other workers idle.
        let (cores, frames_of) = (self.pool.cores.get(), |case: &Case| case.job.own_frames().count());
        let total: usize = self.cases.chosen.iter().map(frames_of).sum();
        let parts_of = |case: &Case| case.job.parts(&self.pool, (cores * frames_of(case) + total / 2) / total);
        let cases = by_input(self.cases.chosen.iter()).into_iter().map(|case| (case, parts_of(case)));
        let cases: Vec<_> = cases.map(|(case, parts)| (case, parts, Mutex::new((0, Outcome::default())))).collect();
        let parts: Vec<_> = cases.iter().flat_map(|case| (0..case.1).map(move |index| (case, index))).collect();
        self.pool.run(cores.min(parts.len()), parts.into_iter(), |slot, ((case, count, whole), index)| {
            let task = Render { part: Shard::new(index, *count), threads: slot.cores, ..task(case) };
            let outcome = slot.run(&task, case.job.limits.or_generous(), &watch).unwrap_or_else(Outcome::from);
            let (done, whole) = &mut *whole.lock();
            whole.merge(outcome);
            *done += 1;
            if *done == *count || self.pool.is_cancelled() {
                *done = *count;
                self.record(case, std::mem::take(whole), &mut findings.lock())?;
            }
            Ok(())
        })?;
        let mut findings = findings.into_inner();
        findings
            .entries
            .extend(not_started(cases.iter().filter(|(_, count, done)| done.lock().0 < *count).count(), "case"));
        Ok(findings)
    }

    fn record(&self, case: &Case, mut outcome: Outcome, findings: &mut Findings) -> Result<()> {
        // A suite's defaults are for cases of every kind, so some have no effect on each.
        match case.name.as_str() {
            "" => self.bar.bar.suspend(|| console::warn(outcome.all_warnings())),
            name => {
                self.bar.bar.suspend(|| console::warn(outcome.warnings.iter().map(|text| format!("{name}: {text}"))))
            }
        }
        findings.inputs.extend(outcome.files);
        findings.driver = findings.driver.take().or(outcome.driver.map(|driver| driver.description()));
        for entry in &mut outcome.entries {
            self.policy.evidence.admit(entry);
            let is_alone = case.name.is_empty() && case.job.frames == Some(1);
            let accept = || self.update.accepting((!is_alone).then_some(entry.name.as_ref()));
            entry.accept = matches!(entry.status, Status::Different | Status::Missing).then(accept);
        }
        findings.entries.extend(outcome.entries);
        let Some(error) = outcome.error else { return Ok(()) };
        // A suite's case is one item of a batch, unless the output is at fault. A single input that fails is bad input.
        let (name, status) = match (case.name.as_str(), error.cause()) {
            (_, Cause::Driver) => return Err(error.into()),
            ("", _) => (case.job.name(), Status::Error),
            (name, Cause::Output) => (name.into(), Status::Error),
            (name, _) => (name.into(), Status::Unrendered),
        };
        findings.entries.push(Entry::of_error(name.as_ref(), case.goldens.place(), status, &error));
        Ok(())
    }
}

/// Those of one input come together, so that a worker reads a model once for its views.
fn by_input<'a>(cases: impl Iterator<Item = &'a Case>) -> Vec<&'a Case> {
    let mut cases: Vec<_> = cases.collect();
    cases.sort_by_key(|case| &case.job.input);
    cases
}
