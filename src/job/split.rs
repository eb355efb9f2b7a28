//! Shares one job's frames among workers.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};

use anyhow::{Result, bail};

use super::{Job, Outcome, Render};
use crate::files::MemoryFile;
use crate::input::Kind;
use crate::pool::{Pool, machine_memory};
use crate::progress::Count;
use crate::sink::{Destination, Format, widen_pipe};
use crate::sync::Mutex;
use crate::timeline::Shard;
use crate::{Cause, Size};

impl Job {
    /// How many workers suit it, out of so many cores.
    pub(crate) fn parts(&self, pool: &Pool, cores: usize) -> usize {
        /// How busy the workers must be kept, where frames do not go evenly among them.
        const MIN_USE: f64 = 0.8;
        let Ok(destination) = self.destination() else { return 1 };
        let is_model = self.input.as_deref().and_then(Kind::by_extension) == Some(Kind::Model);
        // Passing raw frames between workers costs more than it gains, unless there are many vertices to share out.
        if !is_model && matches!(destination.format(), Format::Y4m | Format::Raw) && !destination.is_numbered() {
            return 1;
        }
        let frames = if is_model && self.plays_whole_loop(&destination) {
            cores
        } else {
            self.own_frames().take(cores * 10).count()
        };
        // One context keeps a GPU busy, with threads to encode.
        let most = if pool.device.is_likely_a_gpu() { pool.gpus.len() } else { cores };
        let is_even = |&parts: &usize| frames as f64 >= MIN_USE * frames.next_multiple_of(parts) as f64;
        let parts = (2..=most.min(frames)).rev().find(is_even).unwrap_or(1);
        if parts > 1 { parts.min((machine_memory() / 2 / self.memory_estimate()).max(1) as usize) } else { 1 }
    }

    /// Roughly what one worker takes: the driver, the input unpacked, and targets up to where they are tiled.
    fn memory_estimate(&self) -> u64 {
        let length = self.input.as_ref().and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
        let pixels = self.options.size.map_or(1 << 20, Size::pixels);
        (150 << 20) + 10 * length + (150 * pixels).min(700 << 20)
    }
}

impl Pool {
    /// Does one job on as many workers as suit it. `task` makes a task for it.
    pub(crate) fn run_job(
        &self,
        task: &(dyn Fn() -> Render + Sync),
        watch: &(dyn Fn(Count, u64) + Sync),
    ) -> Result<Outcome> {
        let Render { job, check, .. } = task();
        let stdin = job.reads_stdin().then(|| MemoryFile::of(io::stdin())).transpose()?;
        let task = || task().with_stdin(stdin.as_ref());
        let is_one_file = !job.destination().as_ref().is_ok_and(Destination::is_numbered);
        let (is_gathered, cannot_split) =
            if check.is_some() { (false, is_one_file && job.out.is_some()) } else { (is_one_file, false) };
        let parts = if cannot_split { 1 } else { job.parts(self, self.cores.get()) };
        let outcome = self.run_parts(&task, parts, is_gathered, watch)?;
        if outcome.needs_one_worker { self.run_parts(&task, 1, false, watch) } else { Ok(outcome) }
    }

    fn run_parts(
        &self,
        task: &(dyn Fn() -> Render + Sync),
        count: usize,
        is_gathered: bool,
        watch: &(dyn Fn(Count, u64) + Sync),
    ) -> Result<Outcome> {
        let mut pipes: Vec<Vec<OwnedFd>> = (0..count).map(|_| Vec::new()).collect();
        for part in (1..count).filter(|_| is_gathered) {
            let (reader, writer) = io::pipe()?;
            widen_pipe(&writer);
            pipes[0].push(reader.into());
            pipes[part].push(writer.into());
        }
        let whole = Mutex::new(Outcome::default());
        // What ended it is in the outcome.
        _ = self.run(count, pipes.into_iter().enumerate(), |slot, (index, pipes)| {
            let (part, numbers) = (Shard::new(index, count), pipes.iter().map(AsRawFd::as_raw_fd).collect());
            let task = Render { part, pipes: numbers, may_unite: count > 1, threads: slot.cores, ..task() };
            // A later part is cut short when the first has no more use for it.
            let feeds_first = index > 0 && is_gathered;
            let task = Render { may_be_cut_short: task.may_be_cut_short || feeds_first, ..task };
            let outcome = slot.restart_with(pipes).and_then(|()| slot.run(&task, task.job.limits.or_generous(), watch));
            let outcome = outcome.unwrap_or_else(|lost| lost.about(&task.job.name()).into());
            if feeds_first && outcome.is_cut_short {
                return Ok(());
            }
            let ends_all = outcome.cause().is_some_and(|cause| cause != Cause::Interrupted) || outcome.is_cut_short;
            whole.lock().merge(outcome);
            if ends_all { bail!("a part has failed") } else { Ok(()) }
        });
        let mut whole = whole.into_inner();
        if self.is_cancelled() {
            whole.merge(crate::Error::new(Cause::Interrupted, "it was interrupted").into());
        }
        whole.error.take_if(|error| whole.is_cut_short && error.cause() == Cause::Interrupted);
        Ok(whole)
    }
}
