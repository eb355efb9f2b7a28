//! Lines of GLSL that remember where they came from.

use anyhow::{Error, anyhow};

use super::dialect::name_in_source;
use super::token::{Origin, Token, in_word, tokens_at};
use crate::diagnostic::SourceFile;

/// GLSL without its comments, from any number of files.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    lines: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Line {
    text: String,
    origin: Option<Origin>,
}

impl Listing {
    /// Named built-in texts, one after another. Their comments all start with `//`.
    pub fn of_texts(texts: &[(&str, &str)]) -> Self {
        let mut lines = Vec::new();
        for (name, text) in texts {
            let file = SourceFile::new(*name, text);
            let mut continued = String::new();
            for (number, line) in file.text.lines().enumerate() {
                continued += line.split_once("//").map_or(line, |(code, _)| code);
                if continued.ends_with('\\') {
                    continued.pop();
                } else {
                    lines.push(Line {
                        text: std::mem::take(&mut continued),
                        origin: Some(Origin(file.clone(), number)),
                    });
                }
            }
        }
        Self { lines }
    }

    /// A line for each run of tokens from one line.
    pub(super) fn of_tokens(tokens: &[Token]) -> Self {
        let line = |run: &[Token]| Line {
            text: run.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" "),
            origin: run[0].origin.clone(),
        };
        Self { lines: tokens.chunk_by(|first, second| first.origin == second.origin).map(line).collect() }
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

    pub(super) fn token_lines(&self) -> Vec<Vec<Token>> {
        self.lines.iter().map(|line| tokens_at(&line.text, line.origin.as_ref())).collect()
    }

    pub(super) fn rename(&mut self, name: &str, new_name: &str) {
        for line in self.lines.iter_mut().filter(|line| line.text.contains(name)) {
            let renamed = |piece: &str| match piece.strip_prefix(name) {
                Some(rest) if !rest.starts_with(in_word) => format!("{new_name}{rest}"),
                _ => piece.to_owned(),
            };
            line.text = line.text.split_inclusive(|c| !in_word(c)).map(renamed).collect();
        }
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().flat_map(|line| [line.text.as_str(), "\n"]).collect()
    }

    /// Shows each line that a compiler's log finds an error in, at its origin.
    pub(super) fn explain(&self, log: &str) -> Error {
        const MAX_SHOWN: usize = 3;
        let mut errors: Vec<_> = log.lines().filter_map(parse_log_line).collect();
        // Later errors on a line only follow from its first.
        errors.dedup_by_key(|(line, _)| *line);
        let describe = |&(line, message): &(usize, &str)| {
            let message = name_in_source(message);
            match self.lines[..line.min(self.lines.len())].iter().rev().find_map(|line| line.origin.as_ref()) {
                Some(origin) => origin.location().describe(&message),
                None => message,
            }
        };
        let shown: Vec<_> = errors.iter().take(MAX_SHOWN).map(describe).collect();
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
    (!place.contains("warning")).then_some((line, message.trim()))
}
