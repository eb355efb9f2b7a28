//! Where an FBX scene's nodes and vertices are at each instant.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat3, DMat4, DVec3, Quat, Vec3};
use ufbx::SceneRoot;

use super::morph::{Fans, Morph};
use super::takes::Takes;
use super::{Shape, id, matrix, visibility};
use crate::format::selection::Clip;
use crate::world::{Animated, Mesh, Skin, Topology, looped, normal_matrix};

/// The scene, playing its takes over and over.
pub(super) struct Playback {
    rest: SceneRoot,
    scene: Animated<SceneRoot>,
    /// From the file's space to a right-handed one.
    mirror: DMat4,
    /// The ids of the elements that are animated, and of the nodes under them.
    moving: HashSet<u32>,
    /// The ids of the nodes whose visibility is animated, and of those under them.
    blinking: HashSet<u32>,
    shown: Animated<Arc<[bool]>>,
    /// By the id of each mesh that has blend shapes.
    morphs: HashMap<u32, (Arc<Fans>, Animated<Arc<Morph>>)>,
    /// For each node, whether it is shown at any instant.
    pub ever_shown: Vec<bool>,
    pub duration: f64,
}

impl Playback {
    pub fn new(rest: &SceneRoot, clip: &Clip, mirror: DMat4) -> Result<Self> {
        let takes = Takes::new(rest, clip)?;
        let (duration, animated, keyed) = (takes.duration(), takes.animated(), takes.visibility());
        let blinking = keyed.iter().filter(|(_, keyed)| !keyed.is_visible.is_fixed());
        let blinking = blinking.map(|(&node, _)| rest.nodes[node].element.element_id).collect();
        let (ever_shown, base) = (visibility::shown(rest, &keyed, |keyed| keyed.is_ever_visible), rest.clone());
        let shown = move |time| visibility::shown(&base, &keyed, |keyed| keyed.is_visible.at(time)).into();
        let scene = if duration > 0.0 {
            let size = 2 * rest.metadata.element_buffer_size;
            Animated::timed(move |time| takes.scene_at(looped(time, duration))).remembered(size)
        } else {
            takes.scene_at(0.0).into()
        };
        Ok(Self {
            rest: rest.clone(),
            mirror,
            moving: with_descendants(rest, animated),
            ever_shown,
            blinking: with_descendants(rest, blinking),
            shown: Animated::timed(shown).remembered(rest.nodes.len()),
            morphs: HashMap::new(),
            scene,
            duration,
        })
    }

    fn scene_for(&self, moves: bool) -> Animated<SceneRoot> {
        if moves { self.scene.clone() } else { self.rest.clone().into() }
    }

    pub fn transform(
        &self,
        node: &ufbx::Node,
        read: impl Fn(&ufbx::Node) -> DMat4 + Send + Sync + 'static,
    ) -> Animated<DMat4> {
        let (index, mirror) = (id(node), self.mirror);
        let scene = self.scene_for(self.moving.contains(&node.element.element_id));
        scene.map(move |scene| mirror * read(&scene.nodes[index]))
    }

    /// A shape's vertices and place, under its node's skin, blend shapes and visibility.
    pub fn pose(&mut self, node: &ufbx::Node, shape: &Shape) -> (Animated<Arc<Mesh>>, Animated<DMat4>) {
        let (index, offset) = (id(node), DMat4::from_translation(shape.origin));
        let (mut mesh, mut transform) = (
            Animated::from(shape.mesh.clone()),
            self.transform(node, move |node| matrix(&node.geometry_to_world) * offset),
        );
        if let Some(source) = node.mesh.as_deref().filter(|mesh| !mesh.blend_deformers.is_empty()) {
            mesh = self.morphed(source, shape.clone());
        }
        if node.mesh.as_ref().is_some_and(|mesh| !mesh.skin_deformers.is_empty()) {
            let (scene, shape) = (self.scene_for(!self.moving.is_empty()), shape.clone());
            mesh = mesh.zip(scene).map(move |(mesh, scene)| skinned(mesh, &scene.nodes[index], &shape));
            // A skin's bones carry its vertices all the way into the world.
            transform = self.mirror.into();
        }
        if self.blinking.contains(&node.element.element_id) && self.ever_shown[index] {
            let scale = self.shown.clone().map(move |shown| DVec3::splat(f64::from(shown[index])));
            transform = transform.zip(scale).map(|(transform, scale)| transform * DMat4::from_scale(scale));
        }
        (mesh, transform)
    }

    /// A shape's skin, if it has one. A last joint, after its bones, carries the vertices that none of them does.
    pub fn skin(&mut self, node: &ufbx::Node, shape: &Shape) -> Option<Skin> {
        let source = node.mesh.as_deref().filter(|mesh| !mesh.skin_deformers.is_empty())?;
        let morphs = !source.blend_deformers.is_empty();
        let rest = if morphs { self.morphed(source, shape.clone()) } else { shape.mesh.clone().into() };
        let (index, offset) = (id(node), DMat4::from_translation(shape.origin));
        let (scene, shape) = (self.rest.clone(), shape.clone());
        let unskinned = Animated::timed(move |time| {
            let (mut mesh, Some(skin)) = (Arc::unwrap_or_clone(rest.at(time)), skin_of(&scene.nodes[index])) else {
                return shape.mesh.clone();
            };
            for vertex in 0..mesh.positions.len() {
                let bound = skin.vertices.get(shape.source(vertex));
                let (first, count) = bound.map_or((0, 0), |it| (it.weight_begin as usize, it.num_weights as usize));
                let weights = skin.weights.iter().skip(first).take(count);
                let unbound = (count == 0).then_some((skin.clusters.len() as u16, 1.0));
                mesh.push_influences(weights.map(|it| (it.cluster_index as u16, it.weight as f32)).chain(unbound));
            }
            Arc::new(mesh)
        });
        let scene = self.scene_for(!self.moving.is_empty());
        let matrices = scene.map(move |scene| {
            let node = &scene.nodes[index];
            let bones = skin_of(node).into_iter().flat_map(|skin| skin.clusters.iter()).map(|it| &it.geometry_to_world);
            bones.chain([&node.geometry_to_world]).map(|bone| (matrix(bone) * offset).as_mat4()).collect()
        });
        Some(Skin { unskinned, matrices })
    }

    fn morphed(&mut self, source: &ufbx::Mesh, shape: Shape) -> Animated<Arc<Mesh>> {
        let mut channels = source.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter());
        // Old files animate a property of the mesh or its node, which is connected to the channel.
        let is_moving = |element: &ufbx::Element| self.moving.contains(&element.element_id);
        let moves = channels.any(|channel| is_moving(&channel.element))
            || is_moving(&source.element)
            || source.element.instances.iter().any(|node| is_moving(&node.element));
        let scene = self.scene_for(moves);
        let (fans, morph) = self.morphs.entry(source.element.element_id).or_insert_with(|| {
            let (fans, index) = (Arc::new(Fans::new(source)), source.element.typed_id as usize);
            let size = source.num_vertices * size_of::<DVec3>() + source.num_indices * size_of::<Quat>();
            (fans.clone(), scene.map(move |scene| Arc::new(fans.morph(&scene.meshes[index]))).remembered(size))
        });
        let normals = shape.mesh.normals.iter().enumerate();
        let fans: Vec<_> = normals.map(|(vertex, &normal)| fans.find(shape.source(vertex), normal)).collect();
        morph.clone().map(move |morph| {
            if morph.offsets.is_empty() {
                return shape.mesh.clone();
            }
            let mut mesh = Mesh::clone(&shape.mesh);
            for (vertex, position) in mesh.positions.iter_mut().enumerate() {
                move_to(position, position.as_dvec3() + morph.offsets[shape.source(vertex)]);
            }
            for (normal, fan) in mesh.normals.iter_mut().zip(&fans) {
                *normal = fan.map_or(*normal, |fan| morph.turns[fan] * *normal);
            }
            Arc::new(mesh)
        })
    }
}

fn with_descendants(scene: &ufbx::Scene, mut ids: HashSet<u32>) -> HashSet<u32> {
    for node in &scene.nodes {
        if node.parent.as_ref().is_some_and(|parent| ids.contains(&parent.element.element_id)) {
            ids.insert(node.element.element_id);
        }
    }
    ids
}

fn move_to(position: &mut Vec3, point: DVec3) {
    if point.as_vec3().is_finite() {
        *position = point.as_vec3();
    }
}

fn skin_of(node: &ufbx::Node) -> Option<&ufbx::SkinDeformer> {
    node.mesh.as_ref()?.skin_deformers.first().map(|skin| &**skin)
}

fn skinned(mut shared: Arc<Mesh>, node: &ufbx::Node, shape: &Shape) -> Arc<Mesh> {
    let Some(skin) = skin_of(node) else { return shared };
    let mesh = Arc::make_mut(&mut shared);
    let mut is_mirrored = Vec::with_capacity(mesh.positions.len());
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let (number, unbound) = (shape.source(vertex), node.geometry_to_world);
        let is_bound = number < skin.vertices.len();
        let bones = matrix(&if is_bound { ufbx::get_skin_vertex_matrix(skin, number, &unbound) } else { unbound });
        move_to(position, bones.transform_point3(position.as_dvec3() + shape.origin));
        let linear = DMat3::from_mat4(bones);
        is_mirrored.push(linear.determinant() < 0.0);
        if let Some(normal) = mesh.normals.get_mut(vertex) {
            *normal = (normal_matrix(linear) * normal.as_dvec3()).normalize_or(DVec3::Y).as_vec3();
        }
    }
    // Mirrored bones turn faces inside out. Either all are turned back or none, since a part keeps its indices.
    if mesh.topology == Topology::Triangles && !is_mirrored.contains(&false) {
        mesh.indices.chunks_exact_mut(3).for_each(<[u32]>::reverse);
    }
    shared
}
