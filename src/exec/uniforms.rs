//! Matches a draw's uniforms with those of its compiled program.
//!
//! One rule holds for numbers and pictures: a name may pick any element or field, and may start with its block.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::{Error, Result};
use glam::DMat4;

use super::builtins::Builtins;
use super::uploads::Uploads;
use crate::diagnostic::{error_at, suggest};
use crate::gl::{self, UniformKind, UniformSlot};
use crate::glsl::{TILE_ORIGIN, TILE_TRANSFORM, variable_of};
use crate::plan::{Access, Binding, BufferId, Builtin, Draw, Image, Plan, Program, Scalar, Source, Uniform, Value};
use crate::world::Animated;

/// What one slot gets.
pub enum Feed {
    /// Each part goes over the slot's initial numbers, which are set all the same because another draw may have
    /// changed them.
    Numbers(Vec<Part>),
    TileTransform,
    TileOrigin,
    Sampler(u32, Binding, Rc<gl::Sampler>),
    Image(u32, Binding),
    Buffer(u32, BufferId),
    Unread,
}

/// Some of a slot's numbers.
pub struct Part {
    start: usize,
    /// How many it gives.
    count: usize,
    source: Numbers,
}

enum Numbers {
    Value(Animated<Value>),
    /// With the components of its type.
    Builtin(Builtin, usize),
}

impl Part {
    /// Writes its numbers for a draw with this `model` matrix.
    pub fn write(&self, all: &mut [f64], builtins: &Builtins, model: DMat4) {
        let Value(numbers) = match &self.source {
            Numbers::Value(value) => value.at(builtins.instant.time),
            Numbers::Builtin(builtin, components) => builtins.value(*builtin, model, *components),
        };
        // A colour may come without its alpha.
        let padded = numbers.into_iter().chain([1.0]).take(self.count);
        all.iter_mut().skip(self.start).zip(padded).for_each(|(to, from)| *to = from);
    }
}

pub struct Matcher<'a> {
    pub plan: &'a Plan,
    pub draw: &'a Draw,
    pub program: &'a Program,
    pub slots: &'a [UniformSlot],
}

impl Matcher<'_> {
    /// One for each slot. What is left at zero is added to `warnings`.
    pub fn feeds(&self, uploads: &mut Uploads, warnings: &mut BTreeSet<String>) -> Result<Vec<Feed>> {
        if !self.program.is_built_in() {
            self.draw.uniforms.iter().try_for_each(|uniform| self.check_reaches_a_slot(uniform))?;
        }
        self.slots.iter().map(|slot| self.feed(slot, uploads, warnings)).collect()
    }

    /// `name` without the block of `slot`, by that block's own name or its instance's.
    fn in_block<'n>(&self, name: &'n str, slot: &UniformSlot) -> &'n str {
        let Some((block, (head, member))) = slot.block.as_ref().zip(name.split_once('.')) else { return name };
        let mut declared = self.program.reflections().flat_map(|stage| &stage.blocks);
        let is_instance = declared.any(|it| it.name == *block && it.instance.as_deref() == Some(head));
        if head == block || is_instance { member } else { name }
    }

    /// If `uniform` is for `slot`, the element of it that it picks, if any.
    fn aim(&self, uniform: &Uniform, slot: &UniformSlot) -> Option<Option<usize>> {
        let name = self.in_block(&uniform.name, slot);
        match (name.strip_prefix(&slot.name), slot.kind) {
            (Some(""), _) => Some(None),
            (Some(rest), UniformKind::Numbers { array: true, .. }) => {
                rest.strip_prefix('[')?.strip_suffix(']')?.parse().ok().map(Some)
            }
            (_, UniformKind::StorageBlock { .. }) => {
                let mut declared = self.program.reflections().flat_map(|stage| &stage.blocks);
                declared.any(|it| it.name == slot.name && it.instance.as_deref() == Some(name)).then_some(None)
            }
            _ => None,
        }
    }

    fn feed(&self, slot: &UniformSlot, uploads: &mut Uploads, warnings: &mut BTreeSet<String>) -> Result<Feed> {
        let mut given = self.draw.uniforms.iter().filter_map(|uniform| Some((uniform, self.aim(uniform, slot)?)));
        let UniformKind::Numbers { numeric, array } = slot.kind else {
            if let Some((uniform, _)) = given.next_back() {
                return self.resource(slot, uniform, uploads);
            }
            let sibling = self.excuse(&slot.name, slot, warnings)?;
            return sibling.map_or(Ok(Feed::Unread), |uniform| self.resource(slot, uniform, uploads));
        };
        let parts: Vec<_> = given.map(|(uniform, element)| self.part(slot, uniform, element)).collect::<Result<_>>()?;
        match &*slot.name {
            TILE_TRANSFORM => return Ok(Feed::TileTransform),
            TILE_ORIGIN => return Ok(Feed::TileOrigin),
            _ => {}
        }
        if parts.is_empty() && self.program.subroutine(&slot.name).is_some() {
            let (label, name, remedy) = (&self.program.label, &slot.name, "give it a function's name under `uniforms`");
            warnings
                .insert(format!("{label}: the subroutine `{name}` has no value, so the driver picks one; {remedy}"));
            return Ok(Feed::Numbers(parts));
        }
        let has_initializer = || self.program.declared_uniform(&slot.name).is_none_or(|it| it.has_initializer);
        if self.program.reports_unset && !has_initializer() {
            let starts = (0..slot.initial.len()).step_by(numeric.components()).enumerate();
            let is_given = |at| parts.iter().any(|part| (part.start..part.start + part.count).contains(&at));
            for (element, _) in starts.filter(|&(_, at)| !is_given(at)) {
                let name = if array && !parts.is_empty() { &format!("{}[{element}]", slot.name) } else { &slot.name };
                self.excuse(name, slot, warnings)?;
            }
        }
        Ok(Feed::Numbers(parts))
    }

    /// Refuses to leave `name` without a value, unless the shader may never read it. If that is because it indexes an
    /// array by a variable, returns what another element is given.
    fn excuse(&self, name: &str, slot: &UniformSlot, warnings: &mut BTreeSet<String>) -> Result<Option<&Uniform>> {
        let (program, path) = (self.program, without_indices(name));
        let is_block = matches!(slot.kind, UniformKind::StorageBlock { .. });
        if !is_block && program.declares(name) && !path.split('.').all(|field| program.uses(field)) {
            return Ok(None);
        }
        let mut named = program.reflections().flat_map(|stage| &stage.elements);
        let is_named = named.any(|path| path == name || is_within(path, name) || is_within(name, path));
        let sibling = self.draw.uniforms.iter().find(|it| without_indices(self.in_block(&it.name, slot)) == path);
        if sibling.is_some() && !is_named {
            let variable = variable_of(name);
            if program.reflections().any(|stage| stage.indexed.contains(variable)) {
                let rest = if slot.initial.is_empty() { "repeat the first" } else { "are zero" };
                warnings.insert(format!(
                    "{}: only some elements of `{variable}` are given; the rest {rest}",
                    program.label
                ));
            }
            return Ok(sibling);
        }
        // Engines rely on GL's zeros here, and so do scene files of the first release.
        if matches!(slot.kind, UniformKind::Numbers { .. }) && slot.block.is_none() && name == slot.name {
            let label = &program.label;
            warnings
                .insert(format!("{label}: the uniform `{name}` has no value, so it is zero; set it under `uniforms`"));
            return Ok(None);
        }
        Err(program.error(&match slot.kind {
            UniformKind::Numbers { .. } => format!("the uniform `{name}` has no value; set it under `uniforms`"),
            UniformKind::Sampler { .. } => format!("the sampler `{name}` has no picture; give it a texture or a target"),
            UniformKind::Image { .. } => format!("the image `{name}` has no picture; give it a target under `uniforms`"),
            UniformKind::StorageBlock { .. } => {
                format!("the storage block `{name}` has no buffer; in a scene file, give it one of [buffers] under `uniforms`")
            }
        }))
    }

    fn part(&self, slot: &UniformSlot, uniform: &Uniform, element: Option<usize>) -> Result<Part> {
        let UniformKind::Numbers { numeric, array } = slot.kind else { unreachable!("only numbers have parts") };
        let components = numeric.components();
        let (first, source) = match &uniform.source {
            &Source::Builtin(builtin) => {
                (Builtins::default().value(builtin, DMat4::IDENTITY, components), Numbers::Builtin(builtin, components))
            }
            Source::Value(value) => (value.at(self.plan.timeline.origin), Numbers::Value(value.clone())),
            Source::Binding(_) => return Err(mismatch(slot, uniform, "a picture", "make it a sampler2D")),
            Source::Buffer { .. } => return Err(mismatch(slot, uniform, "a buffer", "give it numbers")),
        };
        let count = if slot.type_name == "vec4" && first.0.len() == 3 { 4 } else { first.0.len() };
        let is_list = array && element.is_none();
        let start = element.unwrap_or(0).saturating_mul(components);
        if !if is_list { count > 0 && count % components == 0 } else { count == components } {
            let given = if count == 1 { "1 number".to_owned() } else { format!("{} numbers", first.0.len()) };
            let remedy = match source {
                Numbers::Builtin(..) => "change its type, or rename it".to_owned(),
                _ if is_list => format!("give it {}", slot.initial.len()),
                _ => format!("give it {components}"),
            };
            return Err(mismatch(slot, uniform, &given, &remedy));
        }
        let is_fixed = matches!(source, Numbers::Value(Animated::Fixed(_)));
        if numeric.scalar != Scalar::Float && is_fixed && first.0.iter().any(|number| number.fract() != 0.0) {
            return Err(mismatch(slot, uniform, "a fraction", "give it whole numbers"));
        }
        Ok(Part { start: start.min(slot.initial.len()), count, source })
    }

    /// For a slot that takes no numbers.
    fn resource(&self, slot: &UniformSlot, uniform: &Uniform, uploads: &mut Uploads) -> Result<Feed> {
        let binding = match (slot.kind, &uniform.source) {
            (UniformKind::StorageBlock { binding, min_bytes }, &Source::Buffer { id, .. }) => {
                let size = self.plan.resources.buffers[id.0].size;
                // Drivers round a block up to a whole vector.
                if size.next_multiple_of(16) < min_bytes {
                    return Err(mismatch(
                        slot,
                        uniform,
                        &format!("{size} bytes"),
                        &format!("give it {min_bytes} or more"),
                    ));
                }
                return Ok(Feed::Buffer(binding, id));
            }
            (UniformKind::StorageBlock { .. }, _) => {
                return Err(mismatch(slot, uniform, "something else", "give it a name under [buffers]"));
            }
            (_, Source::Binding(binding)) => binding,
            _ => return Err(mismatch(slot, uniform, "no picture", "give it the name of a texture or a target")),
        };
        let (dimension, format) = match binding.image {
            Image::Texture(id) => {
                (self.plan.resources.textures[id.0].dimension, self.plan.resources.textures[id.0].format)
            }
            Image::Current(id) | Image::Previous(id) => {
                (self.plan.attachment(id).dimension, self.plan.attachment(id).format)
            }
        };
        let shape = if binding.access == Access::Multisample { "2DMS" } else { dimension.suffix() };
        let family = if matches!(binding.access, Access::Load | Access::Store) { "image" } else { "sampler" };
        let (needed, is_shadow) =
            (format!("{}{family}{shape}", format.scalar().prefix()), slot.type_name.ends_with("Shadow"));
        if slot.type_name.trim_end_matches("Shadow") != needed {
            return Err(mismatch(slot, uniform, &format!("a picture that needs a {needed}"), "change one of them"));
        } else if is_shadow && !format.has_depth() {
            return Err(mismatch(slot, uniform, "colours", "give it a target's depth, as `NAME.depth`"));
        }
        let sampler = uploads.prepare(self.plan, binding, is_shadow)?;
        Ok(match slot.kind {
            UniformKind::Sampler { unit } => Feed::Sampler(unit, *binding, sampler),
            UniformKind::Image { unit } => Feed::Image(unit, *binding),
            _ => Feed::Unread,
        })
    }

    /// Refuses a name that misses within an array, a struct or a block, since its value would be lost.
    fn check_reaches_a_slot(&self, uniform: &Uniform) -> Result<()> {
        let (name, program) = (&*uniform.name, self.program);
        let fault =
            |message: String| Err(error_at(uniform.origin.as_ref(), format!("`{name}` cannot be set: {message}")));
        let index =
            name[variable_of(name).len()..].strip_prefix('[').and_then(|rest| rest.split(']').next()?.parse().ok());
        let declared = program.declared_uniform(name);
        if let Some((index, length)) = index.zip(declared.and_then(|it| it.length))
            && length <= index
        {
            return fault(format!("the array has {length} elements, counted from 0"));
        }
        if self.slots.iter().any(|slot| self.aim(uniform, slot).is_some()) {
            return Ok(());
        }
        let is_related = |slot: &&UniformSlot| {
            variable_of(self.in_block(name, slot)) == variable_of(&slot.name)
                || slot.block.is_some() && declared.is_some_and(|it| it.type_name == "uniform")
        };
        let related: Vec<_> = self.slots.iter().filter(is_related).collect();
        let is_nested = |slot: &&UniformSlot| {
            let name = self.in_block(name, slot);
            is_within(&slot.name, name) || is_within(name, &slot.name)
        };
        // A field that is spelt right may only have been dropped as unused.
        let is_spelt_right = name.split('.').all(|field| program.stages.iter().any(|stage| stage.mentions(field)));
        if related.is_empty() || is_spelt_right && !related.iter().any(is_nested) {
            return Ok(());
        }
        fault(format!(
            "it is no element or field that takes a value; {}",
            suggest(name, related.iter().map(|it| &*it.name))
        ))
    }
}

fn mismatch(slot: &UniformSlot, uniform: &Uniform, given: &str, remedy: &str) -> Error {
    let (name, type_name) = (&uniform.name, slot.type_name);
    let is_array = matches!(slot.kind, UniformKind::Numbers { array: true, .. }) && !name.ends_with(']');
    let brackets = if is_array { "[]" } else { "" };
    let message = format!("the uniform `{name}` has the type {type_name}{brackets}, but is given {given}; {remedy}");
    error_at(uniform.origin.as_ref(), message)
}

fn is_within(inner: &str, outer: &str) -> bool {
    inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']))
}

/// `lights.color` for `lights[2].color`.
fn without_indices(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}
