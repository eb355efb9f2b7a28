//! The command line: the only place with clap, printing and exit codes.

mod check;
mod compare;
mod console;
mod doctor;
mod init;
mod manual;
mod model;
mod render;
mod settings;
mod shader;
mod signals;
mod thumbs;
mod verdicts;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Error, Result, bail};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use rtt_render::Unavailable;
use rtt_render::diagnostic::suggest;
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
    run().unwrap_or_else(|error| fail(&error))
}

fn run() -> Result<ExitCode> {
    let matches = Cli::command().try_get_matches().or_else(|error| -> Result<_> {
        if let Ok(as_far_as_it_goes) = Cli::command().ignore_errors(true).try_get_matches() {
            refuse_command_as_input(&as_far_as_it_goes)?;
        }
        error.exit()
    })?;
    refuse_command_as_input(&matches)?;
    let cli = Cli::from_arg_matches(&matches)?;
    match cli.command {
        None => render::run(&cli.render),
        Some(Command::Check(args)) => check::run(&args, matches.subcommand_matches("check").unwrap_or(&matches)),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Thumbs(args)) => thumbs::run(&args),
        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Schema) => console::finish_with(format!("{:#}", rtt_render::input::scene::schema())),
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Completions(args)) => manual::completions(&args, Cli::command()),
        Some(Command::Man(args)) => manual::man(&args, Cli::command()),
    }
}

/// A command that is misspelled, or that follows an option, is parsed as the input.
fn refuse_command_as_input(matches: &ArgMatches) -> Result<()> {
    let input = matches.get_one::<PathBuf>("input").filter(|input| input.symlink_metadata().is_err());
    let Some(word) = input.and_then(|input| input.to_str()).filter(|word| !word.contains(['.', '/'])) else {
        return Ok(());
    };
    let command = Cli::command();
    let names = command.get_subcommands().map(clap::Command::get_name);
    match word {
        "render" => bail!("rendering needs no command; leave out `render`"),
        _ if Command::has_subcommand(word) => bail!("`{word}` is a command, so put it before the options"),
        _ => bail!("no file or command is named `{word}`; {}", suggest(word, names)),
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
