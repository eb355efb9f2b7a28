//! What the tests of the binary and of the loaders share.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A path under the project's `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name)
}

/// A scratch folder that commands run in.
pub struct Sandbox(pub TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "expected {phrase:?} in:\n{text}");
    }
}

/// Each awkward model's name, and what is expected of it.
pub fn awkward_models() -> Vec<(String, String)> {
    let table = std::fs::read_to_string(fixture("models/awkward/expected.tsv")).unwrap();
    table.lines().map(|row| row.split_once('\t').unwrap()).map(|(name, result)| (name.into(), result.into())).collect()
}

/// A square DDS file. A `dxgi` format gets a DX10 header.
pub fn dds(side: u32, levels: u32, four_cc: &[u8; 4], dxgi: Option<u32>, data: &[u8]) -> Vec<u8> {
    let mut words = [0; 31];
    words[..7].copy_from_slice(&[124, 0x2_1007, side, side, 0, 0, levels]);
    words[18..21].copy_from_slice(&[32, 4, u32::from_le_bytes(*four_cc)]);
    words[26] = 0x40_1008;
    let words = words.into_iter().chain(dxgi.into_iter().flat_map(|format| [format, 3, 0, 1, 0]));
    [b"DDS ", &*words.flat_map(u32::to_le_bytes).collect::<Vec<_>>(), data].concat()
}
