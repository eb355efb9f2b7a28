//! Where each node is, as a function of time.

use std::sync::Arc;

use anyhow::{Result, ensure};
use glam::{DAffine3, DMat4, DQuat, DVec3, Mat4};

use super::animation::{Clip, Property, Track, unit_rotation};
use super::buffers::Data;
use super::schema::{Document, Node, Skin};
use super::tree::Tree;
use crate::world::{Animated, looped};

/// A node's transform within its parent.
struct Local {
    rest: Rest,
    tracks: Vec<(Property, Arc<Track>)>,
}

enum Rest {
    Matrix(DAffine3),
    Parts(DVec3, DQuat, DVec3),
}

impl Local {
    fn of(node: &Node, tracks: Vec<(Property, Arc<Track>)>) -> Self {
        let matrix = node.matrix.as_ref().map(|numbers| DAffine3::from_mat4(DMat4::from_cols_array(numbers)));
        // Some exporters write an identity matrix beside the parts that they mean.
        let rest = match matrix.filter(|matrix| *matrix != DAffine3::IDENTITY) {
            Some(matrix) if tracks.is_empty() => Rest::Matrix(matrix),
            Some(matrix) => {
                let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
                Rest::Parts(scale, unit_rotation(rotation.to_array()), translation)
            }
            None => Rest::Parts(
                node.scale.map_or(DVec3::ONE, DVec3::from),
                node.rotation.map_or(DQuat::IDENTITY, unit_rotation),
                node.translation.into(),
            ),
        };
        Self { rest, tracks }
    }

    fn at(&self, time: f64) -> DAffine3 {
        let (mut scale, mut rotation, mut translation) = match self.rest {
            Rest::Matrix(matrix) => return matrix,
            Rest::Parts(scale, rotation, translation) => (scale, rotation, translation),
        };
        for (property, track) in &self.tracks {
            match property {
                Property::Translation => translation = track.array_at(time).into(),
                Property::Rotation => rotation = track.rotation_at(time),
                _ => scale = track.array_at(time).into(),
            }
        }
        DAffine3::from_scale_rotation_translation(scale, rotation, translation)
    }
}

/// A transform to the model's space.
#[derive(Clone, Copy)]
enum World {
    Fixed(DAffine3),
    /// Index into the matrices of the moving nodes.
    Moving(usize),
}

impl World {
    fn among(self, moving: &[DAffine3]) -> DAffine3 {
        match self {
            Self::Fixed(matrix) => matrix,
            Self::Moving(index) => moving[index],
        }
    }
}

/// The transform of every place in a tree.
pub struct Pose {
    worlds: Vec<World>,
    moving: Animated<Arc<[DAffine3]>>,
    /// The bytes of all skins' matrices at one instant.
    size_of_skins: usize,
}

/// A skin's joint matrices, which take a mesh to a space of the skin's own.
#[derive(Clone)]
pub struct Palette {
    pub joints: Animated<Arc<[Mat4]>>,
    /// From that space to the model's.
    pub transform: DMat4,
}

impl Pose {
    pub fn of(document: &Document, tree: &Tree, clip: &Clip) -> Self {
        let (mut worlds, mut movers) = (Vec::with_capacity(tree.places.len()), Vec::new());
        for place in &tree.places {
            let tracks = clip.of_node(place.node).filter(|(property, _)| *property <= Property::Scale);
            let local = Local::of(&document.nodes[place.node], tracks.map(|(p, track)| (p, track.clone())).collect());
            worlds.push(match place.parent.map_or(World::Fixed(DAffine3::IDENTITY), |parent| worlds[parent]) {
                World::Fixed(parent) if local.tracks.iter().all(|(_, track)| track.is_constant()) => {
                    World::Fixed(parent * local.at(0.0))
                }
                parent => {
                    movers.push((parent, local));
                    World::Moving(movers.len() - 1)
                }
            });
        }
        let duration = clip.duration;
        let size = movers.len() * size_of::<DAffine3>();
        let moving = Animated::timed(move |time| {
            let (time, mut matrices) = (looped(time, duration), Vec::with_capacity(movers.len()));
            for (parent, local) in &movers {
                matrices.push(parent.among(&matrices) * local.at(time));
            }
            matrices.into()
        });
        let joints: usize = document.skins.iter().map(|skin| skin.joints.len()).sum();
        Self { worlds, moving: moving.remembered(size), size_of_skins: joints * size_of::<Mat4>() }
    }

    pub fn transform(&self, place: usize) -> Animated<DMat4> {
        match self.worlds[place] {
            World::Fixed(matrix) => Animated::Fixed(matrix.into()),
            World::Moving(index) => self.moving.clone().map(move |matrices| matrices[index].into()),
        }
    }

    /// A skinned mesh ignores its node's transform, but a `mirrored` one still turns its winding round.
    pub fn palette(&self, data: &Data, tree: &Tree, skin: &Skin, mirrored: bool) -> Result<Palette> {
        let count = skin.joints.len();
        let unbind = skin.inverse_bind_matrices.map(|index| data.floats(index, 16, false)).transpose()?;
        ensure!(count > 0, "it has no joints; export it again");
        ensure!(
            unbind.as_ref().is_none_or(|all| all.len() >= 16 * count),
            "it has fewer matrices than joints; export it again"
        );
        let joint = |(index, &node): (usize, &usize)| {
            let unbind = unbind.as_ref().map_or(Mat4::IDENTITY, |all| Mat4::from_cols_slice(&all[16 * index..]));
            Ok((self.worlds[tree.place_of(node)?], DAffine3::from_mat4(unbind.as_dmat4())))
        };
        let joints = skin.joints.iter().enumerate().map(joint).collect::<Result<Vec<_>>>()?;
        // Measuring from the first joint keeps single precision good, however far away the skin is.
        let origin = joints[0].0.among(&self.moving.at(0.0)).translation;
        let mirror = DVec3::new(if mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
        let space = DAffine3::from_scale_rotation_translation(mirror, DQuat::IDENTITY, origin);
        let (into_space, moving) = (space.inverse(), self.moving.clone());
        let still = joints.iter().all(|(world, _)| matches!(world, World::Fixed(_)));
        let at = move |time| {
            let moving = moving.at(time);
            let matrix = |&(world, unbind): &(World, _)| DMat4::from(into_space * world.among(&moving) * unbind);
            joints.iter().map(|joint: &(World, DAffine3)| matrix(joint).as_mat4()).collect()
        };
        Ok(Palette {
            joints: if still { Animated::Fixed(at(0.0)) } else { Animated::timed(at).remembered(self.size_of_skins) },
            transform: space.into(),
        })
    }
}

/// The morph weights of a node whose mesh has `count` targets.
pub fn weights(rest: &[f32], count: usize, clip: &Clip, node: usize) -> Animated<Vec<f32>> {
    let tracks = clip.of_node(node).filter(|(property, _)| *property >= Property::Weights && count > 0);
    let tracks: Vec<_> = tracks.map(|(property, track)| (first_weight(property), track.clone())).collect();
    let still = tracks.iter().all(|(_, track)| track.is_constant());
    let (mut rest, duration) = (rest[..rest.len().min(count)].to_vec(), clip.duration);
    rest.resize(count, 0.0);
    let at = move |time| {
        let mut weights = rest.clone();
        for (first, track) in &tracks {
            let pairs = weights.iter_mut().skip(*first).zip(track.at(looped(time, duration)));
            pairs.for_each(|(weight, value)| *weight = value as f32);
        }
        weights
    };
    if still { Animated::Fixed(at(0.0)) } else { Animated::timed(at) }
}

/// Whether a node's clip ever gives a morph target any weight.
pub fn drives_weight(clip: &Clip, node: usize, target: usize) -> bool {
    clip.of_node(node).filter(|(property, _)| *property >= Property::Weights).any(|(property, track)| {
        target.checked_sub(first_weight(property)).is_some_and(|index| index < track.width() && track.uses(index))
    })
}

fn first_weight(property: Property) -> usize {
    if let Property::Weight(index) = property { index } else { 0 }
}
