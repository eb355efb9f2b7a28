//! Finds the uniforms that a shader declares, including those that the compiler will drop.

use super::Listing;
use super::lexer::{is_identifier, pieces};

#[derive(Clone, Debug)]
pub struct DeclaredUniform {
    pub name: String,
    pub is_sampler: bool,
    pub has_initializer: bool,
}

impl Listing {
    /// Its plain `uniform` declarations, whatever `#if` they stand in.
    pub(super) fn declared_uniforms(&self) -> Vec<DeclaredUniform> {
        let mut words = self.lines.iter().flat_map(|line| pieces(&line.text)).filter(|piece| !piece.trim().is_empty());
        let mut declared = Vec::new();
        while words.any(|word| word == "uniform") {
            let statement: Vec<_> = words.by_ref().take_while(|&word| word != ";" && word != "{").collect();
            let is_sampler = statement.iter().any(|word| word.contains("sampler"));
            let mut depth = 0;
            let is_separator = |&word: &&str| {
                depth += i32::from(matches!(word, "(" | "[")) - i32::from(matches!(word, ")" | "]"));
                depth == 0 && word == ","
            };
            for declarator in statement.split(is_separator) {
                let head = declarator.split(|&word| word == "=").next().unwrap_or_default();
                let unsized_head =
                    if head.last() == Some(&"]") { head.split(|&word| word == "[").next() } else { None };
                if let Some(name) = unsized_head.unwrap_or(head).last().filter(|name| is_identifier(name)) {
                    let has_initializer = head.len() < declarator.len();
                    declared.push(DeclaredUniform { name: (*name).to_owned(), is_sampler, has_initializer });
                }
            }
        }
        declared
    }
}
