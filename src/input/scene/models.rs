//! Model files in a scene's draws.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat4, Vec2};

use super::Lowering;
use super::attributes::Needs;
use super::draws::{Layers, Opacity};
use super::parts::CurrentPart;
use super::state::restyled;
use crate::diagnostic::Place;
use crate::effect::{lines, shading};
use crate::input::Options;
use crate::input::model::Loaded;
use crate::plan::{Draw, Instance, Pass, State};
use crate::world::{Animated, Mesh, Part};

/// A model file, read once however many draws name it.
pub struct SceneModel {
    loaded: Rc<Loaded>,
    /// Its parts, in each form that a draw has wanted them in without their materials.
    bare: HashMap<Needs, Arc<Vec<Instance>>>,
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
                entry.insert(SceneModel { loaded: Rc::new(loaded), bare: HashMap::new() })
            }
        };
        let loaded = model.loaded.clone();
        if let Some(&color) = pass.target.color.first().filter(|_| !layers.0.iter().any(|(style, _)| style.has_look()))
        {
            let camera = pass.camera.clone().ok_or_else(|| at.error("a model's materials need a camera; add one"))?;
            let linear = self.builder.attachment(color).format.is_linear();
            let viewport = self.current.viewport;
            let staging = loaded.staged_in_pass(transform, camera, (viewport, pass.phase), self.options);
            let scene = at.blame(loaded.scene(&mut self.builder, staging, self.options, self.assets))?;
            let mut draws = shading::forward_draws(&mut self.builder, &scene, viewport, linear);
            let model_lines = loaded.lines(&mut self.builder, &scene, &self.options.model);
            draws.extend(lines::forward_draws(&mut self.builder, &model_lines, color, viewport.longest_side()));
            let mut plain = Draw::instanced(self.program_of(layers)?, Arc::default(), State::SOLID);
            self.add_attributes(&mut plain, layers)?;
            at.require(
                plain.primitive.is_none(),
                "a model's materials keep its primitives; give the draw a `shader` or a `color`",
            )?;
            let copies = plain.copies;
            let restyle = |draw: Draw| {
                let state = layers.0.iter().fold(draw.state, |state, (style, _)| restyled(state, style, true));
                (Draw { state, copies, ..draw }, Opacity::Unknown)
            };
            return Ok(draws.into_iter().map(restyle).collect());
        }
        let parts = &loaded.model().parts;
        // A draw is made for the first part, and for others only if its uniforms depend on the part.
        let mut draw_of = |part: usize| {
            self.current.part = Some(CurrentPart { model: loaded.clone(), part, is_read: false });
            let (mut draw, opacity) = self.draw(layers)?;
            let needs = self.add_attributes(&mut draw, layers)?;
            let is_shared = self.current.part.take().is_none_or(|current| !current.is_read);
            anyhow::Ok((Draw { transform: transform.clone(), ..draw }, opacity, needs, is_shared))
        };
        let (first, opacity, needs, is_shared) = draw_of(0)?;
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, part) in parts.iter().enumerate().filter(|_| !is_shared) {
            groups.entry((part.skin.as_ref().map(|_| index), part.material)).or_default().push(index);
        }
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort();
        let draws = groups.iter().map(|group| Ok(draw_of(group[0])?.0)).collect::<Result<Vec<_>>>()?;
        let has_skin = parts.iter().any(|part| part.skin.is_some());
        at.require(
            has_skin || !needs.skin,
            format!(
                "the shader reads joints or weights, and {file} has no skin; give them constants under `attributes`"
            ),
        )?;
        let instances = self.bare_parts(file, needs);
        if is_shared {
            return Ok(vec![(Draw { instances, ..first }, opacity)]);
        }
        let own = |group: &Vec<usize>| Arc::new(group.iter().map(|&index| instances[index].clone()).collect());
        Ok(groups.iter().zip(draws).map(|(group, draw)| (Draw { instances: own(group), ..draw }, opacity)).collect())
    }

    fn bare_parts(&mut self, file: &str, needs: Needs) -> Arc<Vec<Instance>> {
        let needs = Needs { positions: true, normals: true, ..needs };
        let Some(SceneModel { loaded, bare }) = self.models.get_mut(file) else { return Arc::default() };
        let mut meshes = HashMap::new();
        let instance = |Part { mesh, transform, skin, .. }: &Part| {
            let mesh = skin.as_ref().filter(|_| needs.skin).map_or(mesh, |skin| &skin.unskinned);
            let add = || self.builder.add_mesh(mesh.clone().map(move |mesh| as_a_shape(&mesh, needs)));
            Instance::new(*meshes.entry(mesh.address()).or_insert_with(add), transform.clone())
        };
        bare.entry(needs).or_insert_with(|| Arc::new(loaded.model().parts.iter().map(instance).collect())).clone()
    }
}

/// A model's mesh as scene shaders expect one, with v = 0 at the bottom.
fn as_a_shape(source: &Mesh, needs: Needs) -> Arc<Mesh> {
    let mut mesh = source.clone();
    mesh.uvs.iter_mut().flatten().for_each(|uv| *uv = Vec2::new(uv.x, 1.0 - uv.y));
    if needs.skin && mesh.joints.is_empty() {
        (0..mesh.positions.len()).for_each(|_| mesh.push_influences(std::iter::empty()));
    }
    needs.supply(&mut mesh);
    Arc::new(mesh)
}
