//! Expands `#include`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::lexer::directive;
use super::listing::{Line, Listing};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::files::folder_of;

const MAX_DEPTH: usize = 64;
const MAX_BYTES: usize = 32 << 20;

impl Listing {
    /// Reads a user's file and those that it includes, each relative to the file that names it.
    pub fn read(path: &Path, assets: &Assets) -> Result<Self> {
        let mut expansion =
            Expansion { assets, listing: Self::default(), open: Vec::new(), once: BTreeSet::new(), bytes: 0 };
        let text = assets.text(path)?;
        expansion.expand(path, &text)?;
        Ok(expansion.listing)
    }
}

struct Expansion<'a> {
    assets: &'a Assets,
    listing: Listing,
    /// The chain of files being read.
    open: Vec<PathBuf>,
    /// Files that said `#pragma once`.
    once: BTreeSet<PathBuf>,
    bytes: usize,
}

impl Expansion<'_> {
    fn expand(&mut self, path: &Path, text: &str) -> Result<()> {
        const COST_OF_A_FILE: usize = 1024;
        self.bytes += text.len() + COST_OF_A_FILE;
        ensure!(
            self.bytes <= MAX_BYTES && self.open.len() < MAX_DEPTH,
            "{} takes the shader past {} MB or {MAX_DEPTH} nested files; put `#pragma once` in shared files",
            path.display(),
            MAX_BYTES >> 20
        );
        self.open.push(path.canonicalize()?);
        for line in Listing::of_file(&SourceFile::new(path.display().to_string(), text)).lines {
            if let Some(reference) = directive(&line.text, "include") {
                let name = reference.trim_matches(['"', '<', '>']).replace('\\', "/");
                self.include(&folder_of(path).join(name), line)?;
            } else if directive(&line.text, "pragma") == Some("once") {
                self.once.extend(self.open.last().cloned());
            } else {
                self.listing.lines.push(line);
            }
        }
        self.open.pop();
        Ok(())
    }

    fn include(&mut self, path: &Path, line: Line) -> Result<()> {
        let path = path.strip_prefix(".").unwrap_or(path);
        let identity = path.canonicalize().unwrap_or_default();
        let fault = match self.assets.text(path) {
            Ok(_) if self.once.contains(&identity) => return Ok(()),
            Ok(_) if self.open.contains(&identity) => format!("{} includes itself; break the cycle", path.display()),
            Ok(text) => return self.expand(path, &text),
            Err(error) => error.to_string(),
        };
        // Left to the preprocessor, because a guard or an `#if` may hide this line.
        self.listing.lines.push(Line { text: format!("#error {fault}"), ..line });
        Ok(())
    }
}
