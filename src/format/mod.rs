//! File formats. Each one loads into [`crate::world`], and none touches GL.

pub mod picture;

pub(crate) mod shadertoy;

mod budget;
mod colors;
mod faces;
mod fbx;
mod geometry;
mod gltf;
mod look;
pub mod lut;
mod obj;
mod ply;
mod selection;
mod source;
mod stl;
mod text;
mod textures;
mod threemf;
mod udim;
mod unsupported;

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};

use crate::assets::Assets;
use crate::files::extension_of;
use crate::world::Model;
pub(crate) use selection::choose;
pub use selection::{Clip, Selection};
pub use source::ModelSource;
pub(crate) use unsupported::unsupported;

type Loader = fn(&ModelSource) -> Result<Model>;

/// Each model extension, with its loader.
const LOADERS: &[(&str, Loader)] = &[
    ("3mf", threemf::load),
    ("fbx", fbx::load),
    ("glb", gltf::load),
    ("gltf", gltf::load),
    ("obj", obj::load),
    ("ply", ply::load),
    ("stl", stl::load),
];

/// The extensions of model files, in lower case.
pub fn model_extensions() -> impl Iterator<Item = &'static str> {
    LOADERS.iter().map(|(extension, _)| *extension)
}

/// Reads a model as its file has it, in the format that its extension names.
pub fn load_model(path: &Path, selection: &Selection, assets: &Assets) -> Result<Model> {
    let extension = extension_of(path);
    let Some((_, load)) = LOADERS.iter().find(|(known, _)| *known == extension) else {
        let known = model_extensions().collect::<Vec<_>>().join(", ");
        let unknown = || anyhow!("{} is not a model; its name should end in one of: {known}", path.display());
        return Err(unsupported(path).unwrap_or_else(unknown));
    };
    let source = ModelSource { path, file: assets.open(path)?, selection, assets };
    let mut model = load(&source).with_context(|| format!("cannot load {}", path.display()))?;
    if model.parts.is_empty() && model.preview.is_none() {
        bail!("{} has no geometry to draw; export it again with its meshes", path.display());
    }
    if model.is_still() {
        model.duration = 0.0;
    }
    udim::gather(&mut model, &source);
    // A damaged texture costs only a warning, when it is decoded.
    for image in &model.images {
        if let Some(error) = picture::size_of_map(image).err().filter(|error| error.is::<picture::TooLarge>()) {
            return Err(error.context(format!("cannot load the texture {} of {}", image.name, path.display())));
        }
    }
    Ok(model)
}
