//! Errors that point at a place in a user's file.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use crate::Cause;
use crate::error::Because;

/// A text, and the name that messages give it.
#[derive(Debug)]
pub struct SourceFile {
    pub name: String,
    pub text: String,
}

impl SourceFile {
    pub fn new(name: impl Into<String>, text: &str) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.replace("\r\n", "\n").replace('\r', "\n") })
    }
}

/// A span of bytes in a source file.
#[derive(Clone, Debug)]
pub struct Location {
    file: Arc<SourceFile>,
    span: Range<usize>,
}

impl Location {
    /// A whole line, counted from 0, without its indentation.
    pub fn of_line(file: &Arc<SourceFile>, line: usize) -> Self {
        let mut lines = file.text.split_inclusive('\n');
        let start: usize = lines.by_ref().take(line).map(str::len).sum();
        let text = lines.next().unwrap_or_default().trim_end();
        Self { file: file.clone(), span: start + text.len() - text.trim_start().len()..start + text.len() }
    }

    /// `message`, followed by the file's name and the marked line.
    pub fn describe(&self, message: &str) -> String {
        let mark = AnnotationKind::Primary.span(self.span.clone());
        let snippet = Snippet::source(&self.file.text).path(&self.file.name).annotation(mark);
        Renderer::plain().render(&[Level::ERROR.no_name().primary_title(message).element(snippet)])
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        anyhow!(self.describe(message.as_ref()))
    }
}

/// An error at `origin`, where there is one.
pub fn error_at(origin: Option<&Location>, message: String) -> Error {
    match origin {
        Some(location) => location.error(message),
        None => anyhow!(message),
    }
}

/// The remedy for an unknown name: the known one that it is a slip for, or else the whole list if it is short.
pub fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 48;
    let known: Vec<_> = known.into_iter().collect();
    match known.iter().filter_map(|name| Some((slips(unknown, name)?, name))).min() {
        Some((_, nearest)) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None if known.len() > MAX_LISTED => format!("none of the {} choices is like it", known.len()),
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

/// How many letters differ, if `typed` can be `name` mistyped or cut short. A name that only looks like it may mean
/// something else, as `r32f` does beside `r32ui`, and `front` beside `front_and_back`.
fn slips(typed: &str, name: &str) -> Option<usize> {
    const MAX_LENGTH: usize = 256;
    let [typed, name] = [typed, name].map(|text| text.to_lowercase().replace(['_', '-'], ""));
    let [(stem, numbers), (_, own_numbers)] =
        [&typed, &name].map(|text| text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len())));
    if numbers != own_numbers || typed.len().max(name.len()) > MAX_LENGTH {
        return None;
    }
    // In a format such as `rgb16`, each letter is a channel.
    let allowed = if stem.len() <= 4 && !numbers.is_empty() { 0 } else { (typed.len() / 4).clamp(1, 2) };
    let distance = strsim::osa_distance(&typed, &name);
    (distance <= allowed || typed.len() >= 3 && name.starts_with(&typed)).then_some(distance)
}

/// A parsed TOML file that remembers where everything stood.
pub struct TomlDocument<'a> {
    file: &'a Arc<SourceFile>,
    root: Spanned<DeValue<'a>>,
}

impl<'a> TomlDocument<'a> {
    /// Reads `file` as a `T`. Errors point at their line.
    pub fn parse<T: DeserializeOwned>(file: &'a Arc<SourceFile>) -> Result<(T, Self)> {
        let document = Self::new(file)?;
        Ok((document.root().read()?, document))
    }

    pub fn new(file: &'a Arc<SourceFile>) -> Result<Self> {
        let table = DeTable::parse(&file.text).map_err(|error| explain(file, &error, 0..0))?;
        Ok(Self { file, root: Spanned::new(0..0, DeValue::Table(table.into_inner())) })
    }

    /// The same file, with `root` in place of what it says.
    pub fn with_root(&self, root: Spanned<DeValue<'a>>) -> Self {
        Self { file: self.file, root }
    }

    pub fn root(&self) -> Place<'_> {
        Place { file: self.file, value: &self.root }
    }
}

/// A value in a TOML document. A step to something absent stays where it is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    file: &'a Arc<SourceFile>,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Place<'a> {
    pub fn value(self) -> &'a Spanned<DeValue<'a>> {
        self.value
    }

    /// The same for no other value of the document.
    pub fn address(self) -> usize {
        std::ptr::from_ref(self.value).addr()
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(ValueDeserializer::from(self.value.clone()))
            .map_err(|error| explain(self.file, &error, self.value.span()))
    }

    pub fn get(self, key: &str) -> Option<Self> {
        Some(Self { value: self.value.get_ref().get(key)?, ..self })
    }

    /// Those of a table. Anything else has none.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = self.value.get_ref().as_table().into_iter().flatten();
        entries.map(move |(key, value)| (&**key.get_ref(), Self { value, ..self }))
    }

    /// Those of a list. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        self.value.get_ref().as_array().into_iter().flatten().map(move |value| Self { value, ..self })
    }

    pub fn text(self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub fn key(self, key: &str) -> Self {
        self.get(key).unwrap_or(self)
    }

    pub fn item(self, index: usize) -> Self {
        Self { value: self.value.get_ref().get(index).unwrap_or(self.value), ..self }
    }

    pub fn location(self) -> Location {
        Location { file: self.file.clone(), span: self.value.span() }
    }

    pub fn error(self, message: impl AsRef<str>) -> Error {
        self.location().error(message)
    }

    /// Fails here with `message` unless `holds`.
    pub fn require(self, holds: bool, message: impl AsRef<str>) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    /// Points the error of `result` here.
    pub fn blame<T>(self, result: Result<T>) -> Result<T> {
        let pointed = |error: crate::Error| crate::Error::new(error.cause(), self.error(error.to_string())).into();
        result.because(Cause::Input).map_err(pointed)
    }
}

fn explain(file: &Arc<SourceFile>, error: &toml::de::Error, whole: Range<usize>) -> Error {
    Location { file: file.clone(), span: error.span().unwrap_or(whole) }.error(reword(error.message()))
}

/// Says what serde means in the words of TOML, not those of Rust.
fn reword(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "name",
        _ => {
            return match message.split_once(", expected ").filter(|_| message.starts_with("invalid ")) {
                Some((found, wanted)) => format!("expected {}, not {}", describe_type(wanted), describe_value(found)),
                None if message.starts_with("wanted exactly") => "expected a table with one key".to_owned(),
                None if message.starts_with("wanted ") => "expected a name in quotes".to_owned(),
                None => message.replace("missing field", "missing key"),
            };
        }
    };
    let unknown = quoted.next().unwrap_or_default();
    format!("unknown {kind} `{unknown}`; {}", suggest(unknown, quoted))
}

fn describe_type(wanted: &str) -> String {
    match wanted.split(' ').next().unwrap_or_default() {
        "u8" => "a whole number from 0 to 255".to_owned(),
        "u32" => format!("a whole number from 0 to {}", u32::MAX),
        "f32" | "f64" => "a number".to_owned(),
        "struct" => "a table".to_owned(),
        "enum" | "variant" | "string" | "unit" => "a name in quotes".to_owned(),
        _ => wanted
            .replace("a boolean", "true or false")
            .replace("a string", "text in quotes")
            .replace("a sequence", "a list")
            .replace("an array of length", "a list of")
            .replace("a map", "a table"),
    }
}

fn describe_value(found: &str) -> String {
    match found.split_once(": ").map_or(found, |(_, value)| value) {
        "sequence" => "a list".to_owned(),
        "map" => "a table".to_owned(),
        value => match value.strip_prefix("invalid length ") {
            Some(length) => format!("a list of {length}"),
            None => value.find(['`', '"']).map_or(value, |at| &value[at..]).replace('`', ""),
        },
    }
}
