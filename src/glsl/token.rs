//! Splits GLSL into tokens that remember their line.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, anyhow};

use crate::diagnostic::{Location, SourceFile};

const LONG_OPERATORS: &[&str] = &[
    "<<=", ">>=", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "##",
];

/// A file, and a line in it from 0.
#[derive(Clone, Debug)]
pub struct Origin(pub Arc<SourceFile>, pub usize);

impl Origin {
    pub fn location(&self) -> Location {
        Location::of_line(&self.0, self.1)
    }
}

impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) && self.1 == other.1
    }
}

#[derive(Clone, Debug)]
pub struct Token {
    pub text: Rc<str>,
    /// `None` for generated text.
    pub origin: Option<Origin>,
    /// Whether space or a comment comes before it.
    pub leading_space: bool,
    /// It names a macro, but came out of that macro, and so is never expanded.
    pub no_expand: bool,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_word(&self) -> bool {
        is_word(&self.text)
    }

    /// Another token in the same place.
    pub fn with_text(&self, text: &str) -> Self {
        Self { text: text.into(), ..self.clone() }
    }

    pub fn error(&self, message: impl AsRef<str>) -> Error {
        match &self.origin {
            Some(origin) => origin.location().error(message),
            None => anyhow!("{}", message.as_ref()),
        }
    }
}

/// Whether a token's text is an identifier or a keyword.
pub fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

pub fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// The text of the token at `index`, or nothing past the end.
pub fn text_at(tokens: &[Token], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

pub fn has_any(lines: &[Vec<Token>], words: &[&str]) -> bool {
    lines.iter().flatten().any(|token| words.contains(&&*token.text))
}

/// Tokens as text again, with a space wherever there was one.
pub fn stringify(tokens: &[Token]) -> String {
    let text: String =
        tokens.iter().flat_map(|token| [if token.leading_space { " " } else { "" }, &token.text]).collect();
    text.trim_start().to_owned()
}

/// The lines that the preprocessor sees: a backslash or a block comment joins several of the file's into one.
pub fn lines_of_file(file: &Arc<SourceFile>) -> Vec<Vec<Token>> {
    split(&file.text, |line| Some(Origin(file.clone(), line)))
}

/// The tokens of `text`, all placed at `origin`.
pub fn tokens_at(text: &str, origin: Option<&Origin>) -> Vec<Token> {
    split(text, |_| origin.cloned()).concat()
}

fn split(source: &str, origin: impl Fn(usize) -> Option<Origin>) -> Vec<Vec<Token>> {
    let (text, line_starts) = spliced(source);
    let (mut lines, mut line, mut at, mut leading_space) = (Vec::new(), Vec::new(), 0, true);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        if first == '\n' && !line.is_empty() {
            lines.push(std::mem::take(&mut line));
        }
        let gap = gap_length(rest, first);
        let length = gap.unwrap_or_else(|| token_length(rest, first));
        if gap.is_none() {
            let origin = origin(line_starts.partition_point(|&start| start <= at) - 1);
            line.push(Token { text: rest[..length].into(), origin, leading_space, no_expand: false });
        }
        (at, leading_space) = (at + length, gap.is_some());
    }
    lines
}

/// The text with continued lines joined, and where each of the original lines starts in it.
fn spliced(source: &str) -> (String, Vec<usize>) {
    let (mut text, mut starts) = (String::with_capacity(source.len() + 1), Vec::new());
    for line in source.split('\n') {
        starts.push(text.len());
        match line.strip_suffix('\\') {
            Some(continued) => text.push_str(continued),
            None => text.extend([line, "\n"]),
        }
    }
    (text + "\n", starts)
}

/// The length of the space or comment that `text` starts with.
fn gap_length(text: &str, first: char) -> Option<usize> {
    if let Some(inside) = text.strip_prefix("/*") {
        // One that is never closed takes all but the last line end.
        Some(inside.find("*/").map_or(text.len() - 1, |end| end + 4))
    } else if text.starts_with("//") {
        text.find('\n')
    } else {
        (first.is_whitespace() || first == '\u{feff}').then_some(first.len_utf8())
    }
}

fn token_length(text: &str, first: char) -> usize {
    if text.strip_prefix('.').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit()) {
        let is_hex = text.starts_with("0x") || text.starts_with("0X");
        let goes_on = |at: usize, c: char| {
            in_word(c) || c == '.' || matches!(c, '+' | '-') && !is_hex && text[..at].ends_with(['e', 'E'])
        };
        text.char_indices().find(|&(at, c)| !goes_on(at, c)).map_or(text.len(), |(at, _)| at)
    } else if in_word(first) {
        text.find(|c| !in_word(c)).unwrap_or(text.len())
    } else {
        LONG_OPERATORS.iter().find(|operator| text.starts_with(**operator)).map_or(first.len_utf8(), |long| long.len())
    }
}
