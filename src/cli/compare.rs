//! `compare`: two pictures or two folders, with no GL.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use rtt_render::assets::read_error;
use rtt_render::golden::{Report, compare_files, compare_folders};

use super::LAYOUT;
use super::settings::RunArgs;
use super::verdicts::{ReportArgs, ToleranceArgs};

const EXAMPLES: &str = "\
Examples:
  rtt-render compare expected.png actual.png --diff heat.png
  rtt-render compare expected/ actual/ --report report/";

#[derive(Args, Debug)]
#[command(before_help = EXAMPLES, help_template = LAYOUT)]
#[command(after_help = "Exits with 0 if everything matches, 1 if a picture differs or is missing, and 2 on bad input.")]
pub struct CompareArgs {
    /// The golden picture, or a folder of them
    expected: PathBuf,

    /// The new picture, or a folder of them
    actual: PathBuf,

    #[command(flatten)]
    tolerance: ToleranceArgs,

    #[command(flatten)]
    reports: ReportArgs,

    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: &CompareArgs) -> Result<ExitCode> {
    let CompareArgs { expected, actual, tolerance, reports, run } = args;
    rayon::ThreadPoolBuilder::new().num_threads(run.jobs().get()).build_global()?;
    let folders = expected.is_dir() || actual.is_dir();
    let evidence = reports.evidence(folders, &[expected, actual])?;
    let entries = if folders {
        for path in [expected, actual] {
            let is_folder = path.metadata().map_err(|error| read_error(path, &error))?.is_dir();
            ensure!(is_folder, "{} is a file and the other is a folder; give two files or two folders", path.display());
        }
        compare_folders(expected, actual, &tolerance.lower(), &evidence)?
    } else {
        vec![compare_files(expected, actual, &tolerance.lower(), &evidence)]
    };
    reports.finish(&Report::new("rtt-render compare", entries), run.quiet)
}
