//! Lines of GLSL that remember where they came from.

use std::sync::Arc;

use anyhow::{Error, anyhow};

use super::dialect::name_in_source;
use super::lexer::{directive, is_identifier, pieces, strip_comments};
use crate::diagnostic::{Location, SourceFile};

/// GLSL without its comments, from any number of files.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub(super) lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub(super) struct Line {
    pub text: String,
    /// The file, and the line in it from 0.
    pub origin: Option<(Arc<SourceFile>, usize)>,
}

impl Listing {
    /// One file, with any `#include` left as it is.
    pub fn of_file(file: &Arc<SourceFile>) -> Self {
        let line = |(number, text): (usize, &str)| Line { text: text.to_owned(), origin: Some((file.clone(), number)) };
        Self { lines: strip_comments(&file.text).lines().enumerate().map(line).collect() }
    }

    /// Named texts, one after another.
    pub fn of_texts(texts: &[(&str, &str)]) -> Self {
        let lines = texts.iter().flat_map(|(name, text)| Self::of_file(&SourceFile::new(*name, text)).lines);
        Self { lines: lines.collect() }
    }

    /// Generated preprocessor lines.
    pub fn of_directives(directives: impl IntoIterator<Item = String>) -> Self {
        Self { lines: directives.into_iter().map(|text| Line { text, origin: None }).collect() }
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
    }

    /// These lines, and then those of `other`.
    pub fn then(mut self, other: Self) -> Self {
        self.append(other);
        self
    }

    pub fn identifiers(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().flat_map(|line| pieces(&line.text)).filter(|piece| is_identifier(piece))
    }

    /// Replaces each identifier for which `replacement` has one.
    pub fn rename(&mut self, replacement: impl Fn(&str) -> Option<String>) {
        for line in &mut self.lines {
            let renamed = |piece| is_identifier(piece).then(|| replacement(piece)).flatten();
            line.text = pieces(&line.text).map(|piece| renamed(piece).unwrap_or_else(|| piece.to_owned())).collect();
        }
    }

    /// Removes and returns every `#name` line.
    pub(super) fn take_directives(&mut self, name: &str) -> Self {
        Self { lines: self.lines.extract_if(.., |line| directive(&line.text, name).is_some()).collect() }
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
    }

    /// Shows each line that a compiler's log finds an error in, at its origin.
    pub(super) fn explain(&self, log: &str) -> Error {
        const MOST_SHOWN: usize = 3;
        let mut errors: Vec<_> = log.lines().filter_map(parse_log_line).collect();
        // Later errors on a line only follow from its first.
        errors.dedup_by_key(|(line, _)| *line);
        let describe = |&(line, message): &(usize, &str)| {
            let message: String = pieces(message).map(name_in_source).collect();
            match self.lines[..line.min(self.lines.len())].iter().rev().find_map(|line| line.origin.as_ref()) {
                Some((file, number)) => Location::of_line(file, *number).describe(&message),
                None => message,
            }
        };
        let shown: Vec<_> = errors.iter().take(MOST_SHOWN).map(describe).collect();
        if shown.is_empty() { anyhow!("{}", log.trim()) } else { anyhow!(shown.join("\nerror: ")) }
    }
}

/// The line, from 1, and the message of an error.
///
/// Mesa writes `0:12(5): error: …`, NVIDIA `0(12) : error C1008: …` and AMD `ERROR: 0:12: …`.
fn parse_log_line(entry: &str) -> Option<(usize, &str)> {
    let (place, message) = match entry.strip_prefix("ERROR: ") {
        Some(rest) => rest.split_once(": ")?,
        None => entry.split_once("error").and_then(|(place, rest)| Some((place, rest.split_once(": ")?.1)))?,
    };
    let line = place.split([':', '(', ')']).nth(1)?.parse().ok()?;
    (!place.contains("warning")).then_some((line, message.trim_start_matches("#error ").trim()))
}
