//! Finds the textures that a model names, however loosely it names them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::ModelSource;
use super::look::append;
use crate::world::EncodedImage;

/// Looks for each texture of a model once, and reads each file once.
#[derive(Default)]
pub(super) struct TextureFiles {
    by_references: HashMap<Vec<String>, usize>,
    by_path: HashMap<PathBuf, usize>,
}

impl TextureFiles {
    /// The number in `images` of the first of `references` that exists. They are as the file spells them.
    ///
    /// If none does, a warning names the last, and the image is a missing one.
    pub fn image(
        &mut self,
        references: &[&[u8]],
        source: &ModelSource,
        images: &mut Vec<EncodedImage>,
    ) -> Result<usize> {
        let mut references: Vec<_> = references.iter().map(|name| String::from_utf8_lossy(name).into_owned()).collect();
        references.dedup();
        if let Some(&known) = self.by_references.get(&references) {
            return Ok(known);
        }
        let image = self.find(&references, source, images)?;
        self.by_references.insert(references, image);
        Ok(image)
    }

    fn find(&mut self, references: &[String], source: &ModelSource, images: &mut Vec<EncodedImage>) -> Result<usize> {
        let last = references.last().map_or("", String::as_str);
        // Asset packs keep pictures in this folder, whatever the model says.
        let packed = format!("textures/{}", last.rsplit(['/', '\\']).next().unwrap_or(last));
        let mut outside = None;
        for reference in references.iter().chain([&packed]) {
            match source.locate(reference) {
                Ok(Some(path)) => {
                    let read = |path: &PathBuf| append(images, source.texture(reference, path));
                    return Ok(*self.by_path.entry(path).or_insert_with_key(read));
                }
                Ok(None) => {}
                Err(error) => outside = Some(error),
            }
        }
        outside.map_or(Ok(()), Err)?;
        source.assets.warn(format!("the texture {last} is missing; its material is drawn without it"));
        Ok(append(images, EncodedImage::missing(last)))
    }
}
