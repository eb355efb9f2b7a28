//! Writing files so that they appear whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Error, Result, ensure};
use rustix::fs::{AtFlags, CWD, MemfdFlags, Mode, NFS_SUPER_MAGIC, OFlags, fstatfs, linkat, memfd_create};
use serde::{Deserialize, Serialize};
use tempfile::{Builder, NamedTempFile, TempPath};

use crate::Cause;

/// Before the user's umask.
const ORDINARY_MODE: u32 = 0o666;
const TEMPORARY_START: &str = ".rtt-";
const TEMPORARY_END: &str = ".tmp";
/// Where a file without a name can be reached, so as to give it one.
const DESCRIPTORS: &str = "/proc/self/fd";

/// The inputs that no write may replace, under any name. Every file is written through one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Guard(BTreeSet<(u64, u64)>);

impl Guard {
    pub fn of(inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        Self::default().and(inputs)
    }

    pub fn and(mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        self.0.extend(inputs.into_iter().filter_map(|input| identity(input.as_ref())));
        self
    }

    pub fn check(&self, output: &Path) -> Result<()> {
        // The folder in `new/../x` is about to be made.
        let goes_back = || output.components().any(|name| name == Component::ParentDir);
        let file = identity(output).or_else(|| identity(&goes_back().then(|| resolved(output))?.ok()?));
        let message = || format!("{} is an input, and would be overwritten; write elsewhere", output.display());
        ensure!(!file.is_some_and(|file| self.0.contains(&file)), crate::Error::new(Cause::Output, message()));
        Ok(())
    }
}

/// Bytes that can be opened by a path, in this process and in those that it starts.
pub(crate) struct MemoryFile(File);

impl MemoryFile {
    pub fn of(mut bytes: impl io::Read) -> Result<Self> {
        let mut file = File::from(memfd_create("input", MemfdFlags::empty())?);
        io::copy(&mut bytes, &mut file).context("cannot read the input into memory")?;
        Ok(Self(file))
    }

    pub fn path(&self) -> PathBuf {
        format!("{DESCRIPTORS}/{}", self.0.as_raw_fd()).into()
    }
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|metadata| (metadata.dev(), metadata.ino()))
}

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
    pub fn create(path: &Path, guard: &Guard) -> Result<Self> {
        guard.check(path)?;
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
pub(crate) fn write(path: &Path, guard: &Guard, bytes: &[u8]) -> Result<()> {
    write_with(path, guard, |file| file.write_all(bytes))
}

/// Has `fill` write the file at `path`, which appears whole or not at all.
pub(crate) fn write_with(
    path: &Path,
    guard: &Guard,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> Result<()> {
    let mut pending = PendingFile::create(path, guard)?;
    let mut writer = BufWriter::with_capacity(64 << 10, pending.file());
    fill(&mut writer).and_then(|()| writer.flush()).map_err(|error| write_error(path, &error))?;
    drop(writer);
    pending.commit()
}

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
    crate::Error::new(Cause::Output, format!("cannot write {}: {error}; {remedy}", path.display())).into()
}

/// The folder that holds `path`: `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A path from the root, with the links resolved in as much of it as exists.
pub fn resolved(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("`{}` is not a path", path.display()))?;
    let step = |mut so_far: PathBuf, name: Component| {
        if name == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(name);
        }
        so_far.canonicalize().unwrap_or(so_far)
    };
    Ok(path.canonicalize().unwrap_or_else(|_| path.components().fold(PathBuf::new(), step)))
}

/// The extension in lower case, or an empty string.
pub fn extension_of(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_lowercase())
}
