//! The command line: the only place with clap, printing and exit codes.

mod cases;
mod check;
mod compare;
mod console;
mod doctor;
mod init;
mod manual;
mod model;
mod options;
mod render;
mod settings;
mod shader;
mod signals;
mod thumbs;
mod thumbs_progress;
mod verdicts;

use std::process::ExitCode;

use anyhow::{Error, Result};
use clap::{CommandFactory, Parser, Subcommand};
use rtt_render::Unavailable;
use rtt_render::sink::ClosedPipe;

const ABOUT: &str = "Render frames, check them against golden images and make thumbnails, with no display and no GPU";

const EXAMPLES: &str = "\
Examples:
  rtt-render --frames 60 --out dir/                  the reference scene
  rtt-render chair.glb --out shot.png                a model
  rtt-render waves.glsl --frames 600 --out waves.mp4 a shader
  rtt-render init my-scene/                          a scene file to edit
  rtt-render check scene.toml --golden goldens/      render and compare
  rtt-render thumbs models/ --out thumbs/            a folder of thumbnails";

const EXIT_CODES: &str = "\
Exit codes: 0 success; 1 images differ or some items failed; 2 bad usage, input or output;
3 OpenGL is unavailable; 128+n after signal n.";

const LAYOUT: &str = "{about}\n\n{before-help}{usage-heading} {usage}\n\n{all-args}{after-help}";

#[derive(Parser)]
#[command(version, about = ABOUT, before_help = EXAMPLES, after_help = EXIT_CODES, help_template = LAYOUT, args_conflicts_with_subcommands = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    render: render::RenderArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Render, and compare with golden images
    Check(Box<check::CheckArgs>),

    /// Compare two pictures, or two folders of them
    Compare(compare::CompareArgs),

    /// Make thumbnails of folders of models, pictures, scene files and shaders
    Thumbs(Box<thumbs::ThumbsArgs>),

    /// Write the reference scene into a folder, as files to edit
    Init(init::InitArgs),

    /// Print the JSON Schema of scene files
    Schema,

    /// Show the driver and its limits, and try a render
    Doctor(doctor::DoctorArgs),

    /// Print a shell's completion script
    Completions(manual::CompletionsArgs),

    /// Print a man page
    Man(manual::ManArgs),
}

pub fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| fail(&error))
}

fn run(cli: Cli) -> Result<ExitCode> {
    match cli.command {
        None => render::run(&cli.render),
        Some(Command::Check(args)) => check::run(&args),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Thumbs(args)) => thumbs::run(&args),

        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Schema) => console::finish_with(format!("{:#}", rtt_render::input::scene::schema())),
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Completions(args)) => manual::completions(&args, Cli::command()),
        Some(Command::Man(args)) => manual::man(&args, Cli::command()),
    }
}

/// Reports `error`, and gives the exit code for its kind.
fn fail(error: &Error) -> ExitCode {
    if let Some(code) = signals::exit_code() {
        console::note("interrupted");
        return ExitCode::from(code);
    }
    if error.chain().any(|cause| cause.is::<ClosedPipe>()) {
        return ExitCode::SUCCESS;
    }
    console::note(format!("error: {error:#}"));
    ExitCode::from(if error.chain().any(|cause| cause.is::<Unavailable>()) { 3 } else { 2 })
}
