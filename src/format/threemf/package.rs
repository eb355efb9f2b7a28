//! The zip archive around a 3MF model.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::percent_decode_str;
use zip::ZipArchive;

use super::xml::Xml;
use crate::assets::decode_text;
use crate::world::EncodedImage;

/// For all the entries that are read, together.
const MAX_EXPANDED: u64 = 2 << 30;
/// For all the pictures and settings, which are held whole.
const MAX_HELD: u64 = 512 << 20;
/// Meshes shrink about tenfold; the most that deflate can do is a thousandfold.
const MAX_RATIO: u64 = 200;
/// Up to this size any ratio is harmless.
const SMALL: u64 = 64 << 20;

/// An entry's number in the archive.
pub(super) type Entry = usize;

pub(super) struct Package<'a> {
    archive: ZipArchive<BufReader<&'a File>>,
    entries: HashMap<String, Entry>,
    length: u64,
    expanded: u64,
    held: u64,
}

/// Part names ignore letter case, and may be percent-encoded on either side.
fn normalised(name: &str) -> String {
    let name = percent_decode_str(name).decode_utf8_lossy().replace('\\', "/");
    name.trim_start_matches("./").trim_start_matches('/').to_lowercase()
}

impl<'a> Package<'a> {
    pub fn open(file: &'a File) -> Result<Self> {
        let archive = ZipArchive::new(BufReader::new(file))
            .map_err(|error| anyhow!("it is truncated or not a zip archive ({error}); export or download it again"))?;
        let names = archive.file_names().enumerate();
        let entries = names.filter_map(|(entry, name)| Some((normalised(&name.ok()?), entry))).collect();
        Ok(Self { archive, entries, length: file.metadata()?.len(), expanded: 0, held: 0 })
    }

    pub fn find(&self, name: &str) -> Option<Entry> {
        self.entries.get(&normalised(name)).copied()
    }

    fn name(&self, entry: Entry) -> String {
        self.archive.name_for_index(entry).and_then(Result::ok).unwrap_or_default().into_owned()
    }

    /// An entry's bytes, which stop at the size that the limits were checked against.
    fn reader(&mut self, entry: Entry) -> Result<std::io::Take<impl Read>> {
        let file = self.archive.by_index(entry)?;
        let size = file.size();
        self.expanded = self.expanded.saturating_add(size);
        ensure!(
            self.expanded <= MAX_EXPANDED.min(SMALL.max(self.length * MAX_RATIO)),
            "the archive expands to {} MB, past the limit of {MAX_RATIO} times its own size or {} MB; \
             simplify the model and export it again",
            self.expanded >> 20,
            MAX_EXPANDED >> 20
        );
        // One byte over, so that a sound entry is read to its end, where its checksum is tested.
        Ok(file.take(size + 1))
    }

    /// Parses an entry. An error names it.
    pub fn xml<T>(&mut self, entry: Entry, parse: impl FnOnce(&mut Xml) -> Result<T>) -> Result<T> {
        let name = self.name(entry);
        let parsed = self.reader(entry).and_then(|reader| parse(&mut Xml::new(reader)));
        ensure!(
            parsed.is_ok() || self.find("Secure/keystore.xml").is_none(),
            "{name} is encrypted; export the model again without protection"
        );
        parsed.with_context(|| format!("in {name}"))
    }

    fn bytes(&mut self, entry: Entry) -> Result<Vec<u8>> {
        let (name, room) = (self.name(entry), MAX_HELD.saturating_sub(self.held));
        let mut bytes = Vec::new();
        let read = self.reader(entry).and_then(|mut reader| {
            ensure!(reader.limit() <= room, "its pictures expand past the limit of {} MB; shrink them", MAX_HELD >> 20);
            bytes.reserve_exact(reader.limit() as usize);
            Ok(reader.read_to_end(&mut bytes)?)
        });
        self.held += read.with_context(|| format!("in {name}"))? as u64;
        Ok(bytes)
    }

    /// `None` if there is no entry of this name.
    pub fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.find(name).map(|entry| Ok(decode_text(&self.bytes(entry)?).into_owned())).transpose()
    }

    pub fn image(&mut self, entry: Entry) -> Result<EncodedImage> {
        Ok(EncodedImage::new(self.name(entry), self.bytes(entry)?))
    }

    /// The entry that the package relates to itself as `kind`, or else the one that is usual for it.
    pub fn related(&mut self, kind: &str, usual: &[&str]) -> Result<Option<Entry>> {
        let mut targets = Vec::new();
        if let Some(entry) = self.find("_rels/.rels") {
            self.xml(entry, |xml| {
                while let Some(tag) = xml.next()? {
                    if tag.text("Type").is_some_and(|uri| uri.ends_with(kind)) {
                        targets.extend(tag.text("Target"));
                    }
                }
                Ok(())
            })?;
        }
        Ok(targets.iter().map(String::as_str).chain(usual.iter().copied()).find_map(|name| self.find(name)))
    }
}
