//! Reading an input once for several plans.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::model::Loaded;
use super::{Kind, Options, load_through};
use crate::Cause;
use crate::assets::Assets;
use crate::error::Because;
use crate::format::Selection;
use crate::plan::Plan;

/// The options that [`Loaded::open`] heeds.
type ReadWith = (Selection, bool, Option<PathBuf>);

fn read_with(options: &Options) -> ReadWith {
    (options.model.selection.clone(), options.model.no_lights, options.texture.clone())
}

/// An input of any kind. A model is read once, and anything else for each plan.
pub(crate) struct Input {
    /// `None` is the reference scene.
    path: Option<PathBuf>,
    read_with: ReadWith,
    pub model: Option<Loaded>,
    pub assets: Assets,
}

impl Input {
    pub fn open(path: Option<&Path>, options: &Options, assets: Assets) -> Result<Self> {
        options.validate()?;
        let model = path.filter(|path| Kind::of(path) == Some(Kind::Model));
        let model = model.map(|path| Loaded::open(path, options, &assets)).transpose()?;
        Ok(Self { path: path.map(Path::to_owned), read_with: read_with(options), model, assets })
    }

    /// `None` if nothing says what it is, in which case it has no plan.
    pub fn kind(&self) -> Option<Kind> {
        self.path.as_deref().map_or(Some(Kind::Scene), Kind::of)
    }

    pub fn plan(&self, options: &Options) -> crate::Result<Plan> {
        match &self.model {
            Some(model) => model.plan(options, &self.assets.fork()),
            None => load_through(self.assets.fork(), self.path.as_deref(), options),
        }
    }
}

/// Gives the pictures that [`load`](super::load) does, but keeps the last model and its textures.
///
/// It does not notice if that model's files change.
#[derive(Default)]
pub struct Loader(Option<Input>);

impl Loader {
    /// As [`load`](super::load).
    pub fn load(&mut self, path: Option<&Path>, options: &Options) -> crate::Result<Plan> {
        self.open(path, options, Assets::default()).because(Cause::Input)?.plan(options)
    }

    pub(crate) fn open(&mut self, path: Option<&Path>, options: &Options, assets: Assets) -> Result<&Input> {
        let is_wanted = |input: &Input| input.path.as_deref() == path && input.read_with == read_with(options);
        let open = || {
            let input = Input::open(path, options, assets)?;
            anyhow::Ok(Input { model: input.model.map(Loaded::with_exact_maps), ..input })
        };
        let known = self.0.take().filter(|input| input.model.is_some() && is_wanted(input));
        Ok(self.0.insert(known.map_or_else(open, Ok)?))
    }
}
