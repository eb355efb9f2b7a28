//! Finds the textures that a mesh format names, however loosely it names them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::ModelSource;
use super::look::append;
use crate::world::Model;

/// Looks for each texture of a model once, and reads each file once.
#[derive(Default)]
pub(super) struct TextureFiles {
    by_references: HashMap<Vec<String>, Option<usize>>,
    by_path: HashMap<PathBuf, Option<usize>>,
}

impl TextureFiles {
    /// The number in `model` of the first of `references` that exists. If none does, a warning names the last.
    pub fn image(&mut self, references: &[&str], source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        let mut references: Vec<_> = references.iter().map(ToString::to_string).collect();
        references.dedup();
        if let Some(&known) = self.by_references.get(&references) {
            return Ok(known);
        }
        let image = self.find(&references, source, model)?;
        self.by_references.insert(references, image);
        Ok(image)
    }

    fn find(&mut self, references: &[String], source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        let Some(last) = references.last() else { return Ok(None) };
        // Asset packs keep pictures in this folder, whatever the model says.
        let packed = format!("textures/{}", last.rsplit(['/', '\\']).next().unwrap_or(last));
        let mut outside = None;
        for reference in references.iter().chain([&packed]) {
            match source.locate(reference) {
                Ok(Some(path)) => {
                    let read = |path: &PathBuf| Some(append(&mut model.images, source.texture(reference, path)?));
                    return Ok(*self.by_path.entry(path).or_insert_with_key(read));
                }
                Ok(None) => {}
                Err(error) => outside = Some(error),
            }
        }
        outside.map_or(Ok(None), Err).inspect(|_| source.miss_texture(last))
    }
}
