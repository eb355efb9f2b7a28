//! The names of numbered frame files.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use anyhow::{Result, ensure};

use super::Format;
use crate::files::folder_of;

/// A file name with a number in it, such as `shots/take_%03d.png`.
#[derive(Clone, Debug)]
pub(super) struct Pattern {
    folder: PathBuf,
    before: Vec<u8>,
    digits: usize,
    after: Vec<u8>,
}

impl Pattern {
    /// The default names, in `folder`.
    pub fn in_folder(folder: &Path, format: Format) -> Self {
        Self { folder: folder.into(), before: b"frame_".into(), digits: 4, after: format!(".{format}").into() }
    }

    /// The pattern in the file name of `path`, if it has one.
    pub fn parse(path: &Path) -> Result<Option<Self>> {
        let name = path.file_name().unwrap_or_default().as_bytes();
        let Some((before, digits, after)) = split_at_number(name) else { return Ok(None) };
        ensure!(split_at_number(after).is_none(), "{} has two frame numbers; keep one `%d`", path.display());
        let folder = path.parent().unwrap_or(Path::new("")).into();
        Ok(Some(Self { folder, before: before.into(), digits, after: after.into() }))
    }

    pub fn path(&self, index: u32) -> PathBuf {
        self.with_number(&format!("{index:0digits$}", digits = self.digits))
    }

    pub fn folder(&self) -> PathBuf {
        folder_of(&self.path(0)).into()
    }

    /// The numbers of the files that are there now, in any order.
    pub fn present(&self) -> impl Iterator<Item = u32> {
        let entries = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        entries.filter_map(|entry| self.index_of(&entry.file_name()))
    }

    fn index_of(&self, name: &OsStr) -> Option<u32> {
        let number = name.as_bytes().strip_prefix(&*self.before)?.strip_suffix(&*self.after)?;
        let index = str::from_utf8(number).ok()?.parse().ok()?;
        (self.path(index).file_name() == Some(name)).then_some(index)
    }

    fn with_number(&self, number: &str) -> PathBuf {
        self.folder.join(OsString::from_vec([&self.before, number.as_bytes(), &self.after].concat()))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = if self.digits > 1 { format!("%0{}d", self.digits) } else { "%d".into() };
        self.with_number(&number).display().fmt(f)
    }
}

/// Splits a name around its first `%d`, `%4d` or `%04d`. As in ffmpeg, numbers are always padded with zeros.
fn split_at_number(name: &[u8]) -> Option<(&[u8], usize, &[u8])> {
    memchr::memchr_iter(b'%', name).find_map(|percent| {
        let rest = &name[percent + 1..];
        let (width, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let digits = match *width {
            [] => 1,
            [digit] | [b'0', digit] => digit - b'0',
            [b'0', b'1', digit] => 10 + (digit - b'0'),
            // Such as the escaped space in `my%20dog.png`.
            _ => return None,
        };
        Some((&name[..percent], digits.into(), rest.strip_prefix(b"d")?))
    })
}
