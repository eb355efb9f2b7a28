//! Options as data, so that a suite's keys and the command line go through one parser.

use std::any::TypeId;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};
use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use rtt_render::diagnostic::{Location, suggest};
use rtt_render::golden::{Setting, Suite};
use toml::Value;

/// One option, with the words that give it. A flag that is switched off has none.
#[derive(Clone)]
struct Given<'a> {
    arg: &'a Arg,
    words: Vec<OsString>,
    location: Option<&'a Location>,
}

/// Some of a command's options.
#[derive(Clone)]
pub struct OptionList<'a> {
    command: &'a Command,
    given: Vec<Given<'a>>,
}

impl<'a> OptionList<'a> {
    /// Those of `command`'s options that the user typed.
    pub fn typed(command: &'a Command, matches: &ArgMatches) -> Self {
        let typed = |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
        let given = command.get_arguments().filter(typed).map(|arg| {
            let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
            Given { arg, words: values.map(|value| word(arg, value)).collect(), location: None }
        });
        Self { command, given: given.collect() }
    }

    /// The options that a table of a suite gives.
    pub fn written(command: &'a Command, suite: &Suite, settings: &'a [Setting]) -> Result<Self> {
        let given = settings.iter().map(|Setting { option, value, location }| {
            let is_named = |arg: &&Arg| {
                name_of(arg) == option || arg.get_all_aliases().is_some_and(|names| names.contains(&&**option))
            };
            let arg = command.get_arguments().find(is_named).ok_or_else(|| {
                let remedy = suggest(option, command.get_arguments().map(name_of));
                location.error(format!("unknown key `{option}`; {remedy}"))
            })?;
            let values = values_of(arg, value).map_err(|problem| location.error(format!("`{option}` {problem}")))?;
            let is_path = arg.get_value_parser().type_id() == TypeId::of::<PathBuf>();
            let value = |text: String| if is_path { suite.resolve(&text).into_os_string() } else { text.into() };
            let words = values.into_iter().map(|text| word(arg, &value(text))).collect();
            Ok(Given { arg, words, location: Some(location) })
        });
        Ok(Self { command, given: given.collect::<Result<_>>()? })
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        self.given.iter().any(|given| names.contains(&name_of(given.arg)))
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.given.retain(|given| !names.contains(&name_of(given.arg)));
        self
    }

    /// Adds `newer`'s options, which displace the same ones and those that they conflict with.
    pub fn overridden_by(mut self, newer: &Self) -> Self {
        let excludes = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
        let displaces = |new: &Given, old: &Given| {
            new.arg == old.arg || (!new.words.is_empty() && (excludes(new.arg, old.arg) || excludes(old.arg, new.arg)))
        };
        self.given.retain(|old| !newer.given.iter().any(|new| displaces(new, old)));
        self.given.extend(newer.given.iter().cloned());
        self
    }

    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.given.iter().flat_map(|given| &given.words)
    }

    /// Parses them with `parser`, a copy of their command. An error points at its key, or else at `whole`.
    pub fn parse<T: FromArgMatches>(&self, parser: &mut Command, whole: &Location) -> Result<T> {
        let parsed = parser.try_get_matches_from_mut(self.words()).and_then(|matches| T::from_arg_matches(&matches));
        parsed.map_err(|error| self.explain(&error, whole))
    }

    fn explain(&self, error: &clap::Error, whole: &Location) -> Error {
        let culprit = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        let culprit = culprit.trim_start_matches('-').split([' ', '=']).next();
        let given = self.given.iter().find(|given| Some(name_of(given.arg)) == culprit);
        let text = error.to_string();
        let cause = match (error.kind(), std::error::Error::source(error)) {
            (ErrorKind::ValueValidation, Some(source)) => {
                format!("`{}` is not valid: {source}", culprit.unwrap_or_default())
            }
            _ => text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().replace("\n ", ""),
        };
        given.and_then(|given| given.location).unwrap_or(whole).error(cause)
    }
}

fn name_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

/// One word, which no value can turn into another option.
fn word(arg: &Arg, value: &OsStr) -> OsString {
    match arg.get_long() {
        Some(long) if arg.get_action().takes_values() => {
            [OsStr::new(&format!("--{long}=")), value].into_iter().collect()
        }
        Some(long) => format!("--{long}").into(),
        None if value.as_encoded_bytes().starts_with(b"-") => Path::new(".").join(value).into(),
        None => value.to_owned(),
    }
}

/// The option's value for each time that it is given.
fn values_of(arg: &Arg, value: &Value) -> Result<Vec<String>> {
    let separator = if arg.get_value_names().is_some_and(|names| names == ["WxH"]) { "x" } else { "," };
    let is_number = |value: &Value| value.is_integer() || value.is_float();
    match (arg.get_action(), value) {
        (action, Value::Boolean(on)) if !action.takes_values() => Ok(vec![String::new(); usize::from(*on)]),
        (action, _) if !action.takes_values() => Err(anyhow!("is a flag; write true or false")),
        (ArgAction::Append, Value::Table(table)) => {
            table.iter().map(|(name, value)| Ok(format!("{name}={}", text_of(value, separator)?))).collect()
        }
        (ArgAction::Append, Value::Array(items)) if !items.iter().any(is_number) => {
            items.iter().map(|item| text_of(item, separator)).collect()
        }
        _ => Ok(vec![text_of(value, separator)?]),
    }
}

fn text_of(value: &Value, separator: &str) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Float(number) => Ok(number.to_string()),
        Value::Array(items) => {
            Ok(items.iter().map(|item| text_of(item, separator)).collect::<Result<Vec<_>>>()?.join(separator))
        }
        Value::Table(_) => Err(anyhow!("takes no table here; write a string, a number or a list of numbers")),
        other => Ok(other.to_string()),
    }
}
