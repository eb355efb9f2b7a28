//! Shares inputs among worker processes, the heaviest first, and replaces any worker that is lost.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;
use std::{env, thread};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Sender, bounded};
use rayon::prelude::*;

use super::entry::{Cause, Entry, Spelled};
use super::process::{Lost, Worker};
use super::scan::Input;
use super::worker::{Job, Reply};
use super::{Batch, stamp};
use crate::files::extension_of;
use crate::input::Kind;

/// An input and its entry, which is `None` if it turned out to be no input.
type Outcome<'a> = Result<(&'a Input, Option<Entry>)>;

struct Pool<'a> {
    batch: &'a Batch<'a>,
    base: &'a Path,
    /// Each input with its weight.
    queue: Vec<(u64, &'a Input)>,
    next: AtomicUsize,
    /// The weight of the inputs that are waiting or under way.
    unfinished: AtomicU64,
    stop: AtomicBool,
}

/// Works through `inputs`, which are below `base`. An error from `on_result` ends the run.
pub(super) fn run(
    batch: &Batch,
    base: &Path,
    inputs: &[&Input],
    on_result: &mut dyn FnMut(&Input, Option<Entry>) -> Result<()>,
) -> Result<()> {
    const MANY: usize = 256;
    let weighed = inputs.par_iter().with_min_len(MANY).map(|&input| (weight(&base.join(&input.name)), input));
    let mut queue: Vec<_> = weighed.collect();
    queue.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
    let unfinished = queue.iter().map(|(weight, _)| weight).sum::<u64>().into();
    let pool = Pool { batch, base, queue, next: 0.into(), unfinished, stop: false.into() };
    let (send, outcomes) = bounded(MANY);
    thread::scope(|scope| {
        for _ in 0..pool.workers() {
            let (pool, send) = (&pool, send.clone());
            scope.spawn(move || pool.supervise(&send));
        }
        drop(send);
        let ended =
            outcomes.into_iter().try_for_each(|outcome| outcome.and_then(|(input, entry)| on_result(input, entry)));
        pool.stop.store(true, Relaxed);
        ended
    })
}

/// Roughly how long an input takes, in bytes of binary STL.
fn weight(path: &Path) -> u64 {
    const ANY_DRAWING: u64 = 1 << 20;
    let bytes = path.metadata().map_or(0, |file| file.len().min(1 << 40));
    match (Kind::by_extension(path), extension_of(path).as_str()) {
        (Some(Kind::Picture), _) => 1 + bytes,
        // Its buffers and textures are elsewhere.
        (_, "gltf") => 16 * ANY_DRAWING + bytes,
        (_, "3mf") => ANY_DRAWING + 8 * bytes,
        (_, "stl") => ANY_DRAWING + bytes,
        _ => ANY_DRAWING + 2 * bytes,
    }
}

impl<'a> Pool<'a> {
    fn workers(&self) -> usize {
        self.batch.jobs.get().min(self.queue.len())
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Relaxed) || self.batch.cancel.load(Relaxed)
    }

    fn supervise(&self, outcomes: &Sender<Outcome<'a>>) {
        let mut worker = None;
        while let Some(&(weight, input)) =
            self.queue.get(self.next.fetch_add(1, Relaxed)).filter(|_| !self.should_stop())
        {
            let outcome = self.work_on(input, weight, &mut worker);
            self.unfinished.fetch_sub(weight, Relaxed);
            if outcome.is_none_or(|outcome| outcomes.send(outcome.map(|entry| (input, entry))).is_err()) {
                return;
            }
        }
    }

    /// `None` if the run is stopping.
    fn work_on(&self, input: &Input, weight: u64, slot: &mut Option<Worker>) -> Option<Result<Option<Entry>>> {
        let (source, began) = (self.base.join(&input.name), SystemTime::now());
        let failed = |cause, message| {
            let mut entry = Entry::failed(&input.name, cause, message);
            stamp::seal(&mut entry, &source, &[], self.batch.out, began);
            Some(Ok(Some(entry)))
        };
        if let Some(fault) = &input.fault {
            return failed(Cause::Input, format!("{fault:#}"));
        }
        let job = Job {
            name: Spelled(input.name.clone()),
            source: Spelled(source.clone()),
            asset_root: Spelled(input.asset_root.to_path_buf()),
            named: input.named,
            threads: self.threads_for(weight),
        };
        match self.send(&job, slot) {
            Ok(Ok(Reply::Done(entry))) => Some(Ok(Some(*entry))),
            Ok(Ok(Reply::NoInput)) => Some(Ok(None)),
            Ok(Ok(Reply::NoDriver(unavailable))) => Some(Err(unavailable.into())),
            Ok(Ok(Reply::CannotWrite(message))) => Some(Err(anyhow!(message))),
            Ok(Err(Lost::Failed(cause, message))) => failed(cause, message),
            Ok(Err(Lost::Unsent)) => failed(Cause::Crash, "the worker process ended as it started".into()),
            Ok(Err(Lost::Stopped)) => None,
            Err(error) => Some(Err(error)),
        }
    }

    /// Has the worker in `slot`, or a new one, do the job. It stays there if it is fit for another.
    fn send(&self, job: &Job, slot: &mut Option<Worker>) -> Result<Result<Reply, Lost>> {
        let is_new = slot.is_none();
        let mut worker = slot.take().map_or_else(|| Worker::start(self.command()), Ok)?;
        let reply = worker.run(job, self.batch.limits, &|| self.should_stop());
        match &reply {
            Err(Lost::Unsent) if !is_new => return self.send(job, slot),
            // The context may be lost, or in any state.
            Ok(Reply::Done(entry)) if entry.cause == Some(Cause::Render) => {}
            Ok(_) if !worker.is_bloated(self.batch.limits) => *slot = Some(worker),
            _ => {}
        }
        Ok(reply)
    }

    /// An input's share of the cores is its share of the work that is left: one, until the queue runs short.
    fn threads_for(&self, weight: u64) -> usize {
        let cores = self.batch.jobs.get() as u64;
        (cores * weight).div_ceil(self.unfinished.load(Relaxed)).clamp(1, cores) as usize
    }

    fn command(&self) -> Command {
        let mut command = (self.batch.worker)();
        let cores_each = self.batch.jobs.get() / self.workers();
        // With no threads of its own, llvmpipe draws on its caller's.
        for (name, count) in
            [("LP_NUM_THREADS", if cores_each > 1 { cores_each } else { 0 }), ("RAYON_NUM_THREADS", cores_each)]
        {
            if env::var_os(name).is_none() {
                command.env(name, count.to_string());
            }
        }
        command
    }
}
