//! What a model loader is given.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Selection;
use crate::assets::Assets;
use crate::files::folder_of;
use crate::guess::Guesser;
use crate::world::EncodedImage;

/// An open model file, and the only way to the files that it refers to.
pub struct ModelSource<'a> {
    pub path: &'a Path,
    pub file: File,
    pub selection: &'a Selection,
    pub assets: &'a Assets,
}

impl ModelSource<'_> {
    /// The rest of the model file.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        (&self.file).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Finds a file that the model refers to, inside the asset root.
    pub fn locate(&self, reference: &str) -> Result<Option<PathBuf>> {
        let folder = folder_of(self.path);
        self.assets.locate(self.selection.asset_root.as_deref().unwrap_or(folder), folder, reference)
    }

    /// Finds a material library, by its name as the model spells it.
    pub(super) fn locate_library(&self, reference: &[u8]) -> Result<Option<PathBuf>> {
        self.locate(&String::from_utf8_lossy(reference))
    }

    /// Reads the texture that `reference` led to. One that is unreadable gives a warning, and counts as missing.
    pub(super) fn texture(&self, reference: &str, path: &Path) -> EncodedImage {
        let warn = |error| self.assets.warn(format!("{error:#}; its material is drawn without it"));
        EncodedImage::new(reference, self.assets.bytes(path).map_err(warn).unwrap_or_default())
    }

    pub(super) fn guesser(&self) -> Guesser<'_> {
        Guesser::new(&self.selection.no_guess, self.assets)
    }
}
