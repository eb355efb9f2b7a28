//! `init`: the reference scene as files to edit.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::files::{self, Guard};
use crate::input::scene::REFERENCE_FILES;
use anyhow::{Result, ensure};
use clap::Args;

use super::console;

#[derive(Args)]
pub struct InitArgs {
    /// Where to write scene.toml and its picture
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
}

pub fn run(args: &InitArgs) -> Result<ExitCode> {
    let files = REFERENCE_FILES.map(|(name, bytes)| (args.folder.join(name), bytes));
    for (path, bytes) in &files {
        let is_free = path.symlink_metadata().is_err() || fs::read(path).is_ok_and(|found| found == *bytes);
        ensure!(is_free, "{} already exists; choose another folder, or move it away", path.display());
    }
    files.iter().rev().try_for_each(|(path, bytes)| files::write(path, &Guard::default(), bytes))?;
    let scene = &files[0].0;
    console::finish_with(format!(
        "Wrote {}. Render it with: rtt-render {}",
        scene.display(),
        console::shell_line([scene])
    ))
}
