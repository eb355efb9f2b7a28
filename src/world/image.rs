//! The pictures that a model's materials read.

use std::path::PathBuf;

/// A picture as its file holds it. It is decoded later, at no more than the size that is needed.
#[derive(Clone, Debug)]
pub struct EncodedImage {
    /// For messages.
    pub name: String,
    pub bytes: Vec<u8>,
    /// Where it was found, unless the model holds it.
    pub file: Option<PathBuf>,
    /// If it stands for a UDIM set, the pictures that are laid side by side in its place.
    pub tiles: Vec<Tile>,
    /// What the user was told, if it was not found.
    pub absence: Option<String>,
}

/// One picture of a set, at its place in a grid that starts at the top left.
#[derive(Clone, Debug)]
pub struct Tile {
    pub column: u32,
    pub row: u32,
    pub bytes: Vec<u8>,
}

impl EncodedImage {
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes, file: None, tiles: Vec::new(), absence: None }
    }

    /// Stands for a picture that the model names and does not have. Its loader has warned of it.
    pub fn missing(name: impl Into<String>) -> Self {
        Self::new(name, Vec::new())
    }

    pub fn is_missing(&self) -> bool {
        self.bytes.is_empty() && self.tiles.is_empty()
    }
}
