//! Which driver made a golden. The golden carries this itself, so shards and merges have no shared file to fight over.

use std::io::Cursor;

use anyhow::Result;
use png::text_metadata::{EncodableTextChunk, ITXtChunk};

const KEYWORD: &str = "rtt-render driver";
/// The signature and the header chunk, which every PNG file starts with.
const HEADER_BYTES: usize = 33;

/// Each family of drivers, after the words that give it away. The first match counts.
const FAMILIES: &[(&str, &[&str])] = &[
    ("zink", &["zink"]),
    ("llvmpipe", &["llvmpipe"]),
    ("softpipe", &["softpipe"]),
    ("swiftshader", &["swiftshader"]),
    ("d3d12", &["d3d12"]),
    ("nvidia", &["nvidia", "geforce", "quadro", "tesla"]),
    ("amd", &["amd", "radeon"]),
    ("intel", &["intel"]),
];

/// The short name that a driver's own goldens carry, from its GL renderer string.
pub(super) fn driver_family(driver: &str) -> String {
    let driver = driver.to_lowercase();
    let known = FAMILIES.iter().find(|(_, words)| words.iter().any(|word| driver.contains(word)));
    let first_word = driver.split(|c: char| !c.is_ascii_alphanumeric()).find(|word| !word.is_empty());
    known.map(|(family, _)| *family).or(first_word).unwrap_or("unknown").to_owned()
}

/// Adds the driver to a PNG file, as a text chunk.
pub(super) fn stamp(png: &mut Vec<u8>, driver: &str) -> Result<()> {
    let mut chunk = Vec::new();
    ITXtChunk::new(KEYWORD, driver).encode(&mut chunk)?;
    png.splice(HEADER_BYTES..HEADER_BYTES, chunk);
    Ok(())
}

/// The driver that a file was stamped with, if any.
pub(super) fn driver_of(file: &[u8]) -> Option<String> {
    let reader = png::Decoder::new(Cursor::new(file)).read_info().ok()?;
    reader.info().utf8_text.iter().find(|chunk| chunk.keyword == KEYWORD && !chunk.compressed)?.get_text().ok()
}
