//! Where the bytes of one file or stream go.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, ensure};

use super::ClosedPipe;
use super::resume::{Contents, Recipe};
use crate::files::{Guard, PendingFile, write_error};
use crate::progress;

pub struct Target {
    name: PathBuf,
    kind: Kind,
}

enum Kind {
    /// With its contents so far, for as long as they have been written straight through.
    File(PendingFile, Option<Contents>),
    /// A pipe or a device.
    Stream(File),
}

impl Target {
    /// An ordinary file, which appears on [`commit`](Self::commit).
    pub fn file(path: &Path, guard: &Guard) -> Result<Self> {
        Ok(Self { name: path.into(), kind: Kind::File(PendingFile::create(path, guard)?, Some(Contents::default())) })
    }

    /// A named pipe or a device, or else standard output.
    pub fn stream(path: Option<&Path>) -> Result<Self> {
        let name = path.unwrap_or(Path::new("standard output"));
        let file = match path {
            Some(path) => progress::waiting(|| File::options().write(true).open(path)),
            // Rust's own handle would search every frame for line ends.
            None => io::stdout().as_fd().try_clone_to_owned().map(File::from),
        };
        let file = file.map_err(|error| write_error(name, &error))?;
        ensure!(!file.is_terminal(), "{} is a terminal; pipe it into a program, or name a file", name.display());
        widen_pipe(&file);
        Ok(Self { name: name.into(), kind: Kind::Stream(file) })
    }

    /// A handle for another program to write an ordinary file through.
    pub fn share(&mut self) -> io::Result<Option<File>> {
        let Kind::File(file, contents) = &mut self.kind else { return Ok(None) };
        *contents = None;
        file.file().try_clone().map(Some)
    }

    /// Runs `write`, and words any failure to write for the user.
    pub fn with<T>(&mut self, write: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        write(self).map_err(|error| match error.chain().find_map(|cause| cause.downcast_ref::<io::Error>()) {
            Some(cause) if cause.kind() == ErrorKind::BrokenPipe => Error::new(ClosedPipe),
            Some(cause) => write_error(&self.name, cause),
            None => error,
        })
    }

    /// Stamps an ordinary file and gives it its name.
    pub fn commit(self, recipe: &Recipe, sidecar: bool) -> Result<()> {
        let Kind::File(mut file, contents) = self.kind else { return Ok(()) };
        let contents = contents.map_or_else(|| Contents::of(file.file()), Ok);
        let stamped = contents.and_then(|contents| recipe.stamp(file.file(), &self.name, contents, sidecar));
        stamped.map_err(|error| write_error(&self.name, &error))?;
        file.commit()
    }
}

/// Lets a pipe hold more, so that a frame takes fewer turns of writer and reader. Anything else is left as it is.
pub fn widen_pipe(file: impl AsFd) {
    const MAX_WITHOUT_PRIVILEGE: usize = 1 << 20;
    _ = rustix::pipe::fcntl_setpipe_size(file, MAX_WITHOUT_PRIVILEGE);
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.kind {
            Kind::Stream(file) => progress::waiting(|| file.write(bytes)),
            Kind::File(file, contents) => {
                let written = file.file().write(bytes)?;
                contents.as_mut().map_or(Ok(written), |contents| contents.write(&bytes[..written]))
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Target {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        match &mut self.kind {
            Kind::Stream(file) => file.seek(position),
            Kind::File(file, contents) => {
                *contents = None;
                file.file().seek(position)
            }
        }
    }
}
