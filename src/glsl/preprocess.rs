//! The GLSL preprocessor, with `#include`.
//!
//! Drivers have their own, but only expanded text shows what a shader declares.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Error, Result};

use super::constant::{Number, evaluate};
use super::macros::Macros;
use super::token::{Token, lines_of_file, stringify, text_at};
use super::{Code, CompilerFlags, Dialect, Listing};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::files::folder_of;

const MAX_INCLUDE_DEPTH: usize = 64;
/// The most text in one file, and the most code in one shader with all that it includes.
pub const MAX_SOURCE_BYTES: usize = 8 << 20;

/// Takes the parts of one shader in order. Each sees the macros of those before it.
pub struct Preprocessor<'a> {
    dialect: Dialect,
    assets: &'a Assets,
    macros: Macros,
    include_folders: &'a [PathBuf],
    /// Text that waits for the next change of macros, since a macro's arguments may span lines.
    unexpanded: Vec<Token>,
    expanded: Vec<Token>,
    extensions: Vec<Token>,
    identifiers: BTreeSet<String>,
    /// Files that said `#pragma once`.
    once: BTreeSet<PathBuf>,
    /// The lines of each file that was included. Most that are included again are hidden by a guard.
    included: HashMap<PathBuf, Rc<Vec<Vec<Token>>>>,
    include_depth: usize,
    bytes: usize,
}

/// An `#if` that is not closed yet.
struct Conditional {
    start: Token,
    is_live: bool,
    /// Whether no later branch can be live.
    is_taken: bool,
}

impl<'a> Preprocessor<'a> {
    pub fn new(dialect: Dialect, assets: &'a Assets) -> Result<Self> {
        let mut preprocessor = Self {
            dialect,
            assets,
            macros: Macros::default(),
            include_folders: &[],
            unexpanded: Vec::new(),
            expanded: Vec::new(),
            extensions: Vec::new(),
            identifiers: BTreeSet::new(),
            once: BTreeSet::new(),
            included: HashMap::new(),
            include_depth: 0,
            bytes: 0,
        };
        preprocessor.add_listing(&dialect.macros())?;
        preprocessor.identifiers.clear();
        Ok(preprocessor)
    }

    /// With a user's macros and include folders. The last macro of a name wins.
    pub fn with_flags(mut self, flags: &'a CompilerFlags) -> Result<Self> {
        self.include_folders = &flags.include_folders;
        let directives = flags.defines.iter().map(|(name, value)| format!("#define {name} {value}"));
        self.add_listing(&Listing::of_directives(directives))?;
        Ok(self)
    }

    /// Adds built-in or generated text.
    pub fn add_listing(&mut self, listing: &Listing) -> Result<()> {
        let lines = self.record_identifiers(listing.token_lines());
        self.add_lines(&lines, Path::new(""))
    }

    /// Adds a user's text. What it includes is relative to the file at `path`.
    pub fn add_file(&mut self, file: &Arc<SourceFile>, path: &Path) -> Result<()> {
        let lines = self.record_identifiers(lines_of_file(file));
        self.add_lines(&lines, path)
    }

    fn record_identifiers(&mut self, lines: Vec<Vec<Token>>) -> Vec<Vec<Token>> {
        for word in lines.iter().flatten().filter(|token| token.is_word()) {
            if !self.identifiers.contains(&*word.text) {
                self.identifiers.insert(word.text.to_string());
            }
        }
        lines
    }

    fn charge(&mut self, bytes: usize, at: &Token) -> Result<()> {
        self.bytes += bytes;
        if self.bytes > MAX_SOURCE_BYTES {
            let limit = MAX_SOURCE_BYTES >> 20;
            return Err(
                at.error(format!("the shader passes the limit of {limit} MB; put `#pragma once` in shared files"))
            );
        }
        Ok(())
    }

    /// The code so far with its qualifiers, as a compiler of GLSL ES of this `version` is to judge it.
    pub(super) fn as_es(&mut self, version: &str) -> Result<Listing> {
        self.expand()?;
        let header = Listing::of_directives([format!("#version {version}")]);
        Ok(header.then(Listing::of_tokens(&self.extensions)).then(Listing::of_tokens(&self.expanded)))
    }

    pub fn finish(mut self) -> Result<Code> {
        self.expand()?;
        let extensions = Listing::of_tokens(&self.extensions);
        Code::new(self.expanded, self.dialect, extensions, self.identifiers)
    }

    fn add_lines(&mut self, lines: &[Vec<Token>], path: &Path) -> Result<()> {
        let mut open: Vec<Conditional> = Vec::new();
        for line in lines {
            let Some(first) = line.first() else { continue };
            let is_live = open.last().is_none_or(|conditional| conditional.is_live);
            let is_read = is_live || first.is("#") && text_at(line, 1) == "elif";
            self.charge(if is_read { line.iter().map(|token| token.text.len()).sum() } else { 1 }, first)?;
            match line.as_slice() {
                [hash, name, rest @ ..] if hash.is("#") => match &*name.text {
                    "if" | "ifdef" | "ifndef" => {
                        let condition = is_live && self.condition(name, rest)?;
                        open.push(Conditional {
                            start: name.clone(),
                            is_live: condition,
                            is_taken: condition || !is_live,
                        });
                    }
                    "elif" | "else" => {
                        let conditional = open.last_mut().ok_or_else(|| stray(name))?;
                        conditional.is_live = !conditional.is_taken && self.condition(name, rest)?;
                        conditional.is_taken |= conditional.is_live;
                    }
                    "endif" => _ = open.pop().ok_or_else(|| stray(name))?,
                    _ if is_live => self.run_directive(name, rest, path)?,
                    _ => {}
                },
                [hash] if hash.is("#") => {}
                _ if is_live => self.unexpanded.extend_from_slice(line),
                _ => {}
            }
        }
        open.pop().map_or(Ok(()), |conditional| Err(conditional.start.error("this has no `#endif`; add one")))
    }

    fn condition(&mut self, directive: &Token, rest: &[Token]) -> Result<bool> {
        Ok(match &*directive.text {
            "else" => true,
            "ifdef" => self.macros.is_defined(text_at(rest, 0)),
            "ifndef" => !self.macros.is_defined(text_at(rest, 0)),
            _ => evaluate(&self.macros.expand_condition(rest)?, &|_| Some(Number::Int(0)))
                .ok_or_else(|| directive.error("the condition is not a constant expression"))?
                .is_true(),
        })
    }

    fn run_directive(&mut self, directive: &Token, rest: &[Token], path: &Path) -> Result<()> {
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
                if !name.is("all") {
                    self.macros.define(name, &[Token { leading_space: true, ..name.with_text("1") }])?;
                }
                self.extensions.push(directive.with_text(&format!("#extension {}", stringify(rest))));
            }
            ("include", _) => {
                let name = stringify(rest).trim_matches(['"', '<', '>']).replace('\\', "/");
                let mut candidates = self.include_folders.iter().map(|folder| folder.join(&name));
                let beside = folder_of(path).join(&name);
                let elsewhere = candidates.find(|candidate| !beside.is_file() && candidate.is_file());
                self.include(directive, &elsewhere.unwrap_or(beside))?;
            }
            ("pragma", [word]) if word.is("once") => self.once.extend(path.canonicalize()),
            ("pragma" | "version" | "line", _) => {}
            ("error", _) => return Err(directive.error(format!("#error {}", stringify(rest)))),
            (name, _) => return Err(directive.error(format!("`#{name}` is malformed, or is not a GLSL directive"))),
        }
        Ok(())
    }

    fn include(&mut self, directive: &Token, path: &Path) -> Result<()> {
        let path = path.strip_prefix(".").unwrap_or(path);
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.once.contains(&identity) {
            return Ok(());
        }
        if self.include_depth >= MAX_INCLUDE_DEPTH {
            let fault = format!("includes itself, or files nest past {MAX_INCLUDE_DEPTH}; add `#pragma once`");
            return Err(directive.error(format!("{} {fault}", path.display())));
        }
        const BYTES_PER_INCLUDE: usize = 64;
        self.charge(BYTES_PER_INCLUDE, directive)?;
        if !self.included.contains_key(&identity) {
            let hint = if path.exists() { "" } else { ", or give its folder with -I" };
            let file = read_source(path, self.assets).map_err(|error| directive.error(format!("{error:#}{hint}")))?;
            let lines = self.record_identifiers(lines_of_file(&file));
            self.included.insert(identity.clone(), lines.into());
        }
        self.include_depth += 1;
        self.add_lines(&self.included[&identity].clone(), path)?;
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
    Ok(SourceFile::new(path.display().to_string(), &assets.text_within(path, MAX_SOURCE_BYTES as u64, "a shader")?))
}

fn stray(directive: &Token) -> Error {
    directive.error(format!("this `#{}` has no `#if`; remove it", directive.text))
}
