//! Comparing picture files from any renderer: two of them, or two folders.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::picture::{decode, read};
use super::{Entry, Evidence, Status, Tolerance};
use crate::assets::{Assets, read_error};
use crate::files::extension_of;
use crate::format::picture::EXTENSIONS;

/// Compares two picture files. One that cannot be read gives [`Status::Error`].
pub fn compare_files(expected: &Path, actual: &Path, tolerance: &Tolerance, evidence: &Evidence) -> Entry {
    let name = Path::new(actual.file_name().unwrap_or_default());
    compare_named(name, [expected, actual], tolerance, evidence)
}

/// Compares the pictures that have the same path below two folders. One that either folder lacks is a failure.
pub fn compare_folders(
    expected: &Path,
    actual: &Path,
    tolerance: &Tolerance,
    evidence: &Evidence,
) -> Result<Vec<Entry>> {
    let (wanted, found) =
        (pictures_in(expected, usize::MAX, Some(actual))?, pictures_in(actual, usize::MAX, Some(expected))?);
    let (first, second) = (expected.display(), actual.display());
    ensure!(wanted.len() + found.len() > 0, "nothing was compared: {first} and {second} hold no pictures");
    let compare = |name: &PathBuf| {
        let paths = [expected.join(name), actual.join(name)];
        let paths = paths.each_ref().map(PathBuf::as_path);
        match (wanted.contains(name), found.contains(name)) {
            (true, true) => compare_named(name, paths, tolerance, evidence),
            (is_expected, _) => unpaired(name, paths, is_expected, evidence),
        }
    };
    // The bridge starts them in order, so the first failures are the ones that a full report shows whole.
    Ok(wanted.union(&found).par_bridge().map(compare).collect())
}

fn compare_named(name: &Path, paths: [&Path; 2], tolerance: &Tolerance, evidence: &Evidence) -> Entry {
    Entry::new(name, paths[0], Some(paths[1])).settled_by(|entry| {
        let assets = Assets::default();
        let (expected, actual) = (assets.bytes(paths[0])?, assets.bytes(paths[1])?);
        // Equal files are still decoded, once, because they may be equally broken.
        let (expected, actual) = match expected == actual {
            true => (decode(&expected, paths[0]), None),
            false => rayon::join(|| decode(&expected, paths[0]), || Some(decode(&actual, paths[1]))),
        };
        let (expected, actual) = (expected?, actual.transpose()?);
        evidence.judge(entry, name, [&expected, actual.as_ref().unwrap_or(&expected)], tolerance)
    })
}

fn unpaired(name: &Path, paths: [&Path; 2], is_expected: bool, evidence: &Evidence) -> Entry {
    Entry::new(name, paths[0], Some(paths[1])).settled_by(|entry| {
        let (present, absent) = if is_expected { (paths[0], paths[1]) } else { (paths[1], paths[0]) };
        let image = read(present)?;
        entry.status = Status::Missing;
        entry.details.push(format!("{} does not exist", absent.display()));
        evidence.keep(entry, [is_expected.then_some(&image), (!is_expected).then_some(&image), None])
    })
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
