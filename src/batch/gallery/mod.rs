//! A page that shows a folder of thumbnails. It needs no network, and holds only the cards that are in view.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};

use super::entry::Entry;
use super::folder::GALLERY;
use crate::files::Guard;
use crate::markup;

const TITLE: &str = "rtt-render thumbnails";
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Default, Serialize)]
pub(super) struct Gallery {
    /// For each input: its name, that as an address, its index in `endings`, its error, warnings, status, size in
    /// bytes and the count of other files that it uses.
    inputs: Vec<Value>,
    /// What the outputs add to their input's name. Most inputs share one list.
    endings: Vec<Vec<String>>,
}

impl Gallery {
    pub fn path(out: &Path) -> PathBuf {
        out.join(GALLERY)
    }

    /// Whether an earlier run left one.
    pub fn is_in(out: &Path) -> bool {
        let mut head = String::new();
        _ = File::open(Self::path(out)).and_then(|file| file.take(1024).read_to_string(&mut head));
        head.contains(&format!("<title>{TITLE}</title>"))
    }

    /// Refuses to replace a page of the user's own.
    pub fn check_place(out: &Path) -> Result<()> {
        let path = Self::path(out);
        ensure!(
            !path.exists() || Self::is_in(out),
            "{} is not a gallery, and would be overwritten; move it, or choose another --out",
            path.display()
        );
        Ok(())
    }

    pub fn add(&mut self, entry: &Entry) {
        let address = percent_encode(entry.name().as_os_str().as_bytes(), IN_ADDRESS).to_string();
        let endings: Vec<_> = entry.outputs.iter().filter_map(|output| output.strip_prefix(&entry.input)).collect();
        let endings = self.endings.iter().position(|known| *known == endings).unwrap_or_else(|| {
            self.endings.push(endings.into_iter().map(str::to_owned).collect());
            self.endings.len() - 1
        });
        let Entry { error, warnings, status, cache, .. } = entry;
        let (name, bytes) = (markup::printable(&entry.input), cache.source.0.metadata().ok().map(|file| file.len()));
        self.inputs.push(json!([name, address, endings, error, warnings, status, bytes, cache.uses.len()]));
    }

    pub fn write(self, out: &Path) -> Result<()> {
        let (style, body) = (include_str!("style.css"), include_str!("body.html"));
        let script = concat!(include_str!("grid.js"), include_str!("detail.js"), include_str!("main.js"));
        markup::Page { title: TITLE, style, body, script }.write(&Self::path(out), &Guard::default(), &self)
    }
}
