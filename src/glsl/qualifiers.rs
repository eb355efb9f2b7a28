//! Drops the qualifiers that would only get in a desktop driver's way.

use super::token::{Token, text_at};

pub fn strip(tokens: Vec<Token>) -> Vec<Token> {
    without_invariance(without_precision(tokens))
}

/// All arithmetic is at full precision, as it is in a desktop browser.
fn without_precision(tokens: Vec<Token>) -> Vec<Token> {
    let mut in_statement = false;
    let is_kept = |token: &Token| {
        let is_part = in_statement || token.is("precision");
        in_statement = is_part && !token.is(";");
        !is_part && !matches!(&*token.text, "lowp" | "mediump" | "highp")
    };
    tokens.into_iter().filter(is_kept).collect()
}

/// Only that of `gl_Position` can show. Elsewhere it would have to match between the stages, and stand-ins cannot have it.
fn without_invariance(tokens: Vec<Token>) -> Vec<Token> {
    const QUALIFIERS: &[&str] = &["varying", "in", "out", "centroid", "flat", "smooth", "noperspective", "layout"];
    let (mut kept, mut rest) = (Vec::<Token>::with_capacity(tokens.len()), tokens.into_iter());
    while let Some(token) = rest.next() {
        let ahead = |count| text_at(rest.as_slice(), count);
        if !token.is("invariant") || ahead(0) == "gl_Position" {
            kept.push(token);
        } else if !QUALIFIERS.contains(&ahead(0)) && kept.last().is_none_or(|last| last.is(";") || last.is("}")) {
            rest.find(|token| token.is(";"));
        }
    }
    kept
}
