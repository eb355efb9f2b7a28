//! Reads the textures that a model names, however loosely it names them.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::Result;

use super::look::append;
use super::source::Sought;
use super::{ModelSource, picture};
use crate::assets::Reach;
use crate::files::extension_of;
use crate::world::EncodedImage;

/// Looks for each texture of a model once, and reads each file once.
#[derive(Default)]
pub(super) struct TextureFiles {
    by_references: HashMap<Vec<Vec<u8>>, usize>,
    by_path: HashMap<PathBuf, usize>,
}

impl TextureFiles {
    /// The number in `images` of the file that `references` lead to. They are as the model spells them.
    ///
    /// If there is none, a warning names the last, and the image is a missing one.
    pub fn image(
        &mut self,
        references: &[&[u8]],
        source: &ModelSource,
        images: &mut Vec<EncodedImage>,
    ) -> Result<usize> {
        let mut references = references.to_vec();
        references.dedup();
        let key = references.iter().map(|reference| reference.to_vec()).collect();
        if let Some(&known) = self.by_references.get(&key) {
            return Ok(known);
        }
        let image = self.find(Sought { kind: "texture", references: &references }, source, images);
        self.by_references.insert(key, image);
        Ok(image)
    }

    fn find(&mut self, sought: Sought, source: &ModelSource, images: &mut Vec<EncodedImage>) -> usize {
        // The content decides the format, so a file with a strange extension may still be readable.
        let is_readable = |path: PathBuf| {
            picture::EXTENSIONS.contains(&extension_of(&path).as_str())
                || source.assets.bytes(&path).is_ok_and(|bytes| picture::size_of(&bytes).is_ok())
        };
        let found = match source.search(sought, Reach::Name) {
            Ok(found) if is_readable(source.path_of(&found.path)) => Ok(found),
            named => source.search(sought, Reach::Stem).or(named),
        };
        let path = match found {
            Ok(mut found) => {
                // Of `C:/oak/color.png` and `C:/ash/color.png`, one file can be only one.
                let known = self.by_path.get(&source.path_of(&found.path));
                let is_shared =
                    known.is_some_and(|&image| last_folder(&images[image].name) != last_folder(&sought.name()));
                found.is_doubtful |= is_shared && !found.is_as_written;
                source.accept(sought, &found)
            }
            Err(not_found) => {
                let absence = source.absence(sought, &not_found, "its material is drawn without it");
                source.assets.warn(&absence);
                return append(images, EncodedImage { absence: Some(absence), ..EncodedImage::missing(sought.name()) });
            }
        };
        let read = |path: &PathBuf| {
            let warn = |error| source.assets.warn(format!("{error:#}; its material is drawn without it"));
            let bytes = source.assets.bytes(path).map_err(warn).unwrap_or_default();
            append(images, EncodedImage { file: Some(path.clone()), ..EncodedImage::new(sought.name(), bytes) })
        };
        *self.by_path.entry(path).or_insert_with_key(read)
    }
}

fn last_folder(reference: &str) -> Option<String> {
    reference.rsplit(['/', '\\']).filter(|name| !name.is_empty()).nth(1).map(str::to_lowercase)
}
