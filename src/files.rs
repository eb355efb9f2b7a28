//! Writing files so that they appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Error, Result, anyhow};
use tempfile::NamedTempFile;

/// A file that takes its name only on [`commit`](Self::commit). Dropping it leaves nothing behind.
pub struct PendingFile {
    file: NamedTempFile,
    path: Box<Path>,
}

impl PendingFile {
    /// Starts a file at `path`, making its folder if need be.
    pub fn create(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        let create = || {
            fs::create_dir_all(folder)?;
            let ordinary = Permissions::from_mode(0o666);
            tempfile::Builder::new().prefix(".rtt-").suffix(".tmp").permissions(ordinary).tempfile_in(folder)
        };
        let file = create().map_err(|error| write_error(path, &error))?;
        Ok(Self { file, path: path.into() })
    }

    pub fn file(&mut self) -> &mut File {
        self.file.as_file_mut()
    }

    pub fn commit(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|failed| write_error(&self.path, &failed.error))
    }
}

/// Writes `bytes` to `path`, whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut pending = PendingFile::create(path)?;
    pending.file().write_all(bytes).map_err(|error| write_error(path, &error))?;
    pending.commit()
}

/// Names the file, the cause and the remedy of a failed write.
pub fn write_error(path: &Path, error: &io::Error) -> Error {
    let remedy = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "free some space, or write elsewhere",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "choose a folder that you can write to",
        _ => "choose another path",
    };
    anyhow!("cannot write {}: {error}; {remedy}", path.display())
}

/// The folder that holds `path`: `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The extension in lower case, or an empty string.
pub fn extension_of(path: &Path) -> String {
    path.extension().map_or_else(String::new, |extension| extension.to_string_lossy().to_lowercase())
}
