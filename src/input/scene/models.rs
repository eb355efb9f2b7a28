//! Model files in a scene's draws.

use std::collections::HashMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat4, Vec2, Vec3};

use super::Lowering;
use super::draws::{Layers, Opacity};
use super::state::restyled;
use crate::diagnostic::Place;
use crate::effect::{lines, shading};
use crate::input::Options;
use crate::input::model::Loaded;
use crate::plan::{Draw, Instance, Pass};
use crate::world::{Animated, Mesh, Part, Topology};

/// A model file, read once however many draws name it.
pub struct SceneModel {
    loaded: Rc<Loaded>,
    /// Its parts, once a draw has wanted them without their materials.
    bare: Option<Arc<Vec<Instance>>>,
}

impl<'a> Lowering<'a> {
    /// A model keeps its own materials unless the draw or its pass gives it a look.
    pub(super) fn model_draws(
        &mut self,
        file: &'a str,
        layers: &Layers<'a, '_>,
        transform: Animated<DMat4>,
        pass: &Pass,
        at: Place,
    ) -> Result<Vec<(Draw, Opacity)>> {
        let path = self.path_of(file);
        let model = match self.models.entry(file) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let loaded = at.blame(
                    Loaded::open(&path, &Options { texture: None, ..self.options.clone() }, self.assets)
                        .map_err(Into::into),
                )?;
                at.require(!loaded.is_preview(), format!("{file} has no mesh to draw; export it with its meshes"))?;
                entry.insert(SceneModel { loaded: Rc::new(loaded), bare: None })
            }
        };
        let loaded = model.loaded.clone();
        if let Some(&color) = pass.target.color.first().filter(|_| !layers.0.iter().any(|(style, _)| style.has_look()))
        {
            let camera = pass.camera.clone().ok_or_else(|| at.error("a model's materials need a camera; add one"))?;
            let linear = self.builder.attachment(color).format.is_linear();
            let viewport = pass.viewport.map_or(self.builder.size_of(color), |viewport| viewport.size);
            let staging = loaded.staged_in_pass(transform, camera, (viewport, pass.phase), self.options);
            let scene = at.blame(loaded.scene(&mut self.builder, staging, self.options, self.assets))?;
            let mut draws = shading::forward_draws(&mut self.builder, &scene, viewport, linear);
            let model_lines = loaded.lines(&mut self.builder, &scene, &self.options.model);
            draws.extend(lines::forward_draws(&mut self.builder, &model_lines, color, viewport.longest_side()));
            let restyle = |draw: Draw| {
                let state = layers.0.iter().fold(draw.state, |state, (style, _)| restyled(state, style, true));
                (Draw { state, ..draw }, Opacity::Unknown)
            };
            return Ok(draws.into_iter().map(restyle).collect());
        }
        let instances = model.bare.get_or_insert_with(|| {
            let mut meshes = HashMap::new();
            let instance = |Part { mesh, transform, .. }: &Part| {
                let add = || self.builder.add_mesh(mesh.clone().map(|mesh| as_a_shape(&mesh)));
                Instance::new(*meshes.entry(mesh.address()).or_insert_with(add), transform.clone())
            };
            Arc::new(loaded.parts().iter().map(instance).collect())
        });
        let instances = instances.clone();
        let (draw, opacity) = self.draw(layers, instances[0].mesh, false)?;
        Ok(vec![(Draw { instances, transform, ..draw }, opacity)])
    }
}

/// A model's mesh as scene shaders expect one: v = 0 at the bottom, and normals on every triangle.
fn as_a_shape(source: &Mesh) -> Arc<Mesh> {
    let mut mesh = source.clone();
    mesh.uvs.iter_mut().flatten().for_each(|uv| *uv = Vec2::new(uv.x, 1.0 - uv.y));
    if mesh.topology == Topology::Triangles && mesh.normals.is_empty() {
        if !mesh.indices.is_empty() {
            mesh = mesh.picked(&mesh.indices);
        }
        let facing = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize_or(Vec3::Z); 3];
        mesh.normals = mesh.positions.as_chunks().0.iter().flat_map(facing).collect();
        mesh.normals.resize(mesh.positions.len(), Vec3::Z);
    }
    Arc::new(mesh)
}
