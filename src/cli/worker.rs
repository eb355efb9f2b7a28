//! What a worker process does with each kind of task.

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::compare::Compare;
use super::doctor::Examine;
use crate::batch::{Maker, Thumbnails};
use crate::job::{FilesOf, Probe, Render, Runner};
use crate::{Device, pool};

/// `arguments` are those after the flag that marks a worker.
pub fn run(arguments: &[String]) -> Result<ExitCode> {
    let read = || Some((arguments.first()?.parse().ok()?, Device::from_str(arguments.get(1)?, true).ok()?));
    let (parent, device) = read().context("rtt-render starts its workers itself")?;
    let (mut runner, mut maker) = (Runner::new(device), Maker::default());
    pool::work(parent, |request| {
        request
            .answer(|mut task: Render| {
                let pipes = task.take_pipes();
                runner.run(&task, pipes)
            })
            .or_else(|| request.answer(|task: Thumbnails| maker.make(&task, &mut runner)))
            .or_else(|| request.answer(|task: Compare| task.run()))
            .or_else(|| request.answer(|FilesOf(task)| runner.files_of(&task)))
            .or_else(|| request.answer(|Probe| Ok(runner.renderer()?.driver().clone())))
            .or_else(|| request.answer(|task: Examine| task.run(&runner)))
    })?;
    Ok(ExitCode::SUCCESS)
}
