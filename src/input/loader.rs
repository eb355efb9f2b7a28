//! Loading inputs one after another, where the next is often the same model seen another way.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::model::Loaded;
use super::{Kind, Options, load};
use crate::assets::{Assets, Record};
use crate::format::Selection;
use crate::plan::Plan;

/// Gives the pictures that [`load`] does, but keeps the last model and its textures.
///
/// It does not notice if that model's files change.
#[derive(Default)]
pub struct Loader(Option<Kept>);

/// A model's path, what is taken from it, and the texture that it is given.
type Source = (PathBuf, Selection, Option<PathBuf>);

struct Kept {
    source: Source,
    model: Loaded,
    /// What reading it depended on and warned of.
    record: Record,
}

impl Loader {
    /// The last input, if it was a model.
    pub fn model(&self) -> Option<&Loaded> {
        self.0.as_ref().map(|kept| &kept.model)
    }

    pub fn load(&mut self, path: Option<&Path>, options: &Options) -> Result<Plan> {
        let model = path.filter(|path| Kind::of(path) == Some(Kind::Model));
        let source = model.map(|path| (path.to_owned(), options.model.selection.clone(), options.texture.clone()));
        let known = self.0.take().filter(|kept| Some(&kept.source) == source.as_ref());
        let Some(source) = source else { return load(path, options) };
        options.validate()?;
        let kept = self.0.insert(known.map_or_else(|| Kept::open(source, options), Ok)?);
        kept.model.plan(options, &Assets::after(kept.record.clone()))
    }
}

impl Kept {
    fn open(source: Source, options: &Options) -> Result<Self> {
        let assets = Assets::default();
        let model = Loaded::open(&source.0, options, &assets)?.with_exact_maps();
        Ok(Self { source, model, record: assets.into_record() })
    }
}
