//! The inside of a worker process, and what it and its parent say to each other: a line of JSON each way for a job.

use std::fs;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::parent_id;
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use rustix::process::{Signal, set_parent_process_death_signal};
use serde::{Deserialize, Serialize};

use super::entry::{Cause, Entry, Spelled};
use super::maker::{Failure, Maker};
use super::store::to_line;
use super::{Recipe, stamp};
use crate::Unavailable;
use crate::assets::Record;

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub name: Spelled,
    pub source: Spelled,
    pub asset_root: Spelled,
    /// Whether the user named this file, as opposed to its folder.
    pub named: bool,
    pub threads: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    Done(Box<Entry>),
    /// It only shares an extension with an input, as `Cargo.toml` does.
    NoInput,
    /// This and the next would fail every other job too.
    NoDriver(Unavailable),
    CannotWrite(String),
}

/// Does the jobs of the batch in process `parent`, which come on standard input, until it ends.
pub fn serve(recipe: &Recipe, out: &Path, parent: u32) -> Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    ensure!(parent_id() == parent, "this worker's batch has ended");
    // If the machine runs out of memory, the kernel should cost us one file and not the run.
    _ = fs::write("/proc/self/oom_score_adj", "1000");
    _ = fs::write("/proc/self/comm", env!("CARGO_PKG_NAME"));

    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut maker = Maker::new(recipe, out);
    for line in BufReader::new(&socket).lines() {
        let reply = answer(&serde_json::from_str(&line?)?, &mut maker, out);
        (&socket).write_all(&to_line(&reply)?)?;
    }
    Ok(())
}

fn answer(job: &Job, maker: &mut Maker, out: &Path) -> Reply {
    let (Spelled(name), began) = (&job.name, SystemTime::now());
    let (mut entry, record) = match maker.make(job) {
        Ok((outputs, record)) => (Entry::made(name, &outputs, record.warnings.clone()), record),
        Err(Failure::NoInput) => return Reply::NoInput,
        Err(Failure::NoDriver(unavailable)) => return Reply::NoDriver(unavailable),
        Err(Failure::Of(Cause::Output, error)) if !maker.folder.takes_files() => {
            return Reply::CannotWrite(format!("{error:#}"));
        }
        Err(Failure::Of(cause, error)) => (Entry::failed(name, cause, format!("{error:#}")), Record::default()),
    };
    stamp::seal(&mut entry, &job.source.0, record, out, began);
    Reply::Done(entry.into())
}
