//! What a model loader is given.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::assets::Assets;
use crate::files::folder_of;
use crate::world::EncodedImage;

/// Which animation of a model plays.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Clip {
    /// The first, if there is one.
    #[default]
    First,
    /// The rest pose.
    None,
    /// A name, or else an index from 0.
    Named(String),
}

/// What to take from a model file, and where it may read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub clip: Clip,
    /// A material variant, by name or index.
    pub variant: Option<String>,
    /// One of a glTF file's scenes or a slicer project's plates, by name or index.
    pub scene: Option<String>,
    /// The folder that the model may read from. The default is the model's own.
    pub asset_root: Option<PathBuf>,
}

/// The index of what the user asked for, by name or else by number.
pub(crate) fn choose<'a>(kind: &str, wanted: &str, names: impl Iterator<Item = &'a str>) -> Result<usize> {
    let names: Vec<_> = names.collect();
    (names.iter().position(|name| *name == wanted))
        .or_else(|| wanted.parse().ok().filter(|index| *index < names.len()))
        .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
        .with_context(|| {
            let listed: Vec<_> = names.iter().enumerate().map(|(index, name)| format!("{index} {name:?}")).collect();
            let choices = if listed.is_empty() { "none".into() } else { listed.join(", ") };
            format!("it has no {kind} {wanted:?}; it has {choices}")
        })
}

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

    /// Reads the texture that `reference` led to. One that is unreadable gives a warning and `None`.
    pub(super) fn texture(&self, reference: &str, path: &Path) -> Option<EncodedImage> {
        let warn = |error| self.assets.warn(format!("{error:#}; its material is drawn without it"));
        Some(EncodedImage { name: reference.to_owned(), bytes: self.assets.bytes(path).map_err(warn).ok()? })
    }

    pub(super) fn miss_texture(&self, reference: &str) {
        self.assets.warn(format!("the texture {reference} is missing; its material is drawn without it"));
    }
}
