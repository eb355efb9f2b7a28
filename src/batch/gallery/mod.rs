//! A page that shows a folder of thumbnails. It needs no network, and builds its cards only as they scroll into view.

use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::entry::Entry;
use super::folder::GALLERY;
use crate::files::Guard;
use crate::markup;

const TITLE: &str = "rtt-render thumbnails";
const IN_ADDRESS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// For each input: its name, that as an address, what each output adds to it, its error, warnings and status.
#[derive(Default)]
pub(super) struct Gallery(Vec<Value>);

impl Gallery {
    pub fn path(out: &Path) -> PathBuf {
        out.join(GALLERY)
    }

    /// Refuses to replace a page of the user's own.
    pub fn check_place(out: &Path) -> Result<()> {
        let (path, mut head) = (Self::path(out), String::new());
        _ = File::open(&path).and_then(|file| file.take(1024).read_to_string(&mut head));
        ensure!(
            !path.exists() || head.contains(&format!("<title>{TITLE}</title>")),
            "{} is not a gallery, and would be overwritten; move it, or choose another --out",
            path.display()
        );
        Ok(())
    }

    pub fn add(&mut self, entry: &Entry) {
        let address = |name| percent_encode(entry.path_of(name).as_os_str().as_bytes(), IN_ADDRESS).to_string();
        let endings: Vec<_> = entry.outputs.iter().filter_map(|output| output.strip_prefix(&entry.input)).collect();
        let name = markup::printable(&entry.input);
        self.0.push(json!([name, address(&entry.input), endings, entry.error, entry.warnings, entry.status]));
    }

    pub fn write(self, out: &Path) -> Result<()> {
        let (style, body, script) = (include_str!("style.css"), include_str!("body.html"), include_str!("script.js"));
        markup::Page { title: TITLE, style, body, script }.write(&Self::path(out), &Guard::default(), &self.0)
    }
}
