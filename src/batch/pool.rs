//! Shares inputs among worker processes, the heaviest first, and replaces any worker that is lost.

use std::panic::resume_unwind;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::SystemTime;
use std::{env, fs, thread};

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::entry::{Cause, Entry, Spelled};
use super::process::{Lost, Worker};
use super::scan::Input;
use super::worker::{Job, Reply};
use super::{Batch, stamp};
use crate::assets::Record;
use crate::files::{extension_of, folder_of};
use crate::gl::threads_for_cores;
use crate::input::Kind;
use crate::sync::Mutex;

/// Takes an input, its entry unless it turned out to be no input, and the share of the work that is now done.
type OnResult<'a> = &'a mut (dyn FnMut(&Input, Option<Entry>, f64) -> Result<()> + Send);

struct Pool<'a> {
    batch: &'a Batch<'a>,
    base: &'a Path,
    /// Each input with its weight.
    queue: Vec<(u64, &'a Input)>,
    next: AtomicUsize,
    /// The weight of the inputs that are waiting or under way.
    unfinished: AtomicU64,
    total: u64,
    stop: AtomicBool,
}

/// Works through `inputs`, which are below `base`. An error from `on_result` ends the run.
///
/// A worker gets its next input only once `on_result` has had the last, so a kill loses only what is in hand.
pub(super) fn run(batch: &Batch, base: &Path, inputs: &[&Input], on_result: OnResult) -> Result<()> {
    const MANY: usize = 256;
    let weighed = inputs.par_iter().with_min_len(MANY).map(|&input| (weight(&base.join(&input.name)), input));
    let mut queue: Vec<_> = weighed.collect();
    queue.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
    let total: u64 = queue.iter().map(|(weight, _)| weight).sum();
    let pool = Pool { batch, base, queue, next: 0.into(), unfinished: total.into(), total, stop: false.into() };
    let on_result = Mutex::new(on_result);
    let supervise = || pool.supervise(&on_result).inspect_err(|_| pool.stop.store(true, Relaxed));
    thread::scope(|scope| {
        let supervisors: Vec<_> = (0..pool.workers()).map(|_| scope.spawn(supervise)).collect();
        supervisors.into_iter().try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Roughly how long an input takes, in bytes of binary STL.
fn weight(path: &Path) -> u64 {
    const ANY_FILE: u64 = 100 << 10;
    const ANY_DRAWING: u64 = 4 << 20;
    let length = |path: &Path| path.metadata().map_or(0, |file| file.len().min(1 << 32));
    match (Kind::by_extension(path), extension_of(path).as_str()) {
        (Some(Kind::Picture), _) => ANY_FILE + 2 * length(path),
        (_, "stl") => ANY_DRAWING + length(path),
        (_, "3mf" | "glb") => ANY_DRAWING + 8 * length(path),
        // Its buffers and textures are most likely beside it, unless it has no folder of its own.
        (_, "gltf") => {
            let beside: Vec<_> = fs::read_dir(folder_of(path)).into_iter().flatten().flatten().take(64).collect();
            let models = beside.iter().filter(|entry| Kind::by_extension(&entry.path()) == Some(Kind::Model)).count();
            ANY_DRAWING + 8 * beside.iter().map(|entry| length(&entry.path())).sum::<u64>() / models.max(1) as u64
        }
        _ => ANY_DRAWING + 2 * length(path),
    }
}

impl Pool<'_> {
    fn workers(&self) -> usize {
        self.batch.jobs.get().min(self.queue.len())
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Relaxed) || self.batch.cancel.load(Relaxed)
    }

    fn supervise(&self, on_result: &Mutex<OnResult>) -> Result<()> {
        let mut worker = None;
        while let Some(&(weight, input)) =
            self.queue.get(self.next.fetch_add(1, Relaxed)).filter(|_| !self.should_stop())
        {
            let began = SystemTime::now();
            let failed = |cause, message| {
                let mut entry = Entry::failed(&input.name, cause, message);
                stamp::seal(&mut entry, &self.base.join(&input.name), Record::default(), self.batch.out, began);
                Some(entry)
            };
            let answer = match &input.fault {
                Some(fault) => Err(Lost::Failed(Cause::Input, format!("{fault:#}"))),
                None => self.send(&self.job(input, weight), &mut worker)?,
            };
            let entry = match answer {
                Ok(Reply::Done(entry)) => Some(*entry),
                Ok(Reply::NoInput) => None,
                Ok(Reply::NoDriver(unavailable)) => bail!(unavailable),
                Ok(Reply::CannotWrite(message)) => bail!(message),
                Err(Lost::Stopped) => break,
                Err(Lost::Unsent) => failed(Cause::Crash, "the worker process ended as it started".into()),
                Err(Lost::Failed(cause, message)) => failed(cause, message),
            };
            let done = self.total - self.unfinished.fetch_sub(weight, Relaxed) + weight;
            on_result.lock()(input, entry, done as f64 / self.total as f64)?;
        }
        Ok(())
    }

    fn job(&self, input: &Input, weight: u64) -> Job {
        Job {
            name: Spelled(input.name.clone()),
            source: Spelled(self.base.join(&input.name)),
            asset_root: Spelled(input.asset_root.to_path_buf()),
            named: input.named,
            threads: self.threads_for(weight),
        }
    }

    /// Has the worker in `slot`, or a new one, do the job. It stays there if it is fit for another.
    fn send(&self, job: &Job, slot: &mut Option<Worker>) -> Result<Result<Reply, Lost>> {
        let is_new = slot.is_none();
        let mut worker = slot.take().map_or_else(|| Worker::start(self.command()), Ok)?;
        let answer = worker.run(job, self.batch.limits, &|| self.should_stop());
        // A context can be lost, or left in a bad state, by this input or by an earlier one.
        let is_suspect = match &answer {
            Ok(Reply::Done(entry)) => entry.cause == Some(Cause::Render),
            answer => matches!(answer, Err(Lost::Unsent)),
        };
        let is_fit = answer.is_ok() && !is_suspect && !worker.is_bloated(self.batch.limits);
        *slot = is_fit.then_some(worker);
        if is_suspect && !is_new { self.send(job, slot) } else { Ok(answer) }
    }

    /// An input's share of the cores is its share of the work that is left: one, until the queue runs short.
    fn threads_for(&self, weight: u64) -> usize {
        let cores = self.batch.jobs.get() as u64;
        (cores * weight).div_ceil(self.unfinished.load(Relaxed)).clamp(1, cores) as usize
    }

    /// Drivers and allocators take their settings from the environment. The user's own come first.
    fn command(&self) -> Command {
        let cores_each = self.batch.jobs.get() / self.workers();
        // An animation shares out two rasterisers.
        let drawing = if self.batch.recipe.format().is_still() { cores_each } else { cores_each.div_ceil(2) };
        let settings = [
            ("LP_NUM_THREADS", threads_for_cores(drawing)),
            ("RAYON_NUM_THREADS", cores_each),
            // One input reuses the pages of the last, which saves up to a quarter of the time.
            ("MALLOC_ARENA_MAX", cores_each),
            ("MALLOC_MMAP_THRESHOLD_", 32 << 20),
            ("MALLOC_TRIM_THRESHOLD_", 128 << 20),
        ];
        let mut command = (self.batch.worker)();
        for (name, value) in settings.into_iter().filter(|(name, _)| env::var_os(name).is_none()) {
            command.env(name, value.to_string());
        }
        command
    }
}
