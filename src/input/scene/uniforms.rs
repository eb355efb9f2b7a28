//! A scene's tables of uniforms.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use schemars::JsonSchema;

use super::Lowering;
use super::names::variant_named;
use super::track::{Form, Track};
use crate::diagnostic::{Place, suggest};
use crate::glsl::{DeclaredUniform, variable_of};
use crate::input::either::{Either, OrText};
use crate::plan::{Access, Binding, Draw, Format, Image, Program, Source, Uniform, Value};

/// Numbers, a name, the elements of an array, or the fields of a struct or a block.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "Uniform")]
#[expect(dead_code, reason = "only its schema is used")]
pub enum UniformSchema {
    Numbers(Track),
    /// A texture, a target, a buffer, a camera's property or a built-in value.
    Name(String),
    Elements(Vec<UniformSchema>),
    Fields(BTreeMap<String, UniformSchema>),
}

/// One value in a table of uniforms, under a name such as `lights[2].color`.
pub struct Leaf<'a> {
    pub name: String,
    pub value: OrText<Track, String>,
    pub at: Place<'a>,
}

fn add_leaves<'a>(name: String, at: Place<'a>, leaves: &mut Vec<Leaf<'a>>) -> Result<()> {
    let value = at.value().get_ref();
    if value.is_table() && at.get("per_second").or(at.get("keys")).is_none() {
        at.entries().try_for_each(|(field, at)| add_leaves(format!("{name}.{field}"), at, leaves))
    } else if value.is_array() && !is_numbers(at) {
        at.items().enumerate().try_for_each(|(index, at)| add_leaves(format!("{name}[{index}]"), at, leaves))
    } else {
        leaves.push(Leaf { name, value: at.read()?, at });
        Ok(())
    }
}

fn is_numbers(at: Place) -> bool {
    !at.value().get_ref().is_table() && at.text().is_none_or(|text| text.starts_with('#')) && at.items().all(is_numbers)
}

/// The error for a uniform that `programs` lack.
pub fn unknown_uniform<'p>(programs: impl Iterator<Item = &'p Program>, name: &str, at: Place) -> anyhow::Error {
    let mut declared: Vec<_> = programs.flat_map(Program::declared_uniforms).map(|found| &*found.name).collect();
    declared.sort_unstable();
    declared.dedup();
    // Uniforms share prefixes, and `TextureSize` is no slip for `Texture`.
    let remedy = match declared.iter().any(|it| it.starts_with(name) && it.len() > name.len() + 2) {
        true => format!("the choices are `{}`", declared.join("`, `")),
        false => suggest(name, declared),
    };
    at.error(format!("the shader has no uniform `{name}`; {remedy}"))
}

pub fn placed(name: &str, source: Source, at: Place) -> Uniform {
    Uniform { origin: Some(at.location()), ..Uniform::new(name.to_owned(), source) }
}

impl<'a> Lowering<'a> {
    /// Those of the `uniforms` of the table at `owner`. They are read once, however many draws share them.
    pub(super) fn leaves(&mut self, owner: Place<'a>) -> Result<Rc<[Leaf<'a>]>> {
        if let Some(known) = self.leaves.get(&owner.address()) {
            return Ok(known.clone());
        }
        let (mut leaves, mut entries) = (Vec::new(), owner.get("uniforms").into_iter().flat_map(Place::entries));
        entries.try_for_each(|(name, at)| add_leaves(name.replace(' ', ""), at, &mut leaves))?;
        Ok(self.leaves.entry(owner.address()).or_insert(leaves.into()).clone())
    }

    /// Gives `draw` those of the `uniforms` of `owner` that its shader declares.
    pub(super) fn add_uniforms(&mut self, draw: &mut Draw, owner: Place<'a>, must_be_used: bool) -> Result<()> {
        for &Leaf { ref name, ref value, at } in self.leaves(owner)?.iter() {
            let program = self.builder.program(draw.program);
            if let Some(functions) = program.subroutine(variable_of(name)) {
                let is_array = program.declared_uniform(name).is_some_and(|it| it.length.is_some());
                at.require(!is_array, "an array of subroutines cannot be set; use one uniform for each")?;
                let chosen = at.text().unwrap_or_default();
                let Some(place) = functions.iter().position(|function| function == chosen) else {
                    let remedy = suggest(chosen, functions.iter().map(String::as_str));
                    return Err(at.error(format!("the subroutine `{name}` takes a function's name; {remedy}")));
                };
                draw.uniforms.push(placed(name, (place as u32).into(), at));
                continue;
            }
            let Some((declared, unknown)) = program.reflections().find_map(|stage| stage.field(name)) else {
                if must_be_used {
                    return Err(unknown_uniform([program].into_iter(), name, at));
                }
                continue;
            };
            if let Some(field) = unknown.filter(|_| declared.is_numeric()) {
                let (variable, type_name) = (&declared.name, &declared.type_name);
                let remedy = "to animate it, give `per_second` or `keys`";
                return Err(at.error(format!("`{variable}` is a {type_name}, which has no `{field}`; {remedy}")));
            }
            let declared = declared.clone();
            let form = if declared.type_name == "vec4" { Form::WithAlpha } else { Form::Written };
            let source = match value {
                Either::Usual(track) => track.numbers(form, at)?.map(Value).into(),
                Either::Other(text) => match self.source_named(text, &declared, at)? {
                    Source::Binding(binding) => self.accessed(binding, &declared, at)?.into(),
                    source => source,
                },
            };
            draw.uniforms.push(placed(name, source, at));
        }
        Ok(())
    }

    /// `binding` as the type of its uniform reaches it.
    pub(super) fn accessed(&self, binding: Binding, declared: &DeclaredUniform, at: Place) -> Result<Binding> {
        let (name, current) = (&declared.name, if let Image::Current(id) = binding.image { Some(id) } else { None });
        if declared.type_name.ends_with("2DMS") {
            let has_samples = current.is_some_and(|id| self.builder.attachment(id).samples > 1);
            at.require(
                has_samples,
                format!("`{name}` reads samples; give it a target with `samples`, as this frame drew it"),
            )?;
            return Ok(Binding { access: Access::Multisample, ..binding });
        } else if !declared.is_image() {
            return Ok(binding);
        }
        let is_plain = |id| self.builder.attachment(id).samples == 1;
        let can_store = declared.is_read_only || current.is_some_and(is_plain);
        at.require(can_store, format!("the shader may write to `{name}`; give it a target with one sample"))?;
        let format = self.describe(&binding).format;
        let has_layout =
            !format.has_depth() && format != Format::Srgb8 && (format.channels() != 3 || format == Format::R11g11b10f);
        at.require(has_layout, "an image cannot hold depth, sRGB or three channels; use a format such as \"rgba8\"")?;
        let mut stated =
            declared.qualifiers.iter().filter(|word| variant_named(word).is_ok_and(|it: Format| it != format));
        if let Some(stated) = stated.next() {
            return Err(
                at.error(format!("the shader says that `{name}` is {stated}, and this is not; give it that format"))
            );
        }
        let (access, level) =
            (if declared.is_read_only { Access::Load } else { Access::Store }, binding.level.or(Some(0)));
        Ok(Binding { access, level, ..binding })
    }
}
