//! Where an FBX scene's nodes and vertices are at each instant.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat3, DMat4, DVec3};
use ufbx::SceneRoot;

use super::{Shape, matrix, vector};
use crate::format::selection::{Clip, choose};
use crate::world::{Animated, Mesh, looped, turn_of_normals};

/// The scene, playing one of its takes over and over.
pub(super) struct Playback {
    rest: SceneRoot,
    scene: Animated<SceneRoot>,
    /// The ids of the elements that the take animates, and of the nodes under them.
    moving: HashSet<u32>,
    pub duration: f64,
}

impl Playback {
    pub fn new(scene: &SceneRoot, clip: &Clip) -> Result<Self> {
        let takes = &scene.anim_stacks;
        let take = match clip {
            Clip::Named(wanted) => Some(choose("animation", wanted, takes.iter().map(|take| &*take.element.name))?),
            // Exporters put an empty take before the real ones.
            Clip::First | Clip::All => takes.iter().position(|take| animated_ids(take).next().is_some()),
            Clip::None => None,
        };
        let (rest, mut moving) = (scene.clone(), HashSet::new());
        let Some(take) = take else { return Ok(Self { scene: rest.clone().into(), rest, moving, duration: 0.0 }) };
        moving.extend(animated_ids(&takes[take]));
        // Parents come first.
        for node in &scene.nodes {
            if node.parent.as_ref().is_some_and(|parent| moving.contains(&parent.element.element_id)) {
                moving.insert(node.element.element_id);
            }
        }
        let (start, duration) = (takes[take].time_begin, (takes[take].time_end - takes[take].time_begin).max(0.0));
        let base = scene.clone();
        let at = move |time: f64| {
            let time = start + looped(time, duration);
            // It fails only for want of memory.
            ufbx::evaluate_scene(&base, &base.anim_stacks[take].anim, time, Default::default())
                .unwrap_or_else(|_| base.clone())
        };
        let size = 2 * scene.metadata.element_buffer_size;
        let scene = if duration > 0.0 { Animated::timed(at).remembered(size) } else { at(0.0).into() };
        Ok(Self { rest, scene, moving, duration })
    }

    fn scene_for(&self, moves: bool) -> Animated<SceneRoot> {
        if moves { self.scene.clone() } else { self.rest.clone().into() }
    }

    pub fn transform(
        &self,
        node: &ufbx::Node,
        read: impl Fn(&ufbx::Node) -> DMat4 + Send + Sync + 'static,
    ) -> Animated<DMat4> {
        let index = node.element.typed_id as usize;
        self.scene_for(self.moving.contains(&node.element.element_id)).map(move |scene| read(&scene.nodes[index]))
    }

    /// A shape's vertices and place, under its node's skin and blend shapes.
    pub fn pose(&self, node: &ufbx::Node, shape: &Shape) -> (Animated<Arc<Mesh>>, Animated<DMat4>) {
        let offset = DMat4::from_translation(shape.origin);
        let placed = self.transform(node, move |node| matrix(&node.geometry_to_world) * offset);
        let Some(mesh) = node.mesh.as_deref().filter(|it| it.skin_deformers.len() + it.blend_deformers.len() > 0)
        else {
            return (shape.mesh.clone().into(), placed);
        };
        let (index, shape) = (node.element.typed_id as usize, shape.clone());
        let deformed = self.scene_for(!self.moving.is_empty()).map(move |scene| deformed(&scene.nodes[index], &shape));
        // A skin's bones carry its vertices all the way into the world.
        (deformed, if mesh.skin_deformers.is_empty() { placed } else { DMat4::IDENTITY.into() })
    }
}

fn animated_ids(take: &ufbx::AnimStack) -> impl Iterator<Item = u32> {
    take.layers.iter().flat_map(|layer| layer.anim_props.iter().map(|property| property.element.element_id))
}

fn deformed(node: &ufbx::Node, shape: &Shape) -> Arc<Mesh> {
    let Some(source) = &node.mesh else { return shape.mesh.clone() };
    let mut mesh = Mesh::clone(&shape.mesh);
    for (vertex, position) in mesh.positions.iter_mut().enumerate() {
        let number = shape.sources.get(vertex).map_or(vertex, |&number| number as usize);
        let offsets = source.blend_deformers.iter().map(|blend| vector(ufbx::get_blend_vertex_offset(blend, number)));
        let mut point = offsets.fold(position.as_dvec3(), |point, offset| point + offset);
        if let Some(skin) = source.skin_deformers.first() {
            let unbound = node.geometry_to_world;
            let is_bound = number < skin.vertices.len();
            let bones = matrix(&if is_bound { ufbx::get_skin_vertex_matrix(skin, number, &unbound) } else { unbound });
            point = bones.transform_point3(point + shape.origin);
            if let Some(normal) = mesh.normals.get_mut(vertex) {
                let turned = turn_of_normals(DMat3::from_mat4(bones)) * normal.as_dvec3();
                *normal = turned.normalize_or(DVec3::Y).as_vec3();
            }
        }
        if point.as_vec3().is_finite() {
            *position = point.as_vec3();
        }
    }
    Arc::new(mesh)
}
