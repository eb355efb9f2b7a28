//! Choosing inputs by pattern and by list.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::assets::decode_text;

/// Patterns for names below the inputs' common folder, written as in `.gitignore` and in any letter case.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Filter {
    /// With nothing to `include`, everything is.
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self> {
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    pub(super) fn includes(&self, name: &Path) -> bool {
        self.include.is_empty() || self.include.is_match(name)
    }

    pub(super) fn excludes(&self, name: &Path) -> bool {
        !self.exclude.is_empty() && self.exclude.is_match(name)
    }
}

fn compile(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let body = pattern.trim_end_matches('/');
        let anchored = if body.contains('/') {
            body.trim_start_matches("./").trim_start_matches('/')
        } else {
            &format!("**/{body}")
        };
        for text in [anchored, &format!("{anchored}/**")] {
            let glob = GlobBuilder::new(text).case_insensitive(true).literal_separator(true).build();
            set.add(
                glob.map_err(|error| {
                    anyhow!("`{pattern}` is not a pattern: {}; write one like '*.stl'", error.kind())
                })?,
            );
        }
    }
    Ok(set.build()?)
}

/// The paths in a list: one a line, or each ended by a zero byte as `find -print0` writes them.
pub fn paths_in_list(bytes: &[u8]) -> Vec<PathBuf> {
    // Without a byte order mark the bytes are the names, which need not be UTF-8.
    let text = encoding_rs::Encoding::for_bom(bytes).map(|_| decode_text(bytes));
    let bytes = text.as_deref().map_or(bytes, str::as_bytes);
    let separators: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    let names = bytes.split(|byte| separators.contains(byte));
    names.filter(|name| !name.trim_ascii().is_empty()).map(|name| path_in_line(name).to_owned()).collect()
}

/// Spaces and quotes around a path are part of it only if such a file exists.
fn path_in_line(line: &[u8]) -> &Path {
    let trimmed = line.trim_ascii();
    let bare = trimmed.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(trimmed);
    let [line, bare] = [line, bare].map(|bytes| Path::new(OsStr::from_bytes(bytes)));
    if line.as_os_str() != bare.as_os_str() && line.exists() { line } else { bare }
}
