//! Matches a draw with what its compiled program takes, and issues it.

use std::rc::Rc;

use anyhow::Result;
use glam::DMat4;

use super::attachments::Attachments;
use super::builtins::Builtins;
use super::tiling::Placement;
use super::uploads::Uploads;
use crate::diagnostic::{error_at, suggest};
use crate::gl::{self, UniformKind, UniformSlot};
use crate::glsl::{TILE_ORIGIN, TILE_TRANSFORM, variable_of};
use crate::plan::{self, Attribute, Builtin, Draw, Image, Instance, Plan, Source, Uniform, Value};
use crate::world::Animated;

/// How many instances' data is uploaded together.
const INSTANCES_PER_UPLOAD: usize = 4096;

/// A compiled program, and the vertex data that each of its inputs takes.
#[derive(Clone)]
pub struct Linked {
    pub program: Rc<gl::Program>,
    pub inputs: Rc<[(u32, Attribute)]>,
}

impl Linked {
    pub fn new(program: Rc<gl::Program>, source: &plan::Program) -> Result<Self> {
        let bound = source.attributes.iter().map(|(name, attribute)| (name.as_str(), *attribute));
        let known: Vec<_> = bound.chain(Attribute::STANDARD_NAMES).collect();
        let input = |(name, location): &(String, u32)| match known.iter().find(|(known, _)| known == name) {
            Some(&(_, attribute)) => Ok((*location, attribute)),
            None => {
                let remedy = "under its shader's `attributes`, bind it to position, normal, tangent, color or uv";
                Err(source.error(&format!("the attribute `{name}` has no data; {remedy}")))
            }
        };
        Ok(Self { inputs: program.inputs.iter().map(input).collect::<Result<_>>()?, program })
    }
}

/// Issues a pass's draws in order, and then the instances of its sorted ones from back to front.
pub fn issue_all(
    (draws, ready): (&[Draw], &[ReadyDraw]),
    builtins: &Builtins,
    placement: &Placement,
    attachments: &Attachments,
    uploads: &mut Uploads,
) {
    let (time, mut queue) = (builtins.instant.time, Vec::new());
    let transforms: Vec<_> = draws.iter().map(|draw| draw.transform.at(time)).collect();
    for (number, draw) in draws.iter().enumerate() {
        let to_view = builtins.view * transforms[number];
        let view_z = |it: &Instance| to_view.row(2).dot(it.transform.at(time) * it.centre.as_dvec3().extend(1.0));
        let nearness = |instance| if draw.is_sorted { view_z(instance) } else { f64::NEG_INFINITY };
        queue.extend(draw.instances.iter().map(|instance| (nearness(instance), number, instance)));
    }
    queue.sort_by(|a, b| a.0.total_cmp(&b.0));
    uploads.vertices.pending_corners = 0;
    for of_one_draw in queue.chunk_by(|a, b| a.1 == b.1) {
        let number = of_one_draw[0].1;
        let (draw, ready, transform) = (&draws[number], &ready[number], transforms[number]);
        for chunk in of_one_draw.chunks(if ready.is_instanced() { INSTANCES_PER_UPLOAD } else { 1 }) {
            let placed: Vec<_> = chunk.iter().map(|&(.., it)| (it, transform * it.transform.at(time))).collect();
            ready.bind(placed[0].1, builtins, placement, attachments, uploads);
            ready.issue(draw, &placed, builtins, uploads);
        }
    }
}

pub struct ReadyDraw {
    linked: Linked,
    /// One for each of the program's uniforms.
    feeds: Vec<Feed>,
}

enum Feed {
    /// Set all the same, because another draw may have changed it.
    Initial,
    Value(Animated<Value>),
    Builtin(Builtin, usize),
    TileTransform,
    TileOrigin,
    Image(u32, Image, Rc<gl::Sampler>),
}

impl ReadyDraw {
    pub fn new(draw: &Draw, linked: &Linked, plan: &Plan, uploads: &mut Uploads) -> Result<Self> {
        let source = &plan.resources.programs[draw.program.0];
        let feed = |slot: &UniformSlot| match (draw.uniforms.iter().rfind(|given| given.name == slot.name), slot.kind) {
            (Some(uniform), _) => Feed::new(slot, uniform, plan, uploads),
            (None, _) if slot.name == TILE_TRANSFORM => Ok(Feed::TileTransform),
            (None, _) if slot.name == TILE_ORIGIN => Ok(Feed::TileOrigin),
            (None, UniformKind::Numbers { .. }) => Ok(Feed::Initial),
            (None, UniformKind::Sampler { .. }) => {
                let fault = format!("the sampler `{}` has no picture; give it a texture or a target", slot.name);
                Err(source.error(&fault))
            }
        };
        if !source.is_built_in() {
            draw.uniforms
                .iter()
                .try_for_each(|uniform| check_reaches_a_slot(uniform, source, &linked.program.uniforms))?;
        }
        let feeds = linked.program.uniforms.iter().map(feed).collect::<Result<_>>()?;
        Ok(Self { linked: linked.clone(), feeds })
    }

    /// Whether each instance's transform is vertex data. Otherwise it is in uniforms, and takes a GL call of its own.
    fn is_instanced(&self) -> bool {
        self.linked.inputs.iter().any(|(_, attribute)| matches!(attribute, Attribute::InstanceRow(_)))
    }

    fn bind(
        &self,
        model: DMat4,
        builtins: &Builtins,
        placement: &Placement,
        attachments: &Attachments,
        uploads: &Uploads,
    ) {
        let program = &self.linked.program;
        program.bind();
        for (slot, feed) in program.uniforms.iter().zip(&self.feeds) {
            match feed {
                Feed::Initial => program.set(slot, &slot.initial),
                Feed::Value(Animated::Fixed(value)) => program.set(slot, &value.0),
                Feed::Value(value) => program.set(slot, &value.at(builtins.instant.time).0),
                Feed::Builtin(builtin, components) => {
                    program.set(slot, &builtins.value(*builtin, model, *components).0)
                }
                Feed::TileTransform => program.set(slot, &placement.transform.to_array()),
                Feed::TileOrigin => program.set(slot, &placement.origin.to_array()),
                Feed::Image(unit, Image::Texture(id), sampler) => uploads.texture(*id).bind(*unit, sampler),
                Feed::Image(unit, Image::Current(id), sampler) => attachments.current(*id).bind(*unit, sampler),
                Feed::Image(unit, Image::Previous(id), sampler) => attachments.previous(*id).bind(*unit, sampler),
            }
        }
    }

    /// Draws instances, each under its model matrix. A run that shares a mesh and a winding takes one GL call.
    fn issue(&self, draw: &Draw, placed: &[(&Instance, DMat4)], builtins: &Builtins, uploads: &mut Uploads) {
        let data_and_key = |&(instance, model): &(&Instance, DMat4)| {
            let (model_view, [color, factors]) = (builtins.view * model, instance.factors);
            let [x, y, z] = [0, 1, 2].map(|row| model_view.row(row).as_vec4().to_array());
            ([x, y, z, color, factors], (instance.mesh, model_view.determinant() < 0.0))
        };
        let (data, keys): (Vec<gl::InstanceData>, Vec<_>) = placed.iter().map(data_and_key).unzip();
        if self.is_instanced() {
            uploads.vertices.set_instances(&data);
        }
        let (state, mut first) = (draw.state_at(builtins.instant.time), 0);
        for run in keys.chunk_by(PartialEq::eq) {
            let (mesh, is_mirrored) = run[0];
            if first == 0 || is_mirrored != keys[first - 1].1 {
                uploads.context.apply(&state, is_mirrored);
            }
            let (mesh, vertices) = uploads.posed(mesh, builtins.instant.time);
            vertices.draw(mesh, &self.linked.inputs, first..first + run.len(), draw.copies);
            first += run.len();
        }
    }
}

impl Feed {
    fn new(slot: &UniformSlot, uniform: &Uniform, plan: &Plan, uploads: &mut Uploads) -> Result<Self> {
        let mismatch = |given: &str, remedy: &str| {
            let UniformSlot { name, type_name, .. } = slot;
            let brackets = if matches!(slot.kind, UniformKind::Numbers { array: true, .. }) { "[]" } else { "" };
            let message =
                format!("the uniform `{name}` has the type {type_name}{brackets}, but is given {given}; {remedy}");
            Err(error_at(uniform.origin.as_ref(), message))
        };
        match (slot.kind, &uniform.source) {
            (UniformKind::Sampler { unit, cube, shadow }, Source::Binding(binding)) => {
                let (is_cube, format) = match binding.image {
                    Image::Texture(id) => (plan.resources.textures[id.0].cube, plan.resources.textures[id.0].format),
                    Image::Current(id) | Image::Previous(id) => {
                        (plan.attachment(id).extent.is_cube(), plan.attachment(id).format)
                    }
                };
                if is_cube != cube {
                    return mismatch(if is_cube { "a cube map" } else { "a flat picture" }, "change one of them");
                } else if shadow && !format.has_depth() {
                    return mismatch("colours", "give it a target's depth, as `NAME.depth`");
                }
                Ok(Self::Image(unit, binding.image, uploads.prepare(plan, binding, shadow)?))
            }
            (UniformKind::Sampler { .. }, _) => mismatch("numbers", "give it the name of a texture or a target"),
            (UniformKind::Numbers { .. }, Source::Binding(_)) => mismatch("a picture", "make it a sampler2D"),
            (UniformKind::Numbers { components, .. }, &Source::Builtin(builtin)) => {
                match miscounted(slot, &Builtins::default().value(builtin, DMat4::IDENTITY, components)) {
                    Some(given) => mismatch(&given, "change its type, or rename it"),
                    None => Ok(Self::Builtin(builtin, components)),
                }
            }
            (UniformKind::Numbers { whole, .. }, Source::Value(value)) => {
                let first = value.at(plan.timeline.origin);
                if let Some(given) = miscounted(slot, &first) {
                    return mismatch(&given, &format!("give it {}", slot.initial.len()));
                } else if whole && value.is_fixed() && first.0.iter().any(|number| number.fract() != 0.0) {
                    return mismatch("a fraction", "give it whole numbers");
                }
                Ok(Self::Value(value.clone()))
            }
        }
    }
}

/// Refuses a name that misses within an array or a struct, since its value would be lost.
fn check_reaches_a_slot(uniform: &Uniform, source: &plan::Program, slots: &[UniformSlot]) -> Result<()> {
    let name = &*uniform.name;
    if slots.iter().any(|slot| slot.name == name) {
        return Ok(());
    }
    let parts: Vec<_> =
        slots.iter().map(|slot| &*slot.name).filter(|slot| variable_of(slot) == variable_of(name)).collect();
    let is_within =
        |inner: &str, outer: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']));
    // A field that is spelt right may only have been dropped as unused.
    let is_spelt_right = name.split('.').all(|field| source.vertex.mentions(field) || source.fragment.mentions(field));
    if parts.is_empty() || is_spelt_right && !parts.iter().any(|part| is_within(part, name) || is_within(name, part)) {
        return Ok(());
    }
    let rule = "an array is set whole, and a struct field by field";
    Err(error_at(uniform.origin.as_ref(), format!("`{name}` cannot be set: {rule}; {}", suggest(name, parts))))
}

/// What `value` is, if it has the wrong number of components for `slot`.
fn miscounted(slot: &UniformSlot, value: &Value) -> Option<String> {
    let (given, needed) = (value.0.len(), slot.initial.len());
    let fits = match slot.kind {
        // The compiler may have shortened an array to the part that is used.
        UniformKind::Numbers { components, array: true, .. } => given >= needed && given % components == 0,
        // A colour without its alpha.
        _ if slot.type_name == "vec4" => matches!(given, 3 | 4),
        _ => given == needed,
    };
    (!fits).then(|| if given == 1 { "1 number".to_owned() } else { format!("{given} numbers") })
}
