//! A worker process as its parent sees it: one task at a time, within limits.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::Context;
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};
use rustix::io::{FdFlags, fcntl_setfd};

use super::worker::PROGRESS;
use super::{Limits, Task};
use crate::error::Because;
use crate::json::to_line;
use crate::progress::{Count, Progress};
use crate::{Cause, Error, Result};

/// How often a busy worker is checked. A reply wakes its parent at once.
const TICK: Duration = Duration::from_millis(10);
/// A longer gap between checks means that the run was suspended, which is not the file's fault.
const LONGEST_TICK: Duration = Duration::from_secs(1);

/// Why a task has no reply. The worker is of no more use.
pub(super) enum Lost {
    Failed(Error),
    /// The worker was dead before it had the task.
    Unsent,
}

fn lost(cause: Cause, message: String) -> Lost {
    Lost::Failed(Error::new(cause, message))
}

/// Dropping it ends the process. So does the end of the thread that started it.
pub(super) struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
    /// Its standard error, where a panic or a driver leaves its last words.
    log: File,
    statm: File,
    progress: Progress,
    tasks: usize,
}

impl Worker {
    pub fn start(mut command: Command, inherited: &[OwnedFd]) -> Result<Self> {
        for number in inherited.iter().map(AsRawFd::as_raw_fd) {
            // SAFETY: the descriptor is open until the process has started, and fcntl may be called after a fork.
            unsafe { command.pre_exec(move || Ok(fcntl_setfd(BorrowedFd::borrow_raw(number), FdFlags::empty())?)) };
        }
        let mut start = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(TICK))?;
            let log = File::from(memfd_create("worker log", MemfdFlags::CLOEXEC)?);
            fcntl_setfl(&log, OFlags::APPEND)?;
            // In a group of its own, Ctrl-C does not reach it and pass for a crash.
            command.stdin(OwnedFd::from(theirs)).stderr(log.try_clone()?).process_group(0);
            let child = command.spawn()?;
            let statm = File::open(format!("/proc/{}/statm", child.id()))?;
            std::io::Result::Ok(Self {
                child,
                socket: BufReader::new(ours),
                log,
                statm,
                progress: Progress::default(),
                tasks: 0,
            })
        };
        start()
            .context("cannot start a worker process; try fewer --jobs, and check that /proc is mounted")
            .because(Cause::Crash)
    }

    /// Sends a task, and waits for its reply, a limit, or `should_stop`.
    pub fn run<T: Task>(
        &mut self,
        task: &T,
        limits: Limits,
        watch: &dyn Fn(Count, u64),
        should_stop: &dyn Fn() -> bool,
    ) -> Result<T::Reply, Lost> {
        _ = self.log.set_len(0);
        self.tasks += 1;
        let request = [T::NAME.as_bytes(), b" ", &to_line(task).because(Cause::Usage).map_err(Lost::Failed)?].concat();
        self.socket.get_mut().write_all(&request).map_err(|_| Lost::Unsent)?;
        let (mut line, mut spent, mut checked) = (Vec::new(), Duration::ZERO, Instant::now());
        loop {
            let read = self.socket.read_until(b'\n', &mut line);
            spent += std::mem::replace(&mut checked, Instant::now()).elapsed().min(LONGEST_TICK);
            match (read, line.split_first()) {
                (Err(error), _) if error.kind() == ErrorKind::WouldBlock => {}
                // It ended with the task still unread.
                (Err(error), _) if error.kind() == ErrorKind::ConnectionReset && self.tasks > 1 => {
                    return Err(Lost::Unsent);
                }
                (_, Some((&PROGRESS, json))) => {
                    let now = serde_json::from_slice(json).map_err(|_| self.post_mortem())?;
                    if self.has_advanced(now, limits, watch) {
                        spent = Duration::ZERO;
                    }
                    line.clear();
                }
                _ => return serde_json::from_slice(&line).map_err(|_| self.post_mortem()),
            }
            let Limits { time, memory, .. } = limits;
            if should_stop() {
                return Err(lost(Cause::Interrupted, "it was interrupted".into()));
            }
            if !time.0.is_zero() && spent > time.0 {
                return Err(lost(
                    Cause::Timeout,
                    format!("it took more than the time limit of {time} s; to allow it, raise --timeout"),
                ));
            }
            if memory.0 > 0 && self.memory() > memory.0 {
                return Err(lost(
                    Cause::Memory,
                    format!("it took more than the memory limit of {memory}; to allow it, raise --memory-limit"),
                ));
            }
        }
    }

    fn has_advanced(&mut self, now: Progress, limits: Limits, watch: &dyn Fn(Count, u64)) -> bool {
        let before = std::mem::replace(&mut self.progress, now);
        let more = |count| now.of(count) - before.of(count);
        [Count::Planned, Count::Frames].into_iter().for_each(|count| watch(count, more(count)));
        more(Count::Frames) + more(Count::Tiles) + now.of(Count::Waits) > 0
            || limits.counts_samples && more(Count::Samples) > 0
    }

    pub fn is_used(&self) -> bool {
        self.tasks > 0
    }

    /// Whether it holds so much from earlier tasks that the next one could be blamed for it.
    pub fn is_bloated(&self, limits: Limits) -> bool {
        const MAX_KEPT: u64 = 512 << 20;
        self.memory() > if limits.memory.0 > 0 { MAX_KEPT.min(limits.memory.0 / 4) } else { MAX_KEPT }
    }

    fn memory(&self) -> u64 {
        let mut text = [0; 128];
        let length = self.statm.read_at(&mut text, 0).unwrap_or(0);
        let pages = |field| String::from_utf8_lossy(&text[..length]).split(' ').nth(field)?.parse::<u64>().ok();
        let (resident, shared) = (pages(1).unwrap_or(0), pages(2).unwrap_or(0));
        resident.saturating_sub(shared) * rustix::param::page_size() as u64
    }

    fn post_mortem(&mut self) -> Lost {
        // A process that is already on its way out keeps its own status.
        _ = self.child.kill();
        let (status, words) = (self.child.wait().unwrap_or_default(), self.last_words());
        let how = match status.signal() {
            Some(libc::SIGKILL) => "was killed (SIGKILL), perhaps because the machine ran out of memory".into(),
            _ => format!("crashed ({status})"),
        };
        let cause = if words.contains("memory allocation of") { Cause::Memory } else { Cause::Crash };
        lost(cause, format!("the worker process {how}{}{words}", if words.is_empty() { "" } else { ": " }))
    }

    fn last_words(&self) -> String {
        let mut tail = [0; 600];
        let start = self.log.metadata().map_or(0, |log| log.len().saturating_sub(tail.len() as u64));
        let length = self.log.read_at(&mut tail, start).unwrap_or(0);
        let text = String::from_utf8_lossy(&tail[..length]);
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE"));
        lines.collect::<Vec<_>>().join(" ")
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
