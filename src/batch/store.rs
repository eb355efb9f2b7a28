//! The manifest of an output folder, which any number of runs and shards can share.
//!
//! Each run appends its results to a journal of its own. Under the folder's lock, it folds that journal and those
//! of killed runs into a new manifest, which replaces the old one in one step.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use super::entry::Entry;
use super::folder::{MANIFEST, STATE};
use super::gallery::Gallery;
use crate::assets::read_error;
use crate::files::{self, Guard, PendingFile, write_error};
use crate::json::to_line;

const JOURNAL: &str = "journal-";

pub(super) struct Store {
    out: PathBuf,
    lock: File,
    journal: File,
    journal_path: PathBuf,
    /// Whether a killed run's journal has been found.
    pub recovered: bool,
}

/// Where the newest line for an input is. Only these are held, so memory hardly grows with the manifest.
struct Line {
    name: PathBuf,
    file: usize,
    start: u64,
    length: usize,
}

impl Store {
    /// Refuses to replace a file of the user's own.
    pub fn check_place(out: &Path) -> Result<()> {
        let manifest = out.join(MANIFEST);
        let first_line = File::open(&manifest).ok().and_then(|file| BufReader::new(file).split(b'\n').next()?.ok());
        ensure!(
            first_line.is_none_or(|line| parse(&line).is_some()) || out.join(STATE).is_dir(),
            "{} is not a manifest of thumbnails, and would be overwritten; choose another --out",
            manifest.display()
        );
        Ok(())
    }

    pub fn open(out: &Path) -> Result<Self> {
        let state = out.join(STATE);
        let open = || {
            fs::create_dir_all(&state)?;
            let lock = File::options().append(true).create(true).open(state.join("lock"))?;
            let held = FileLock::take(&lock);
            let create = |path: &Path| File::options().read(true).append(true).create_new(true).open(path);
            let (journal, journal_path) = tempfile::Builder::new().prefix(JOURNAL).make_in(&state, create)?.keep()?;
            _ = fcntl_lock(&journal, FlockOperation::NonBlockingLockExclusive);
            drop(held);
            Ok(Self { out: out.to_owned(), lock, journal, journal_path, recovered: false })
        };
        open().map_err(|error| write_error(out, &error))
    }

    pub fn append(&mut self, entry: &Entry) -> Result<()> {
        self.journal.write_all(&to_line(entry)?).map_err(|error| write_error(&self.journal_path, &error))
    }

    /// Writes the manifest again, with the journals' lines, as `review` passes each entry.
    ///
    /// A gallery that is already there is written too, so that it never falls behind.
    pub fn publish(&mut self, review: &(dyn Fn(Entry) -> Option<Entry> + Sync), with_gallery: bool) -> Result<()> {
        const AT_ONCE: usize = 512;
        let _held = FileLock::take(&self.lock);
        let (path, abandoned) = (self.out.join(MANIFEST), self.abandoned_journals());
        let (unread, unwritten) = (|error| read_error(&path, &error), |error| write_error(&path, &error));
        let old = path.exists().then(|| File::open(&path)).transpose().map_err(unread)?;
        let files: Vec<_> = old.iter().chain(abandoned.iter().map(|(_, file)| file)).chain([&self.journal]).collect();
        let reviewed = |line: &Line| {
            let mut bytes = vec![0; line.length];
            files[line.file].read_exact_at(&mut bytes, line.start).map_err(unread)?;
            Ok(parse(&bytes).and_then(review))
        };

        let (mut manifest, mut gallery) = (
            PendingFile::create(&path, &Guard::default())?,
            (with_gallery || Gallery::is_in(&self.out)).then(Gallery::default),
        );
        let mut writer = BufWriter::with_capacity(64 << 10, manifest.file());
        for lines in newest_lines(&files).map_err(unread)?.chunks(AT_ONCE) {
            // In parallel, because a review asks the file system, which may be far away.
            for entry in lines.par_iter().map(reviewed).collect::<Result<Vec<_>>>()?.iter().flatten() {
                writer.write_all(&to_line(entry)?).map_err(unwritten)?;
                gallery.iter_mut().for_each(|gallery| gallery.add(entry));
            }
        }
        writer.into_inner().map_err(|error| unwritten(error.into_error()))?;
        manifest.commit()?;

        self.journal.set_len(0).map_err(unwritten)?;
        if !abandoned.is_empty() {
            self.recovered = true;
            files::remove_abandoned([path.clone(), Gallery::path(&self.out)]);
        }
        abandoned.iter().for_each(|(path, _)| _ = fs::remove_file(path));
        gallery.map_or(Ok(()), |gallery| gallery.write(&self.out))
    }

    /// The journals that no living run holds, oldest first.
    fn abandoned_journals(&self) -> Vec<(PathBuf, File)> {
        let entries = fs::read_dir(self.out.join(STATE)).into_iter().flatten().flatten();
        let is_journal = |entry: &fs::DirEntry| entry.file_name().as_encoded_bytes().starts_with(JOURNAL.as_bytes());
        // Ours is never opened again: closing any copy of a file drops the process's lock on it.
        let is_anothers = |entry: &fs::DirEntry| Some(&*entry.file_name()) != self.journal_path.file_name();
        let is_held = |file: &File| {
            matches!(fcntl_lock(file, FlockOperation::NonBlockingLockShared), Err(Errno::AGAIN | Errno::ACCESS))
        };
        let opened =
            entries.filter(is_journal).filter(is_anothers).map(|entry| (entry.path(), File::open(entry.path())));
        let mut journals: Vec<_> =
            opened.filter_map(|(path, file)| Some((path, file.ok().filter(|file| !is_held(file))?))).collect();
        journals.sort_by_cached_key(|(_, file)| file.metadata().and_then(|metadata| metadata.modified()).ok());
        journals
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if self.journal.metadata().is_ok_and(|journal| journal.len() == 0) {
            _ = fs::remove_file(&self.journal_path);
        }
    }
}

/// The folder's lock. It is a POSIX one, since those reach across NFS, Lustre and GPFS.
struct FileLock<'a>(&'a File);

impl<'a> FileLock<'a> {
    /// Where there are no locks, runs that end together can drop each other's lines, which the next run makes again.
    fn take(file: &'a File) -> Self {
        _ = rustix::io::retry_on_intr(|| fcntl_lock(file, FlockOperation::LockExclusive));
        Self(file)
    }
}

impl Drop for FileLock<'_> {
    fn drop(&mut self) {
        _ = fcntl_lock(self.0, FlockOperation::Unlock);
    }
}

/// The last whole line for each input, sorted by name. A line that a kill cut short is passed over.
fn newest_lines(files: &[&File]) -> io::Result<Vec<Line>> {
    let mut lines = Vec::new();
    for (number, mut file) in files.iter().copied().enumerate() {
        file.rewind()?;
        let mut start = 0;
        for bytes in BufReader::with_capacity(64 << 10, file).split(b'\n') {
            let bytes = bytes?;
            lines.extend(parse(&bytes).map(|entry| Line {
                name: entry.name(),
                file: number,
                start,
                length: bytes.len(),
            }));
            start += bytes.len() as u64 + 1;
        }
    }
    lines.sort_unstable_by(|a, b| (a.name.as_os_str(), b.file, b.start).cmp(&(b.name.as_os_str(), a.file, a.start)));
    lines.dedup_by(|later, first| later.name.as_os_str() == first.name.as_os_str());
    Ok(lines)
}

fn parse(line: &[u8]) -> Option<Entry> {
    serde_json::from_slice(line).ok()
}
