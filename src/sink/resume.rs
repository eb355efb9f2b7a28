//! Stamps that tell `--resume` which files it can keep.
//!
//! A stamp is a hash of what a file was made from and of what it holds. It is attached before the file has a name,
//! as an extended attribute, so the picture's bytes and the folder's listing do not show it.

use std::fs::{self, File};
use std::io::{self, BufReader, Seek, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, fsetxattr, getxattr};

use super::encoder::Clip;
use crate::files::folder_of;

const ATTRIBUTE: &str = "user.rtt-render";
/// Holds the stamps where the file system has no extended attributes.
const SIDECAR_FOLDER: &str = ".rtt-resume";
/// Short enough to fit inside an ext4 inode, where it takes no block of its own.
const STAMP_BYTES: usize = 32;

/// The length and the checksum of whatever is written to it.
#[derive(Clone, Default)]
pub struct Contents {
    length: u64,
    crc: crc32fast::Hasher,
}

impl Contents {
    pub fn of(mut file: &File) -> io::Result<Self> {
        let mut contents = Self::default();
        file.rewind()?;
        io::copy(&mut BufReader::with_capacity(64 << 10, file), &mut contents)?;
        Ok(contents)
    }
}

impl Write for Contents {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.length += bytes.len() as u64;
        self.crc.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Everything that decides the bytes of one file.
pub struct Recipe(String);

impl Recipe {
    pub fn new(fingerprint: &blake3::Hash, clip: &Clip, frames: Range<u32>) -> Self {
        let Clip { codec, size, fps, opaque, .. } = clip;
        Self(serde_json::json!([fingerprint.to_string(), codec, size, fps, opaque, frames]).to_string())
    }

    /// Stamps a file that is about to be named `path`. With `sidecar`, it does so on any file system.
    pub fn stamp(&self, file: &File, path: &Path, contents: Contents, sidecar: bool) -> io::Result<()> {
        let stamp = self.stamp_for(contents);
        match fsetxattr(file, ATTRIBUTE, &stamp, XattrFlags::empty()) {
            Err(_) if sidecar => {
                let sidecar = sidecar_of(path);
                fs::create_dir_all(folder_of(&sidecar))?;
                fs::write(sidecar, stamp)
            }
            _ => Ok(()),
        }
    }

    /// Whether the file at `path` was made from this recipe and is unchanged since.
    pub fn made(&self, path: &Path) -> bool {
        let mut attribute = [0; STAMP_BYTES];
        let stamp = getxattr(path, ATTRIBUTE, &mut attribute).map(|_| attribute.into());
        let is_right = |stamp: Vec<u8>| {
            let contents = File::open(path).and_then(|file| Contents::of(&file));
            contents.is_ok_and(|contents| stamp == self.stamp_for(contents))
        };
        path.is_file() && stamp.or_else(|_| fs::read(sidecar_of(path))).is_ok_and(is_right)
    }

    fn stamp_for(&self, contents: Contents) -> Vec<u8> {
        let text = format!("{} {} {}", self.0, contents.length, contents.crc.finalize());
        blake3::hash(text.as_bytes()).to_hex()[..STAMP_BYTES].into()
    }
}

fn sidecar_of(path: &Path) -> PathBuf {
    folder_of(path).join(SIDECAR_FOLDER).join(path.file_name().unwrap_or_default())
}
