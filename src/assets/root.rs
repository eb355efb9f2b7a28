//! Follows paths inside one folder, and asks the file system nothing about any place outside it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Component, Path, PathBuf};

use super::index::Index;
use super::names::{normalized, readings, split_extension};

/// As Linux allows in one path.
const MAX_LINKS: u32 = 40;

/// Why a path leads nowhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    Absent,
    /// It leaves the root. Whether anything is there is not known.
    Outside,
}

/// A folder, or one file, that may be read.
#[derive(Debug)]
pub(crate) struct Root {
    pub real: PathBuf,
    /// The user's own paths, which may go through links outside the root, and their real ones.
    aliases: Vec<(PathBuf, PathBuf)>,
}

impl Root {
    pub fn new(path: &Path) -> Self {
        Self { real: real_or_absolute(path), aliases: Vec::new() }.reached_through(path)
    }

    /// Also takes paths that begin with `folder`, which the user gave.
    pub fn reached_through(mut self, folder: &Path) -> Self {
        self.aliases.extend(path::absolute(folder).map(|given| (given, real_or_absolute(folder))));
        self
    }

    /// The real path that the absolute `path` leads to.
    pub fn follow(&self, path: &Path) -> Result<PathBuf, Miss> {
        self.inside(self.walk(Path::new("/"), path, false, &mut 0)?)
    }

    /// The file at `path` from the real `folder`, with each name in any spelling. Only its last name may be a link.
    pub(super) fn file(&self, folder: &Path, path: &Path) -> Result<PathBuf, Miss> {
        let folder = self.folder(folder, path.parent().ok_or(Miss::Absent)?)?;
        let file = spelled(&folder, path.file_name().ok_or(Miss::Absent)?)?;
        let name = file.strip_prefix(&folder).map_err(|_| Miss::Absent)?;
        let real = self.inside(self.walk(&folder, name, false, &mut 0)?)?;
        if real.is_file() { Ok(file) } else { Err(Miss::Absent) }
    }

    /// The real folder at `path` from the real `folder`, with each name in any spelling.
    pub(super) fn folder(&self, folder: &Path, path: &Path) -> Result<PathBuf, Miss> {
        self.inside(self.walk(folder, path, true, &mut 0)?)
    }

    fn inside(&self, real: PathBuf) -> Result<PathBuf, Miss> {
        if real.starts_with(&self.real) { Ok(real) } else { Err(Miss::Outside) }
    }

    fn walk(&self, from: &Path, path: &Path, any_spelling: bool, links: &mut u32) -> Result<PathBuf, Miss> {
        let aliased =
            self.aliases.iter().rev().find_map(|(given, real)| Some((&**real, path.strip_prefix(given).ok()?)));
        let (from, path) = aliased.unwrap_or((from, path));
        let mut at = from.to_owned();
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = at.pop(),
                Component::Normal(name) if at.starts_with(&self.real) => {
                    let next = if any_spelling { spelled(&at, name)? } else { at.join(name) };
                    if !fs::symlink_metadata(&next).map_err(|_| Miss::Absent)?.is_symlink() {
                        at = next;
                        continue;
                    }
                    *links += 1;
                    let target = fs::read_link(next).ok().filter(|_| *links <= MAX_LINKS).ok_or(Miss::Absent)?;
                    at = self.walk(&at, &target, false, links)?;
                }
                // Above the root, only the way down to it is known without looking.
                _ => {
                    at.push(component);
                    if !self.real.starts_with(&at) {
                        return Err(Miss::Outside);
                    }
                }
            }
        }
        Ok(at)
    }
}

/// The entry of `folder` that has this name, or another spelling of it.
fn spelled(folder: &Path, name: &OsStr) -> Result<PathBuf, Miss> {
    let exact = folder.join(name);
    if fs::symlink_metadata(&exact).is_ok() {
        return Ok(exact);
    }
    let index = Index::of_folder(folder);
    let entry = |reading: &String| {
        let key = normalized(reading);
        let (stem, wanted) = split_extension(&key);
        index.with_stem(stem).find(|(.., extension)| *extension == wanted).map(|(_, name, _)| folder.join(name))
    };
    readings(name.as_bytes()).iter().find_map(entry).ok_or(Miss::Absent)
}

pub(super) fn real_or_absolute(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}

/// The way from one real folder to a real path.
pub(super) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}
