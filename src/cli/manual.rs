//! `completions` and `man`: the command line's own description, for shells and for man.

use std::process::ExitCode;

use crate::diagnostic::suggest;
use anyhow::{Result, anyhow};
use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;

use super::console;

#[derive(Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

#[derive(Args)]
pub struct ManArgs {
    /// The subcommand whose page to print [default: the main page]
    #[arg(value_name = "COMMAND")]
    subcommand: Option<String>,
}

pub fn completions(args: &CompletionsArgs, mut command: Command) -> Result<ExitCode> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(args.shell, &mut command, name, &mut script);
    console::finish_with(String::from_utf8(script)?)
}

pub fn man(args: &ManArgs, mut command: Command) -> Result<ExitCode> {
    command.build();
    if let Some(name) = &args.subcommand {
        let known = || suggest(name, command.get_subcommands().map(Command::get_name));
        command = command.find_subcommand(name).cloned().ok_or_else(|| anyhow!("no command `{name}`; {}", known()))?;
    }
    let mut page = Vec::new();
    Man::new(command).render(&mut page)?;
    console::finish_with(String::from_utf8(page)?)
}
