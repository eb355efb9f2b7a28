//! The inside of a worker process. It reads a task a line, and writes its progress and then its reply.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use rustix::process::{Signal, set_parent_process_death_signal};

use super::Task;
use crate::json::to_line;
use crate::progress::{Count, Progress};
use crate::sync::Mutex;

/// The first argument of a worker. Its parent's process id and the device follow.
pub const WORKER_FLAG: &str = "--worker";
/// What a line of progress starts with. Any other is a reply.
pub(super) const PROGRESS: u8 = b'+';
const HEARTBEAT: Duration = Duration::from_millis(50);

/// A task whose kind is not yet known.
pub struct Request<'a> {
    name: &'a str,
    json: &'a str,
}

impl Request<'_> {
    /// The line that answers it, if it is a `T`.
    pub fn answer<T: Task>(&self, run: impl FnOnce(T) -> T::Reply) -> Option<Result<Vec<u8>>> {
        (self.name == T::NAME).then(|| to_line(&run(serde_json::from_str(self.json)?)))
    }
}

/// Answers the requests of process `parent`, which come on standard input, until it ends.
pub fn work(parent: u32, mut answer: impl FnMut(Request) -> Option<Result<Vec<u8>>>) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    ensure!(parent_id() == parent, "this worker's parent has ended");
    // If the machine runs out of memory, the kernel should cost us one task and not the run.
    _ = fs::write("/proc/self/oom_score_adj", "1000");
    // SAFETY: no handler runs. A write past `ulimit -f` then fails, and is reported like any other.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
    _ = fs::write("/proc/self/comm", env!("CARGO_PKG_NAME"));

    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let parent =
        Arc::new(Mutex::new(Parent { socket: socket.try_clone()?, told: Progress::default(), is_waiting: false }));
    let heartbeat = parent.clone();
    thread::spawn(move || {
        while heartbeat.lock().tell_progress().is_ok() {
            thread::sleep(HEARTBEAT);
        }
    });
    for line in BufReader::new(socket).lines() {
        let line = line?;
        let (name, json) = line.split_once(' ').context("a task has no name")?;
        parent.lock().is_waiting = true;
        let reply = answer(Request { name, json }).context("a task is of an unknown kind")??;
        let mut parent = parent.lock();
        parent.tell_progress()?;
        parent.is_waiting = false;
        parent.socket.write_all(&reply)?;
    }
    Ok(())
}

struct Parent {
    socket: UnixStream,
    told: Progress,
    /// For a reply.
    is_waiting: bool,
}

impl Parent {
    fn tell_progress(&mut self) -> Result<()> {
        let now = Progress::now();
        if self.is_waiting && (now != self.told || now.of(Count::Waits) > 0) {
            self.socket.write_all(&[&[PROGRESS][..], &to_line(&now)?].concat())?;
            self.told = now;
        }
        Ok(())
    }
}
