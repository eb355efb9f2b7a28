//! Errors that point at a place in a user's file.

use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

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

/// The remedy for an unknown name: the nearest known one, or else the whole list if it is short.
pub fn suggest<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MAX_LISTED: usize = 40;
    let known: Vec<_> = known.into_iter().collect();
    let likeness = |name: &str| strsim::jaro_winkler(&unknown.to_lowercase(), &name.to_lowercase());
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) > 0.78 => format!("did you mean `{nearest}`?"),
        Some(_) if known.len() > MAX_LISTED => format!("none of the {} choices is like it", known.len()),
        Some(_) => format!("the choices are `{}`", known.join("`, `")),
        None => "none is defined".to_owned(),
    }
}

/// A parsed TOML file that remembers where everything stood.
pub struct TomlDocument<'a> {
    file: &'a Arc<SourceFile>,
    root: Spanned<DeValue<'a>>,
}

impl<'a> TomlDocument<'a> {
    /// Reads `file` as a `T`. Errors point at their line.
    pub fn parse<T: DeserializeOwned>(file: &'a Arc<SourceFile>) -> Result<(T, Self)> {
        let explain = |error: toml::de::Error| {
            Location { file: file.clone(), span: error.span().unwrap_or(0..0) }.error(reword(error.message()))
        };
        let table = DeTable::parse(&file.text).map_err(explain)?;
        let value = T::deserialize(toml::Deserializer::from(table.clone())).map_err(explain)?;
        Ok((value, Self { file, root: Spanned::new(0..0, DeValue::Table(table.into_inner())) }))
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

impl Place<'_> {
    pub fn key(self, key: &str) -> Self {
        Self { value: self.value.get_ref().get(key).unwrap_or(self.value), ..self }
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

/// Turns serde's list of expected names into the nearest one.
fn reword(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let kind = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "name",
        _ => return message.replace("missing field", "missing key"),
    };
    let unknown = quoted.next().unwrap_or_default();
    format!("unknown {kind} `{unknown}`; {}", suggest(unknown, quoted))
}
