//! Rendering, which is what happens with no subcommand.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;

use super::console::{self, FrameBar};
use super::running::{DeviceArgs, RunArgs};
use crate::job::Render;
use crate::pool::Pool;
use crate::{Cause, Error, Job, Outcome};

#[derive(Args)]
pub struct RenderArgs {
    #[command(flatten)]
    job: Job,
    /// Caught only to explain that a render takes one.
    #[arg(hide = true)]
    more_inputs: Vec<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub fn run(args: &RenderArgs) -> Result<ExitCode> {
    let began = Instant::now();
    let mut outcome = draw(args).unwrap_or_else(|error| Error::of(Cause::Usage, error).into());
    console::warn(outcome.all_warnings());
    if args.json {
        console::print(outcome.to_json())?;
    }
    outcome.error.take().map_or(Ok(()), Err)?;
    if let Some(size) = outcome.size.filter(|_| !(args.run.quiet || args.json || outcome.is_cut_short)) {
        let kept = if outcome.kept > 0 { format!(", and kept {}", outcome.kept) } else { String::new() };
        let (frames, seconds) = (console::counted(outcome.drawn, "frame"), began.elapsed().as_secs_f64());
        console::note(format!("Rendered {frames} of {size} to {} in {seconds:.2} s{kept}", args.job.destination()?));
    }
    Ok(ExitCode::SUCCESS)
}

fn draw(args: &RenderArgs) -> Result<Outcome> {
    ensure!(args.more_inputs.is_empty(), "a render takes one input; for several, use `rtt-render thumbs`");
    let shares_stdout = args.job.validate()?.is_stdout();
    ensure!(!(shares_stdout && args.json), "--json and the frames cannot share standard output; give --out a file");
    let (pool, bar) =
        (Pool { shares_stdout: true, ..args.device.pool(args.run.cores())? }, FrameBar::new(args.run.quiet));
    let task = || Render { may_be_cut_short: !args.json, ..Render::of(args.job.clone()) };
    let outcome = pool.run_job(&task, &|count, more| bar.add(count, more))?;
    if pool.is_cancelled() {
        console::note(format!("stopped while drawing {}, after {}", args.job.name(), bar.so_far()));
    }
    Ok(outcome)
}
