//! The one pool of worker processes. Only workers read an input or open GL, so a crash or a stuck input costs one task.
//!
//! Each worker also has a rasteriser to itself, which llvmpipe gives no two contexts of one process.

mod limits;
mod process;
mod worker;

use std::env;
use std::num::NonZero;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::panic::resume_unwind;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::limits::{Bytes, Limits, Seconds, machine_memory};
use self::process::{Lost, Worker};
pub use self::worker::{WORKER_FLAG, work};
use crate::progress::Count;
use crate::sync::Mutex;
use crate::{Cause, Device, Error, Result};

/// Something that a worker does.
pub trait Task: Serialize + DeserializeOwned {
    /// Tells the kinds of task apart.
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned;

    /// Whether a reply may be the fault of a context that an earlier task left in a bad state.
    fn is_suspect(_reply: &Self::Reply) -> bool {
        false
    }
}

/// How the work is done. It changes no picture on one driver.
pub struct Pool {
    pub cores: NonZero<usize>,
    pub device: Device,
    /// The values of `DRI_PRIME` that workers take in turn.
    pub gpus: Vec<String>,
    /// Whether workers may write to this process's standard output.
    pub shares_stdout: bool,
    /// Setting it ends every task.
    pub cancel: &'static AtomicBool,
}

impl Pool {
    /// Gives each item to one of `workers` threads, each of which has a worker. An error ends the rest.
    pub fn run<T>(
        &self,
        workers: usize,
        items: impl Iterator<Item = T> + Send,
        work: impl Fn(&mut Slot, T) -> anyhow::Result<()> + Sync,
    ) -> anyhow::Result<()> {
        let (items, stop, workers) = (Mutex::new(items), &AtomicBool::new(false), workers.max(1));
        let next = || items.lock().next();
        let supervise = |number: usize| {
            let mut slot = Slot { pool: self, number, cores: self.cores.get().div_ceil(workers), stop, worker: None };
            while let Some(item) = next().filter(|_| !slot.should_stop()) {
                work(&mut slot, item).inspect_err(|_| stop.store(true, Relaxed))?;
            }
            Ok(())
        };
        thread::scope(|scope| {
            let others: Vec<_> = (1..workers).map(|number| scope.spawn(move || supervise(number))).collect();
            let own = supervise(0);
            others
                .into_iter()
                .map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic)))
                .fold(own, Result::and)
        })
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.load(Relaxed)
    }
}

/// The place of one worker, which is started when it is needed and replaced when it is lost.
pub struct Slot<'a> {
    pool: &'a Pool,
    number: usize,
    /// Its share of the pool's.
    pub cores: usize,
    stop: &'a AtomicBool,
    worker: Option<Worker>,
}

impl Slot<'_> {
    /// Has the worker do a task. `watch` hears how many more frames are planned, and how many more are done.
    pub fn run<T: Task>(&mut self, task: &T, limits: Limits, watch: &dyn Fn(Count, u64)) -> Result<T::Reply> {
        self.worker.take_if(|worker| worker.is_used() && worker.is_bloated(limits));
        let mut worker = self.worker.take().map_or_else(|| self.start(&[]), Ok)?;
        let was_used = worker.is_used();
        let answer = worker.run(task, limits, watch, &|| self.should_stop());
        let is_suspect = answer.as_ref().map_or_else(|lost| matches!(lost, Lost::Unsent), T::is_suspect);
        self.worker = (answer.is_ok() && !is_suspect && !worker.is_bloated(limits)).then_some(worker);
        match answer {
            _ if is_suspect && was_used => self.run(task, limits, watch),
            Ok(reply) => Ok(reply),
            Err(Lost::Failed(error)) => Err(error),
            Err(Lost::Unsent) => Err(Error::new(Cause::Crash, "the worker process ended as it started")),
        }
    }

    /// Starts a new worker that inherits these descriptors, under their own numbers.
    pub fn restart_with(&mut self, descriptors: Vec<OwnedFd>) -> Result<()> {
        self.worker = Some(self.start(&descriptors)?);
        Ok(())
    }

    fn should_stop(&self) -> bool {
        self.stop.load(Relaxed) || self.pool.is_cancelled()
    }

    /// This very program, even past an upgrade. Drivers and allocators take their settings from the environment.
    fn start(&self, descriptors: &[OwnedFd]) -> Result<Worker> {
        let Self { pool, cores, .. } = *self;
        let mut command = Command::new("/proc/self/exe");
        command.arg0(env::args_os().next().unwrap_or_default()).arg(WORKER_FLAG).arg(std::process::id().to_string());
        command.arg(format!("{:?}", pool.device)).stdout(if pool.shares_stdout {
            Stdio::inherit()
        } else {
            Stdio::null()
        });
        let usual = [
            // With no threads, llvmpipe draws on its caller's.
            ("LP_NUM_THREADS", if cores > 1 { cores } else { 0 }),
            ("RAYON_NUM_THREADS", cores),
            // One task reuses the pages of the last, which saves up to a quarter of the time.
            ("MALLOC_ARENA_MAX", cores),
            ("MALLOC_MMAP_THRESHOLD_", 32 << 20),
            ("MALLOC_TRIM_THRESHOLD_", 128 << 20),
        ];
        let usual =
            usual.map(|(name, value)| (name, value.to_string())).into_iter().chain([("EGL_LOG_LEVEL", "fatal".into())]);
        command.envs(usual.filter(|(name, _)| env::var_os(name).is_none())).envs(pool.device.environment());
        command.envs(pool.gpus.iter().cycle().nth(self.number).map(|gpu| ("DRI_PRIME", gpu)));
        Worker::start(command, descriptors)
    }
}
