//! Writing files so that they appear whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Error, Result};
use rustix::fs::{AtFlags, CWD, Mode, NFS_SUPER_MAGIC, OFlags, fstatfs, linkat};
use tempfile::{Builder, NamedTempFile, TempPath};

/// Before the user's umask.
const ORDINARY_MODE: u32 = 0o666;
const TEMPORARY_START: &str = ".rtt-";
const TEMPORARY_END: &str = ".tmp";
/// Where a file without a name can be reached, so as to give it one.
const DESCRIPTORS: &str = "/proc/self/fd";

/// A file that takes its name only on [`commit`](Self::commit). Dropping it leaves nothing behind.
///
/// Where the file system allows, it has no name at all until then, so even `kill -9` leaves nothing.
pub(crate) struct PendingFile {
    file: File,
    temporary: Option<TempPath>,
    path: Box<Path>,
}

impl PendingFile {
    /// Starts a file at `path`, making its folder if need be.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        let create = || {
            if !folder.is_dir() {
                fs::create_dir_all(folder)?;
            }
            if let Some(file) = create_unnamed(folder) {
                return Ok((file, None));
            }
            let mut options = File::options();
            options.read(true).write(true).create_new(true).mode(ORDINARY_MODE);
            let (file, temporary) = temporary_beside(path, |name| options.open(name))?.into_parts();
            mark_in_use(&file);
            Ok((file, Some(temporary)))
        };
        let (file, temporary) = create().map_err(|error| write_error(path, &error))?;
        Ok(Self { file, temporary, path: path.into() })
    }

    pub fn file(&mut self) -> &mut File {
        &mut self.file
    }

    pub fn commit(self) -> Result<()> {
        let Self { file, temporary, path } = self;
        let named = match temporary {
            Some(temporary) => flush_if_remote(&file).and_then(|()| Ok(temporary.persist(&path)?)),
            None => give_name(&file, &path),
        };
        named.map_err(|error| write_error(&path, &error))
    }
}

fn create_unnamed(folder: &Path) -> Option<File> {
    static CAN_BE_NAMED: LazyLock<bool> = LazyLock::new(|| Path::new(DESCRIPTORS).is_dir());
    let open = || rustix::fs::open(folder, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, Mode::from(ORDINARY_MODE));
    CAN_BE_NAMED.then(open)?.ok().map(File::from)
}

/// NFS reports a full disk only when it flushes.
fn flush_if_remote(file: &File) -> io::Result<()> {
    if fstatfs(file).is_ok_and(|system| system.f_type == NFS_SUPER_MAGIC) { file.sync_data() } else { Ok(()) }
}

fn give_name(file: &File, path: &Path) -> io::Result<()> {
    let source = format!("{DESCRIPTORS}/{}", file.as_raw_fd());
    let link = |name: &Path| io::Result::Ok(linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    match link(path) {
        // Only a rename replaces a file in one step.
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            mark_in_use(file);
            Ok(temporary_beside(path, link)?.into_temp_path().persist(path)?)
        }
        linked => linked,
    }
}

fn temporary_beside<T>(path: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    let start = format!("{TEMPORARY_START}{:08x}-", tag_of(path));
    Builder::new().prefix(&start).suffix(TEMPORARY_END).make_in(folder_of(path), make)
}

/// What the temporary names for `path` hold. It is a checksum because the name itself may leave no room.
fn tag_of(path: &Path) -> u32 {
    crc32fast::hash(path.file_name().unwrap_or_default().as_bytes())
}

/// Keeps [`remove_abandoned`] away. Where there are no locks, that removes nothing anyway.
fn mark_in_use(file: &File) {
    _ = file.try_lock();
}

/// Removes the temporary files that a killed process left on its way to writing any of `paths`.
pub(crate) fn remove_abandoned(paths: impl IntoIterator<Item = PathBuf>) {
    let mut folders = BTreeMap::<PathBuf, BTreeSet<u32>>::new();
    for path in paths {
        folders.entry(folder_of(&path).to_owned()).or_default().insert(tag_of(&path));
    }
    let tag_in = |name: &str| {
        let (tag, _) = name.strip_prefix(TEMPORARY_START)?.strip_suffix(TEMPORARY_END)?.split_once('-')?;
        u32::from_str_radix(tag, 16).ok()
    };
    let is_unused = |path: &Path| File::options().write(true).open(path).is_ok_and(|file| file.try_lock().is_ok());
    for (folder, tags) in folders {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let tag = entry.file_name().to_str().and_then(tag_in);
            if tag.is_some_and(|tag| tags.contains(&tag)) && is_unused(&entry.path()) {
                // One that stays is only litter.
                _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Writes `bytes` to `path`, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with(path, |file| file.write_all(bytes))
}

/// Has `fill` write the file at `path`, which appears whole or not at all.
pub(crate) fn write_with(path: &Path, fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>) -> Result<()> {
    let mut pending = PendingFile::create(path)?;
    let mut writer = BufWriter::with_capacity(64 << 10, pending.file());
    fill(&mut writer).and_then(|()| writer.flush()).map_err(|error| write_error(path, &error))?;
    drop(writer);
    pending.commit()
}

/// The error of a failed write.
#[derive(Debug)]
pub struct Unwritten(String);

impl fmt::Display for Unwritten {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unwritten {}

/// Names the file, the cause and the remedy of a failed write.
pub(crate) fn write_error(path: &Path, error: &io::Error) -> Error {
    let remedy = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space, or write elsewhere",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "choose a folder that you can write to",
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory => {
            "a file is where its folder should be, so choose another path"
        }
        _ => "choose another path",
    };
    Unwritten(format!("cannot write {}: {error}; {remedy}", path.display())).into()
}

/// The folder that holds `path`: `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path from the root, with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("`{}` is not a path", path.display()))?;
    let real = |base: &Path| Some(base.canonicalize().ok()?.join(path.strip_prefix(base).ok()?));
    Ok(path.ancestors().find_map(real).unwrap_or_else(|| path.clone()))
}

/// The extension in lower case, or an empty string.
pub fn extension_of(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_lowercase())
}
