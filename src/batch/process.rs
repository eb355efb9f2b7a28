//! A worker process as its parent sees it: one job at a time, within limits.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};

use super::entry::Cause;
use super::store::to_line;
use super::worker::{Job, Reply};

/// How often a busy worker is checked. A reply wakes its parent at once.
const TICK: Duration = Duration::from_millis(10);
/// A longer gap between checks means that the run was suspended, which is not the file's fault.
const LONGEST_TICK: Duration = Duration::from_secs(1);

/// What one input may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Option<Duration>,
    /// Bytes that are resident and the worker's own. Address space is free, since GPU drivers reserve terabytes.
    pub memory: Option<u64>,
}

/// Why a job has no reply. The worker is of no more use.
pub(super) enum Lost {
    Failed(Cause, String),
    /// The worker was dead before it had the job.
    Unsent,
    Stopped,
}

/// Dropping it ends the process. So does the end of the thread that started it.
pub(super) struct Worker {
    child: Child,
    socket: BufReader<UnixStream>,
    /// Its standard error, where a panic or a driver leaves its last words.
    log: File,
    statm: File,
}

impl Worker {
    pub fn start(mut command: Command) -> Result<Self> {
        let mut start = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(TICK))?;
            let log = File::from(memfd_create("worker log", MemfdFlags::CLOEXEC)?);
            fcntl_setfl(&log, OFlags::APPEND)?;
            // In a group of its own, Ctrl-C does not reach it and pass for a crash.
            command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(log.try_clone()?).process_group(0);
            let child = command.spawn()?;
            let statm = File::open(format!("/proc/{}/statm", child.id()))?;
            std::io::Result::Ok(Self { child, socket: BufReader::new(ours), log, statm })
        };
        start().context("cannot start a worker process; try fewer --jobs, and check that /proc is mounted")
    }

    /// Sends a job, and waits for its reply, a limit, or `should_stop`.
    pub fn run(&mut self, job: &Job, limits: Limits, should_stop: &dyn Fn() -> bool) -> Result<Reply, Lost> {
        _ = self.log.set_len(0);
        to_line(job).and_then(|line| Ok(self.socket.get_mut().write_all(&line)?)).map_err(|_| Lost::Unsent)?;
        let (mut line, mut spent, mut checked) = (Vec::new(), Duration::ZERO, Instant::now());
        loop {
            match self.socket.read_until(b'\n', &mut line) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                _ => return serde_json::from_slice(&line).map_err(|_| self.post_mortem()),
            }
            spent += std::mem::replace(&mut checked, Instant::now()).elapsed().min(LONGEST_TICK);
            if should_stop() {
                return Err(Lost::Stopped);
            }
            if let Some(seconds) = limits.time.filter(|&limit| spent > limit).map(|limit| limit.as_secs_f64()) {
                let message = format!("it took more than the time limit of {seconds} s; to allow it, raise --timeout");
                return Err(Lost::Failed(Cause::Timeout, message));
            }
            if let Some(mebibytes) = limits.memory.filter(|&limit| self.memory() > limit).map(|limit| limit >> 20) {
                let message =
                    format!("it took more than the memory limit of {mebibytes} MiB; to allow it, raise --memory-limit");
                return Err(Lost::Failed(Cause::Memory, message));
            }
        }
    }

    /// Whether it holds so much from earlier jobs that the next one could be blamed for it.
    pub fn is_bloated(&self, limits: Limits) -> bool {
        const MOST_KEPT: u64 = 512 << 20;
        self.memory() > limits.memory.map_or(MOST_KEPT, |limit| MOST_KEPT.min(limit / 4))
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
        Lost::Failed(cause, format!("the worker process {how}{}{words}", if words.is_empty() { "" } else { ": " }))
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
