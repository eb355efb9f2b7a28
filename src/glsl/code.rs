//! A preprocessed shader, and the ways to ask about it and change it.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::dialect::es_version;
use super::outline::{Declaration, Kind, Outline};
use super::token::{Token, text_at, tokens_at};
use super::{CompilerFlags, Dialect, Listing, Preprocessor, qualifiers};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;

/// GLSL with its macros expanded, and without qualifiers of precision and invariance.
#[derive(Clone)]
pub struct Code {
    pub(super) tokens: Vec<Token>,
    pub(super) outline: Outline,
    pub(super) dialect: Dialect,
    pub(super) extensions: Listing,
    /// Every word of the source, even where an `#if` hides it.
    pub(super) identifiers: BTreeSet<String>,
    /// What it was before any change, if its file says that it is GLSL ES.
    pub(super) as_es: Option<Listing>,
}

/// Text that replaces a range of tokens, which may be empty.
pub(super) type Edit = (Range<usize>, String);

impl Code {
    pub(super) fn new(
        tokens: Vec<Token>,
        dialect: Dialect,
        extensions: Listing,
        identifiers: BTreeSet<String>,
    ) -> Result<Self> {
        let tokens = qualifiers::strip(tokens);
        Ok(Self { outline: Outline::of(&tokens)?, tokens, dialect, extensions, identifiers, as_es: None })
    }

    /// A user's file at `path`, in the dialect that it is written in.
    pub fn of_file(file: &Arc<SourceFile>, path: &Path, flags: &CompilerFlags, assets: &Assets) -> Result<Self> {
        let mut preprocessor = Preprocessor::new(Dialect::of(file), assets)?.with_flags(flags)?;
        preprocessor.add_file(file, path)?;
        let as_es = es_version(file).map(|version| preprocessor.as_es(&version)).transpose()?;
        Ok(Self { as_es, ..preprocessor.finish()? })
    }

    /// Built-in text, which no user's macro can touch.
    pub fn built_in(listing: &Listing) -> Result<Self> {
        let assets = Assets::default();
        let mut preprocessor = Preprocessor::new(Dialect::Desktop(330), &assets)?;
        preprocessor.add_listing(listing)?;
        preprocessor.finish()
    }

    pub fn defines_function(&self, name: &str) -> bool {
        self.functions().any(|(function, _)| *function.name == *name)
    }

    pub fn refers_to(&self, word: &str) -> bool {
        self.places_of(word).next().is_some()
    }

    /// The words in `main`, in the functions that it leads to, and in the initialisers of globals.
    pub fn words_in_use(&self) -> BTreeSet<String> {
        let mut unvisited = HashMap::<&str, Vec<_>>::new();
        self.functions().for_each(|(function, body)| unvisited.entry(&function.name).or_default().push(body));
        let mut pending: Vec<_> = self.outline.globals().filter_map(|global| global.initializer.clone()).collect();
        pending.extend(unvisited.remove("main").unwrap_or_default());
        let mut used = BTreeSet::new();
        while let Some(range) = pending.pop() {
            for token in self.tokens[range].iter().filter(|token| token.is_word()) {
                used.insert(&*token.text);
                pending.extend(unvisited.remove(&*token.text).unwrap_or_default());
            }
        }
        used.into_iter().map(str::to_owned).collect()
    }

    pub fn rename(&mut self, name: &str, new_name: &str) -> Result<()> {
        self.edit(self.places_of(name).map(|at| (at..at + 1, new_name.to_owned())).collect())
    }

    /// Turns the shader's outputs into plain globals, and returns the name of the first.
    pub fn detach_outputs(&mut self) -> Result<Option<String>> {
        let first = self.globals_marked("out").next().map(|output| output.name.to_string());
        self.edit(self.globals_marked("out").map(|output| (output.qualifiers.clone(), String::new())).collect())?;
        Ok(first)
    }

    /// Puts `before`, which is not empty, and `after` around it.
    pub fn surround(&mut self, before: &Self, after: &Self) -> Result<()> {
        self.tokens.extend_from_slice(&after.tokens);
        self.prepend(before.tokens.clone())
    }

    /// Puts at the top each global of `library` that this code refers to and does not declare.
    ///
    /// Each global there must be a statement of its own. It may refer to those before it.
    pub fn supply(&mut self, library: &Self) -> Result<()> {
        let mut supplied: Vec<Token> = Vec::new();
        for global in library.outline.globals().rev() {
            let is_declared = self.outline.globals().any(|own| own.name == global.name);
            if !is_declared && supplied.iter().chain(&self.tokens).any(|token| token.text == global.name) {
                supplied = [library.statement_of(global), &supplied].concat();
            }
        }
        self.prepend(supplied)
    }

    pub(super) fn prepend(&mut self, mut tokens: Vec<Token>) -> Result<()> {
        if tokens.is_empty() {
            return Ok(());
        }
        tokens.append(&mut self.tokens);
        self.set_tokens(tokens)
    }

    /// The whole definition of a global that has a statement to itself.
    pub(super) fn statement_of(&self, global: &Declaration) -> &[Token] {
        let semicolon = || self.outline.find(&self.tokens, global.span.end, &[";"]);
        &self.tokens[global.qualifiers.start..=global.body().map_or_else(semicolon, |body| body.end)]
    }

    /// Tells whether a place is in an expression that has to be constant.
    pub(super) fn constant_places(&self) -> impl Fn(usize) -> bool + use<> {
        let mut ranges = Vec::new();
        for declaration in self.outline.declarations.iter().flat_map(Declaration::with_parts) {
            let is_constant = ["const", "uniform"].iter().any(|word| declaration.has_qualifier(word, &self.tokens));
            ranges.extend(declaration.initializer.clone().filter(|_| is_constant));
            ranges.extend_from_slice(&declaration.lengths);
        }
        ranges.sort_by_key(|range| range.start);
        move |at| ranges[..ranges.partition_point(|range| range.start <= at)].last().is_some_and(|range| at < range.end)
    }

    /// Applies edits that do not overlap. Those at one place keep their order, and one that repeats another is dropped.
    pub(super) fn edit(&mut self, mut edits: Vec<Edit>) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut tokens, mut copied) = (Vec::with_capacity(self.tokens.len()), 0);
        for (range, text) in edits {
            let Some(kept) = self.tokens.get(copied..range.start) else { continue };
            tokens.extend_from_slice(kept);
            let beside = if range.is_empty() { tokens.last() } else { self.tokens.get(range.start) };
            tokens.extend(tokens_at(&text, beside.and_then(|token| token.origin.as_ref())));
            copied = range.end;
        }
        tokens.extend_from_slice(&self.tokens[copied..]);
        self.set_tokens(tokens)
    }

    pub(super) fn set_tokens(&mut self, tokens: Vec<Token>) -> Result<()> {
        (self.outline, self.tokens) = (Outline::of(&tokens)?, tokens);
        Ok(())
    }

    pub(super) fn text(&self, at: usize) -> &str {
        text_at(&self.tokens, at)
    }

    pub(super) fn places_of(&self, word: &str) -> impl Iterator<Item = usize> {
        (0..self.tokens.len()).filter(move |&at| self.tokens[at].is(word))
    }

    /// Those of the call whose name is at `at`.
    pub(super) fn arguments(&self, at: usize) -> impl Iterator<Item = Range<usize>> {
        let close = self.outline.matching[at + 1];
        let from = move |start| (start < close).then(|| start..self.outline.find(&self.tokens, start, &[","]));
        std::iter::successors(from(at + 2), move |last| from(last.end + 1))
    }

    /// Each function that has a body, with that body.
    pub(super) fn functions(&self) -> impl Iterator<Item = (&Declaration, Range<usize>)> {
        self.outline.globals().filter_map(|global| Some((global, global.body()?)))
    }

    /// The names of its `in` or its `out` variables, but for inputs that are matched by location.
    pub(super) fn varyings(&self, direction: &str) -> impl Iterator<Item = String> {
        let is_by_name =
            move |varying: &&Declaration| direction == "out" || !varying.has_qualifier("location", &self.tokens);
        self.globals_marked(direction).filter(is_by_name).map(|varying| varying.name.to_string())
    }

    pub(super) fn globals_marked(&self, qualifier: &str) -> impl Iterator<Item = &Declaration> {
        let variables = self.outline.globals().filter(|global| matches!(global.kind, Kind::Variable));
        variables.filter(move |global| global.has_qualifier(qualifier, &self.tokens))
    }
}
