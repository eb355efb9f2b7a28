//! Puts a scene's meshes, cameras and lights in their places.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DMat4, DQuat, DVec3, Vec3};
use rayon::prelude::*;

use super::animation::{Clip, unit_rotation};
use super::buffers::Data;
use super::deform::Shape;
use super::material::Library;
use super::placed;
use super::pose::{self, Palette, Pose};
use super::primitive::{Needs, Reader};
use super::schema::{self, Attributes, Node, Primitive, item};
use super::tree::{Place, Tree};
use super::visibility::Visibility;
use crate::format::ModelSource;
use crate::format::budget::Budget;
use crate::world::{self, Animated, Mesh, Model, Part, Topology};

const MAX_UV_SETS: usize = 16;

/// A primitive that is ready to place.
struct Piece {
    shape: Arc<Shape>,
    material: Option<usize>,
    last_joint: Option<u16>,
}

/// The choices made for a load.
pub struct SceneChoice<'a> {
    pub source: &'a ModelSource<'a>,
    pub data: &'a Data<'a>,
    pub tree: Tree,
    pub clip: Clip,
    pub variant: Option<usize>,
}

impl SceneChoice<'_> {
    pub fn model(&self) -> Result<Model> {
        let mut library = Library::new(self.source, self.data, &self.clip);
        let visibility = Visibility::of(self.data.document, &self.tree, &self.clip);
        let mut builder = Builder {
            choice: self,
            pose: Pose::of(self.data.document, &self.tree, &self.clip),
            visibility: &visibility,
            palettes: BTreeMap::new(),
            budget: Budget::default(),
            model: Model::default(),
        };
        let meshes = self.meshes(&mut library, &visibility)?;
        for (place, index, node) in self.shown(&visibility) {
            let pieces = node.mesh.map_or(&[][..], |mesh| &meshes[&mesh]);
            builder.add(place, index, pieces).with_context(|| format!("node {index}"))?;
        }
        let node = |place: &Place| world::Node {
            name: self.data.document.nodes[place.node].name.clone(),
            parent: place.parent,
            is_hidden: false,
        };
        Ok(Model {
            nodes: self.tree.places.iter().map(node).collect(),
            cameras: placed::cameras(self.data.document, &self.tree, &builder.pose)?,
            materials: library.materials,
            images: library.images,
            duration: self.clip.duration,
            ..builder.model
        })
    }

    /// Each place that ever shows, with its node's index and its node.
    fn shown(&self, visibility: &Visibility) -> impl Iterator<Item = (usize, usize, &Node)> {
        let places = self.tree.places.iter().enumerate().filter(|(place, _)| visibility.ever_shows(*place));
        places.map(|(index, place)| (index, place.node, &self.data.document.nodes[place.node]))
    }

    /// Reads each mesh that is shown, once, and no more of it than its nodes need.
    fn meshes(&self, library: &mut Library, visibility: &Visibility) -> Result<BTreeMap<usize, Vec<Piece>>> {
        let document = self.data.document;
        let mut users = BTreeMap::<usize, Vec<usize>>::new();
        for (_, index, node) in self.shown(visibility) {
            node.mesh.into_iter().for_each(|mesh| users.entry(mesh).or_default().push(index));
        }
        let mut jobs = Vec::new();
        for (&index, users) in &users {
            let mesh = item(&document.meshes, index, "mesh")?;
            let skin = users.iter().any(|&node| document.nodes[node].skin.is_some());
            self.data.allowance.spend(users.len(), target_count(mesh) * size_of::<f32>())?;
            let weighted = |node: usize, target: usize| {
                rest_weights(&document.nodes[node], mesh).get(target).is_some_and(|weight| *weight != 0.0)
                    || pose::drives_weight(&self.clip, node, target)
            };
            let targets: Vec<_> =
                (0..target_count(mesh)).map(|t| users.iter().any(|&node| weighted(node, t))).collect();
            for primitive in &mesh.primitives {
                let material = self.material_of(primitive).map(|index| library.material(index)).transpose()?;
                let maps = material.iter().flat_map(|&number| library.materials[number].maps.values());
                let uv_sets = maps.map(|map| map.uv_set.saturating_add(1)).max().unwrap_or(1);
                ensure!(
                    uv_sets <= MAX_UV_SETS,
                    "mesh {index} is past the limit of {MAX_UV_SETS} UV sets; export it again"
                );
                let targets = targets[..primitive.targets.len()].to_vec();
                jobs.push((index, primitive, material, Needs { uv_sets, skin, targets }));
            }
        }
        let reader = Reader::new(self.data, self.source.assets);
        let read = |(_, primitive, _, needs): &(_, &Primitive, _, Needs)| reader.read(primitive, needs);
        // Only decompression is slow enough to be worth starting threads for.
        let compressed = jobs.iter().filter(|(_, primitive, ..)| primitive.extensions.draco.is_some()).count();
        let shapes: Vec<_> =
            if compressed > 1 { jobs.par_iter().map(read).collect() } else { jobs.iter().map(read).collect() };
        let mut meshes: BTreeMap<_, Vec<_>> = users.into_keys().map(|index| (index, Vec::new())).collect();
        for ((index, _, material, _), shape) in jobs.into_iter().zip(shapes) {
            let Some(shape) = shape.with_context(|| format!("mesh {index}"))? else { continue };
            // The specification leaves points and lines with no normals unlit. With no colours either, the look is ours.
            let Mesh { topology, normals, colors, .. } = &*shape.mesh;
            let is_unlit =
                *topology != Topology::Triangles && normals.is_empty() && (material.is_some() || !colors.is_empty());
            let material = if is_unlit { Some(library.unlit(material)) } else { material };
            let piece = Piece { last_joint: shape.last_joint(), shape: Arc::new(shape), material };
            meshes.entry(index).or_default().push(piece);
        }
        Ok(meshes)
    }

    fn material_of(&self, primitive: &Primitive) -> Option<usize> {
        let mut mappings = primitive.extensions.variants.mappings.iter();
        let mapping = self.variant.and_then(|variant| mappings.find(|mapping| mapping.variants.contains(&variant)));
        mapping.map(|mapping| mapping.material).or(primitive.material)
    }
}

fn target_count(mesh: &schema::Mesh) -> usize {
    mesh.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
}

fn rest_weights<'a>(node: &'a Node, mesh: &'a schema::Mesh) -> &'a [f32] {
    node.weights.as_ref().unwrap_or(&mesh.weights)
}

struct Builder<'a> {
    choice: &'a SceneChoice<'a>,
    pose: Pose,
    visibility: &'a Visibility,
    /// By skin, and whether it is mirrored.
    palettes: BTreeMap<(usize, bool), Palette>,
    budget: Budget,
    model: Model,
}

impl Builder<'_> {
    fn add(&mut self, place: usize, index: usize, pieces: &[Piece]) -> Result<()> {
        let document = self.choice.data.document;
        let (node, transform) = (&document.nodes[index], self.pose.transform(place));
        if let Some(light) = node.extensions.as_ref().and_then(|extensions| extensions.light.as_ref()) {
            let shown = self.visibility.factor(place);
            self.model.lights.push(placed::light(document, &self.choice.clip, light.light, transform.clone(), shown)?);
        }
        match node.mesh {
            Some(mesh) if !pieces.is_empty() => {
                self.add_parts(place, index, &document.meshes[mesh], pieces, &transform)
            }
            _ => Ok(()),
        }
    }

    fn add_parts(
        &mut self,
        place: usize,
        index: usize,
        mesh: &schema::Mesh,
        pieces: &[Piece],
        at: &Animated<DMat4>,
    ) -> Result<()> {
        let SceneChoice { data, clip, .. } = self.choice;
        let node = &data.document.nodes[index];
        let start = at.at(0.0);
        ensure!(start.is_finite(), "its transform is too large to be a number; export it again");
        let weights = pose::weights(rest_weights(node, mesh), target_count(mesh), clip, index);
        let palette = node.skin.map(|skin| self.palette(skin, start.determinant() < 0.0)).transpose()?;
        let instancing = node.extensions.as_ref().and_then(|extensions| extensions.instancing.as_ref());
        let instances = instancing.map_or_else(|| Ok(vec![DMat4::IDENTITY]), |all| instances(data, &all.attributes))?;
        for piece in pieces {
            instances.iter().try_for_each(|_| self.budget.draw(&piece.shape.mesh))?;
            let palette = palette.as_ref().filter(|_| !piece.shape.influences.is_empty());
            let mesh = posed(data, piece, &weights, palette)?;
            let skin = palette.map(|palette| {
                let (shape, weights) = (piece.shape.clone(), weights.clone());
                let unskinned = Animated::timed(move |time| shape.unskinned(&weights.at(time)));
                world::Skin { unskinned, matrices: palette.joints.clone() }
            });
            let transform = palette.map_or_else(|| at.clone(), |palette| palette.transform.into());
            let transform = (transform.zip(self.visibility.factor(place)))
                .map(|(transform, shown)| transform * DMat4::from_scale(DVec3::splat(shown.into())));
            let part = |instance: &DMat4| {
                let within = *instance * DMat4::from_translation(piece.shape.origin);
                let transform = transform.clone().map(move |node| node * within);
                Part { mesh: mesh.clone(), material: piece.material, transform, node: Some(place), skin: skin.clone() }
            };
            self.model.parts.extend(instances.iter().map(part));
        }
        Ok(())
    }

    fn palette(&mut self, index: usize, mirrored: bool) -> Result<Palette> {
        let SceneChoice { data, tree, .. } = self.choice;
        Ok(match self.palettes.entry((index, mirrored)) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                let palette = self.pose.palette(data, tree, item(&data.document.skins, index, "skin")?, mirrored);
                slot.insert(palette.with_context(|| format!("skin {index}"))?).clone()
            }
        })
    }
}

fn posed(
    data: &Data,
    piece: &Piece,
    weights: &Animated<Vec<f32>>,
    palette: Option<&Palette>,
) -> Result<Animated<Arc<Mesh>>> {
    let shape = piece.shape.clone();
    let morphs = !shape.targets.is_empty() && !matches!(weights, Animated::Fixed(all) if all.iter().all(|w| *w == 0.0));
    if !morphs && palette.is_none() {
        return Ok(shape.mesh.clone().into());
    }
    data.allowance.spend(shape.mesh.positions.len() + shape.mesh.indices.len() / 8, 32)?;
    let joints = palette.map_or_else(|| Animated::Fixed(Arc::default()), |palette| palette.joints.clone());
    if let Some(last) = piece.last_joint.filter(|_| palette.is_some()) {
        let count = joints.at(0.0).len();
        ensure!(
            usize::from(last) < count,
            "the joint index {last} is out of range for a skin of {count} joints; export it again"
        );
    }
    let weights = if morphs { weights.clone() } else { Vec::new().into() };
    Ok(weights.zip(joints).map(move |(weights, joints)| shape.posed(&weights, &joints)))
}

fn instances(data: &Data, attributes: &Attributes) -> Result<Vec<DMat4>> {
    let counts = attributes.values().map(|&index| Ok(data.accessor(index)?.count));
    let count = counts.collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or(1);
    data.allowance.spend(count, size_of::<DMat4>()).with_context(|| format!("it has {count} instances"))?;
    let read = |name: &str, width| attributes.get(name).map(|&index| data.floats(index, width, false)).transpose();
    let (translations, rotations, scales) = (read("TRANSLATION", 3)?, read("ROTATION", 4)?, read("SCALE", 3)?);
    let matrix = |index: usize| {
        let vector = |all: &Vec<f32>| Vec3::from_slice(&all[3 * index..]).as_dvec3();
        let rotation = |all: &Vec<f32>| unit_rotation(std::array::from_fn(|part| all[4 * index + part].into()));
        let matrix = DMat4::from_scale_rotation_translation(
            scales.as_ref().map_or(DVec3::ONE, vector),
            rotations.as_ref().map_or(DQuat::IDENTITY, rotation),
            translations.as_ref().map_or(DVec3::ZERO, vector),
        );
        ensure!(matrix.is_finite(), "the transform of instance {index} is not a number; export it again");
        Ok(matrix)
    };
    (0..count).map(matrix).collect()
}
