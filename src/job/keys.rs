//! A job's options as the keys of a suite's case or of a line of JSON. They are named and checked as its flags are.

use std::any::TypeId;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::diagnostic::{Location, error_at, suggest};
use crate::json::Paths;

/// One option, with its value as a job's JSON has it.
#[derive(Clone)]
struct Key<'a> {
    arg: &'a Arg,
    value: Value,
    location: Option<&'a Location>,
}

/// Some of the options that `command` declares.
#[derive(Clone)]
pub struct Keys<'a> {
    command: &'a Command,
    /// Options of the command that no key gives.
    except: &'a [&'a str],
    given: Vec<Key<'a>>,
}

impl<'a> Keys<'a> {
    pub fn new(command: &'a Command, except: &'a [&'a str]) -> Self {
        Self { command, except, given: Vec::new() }
    }

    fn args(&self) -> impl Iterator<Item = &'a Arg> + use<'a> {
        let except = self.except;
        self.command.get_arguments().filter(move |arg| !except.contains(&arg.get_id().as_str()))
    }

    /// Adds the options that the user typed, out of what `matches` was `parsed` to.
    pub fn typed(mut self, matches: &ArgMatches, parsed: &impl Serialize) -> Result<Self> {
        let mut all = serde_json::to_value(parsed)?;
        let typed =
            self.args().filter(|arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine));
        self.given.extend(typed.map(|arg| Key { arg, value: all[arg.get_id().as_str()].take(), location: None }));
        Ok(self)
    }

    /// Adds a key as a user wrote it. `resolve` says where a path leads.
    pub fn add(
        &mut self,
        name: &str,
        value: &Value,
        location: Option<&'a Location>,
        resolve: &dyn Fn(&str) -> PathBuf,
    ) -> Result<()> {
        let name = &name.replace('_', "-");
        let is_named =
            |arg: &&Arg| name_of(arg) == name || arg.get_all_aliases().is_some_and(|all| all.contains(&&**name));
        let arg = self.args().find(is_named);
        let arg = arg.ok_or_else(|| {
            error_at(location, format!("unknown key `{name}`; {}", suggest(name, self.args().map(name_of))))
        })?;
        let value =
            value_of(arg, value, resolve).map_err(|problem| error_at(location, format!("`{name}` {problem}")))?;
        let key = Key { arg, value, location };
        if let Some(other) =
            self.given.iter().find(|other| self.displaces(&key, other) && (other.arg == arg || other.is_on()))
        {
            return Err(error_at(
                location,
                format!("`{name}` cannot be used with `{}`; remove one", name_of(other.arg)),
            ));
        }
        self.given.push(key);
        Ok(())
    }

    pub fn has_any(&self, ids: &[&str]) -> bool {
        self.given.iter().any(|key| ids.contains(&key.arg.get_id().as_str()))
    }

    /// Adds `newer`'s options, which displace the same ones and those that they conflict with.
    pub fn overridden_by(&self, newer: &Self) -> Self {
        let kept = self.given.iter().filter(|old| !newer.given.iter().any(|new| self.displaces(new, old)));
        Self { given: kept.chain(&newer.given).cloned().collect(), ..*self }
    }

    fn displaces(&self, new: &Key, old: &Key) -> bool {
        let excludes = |a: &Arg, b: &Arg| self.command.get_arg_conflicts_with(a).contains(&b);
        new.arg == old.arg || new.is_on() && (excludes(new.arg, old.arg) || excludes(old.arg, new.arg))
    }

    /// The type that declares the command. An error points at its key.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let read = |keys: &[Key]| {
            T::deserialize(keys.iter().map(|key| (key.arg.get_id().as_str(), key.value.clone())).collect::<Value>())
        };
        let fault = |key: &Key| {
            let problem = read(std::slice::from_ref(key)).err()?;
            Some(error_at(key.location, format!("`{}` is not valid: {problem}", name_of(key.arg))))
        };
        read(&self.given).map_err(|error| self.given.iter().find_map(fault).unwrap_or(error.into()))
    }
}

impl Key<'_> {
    /// A flag that is switched off conflicts with nothing.
    fn is_on(&self) -> bool {
        self.value != false
    }
}

fn name_of(arg: &Arg) -> &str {
    arg.get_long().unwrap_or(arg.get_id().as_str())
}

/// A value as a user may write it, in the form that the option's type reads.
fn value_of(arg: &Arg, value: &Value, resolve: &dyn Fn(&str) -> PathBuf) -> Result<Value> {
    let separator = if arg.get_value_names().is_some_and(|names| names == ["WxH"]) { "x" } else { "," };
    let texts = match (arg.get_action(), value) {
        (action, _) if !action.takes_values() => {
            return value.as_bool().map(Value::Bool).context("is a flag; write true or false");
        }
        (ArgAction::Append, Value::Object(table)) => {
            table.iter().map(|(name, value)| Ok(format!("{name}={}", text_of(value, separator)?))).collect()
        }
        (ArgAction::Append, Value::Array(items)) if !items.iter().any(Value::is_number) => {
            items.iter().map(|item| text_of(item, separator)).collect()
        }
        (ArgAction::Append, _) => text_of(value, separator).map(|text| vec![text]),
        _ => return typed(arg, &text_of(value, separator)?, resolve),
    }?;
    let items = texts.iter().flat_map(|text| text.split(|letter| Some(letter) == arg.get_value_delimiter()));
    items.map(|text| typed(arg, text, resolve)).collect()
}

fn text_of(value: &Value, separator: &str) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        // So that 3.0 is a whole number.
        Value::Number(number) => Ok(number.as_f64().unwrap_or_default().to_string()),
        Value::Array(items) => {
            Ok(items.iter().map(|item| text_of(item, separator)).collect::<Result<Vec<_>>>()?.join(separator))
        }
        Value::Object(_) => bail!("takes no table here; write a string, a number or a list of numbers"),
        other => Ok(other.to_string()),
    }
}

fn typed(arg: &Arg, text: &str, resolve: &dyn Fn(&str) -> PathBuf) -> Result<Value> {
    let (kind, choices) = (arg.get_value_parser().type_id(), arg.get_possible_values());
    let names = || choices.iter().map(|choice| choice.get_name()).collect::<Vec<_>>().join(", ");
    ensure!(
        choices.is_empty() || choices.iter().any(|choice| choice.matches(text, false)),
        "is not valid: write one of {}",
        names()
    );
    let invalid = |remedy: &str| -> Error { anyhow!("is not valid: write {remedy}") };
    Ok(match () {
        () if kind == TypeId::of::<PathBuf>() => json!(resolve(text).to_json()),
        () if kind == TypeId::of::<f64>() => {
            text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(|| invalid("a finite number"))?.into()
        }
        () if kind == TypeId::of::<u32>() || kind == TypeId::of::<u8>() => {
            text.parse::<u32>().map_err(|_| invalid("a whole number that is 0 or more"))?.into()
        }
        () => text.into(),
    })
}
