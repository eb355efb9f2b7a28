//! The command line: the only place with printing and exit codes.

mod accept;
mod check;
mod compare;
mod console;
mod doctor;
mod init;
mod manual;
mod render;
mod running;
mod serve;
mod signals;
mod thumbs;
mod verdicts;
mod worker;

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::Cause;
use crate::diagnostic::suggest;
use crate::pool::WORKER_FLAG;
use anyhow::{Error, Result, bail};
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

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

    /// Take jobs as lines of JSON, on workers that stay warm
    Serve(serve::ServeArgs),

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

/// The whole of the `rtt-render` program. It starts its own executable again as workers, so call it first in `main`.
pub fn main() -> ExitCode {
    run().unwrap_or_else(fail)
}

fn run() -> Result<ExitCode> {
    if env::args_os().nth(1).is_some_and(|first| first == WORKER_FLAG) {
        return worker::run(
            &env::args_os().skip(2).map(|word| word.to_string_lossy().into_owned()).collect::<Vec<_>>(),
        );
    }
    let matches = Cli::command().try_get_matches().or_else(|error| -> Result<_> {
        if let Ok(as_far_as_it_goes) = Cli::command().ignore_errors(true).try_get_matches() {
            refuse_command_as_input(&as_far_as_it_goes)?;
            let is_render = as_far_as_it_goes.subcommand().is_none();
            if is_render && error.use_stderr() && env::args_os().any(|word| word == "--json") {
                let text = error.to_string();
                let first = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
                console::print(crate::Outcome::from(crate::Error::new(Cause::Usage, first)).to_json())?;
            }
        }
        error.exit()
    })?;
    refuse_command_as_input(&matches)?;
    let cli = Cli::from_arg_matches(&matches)?;
    match cli.command {
        None => render::run(&cli.render),
        Some(Command::Check(args)) => check::run(&args, matches.subcommand_matches("check").unwrap_or(&matches)),
        Some(Command::Compare(args)) => compare::run(&args, matches.subcommand_matches("compare").unwrap_or(&matches)),
        Some(Command::Thumbs(args)) => thumbs::run(&args, matches.subcommand_matches("thumbs").unwrap_or(&matches)),
        Some(Command::Serve(args)) => serve::run(&args),
        Some(Command::Init(args)) => init::run(&args),
        Some(Command::Schema) => console::finish_with(format!("{:#}", crate::input::scene::schema())),
        Some(Command::Doctor(args)) => doctor::run(&args),
        Some(Command::Completions(args)) => manual::completions(&args, Cli::command()),
        Some(Command::Man(args)) => manual::man(&args, Cli::command()),
    }
}

/// A command that is misspelled, or that follows an option, is parsed as the input.
fn refuse_command_as_input(matches: &ArgMatches) -> Result<()> {
    let input = matches.get_one::<PathBuf>("input").filter(|input| input.symlink_metadata().is_err());
    let Some(word) = input.and_then(|input| input.to_str()).filter(|word| !word.contains(['.', '/']) && *word != "-")
    else {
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
fn fail(error: Error) -> ExitCode {
    if let Some(code) = signals::exit_code() {
        console::note("interrupted");
        return ExitCode::from(code);
    }
    let error = crate::Error::of(Cause::Usage, error);
    console::note(format!("error: {error}"));
    ExitCode::from(if error.cause() == Cause::Driver { 3 } else { 2 })
}
