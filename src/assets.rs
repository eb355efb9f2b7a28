//! Reading users' files, and keeping a record of what a load read and warned of.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Component, Path, PathBuf};

use anyhow::{Error, Result, anyhow, ensure};

use crate::sync::Mutex;

/// What a load depended on, and what the user should hear about it.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Every file that was read, or looked for and not found.
    pub files: BTreeSet<PathBuf>,
    pub warnings: Vec<String>,
}

/// The way in for every file of one load. Threads can share it.
#[derive(Debug, Default)]
pub struct Assets {
    record: Mutex<Record>,
    /// The real paths of all that may be read, the asset root first. With none, anything may.
    fence: Vec<PathBuf>,
}

impl Assets {
    /// For a stranger's file: nothing outside `root` is read, whatever names it, but the user's `own` files and folders.
    pub fn confined(root: &Path, own: Vec<PathBuf>) -> Self {
        let fence = [root.to_owned()].into_iter().chain(own).map(|path| path.canonicalize().unwrap_or(path)).collect();
        Self { fence, ..Self::default() }
    }

    /// For going on with a load that got as far as `record`.
    pub(crate) fn after(record: Record) -> Self {
        Self { record: Mutex::new(record), ..Self::default() }
    }

    /// Opens an ordinary file, refusing an empty one, a Git LFS pointer and a saved web page.
    pub fn open(&self, path: &Path) -> Result<File> {
        let file = self.open_any(path)?;
        let mut head = [0; 64];
        let length = file.read_at(&mut head, 0).map_err(|error| read_error(path, &error))?;
        let name = path.display();
        ensure!(length > 0, "{name} is empty; save or download it again");
        let head = head[..length].trim_ascii_start().to_ascii_lowercase();
        ensure!(
            !head.starts_with(b"version https://git-lfs"),
            "{name} is a Git LFS pointer, not the file itself; run `git lfs pull`"
        );
        ensure!(
            !head.starts_with(b"<!doctype html") && !head.starts_with(b"<html"),
            "{name} is an HTML web page, not the file itself; download the raw file"
        );
        Ok(file)
    }

    /// The whole of a file that [`open`](Self::open) accepts.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        read_all(self.open(path)?, path)
    }

    /// The whole of a text file, which may be empty.
    pub fn text(&self, path: &Path) -> Result<String> {
        Ok(decode_text(&read_all(self.open_any(path)?, path)?).into_owned())
    }

    /// As [`text`](Self::text), for a `kind` of file that may have at most `most` bytes.
    pub fn text_within(&self, path: &Path, most: u64, kind: &str) -> Result<String> {
        let file = self.open_any(path)?;
        ensure!(file.metadata()?.len() <= most, "{} is past the limit of {} MB for {kind}", path.display(), most >> 20);
        Ok(decode_text(&read_all(file, path)?).into_owned())
    }

    /// Finds the file that a model in `folder` refers to, whatever its slashes and letter case.
    ///
    /// A missing file is `None`. One outside `root`, symbolic links resolved, is an error.
    pub(crate) fn locate(&self, root: &Path, folder: &Path, reference: &str) -> Result<Option<PathBuf>> {
        let reference = PathBuf::from(reference.trim().replace('\\', "/"));
        let real_root = || root.canonicalize().map_err(|error| read_error(root, &error));
        // Exporters often write a path from the author's machine for a file that now sits beside the model.
        let beside = Path::new(reference.file_name().unwrap_or_default());
        let mut outside = None;
        for candidate in [&reference, beside] {
            self.record.lock().files.insert(folder.join(candidate));
            match find_in_any_case(folder, candidate).and_then(|path| Some((path.canonicalize().ok()?, path))) {
                Some((real, path)) if real.starts_with(real_root()?) && real.is_file() => return Ok(Some(path)),
                Some((real, _)) if real.is_file() => outside = Some(real),
                _ => {}
            }
        }
        outside.map_or(Ok(None), |path| Err(outside_error(&path, &real_root()?)))
    }

    /// Tells the user something, once.
    pub fn warn(&self, message: impl Into<String>) {
        const MOST_WARNINGS: usize = 100;
        let (message, warnings) = (message.into(), &mut self.record.lock().warnings);
        if warnings.len() < MOST_WARNINGS && !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    /// What has been read and warned of so far.
    pub fn so_far(&self) -> Record {
        self.record.lock().clone()
    }

    pub fn into_record(self) -> Record {
        self.record.into_inner()
    }

    fn open_any(&self, path: &Path) -> Result<File> {
        self.record.lock().files.insert(path.to_owned());
        if let Some(root) = self.fence.first() {
            let real = path.canonicalize().map_err(|error| read_error(path, &error))?;
            ensure!(self.fence.iter().any(|place| real.starts_with(place)), outside_error(&real, root));
        }
        // Asked before opening, because opening a named pipe waits for ever.
        let metadata = fs::metadata(path).map_err(|error| read_error(path, &error))?;
        ensure!(metadata.is_file(), "{} is not an ordinary file; give the path of a file", path.display());
        File::open(path).map_err(|error| read_error(path, &error))
    }
}

/// Bytes as text: UTF-8, or whatever a byte order mark says.
pub(crate) fn decode_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Names the file, the cause and the remedy of a failed read.
#[doc(hidden)]
pub fn read_error(path: &Path, error: &io::Error) -> Error {
    let remedy = if error.kind() == ErrorKind::PermissionDenied { "check its permissions" } else { "check the path" };
    anyhow!("cannot read {}: {error}; {remedy}", path.display())
}

fn read_all(mut file: File, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|error| read_error(path, &error))?;
    Ok(bytes)
}

/// Refuses a file that an input may not read.
pub(crate) fn outside_error(path: &Path, root: &Path) -> Error {
    anyhow!(
        "{} is outside the asset root {}; to allow it, pass --asset-root with a folder that holds both",
        path.display(),
        root.display()
    )
}

/// `reference` below `folder`, with each name spelled as it is on disk.
pub(crate) fn find_in_any_case(folder: &Path, reference: &Path) -> Option<PathBuf> {
    reference.components().try_fold(folder.to_owned(), |found, component| match component {
        Component::Normal(name) if !found.join(name).exists() => Some(found.join(spelling_in(&found, name)?)),
        _ => Some(found.join(component)),
    })
}

/// Listings are kept until their folder changes, so that many models in one folder do not each read all of it.
fn spelling_in(folder: &Path, name: &OsStr) -> Option<OsString> {
    const MOST_KEPT: usize = 16;
    type Listing = HashMap<String, OsString>;
    static LISTINGS: Mutex<BTreeMap<(u64, u64, i64, i64), Listing>> = Mutex::new(BTreeMap::new());

    let lower = |name: &OsStr| name.to_string_lossy().to_lowercase();
    let state = fs::metadata(folder).ok()?;
    let key = (state.dev(), state.ino(), state.ctime(), state.ctime_nsec());
    let mut listings = LISTINGS.lock();
    if !listings.contains_key(&key) {
        listings.retain(|kept, _| (kept.0, kept.1) != (key.0, key.1));
        if listings.len() >= MOST_KEPT {
            listings.clear();
        }
        let names: BTreeSet<_> = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name()).collect();
        listings.insert(key, names.into_iter().rev().map(|name| (lower(&name), name)).collect());
    }
    listings[&key].get(&lower(name)).cloned()
}
