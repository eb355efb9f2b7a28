//! The GLSL preprocessor, with `#include`.
//!
//! Drivers have their own, but only expanded text shows what a shader declares.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, ensure};

use super::constant::{Number, evaluate};
use super::macros::Macros;
use super::token::{Token, lines_of_file, spelled, text_at};
use super::{Code, Dialect, Listing};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::files::folder_of;

const MAX_INCLUDE_DEPTH: usize = 64;
/// The most text in one shader, with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Takes the parts of one shader in order. Each sees the macros of those before it.
pub struct Preprocessor<'a> {
    dialect: Dialect,
    assets: &'a Assets,
    macros: Macros,
    /// Text that waits for the next change of macros, since a macro's arguments may span lines.
    unexpanded: Vec<Token>,
    expanded: Vec<Token>,
    extensions: Vec<Token>,
    written: BTreeSet<String>,
    /// Files that said `#pragma once`.
    once: BTreeSet<PathBuf>,
    include_depth: usize,
    bytes: usize,
}

/// An `#if` that is not closed yet.
struct Conditional {
    start: Token,
    is_live: bool,
    /// Whether no later branch can be live.
    is_settled: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(dialect: Dialect, assets: &'a Assets) -> Result<Self> {
        let mut preprocessor = Self {
            dialect,
            assets,
            macros: Macros::default(),
            unexpanded: Vec::new(),
            expanded: Vec::new(),
            extensions: Vec::new(),
            written: BTreeSet::new(),
            once: BTreeSet::new(),
            include_depth: 0,
            bytes: 0,
        };
        preprocessor.add_listing(&dialect.macros())?;
        preprocessor.written.clear();
        Ok(preprocessor)
    }

    /// Adds built-in or generated text.
    pub fn add_listing(&mut self, listing: &Listing) -> Result<()> {
        self.add_lines(listing.token_lines(), Path::new(""))
    }

    /// Adds a user's text. What it includes is relative to the file at `path`.
    pub fn add_file(&mut self, file: &Arc<SourceFile>, path: &Path) -> Result<()> {
        const COST_OF_A_FILE: usize = 256;
        self.bytes += file.text.len() + COST_OF_A_FILE;
        ensure!(
            self.bytes <= MAX_SOURCE_BYTES,
            "{} takes the shader past the limit of {} MB; put `#pragma once` in shared files",
            file.name,
            MAX_SOURCE_BYTES >> 20
        );
        self.add_lines(lines_of_file(file), path)
    }

    pub fn finish(mut self) -> Result<Code> {
        self.expand()?;
        let extensions = Listing::of_tokens(&self.extensions);
        Code::new(self.expanded, self.dialect, extensions, self.written)
    }

    fn add_lines(&mut self, lines: Vec<Vec<Token>>, path: &Path) -> Result<()> {
        let mut open: Vec<Conditional> = Vec::new();
        for mut line in lines {
            self.written.extend(line.iter().filter(|token| token.is_word()).map(|token| token.text.to_string()));
            let is_live = open.last().is_none_or(|conditional| conditional.is_live);
            match line.as_slice() {
                [hash, name, rest @ ..] if hash.is("#") => match &*name.text {
                    "if" | "ifdef" | "ifndef" => {
                        let holds = is_live && self.holds(name, rest)?;
                        open.push(Conditional { start: name.clone(), is_live: holds, is_settled: holds || !is_live });
                    }
                    "elif" | "else" => {
                        let conditional = open.last_mut().ok_or_else(|| stray(name))?;
                        conditional.is_live = !conditional.is_settled && self.holds(name, rest)?;
                        conditional.is_settled |= conditional.is_live;
                    }
                    "endif" => _ = open.pop().ok_or_else(|| stray(name))?,
                    _ if is_live => self.obey(name, rest, path)?,
                    _ => {}
                },
                [hash] if hash.is("#") => {}
                _ if is_live => self.unexpanded.append(&mut line),
                _ => {}
            }
        }
        open.pop().map_or(Ok(()), |conditional| Err(conditional.start.error("this has no `#endif`; add one")))
    }

    fn holds(&mut self, directive: &Token, rest: &[Token]) -> Result<bool> {
        Ok(match &*directive.text {
            "else" => true,
            "ifdef" => self.macros.is_defined(text_at(rest, 0)),
            "ifndef" => !self.macros.is_defined(text_at(rest, 0)),
            _ => evaluate(&self.macros.expand_condition(rest)?, &|_| Some(Number::Whole(0)))
                .ok_or_else(|| directive.error("the condition is not a constant expression"))?
                .is_true(),
        })
    }

    fn obey(&mut self, directive: &Token, rest: &[Token], path: &Path) -> Result<()> {
        match (&*directive.text, rest) {
            ("define", [name, body @ ..]) if name.is_word() => {
                self.expand()?;
                self.macros.define(name, body)?;
            }
            ("undef", [name, ..]) => {
                self.expand()?;
                self.macros.undefine(&name.text);
            }
            ("extension", [name, ..]) => {
                self.macros.define(name, &[Token { spaced: true, ..name.respelled("1") }])?;
                self.extensions.push(directive.respelled(&format!("#extension {}", spelled(rest))));
            }
            ("include", _) => {
                let name = spelled(rest).trim_matches(['"', '<', '>']).replace('\\', "/");
                self.include(directive, &folder_of(path).join(name))?;
            }
            ("pragma", [word]) if word.is("once") => self.once.extend(path.canonicalize()),
            ("pragma" | "version" | "line", _) => {}
            ("error", _) => return Err(directive.error(format!("#error {}", spelled(rest)))),
            (name, _) => return Err(directive.error(format!("`#{name}` is malformed, or is not a GLSL directive"))),
        }
        Ok(())
    }

    fn include(&mut self, directive: &Token, path: &Path) -> Result<()> {
        let path = path.strip_prefix(".").unwrap_or(path);
        if path.canonicalize().is_ok_and(|identity| self.once.contains(&identity)) {
            return Ok(());
        }
        if self.include_depth >= MAX_INCLUDE_DEPTH {
            let fault = format!("includes itself, or files nest past {MAX_INCLUDE_DEPTH}; add `#pragma once`");
            return Err(directive.error(format!("{} {fault}", path.display())));
        }
        let file = read_source(path, self.assets).map_err(|error| directive.error(format!("{error:#}")))?;
        self.include_depth += 1;
        self.add_file(&file, path)?;
        self.include_depth -= 1;
        Ok(())
    }

    fn expand(&mut self) -> Result<()> {
        self.expanded.extend(self.macros.expand(std::mem::take(&mut self.unexpanded))?);
        Ok(())
    }
}

/// Reads a file of GLSL.
pub fn read_source(path: &Path, assets: &Assets) -> Result<Arc<SourceFile>> {
    let is_small = path.metadata().map_or(true, |metadata| metadata.len() <= MAX_SOURCE_BYTES as u64);
    ensure!(is_small, "{} is past the limit of {} MB for a shader", path.display(), MAX_SOURCE_BYTES >> 20);
    Ok(SourceFile::new(path.display().to_string(), &assets.text(path)?))
}

fn stray(directive: &Token) -> Error {
    directive.error(format!("this `#{}` has no `#if`; remove it", directive.text))
}
