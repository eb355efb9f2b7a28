//! `serve`: jobs as lines of JSON, on workers that stay warm.

use std::io::{self, BufRead};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use rustix::event::{PollFd, PollFlags, poll};
use serde_json::{Map, Value};

use super::check::{Case, CaseOptions};
use super::running::{DeviceArgs, RunArgs};
use super::{LAYOUT, console};
use crate::assets::decode_text;
use crate::exec::Cancelled;
use crate::job::{Keys, Probe, Render};
use crate::pool::Slot;
use crate::{Cause, Error, JobLimits, Outcome};

const EXAMPLES: &str = r#"Example:
  echo '{"id": 1, "input": "part.stl", "size": 256, "out": "part.png"}' | rtt-render serve

A job's keys are the options of a render, or of a check if it has a `golden`. Each reply is one line, with the job's id."#;

#[derive(Args)]
#[command(before_help = EXAMPLES, help_template = LAYOUT)]
pub struct ServeArgs {
    #[command(flatten)]
    limits: JobLimits,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &ServeArgs) -> Result<ExitCode> {
    /// How soon a signal is noticed while no job comes.
    const TICK: Duration = Duration::from_millis(50);
    let (pool, command) = (args.device.pool(args.run.cores())?, CaseOptions::command());
    let (send_line, lines) = sync_channel(0);
    thread::spawn(move || {
        io::stdin().lock().split(b'\n').map_while(Result::ok).try_for_each(|line| send_line.send(line))
    });
    let stop = pool.cancel;
    thread::spawn(|| {
        wait_for_the_client_to_go();
        stop.store(true, Ordering::SeqCst);
    });
    let lines = std::iter::repeat_with(move || lines.recv_timeout(TICK))
        .take_while(|line| *line != Err(RecvTimeoutError::Disconnected) && !pool.is_cancelled())
        .flatten()
        .filter(|line| !line.trim_ascii().is_empty());
    // Each worker starts with no job, and opens GL.
    let workers = pool.cores.get();
    pool.run(workers, std::iter::repeat_n(None, workers).chain(lines.map(Some)), |slot, line| {
        let Some(line) = line else {
            _ = slot.run(&Probe, args.limits.or_generous(), &|_, _| ());
            return Ok(());
        };
        let mut keys = serde_json::from_str::<Map<_, _>>(&decode_text(&line));
        let id = keys.as_mut().ok().and_then(|keys| keys.remove("id"));
        let task = keys
            .context("a job is one JSON object on one line")
            .and_then(|keys| task_of(&keys, Keys::new(&command, &[])));
        let outcome =
            task.map_or_else(|error| Error::of(Cause::Usage, error).into(), |task| answer(task, args.limits, slot));
        let mut reply = outcome.to_json();
        reply["id"] = id.into();
        console::print(reply)
    })?;
    ensure!(!pool.is_cancelled(), Cancelled);
    Ok(ExitCode::SUCCESS)
}

/// Returns when nothing reads standard output any more.
fn wait_for_the_client_to_go() {
    let stdout = io::stdout();
    while poll(&mut [PollFd::new(&stdout, PollFlags::empty())], None) != Ok(1) {}
}

fn task_of(written: &Map<String, Value>, mut keys: Keys) -> Result<Render> {
    for (name, value) in written.iter().filter(|(_, value)| !value.is_null()) {
        ensure!(
            !["jobs", "device", "gpu"].contains(&&**name),
            "`{name}` is no key of a job; start serve with --{name}"
        );
        ensure!(name != "update", "serve writes no goldens; use `rtt-render check --update`");
        keys.add(name, value, None, &|path| PathBuf::from(path))?;
    }
    let options: CaseOptions = keys.parse()?;
    let job = &options.job;
    ensure!(job.out.is_some() || options.golden.is_some(), "a job needs an `out`, or a `golden` to compare with");
    ensure!(
        !job.reads_stdin() && !job.validate()?.is_stdout(),
        "jobs and replies use the standard streams; name a file"
    );
    match &options.golden {
        Some(golden) => Ok(Case::new("", &options, golden)?.task(&Default::default())),
        None => Ok(Render::of(options.job)),
    }
}

fn answer(task: Render, usual: JobLimits, slot: &mut Slot) -> Outcome {
    let JobLimits { timeout, memory_limit } = task.job.limits;
    let limits = JobLimits { timeout: timeout.or(usual.timeout), memory_limit: memory_limit.or(usual.memory_limit) };
    let task = Render { threads: slot.cores, ..task };
    let outcome = slot.run(&task, limits.or_generous(), &|_, _| ());
    let mut outcome = outcome.unwrap_or_else(|lost| lost.about(&task.job.name()).into());
    if let Some((entry, cause)) = outcome.entries.iter().find_map(|entry| Some((entry, entry.cause()?))) {
        outcome.error.get_or_insert(Error::new(cause, format!("{}: {}", entry.name, entry.headline())));
    }
    outcome
}
