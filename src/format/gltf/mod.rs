//! glTF 2.0 and GLB.

mod accessor;
mod allowance;
mod animation;
mod buffers;
mod container;
mod deform;
mod draco;
mod extensions;
mod material;
mod meshopt;
mod placed;
mod pointer;
mod pose;
mod primitive;
mod scene;
mod schema;
mod tree;
mod uri;
mod visibility;

use anyhow::{Context, Result};

use super::selection::choose;
use super::{Clip, ModelSource};
use crate::world::Model;
use buffers::Data;
use scene::SceneChoice;
use schema::{Document, Node, item};
use tree::Tree;

pub fn load(source: &ModelSource) -> Result<Model> {
    let (mut document, chunk) = container::open(source)?;
    extensions::check(&document, source.assets)?;
    if document.meshes.is_empty() {
        super::unsupported::refuse_rig(!document.animations.is_empty(), !document.skins.is_empty())?;
    }
    if document.nodes.is_empty() {
        // A library of meshes with no scene is still worth a picture.
        document.nodes = (0..document.meshes.len()).map(|mesh| Node { mesh: Some(mesh), ..Node::default() }).collect();
    }
    let data = Data::open(source, &document, chunk)?;
    let variants = document.extensions.variants.variants.iter().map(|variant| variant.name.as_str());
    let variant = source.selection.variant.as_ref().map(|wanted| choose("variant", wanted, variants)).transpose()?;
    let tree = Tree::of(&document, scene_of(source, &document)?)?;
    SceneChoice { source, data: &data, tree, clip: clip_of(source, &data)?, variant }.model()
}

/// The root nodes to draw, or `None` if no scene lists any.
fn scene_of<'a>(source: &ModelSource, document: &'a Document) -> Result<Option<&'a [usize]>> {
    let scenes = &document.scenes;
    if let Some(wanted) = &source.selection.scene {
        return Ok(Some(&scenes[choose("scene", wanted, scenes.iter().map(|scene| scene.name.as_str()))?].nodes));
    }
    let default =
        document.scene.filter(|_| !scenes.is_empty()).map(|index| item(scenes, index, "scene")).transpose()?;
    Ok(default.into_iter().chain(scenes).map(|scene| &scene.nodes[..]).find(|nodes| !nodes.is_empty()))
}

fn clip_of(source: &ModelSource, data: &Data) -> Result<animation::Clip> {
    let animations = &data.document.animations;
    let playing = match &source.selection.clip {
        Clip::Named(wanted) => {
            let index = choose("animation", wanted, animations.iter().map(|clip| clip.name.as_str()))?;
            index..index + 1
        }
        Clip::First => 0..animations.len().min(1),
        Clip::All => 0..animations.len(),
        Clip::None => 0..0,
    };
    let mut clip = animation::Clip::default();
    for index in playing {
        clip.add(data, &animations[index], source.assets).with_context(|| format!("animation {index}"))?;
    }
    Ok(clip)
}
