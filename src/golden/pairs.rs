//! Comparing picture files from any renderer: two of them, or two folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::metric::compare_pngs;
use super::picture::{decode, read};
use super::{Entry, Evidence, Status, Tolerance, store};
use crate::assets::{Assets, read_error};
use crate::files::{Guard, extension_of};
use crate::format::picture::EXTENSIONS;

/// Two picture files to compare.
#[derive(Serialize, Deserialize)]
pub struct Pair {
    /// What results call them.
    #[serde(with = "crate::json::paths")]
    pub name: PathBuf,
    #[serde(with = "crate::json::paths")]
    pub expected: PathBuf,
    #[serde(with = "crate::json::paths")]
    pub actual: PathBuf,
    /// Whether each is in its folder. One that is not is missing, rather than unreadable.
    is_listed: [bool; 2],
}

impl Pair {
    /// A golden that does not exist is an error, unless it `may_be_missing`.
    pub fn of_files(expected: &Path, actual: &Path, may_be_missing: bool) -> Self {
        let name = actual.file_name().unwrap_or_default().into();
        Self {
            name,
            expected: expected.into(),
            actual: actual.into(),
            is_listed: [!may_be_missing || store::is_present(expected), true],
        }
    }

    /// The pictures that have the same path below two folders, and those that only one has, in order.
    pub fn of_folders(expected: &Path, actual: &Path) -> Result<Vec<Self>> {
        let (wanted, found) =
            (pictures_in(expected, usize::MAX, Some(actual))?, pictures_in(actual, usize::MAX, Some(expected))?);
        let (first, second) = (expected.display(), actual.display());
        ensure!(wanted.len() + found.len() > 0, "nothing was compared: {first} and {second} hold no pictures");
        let pair = |name: &PathBuf| Self {
            name: name.clone(),
            expected: expected.join(name),
            actual: actual.join(name),
            is_listed: [&wanted, &found].map(|names| names.contains(name)),
        };
        Ok(wanted.union(&found).map(pair).collect())
    }

    /// Whether there is a new picture, which could replace the golden.
    pub fn has_actual(&self) -> bool {
        self.is_listed[1]
    }

    /// Replaces the golden with the new picture, if it is missing or fails.
    pub fn update(&self, tolerance: &Tolerance, evidence: &Evidence) -> Entry {
        if !self.has_actual() {
            return self.compare(tolerance, evidence);
        }
        let entry = self.compare(tolerance, &Evidence::default());
        if !matches!(entry.status, Status::Different | Status::Missing) {
            return entry;
        }
        entry.filled_by(|entry| {
            let mut bytes = Assets::default().bytes(&self.actual)?;
            if extension_of(&self.expected) != extension_of(&self.actual) {
                bytes = store::encode(&decode(&bytes, &self.actual)?, &self.expected)?;
            }
            entry.update(self.expected.clone(), &Guard::of([&self.actual]), &bytes)
        })
    }

    /// A file that cannot be read gives [`Status::Error`].
    pub fn compare(&self, tolerance: &Tolerance, evidence: &Evidence) -> Entry {
        let paths = [&*self.expected, &self.actual];
        Entry::new(&self.name, paths[0], Some(paths[1])).filled_by(|entry| {
            if let Some(absent) = self.is_listed.iter().position(|is_listed| !is_listed) {
                let image = read(paths[1 - absent])?;
                entry.status = Status::Missing;
                entry.details.push(format!("{} does not exist", paths[absent].display()));
                return evidence.keep(entry, [(absent == 1).then_some(&image), (absent == 0).then_some(&image), None]);
            }
            let bytes = |side: usize| Assets::default().bytes(paths[side]);
            let (expected, actual) = rayon::join(|| bytes(0), || bytes(1));
            let (expected, actual) = (expected?, actual?);
            let streamed = (expected != actual).then(|| compare_pngs([&expected, &actual], tolerance)).flatten();
            if let Some(comparison) = streamed.filter(|comparison| comparison.passes() || !evidence.wants_pictures()) {
                entry.record(&comparison);
                return Ok(());
            }
            // Equal files are still decoded, once, because they may be equally broken.
            let (expected, actual) = match expected == actual {
                true => (decode(&expected, paths[0]), None),
                false => rayon::join(|| decode(&expected, paths[0]), || Some(decode(&actual, paths[1]))),
            };
            let (expected, actual) = (expected?, actual.transpose()?);
            let pictures = [&expected, actual.as_ref().unwrap_or(&expected)];
            evidence.judge(entry, &self.name, pictures, tolerance, &Guard::of(paths))
        })
    }
}

/// The pictures down to `depth` below a folder, relative to it. Hidden files and the folder `except` are left out.
pub(super) fn pictures_in(folder: &Path, depth: usize, except: Option<&Path>) -> Result<BTreeSet<PathBuf>> {
    let except = except.and_then(|path| path.canonicalize().ok());
    let is_picture = |path: &Path| EXTENSIONS.contains(&extension_of(path).as_str());
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).max_depth(depth).into_iter();
    let mut pictures = BTreeSet::new();
    for found in walk.filter_entry(|entry| {
        let excepted = entry.file_type().is_dir() && except.is_some() && entry.path().canonicalize().ok() == except;
        !excepted && !entry.file_name().as_encoded_bytes().starts_with(b".")
    }) {
        let path = match found {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(error) => match (error.path(), error.io_error()) {
                // A dangling link with a picture's name is reported when it is read.
                (Some(path), Some(_)) if path.is_symlink() && !path.exists() => path.to_owned(),
                (path, Some(error)) => return Err(read_error(path.unwrap_or(folder), error)),
                (_, None) => return Err(anyhow!("{error}; remove the link")),
            },
        };
        if is_picture(&path) {
            pictures.insert(path.strip_prefix(folder)?.to_owned());
        }
    }
    Ok(pictures)
}
