//! Just enough lexing of GLSL to find comments and identifiers.

/// Replaces each comment with a space, and keeps every line on its line number.
pub fn strip_comments(source: &str) -> String {
    let mut stripped = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(slash) = rest.find('/') {
        stripped.push_str(&rest[..slash]);
        rest = &rest[slash..];
        let Some(length) = comment_length(rest) else {
            stripped.push('/');
            rest = &rest[1..];
            continue;
        };
        // A comment inside a directive does not end it, however many lines it takes.
        let in_directive = stripped.rsplit('\n').next().is_some_and(|line| line.trim_start().starts_with('#'));
        stripped.push(' ');
        stripped.extend(rest[..length].matches('\n').map(|newline| if in_directive { "\\\n" } else { newline }));
        rest = &rest[length..];
    }
    stripped + rest
}

fn comment_length(text: &str) -> Option<usize> {
    if let Some(inside) = text.strip_prefix("/*") {
        Some(inside.find("*/").map_or(text.len(), |end| end + 4))
    } else if text.starts_with("//") {
        let mut line_ends = text.match_indices('\n').map(|(at, _)| at);
        Some(line_ends.find(|&at| !text[..at].ends_with('\\')).unwrap_or(text.len()))
    } else {
        None
    }
}

/// Splits text into words (identifiers and numbers) and single other characters. They join to the text again.
pub fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = if in_word(first) { text.find(|c| !in_word(c)).unwrap_or(text.len()) } else { first.len_utf8() };
        let piece;
        (piece, text) = text.split_at(length);
        Some(piece)
    })
}

pub fn is_identifier(piece: &str) -> bool {
    piece.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
}

/// What follows `#name`, if `line` is that directive.
pub fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.trim_start().strip_prefix('#')?.trim_start();
    (pieces(rest).next() == Some(name)).then(|| rest[name.len()..].trim())
}
