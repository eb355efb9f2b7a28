//! Reading users' files, and keeping a record of what a load read and warned of.

mod index;
mod names;
mod root;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Error, Result, anyhow, ensure};

use crate::sync::Mutex;
pub(crate) use index::{THUMBS_STATE, THUMBS_WRITTEN};
pub(crate) use names::{TileName, names_tile_set};
pub(crate) use root::{Miss, Root};
pub use search::PICTURE_EXTENSIONS;
pub(crate) use search::{Found, NotFound, Reach, Search};

/// What a load depended on, and what the user should hear about it.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Every file that was read, or could not be.
    pub files: BTreeSet<PathBuf>,
    /// What was looked for and is not at its very path, with what was found.
    pub(crate) searches: BTreeMap<Search, Option<PathBuf>>,
    /// Each is a sentence for the user.
    pub warnings: Vec<String>,
}

impl Record {
    /// Adds what another load of the same input found.
    pub(crate) fn merge(&mut self, other: Self) {
        self.files.extend(other.files);
        self.searches.extend(other.searches);
        let new: Vec<_> = other.warnings.into_iter().filter(|warning| !self.warnings.contains(warning)).collect();
        self.warnings.extend(new);
    }
}

/// The way in for every file of one load. Threads can share it.
#[derive(Debug, Default)]
pub struct Assets {
    record: Mutex<Record>,
    /// All that may be read. With none, anything may.
    fence: Arc<[Root]>,
    alias: Option<(PathBuf, PathBuf)>,
}

impl Assets {
    /// For a stranger's file: nothing outside `root` is read, whatever names it, but the user's `own` files and folders.
    pub fn confined(root: &Path, own: Vec<PathBuf>) -> Self {
        Self::confined_from(root, root, &own)
    }

    /// The same, where the user reaches the file through `folder`, which may go through links outside the root.
    pub(crate) fn confined_from(root: &Path, folder: &Path, own: &[PathBuf]) -> Self {
        let fence = own.iter().map(|path| Root::new(path)).chain([Root::new(root).reached_through(folder)]).collect();
        Self { fence, ..Self::default() }
    }

    /// Reads the file at `real` wherever `name` is asked for.
    pub(crate) fn aliasing(name: PathBuf, real: PathBuf) -> Self {
        Self { alias: Some((name, real)), ..Self::default() }
    }

    /// For one of several ways to go on with a load.
    pub(crate) fn fork(&self) -> Self {
        Self { record: Mutex::new(self.so_far()), fence: self.fence.clone(), alias: self.alias.clone() }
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

    /// Finds a file at its path from `folder`, or else by its name in that folder, in any spelling and inside `root`.
    pub(crate) fn locate(&self, root: &Path, folder: &Path, reference: &str) -> Result<Option<PathBuf>> {
        let name = reference.rsplit(['/', '\\']).next().unwrap_or(reference);
        match self.search(Search::new(&folder.join(name), root, &[reference.as_bytes(), name.as_bytes()], Reach::Path))
        {
            Ok(found) => Ok(Some(folder.join(found.path))),
            Err(not_found) if not_found.leaves_root => Err(outside_error(reference.as_ref())),
            Err(_) => Ok(None),
        }
    }

    /// Makes a search, and records it if a new file could change its result.
    pub(crate) fn search(&self, search: Search) -> Result<Found, NotFound> {
        let result = search.run();
        let path = result.as_ref().ok().map(|found| found.path.clone());
        if path.as_ref().map(|path| path.as_os_str().as_encoded_bytes()) != search.references.first().map(Vec::as_slice)
        {
            self.record.lock().searches.insert(search, path);
        }
        result
    }

    /// Takes back a warning that no longer holds.
    pub(crate) fn withdraw(&self, warning: &str) {
        self.record.lock().warnings.retain(|known| known != warning);
    }

    /// Tells the user something, once.
    pub fn warn(&self, message: impl Into<String>) {
        const MAX_WARNINGS: usize = 100;
        let (message, warnings) = (message.into(), &mut self.record.lock().warnings);
        if warnings.len() < MAX_WARNINGS && !warnings.contains(&message) {
            warnings.push(message);
        }
    }

    /// What has been read and warned of so far.
    pub fn so_far(&self) -> Record {
        self.record.lock().clone()
    }

    /// As [`so_far`](Self::so_far), at the end of the load.
    pub fn into_record(self) -> Record {
        self.record.into_inner()
    }

    fn open_any(&self, path: &Path) -> Result<File> {
        let absolute = path::absolute(path).map_err(|error| read_error(path, &error))?;
        let is_inside = |place: &Root| place.follow(&absolute) != Err(Miss::Outside);
        ensure!(self.fence.is_empty() || self.fence.iter().any(is_inside), outside_error(path));
        let path = self.alias.as_ref().filter(|(name, _)| name == path).map_or(path, |(_, real)| real);
        self.record.lock().files.insert(path.to_owned());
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
    // If there is no room, reading says so.
    _ = crate::memory::reserve(&mut bytes, file.metadata().map_or(0, |metadata| metadata.len() as usize));
    file.read_to_end(&mut bytes).map_err(|error| read_error(path, &error))?;
    Ok(bytes)
}

/// Refuses a file that an input may not read.
pub(crate) fn outside_error(path: &Path) -> Error {
    anyhow!(
        "{} is outside the asset root; to allow it, pass --asset-root with a folder that holds both",
        path.display()
    )
}
