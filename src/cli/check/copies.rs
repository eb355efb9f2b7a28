//! `--out` and `--resume` under `check`: the frames are written as a render writes them, as well as compared.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use rtt_render::files::extension_of;
use rtt_render::golden::Goldens;
use rtt_render::sink::{Destination, Encoding, Format, Output, Run};
use rtt_render::{Driver, Plan};

use super::cases::Case;
use crate::cli::console;
use crate::cli::verdicts::keep_apart;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct CopyArgs {
    /// Write the frames too, as a render would. A suite needs a folder, and makes one in it for each case
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Keep the frames in --out that an earlier run with the same inputs and settings wrote. They are still compared
    #[arg(long)]
    resume: bool,
}

impl CopyArgs {
    /// Refuses, before anything is drawn, an output that would not do for these cases.
    pub fn validate(&self, cases: &[Case], goldens: &[&Path]) -> Result<()> {
        let Some(out) = &self.out else {
            if self.resume {
                console::warn(["--resume keeps the frames in --out, and there is none, so every frame is drawn"]);
            }
            return Ok(());
        };
        ensure!(
            out != "-" && out != "/dev/stdout",
            "check prints its results on standard output; give --out a folder or a file"
        );
        keep_apart("--out", out, goldens)?;
        cases.iter().try_for_each(|case| destination(out, case).map(drop))
    }

    pub fn open(&self, case: &Case, plan: &Plan, driver: &Driver) -> Result<Option<Output>> {
        let Some(out) = &self.out else { return Ok(None) };
        let destination = destination(out, case)?;
        let run = Run {
            fps: case.fps.unwrap_or(destination.default_fps()),
            shard: case.shard,
            resume: self.resume,
            inputs: &plan.files().iter().cloned().chain(case.golden_paths()).collect(),
            ..Run::new(plan, &case.options, driver, case.range.clone())?
        };
        Output::open(&destination, &run).map(Some)
    }

    /// The file that holds `frame` without loss, if an earlier run wrote it and so it need not be drawn.
    pub fn kept(&self, case: &Case, output: &Output, frame: u32) -> Option<PathBuf> {
        let folder = self.out.as_deref().filter(|out| output.frames().binary_search(&frame).is_err() && is_folder(out));
        Some(Goldens::Frames(folder?.join(&case.name), case.encoding.format?).path(frame))
    }
}

fn is_folder(out: &Path) -> bool {
    out.is_dir() || out.as_os_str().as_encoded_bytes().ends_with(b"/") || extension_of(out).parse::<Format>().is_err()
}

/// A folder takes the goldens' format, and anything else the one that it is named for.
fn destination(out: &Path, case: &Case) -> Result<Destination> {
    let (name, count) = (out.display(), case.range.len() as u32);
    if is_folder(out) {
        return Destination::new(Some(&out.join(&case.name).join("")), &case.encoding, count);
    }
    ensure!(case.name.is_empty(), "--out {name} is not a folder, which a suite needs");
    let destination = Destination::new(Some(out), &Encoding { format: None, ..case.encoding }, count)?;
    ensure!(
        destination.precision() == case.options.precision,
        "--out {name} and the goldens share their frames, so both must be exr or neither; change one of them"
    );
    Ok(destination)
}
