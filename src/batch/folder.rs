//! The output folder: its own files, and what keeps outputs apart from inputs.
//!
//! A folder that holds [`STATE`] is all outputs, unless it also holds inputs. Then each output is listed in
//! [`WRITTEN`] before it is written, so that even after a kill it is never taken for an input, nor an input for it.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub(super) use crate::assets::THUMBS_STATE as STATE;
use crate::assets::THUMBS_WRITTEN as WRITTEN;
use crate::files::{Guard, PendingFile, write_error};

pub const MANIFEST: &str = "manifest.jsonl";
pub const GALLERY: &str = "index.html";

/// Marks `out` as a folder that holds inputs too. It comes before anything else is written there.
pub(super) fn mark_as_shared(out: &Path) -> Result<()> {
    let mark = || fs::create_dir_all(out.join(STATE)).and_then(|()| open_list(out));
    mark().map(drop).map_err(|error| write_error(out, &error))
}

pub(super) fn is_shared(folder: &Path) -> bool {
    folder.join(WRITTEN).exists()
}

/// The outputs in a folder that holds inputs too, relative to it.
pub(super) fn written_in(folder: &Path) -> HashSet<PathBuf> {
    let list = fs::read(folder.join(WRITTEN)).unwrap_or_default();
    list.split(|&byte| byte == 0).map(|name| OsStr::from_bytes(name).into()).collect()
}

fn open_list(out: &Path) -> std::io::Result<File> {
    File::options().append(true).create(true).open(out.join(WRITTEN))
}

/// A worker's way into the output folder.
pub(super) struct Folder {
    pub path: PathBuf,
    /// What is known to be ours, if the folder holds inputs too.
    written: Option<RefCell<HashSet<PathBuf>>>,
}

impl Folder {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), written: is_shared(path).then(RefCell::default) }
    }

    /// The path for the output `name`, unless something else has a right to it.
    pub fn claim(&self, name: &Path) -> Result<PathBuf> {
        let path = self.path.join(name);
        let taken = [MANIFEST, GALLERY, STATE].into_iter().find(|own| name.starts_with(own));
        ensure!(taken.is_none(), "the output folder needs the name {} itself; rename the folder", taken.unwrap_or(""));
        let Some(written) = self.written.as_ref().filter(|written| !written.borrow().contains(name)) else {
            return Ok(path);
        };
        if path.symlink_metadata().is_ok() {
            written.replace(written_in(&self.path));
            ensure!(
                written.borrow().contains(name),
                "{} is not a thumbnail, and would be overwritten; rename it, or choose another --out",
                path.display()
            );
        } else {
            let record = [b"\0", name.as_os_str().as_bytes(), b"\0"].concat();
            open_list(&self.path).and_then(|mut list| list.write_all(&record)).map_err(|e| write_error(&path, &e))?;
        }
        Ok(path)
    }

    /// Whether anything can still be written. If so, a failed write was the fault of that one name.
    pub fn takes_files(&self) -> bool {
        let probe = PendingFile::create(&self.path.join(STATE).join("probe"), &Guard::default());
        probe.is_ok_and(|mut probe| probe.file().write_all(&vec![1; 1 << 20]).and(probe.file().sync_data()).is_ok())
    }
}
