//! The commands that accept a failure, built from the command line that found it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

use super::console::shell_line;
use crate::golden::Accept;

/// The options that such a command leaves out.
const THIS_RUN_ONLY: [&str; 12] =
    ["filter", "case", "picture", "shard", "prune", "report", "diff", "json", "out", "quality", "resume", "quiet"];

/// This run's command line, as one that updates goldens.
pub struct UpdateCommand(String);

impl UpdateCommand {
    /// `matches` is what the subcommand `command` parsed.
    pub fn new(command: &Command, matches: &ArgMatches) -> Self {
        let is_repeated = |arg: &&Arg| {
            let id = arg.get_id().as_str();
            matches.value_source(id) == Some(ValueSource::CommandLine) && !THIS_RUN_ONLY.contains(&id)
        };
        let words =
            |arg| matches.get_raw(Arg::get_id(arg).as_str()).into_iter().flatten().map(move |value| word(arg, value));
        let typed = command.get_arguments().filter(is_repeated).flat_map(words);
        let program = std::env::args_os().next().unwrap_or_default();
        let program = below_here(&program).map_or(program, |path| Path::new(".").join(path).into());
        Self(shell_line([program, command.get_name().into()].into_iter().chain(typed).chain(["--update".into()])))
    }

    /// For the picture with this name alone. With no name, the run has just one picture.
    pub fn accepting(&self, name: Option<&Path>) -> Accept {
        let choice = name.map(|name| shell_line([option("picture", name.as_os_str())]));
        Accept { command: self.0.clone(), choice }
    }
}

/// An absolute path as a relative one, which still holds in another checkout.
fn below_here(path: &OsStr) -> Option<PathBuf> {
    let below = Path::new(path).strip_prefix(std::env::current_dir().ok()?).ok()?;
    // A final slash tells a folder from a file.
    let slashed = if path.as_encoded_bytes().ends_with(b"/") { below.join("") } else { below.to_owned() };
    Some(if below.as_os_str().is_empty() { ".".into() } else { slashed })
}

/// One word, which no value can turn into another option.
fn word(arg: &Arg, typed: &OsStr) -> OsString {
    let value = below_here(typed).map_or_else(|| typed.to_owned(), Into::into);
    match arg.get_long() {
        Some(long) if arg.get_action().takes_values() => option(long, &value),
        Some(long) => format!("--{long}").into(),
        None if typed != "-" && value.as_encoded_bytes().starts_with(b"-") => Path::new(".").join(value).into(),
        None => value,
    }
}

fn option(long: &str, value: &OsStr) -> OsString {
    [OsStr::new(&format!("--{long}=")), value].into_iter().collect()
}
