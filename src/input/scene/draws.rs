//! A scene's draws.

use std::collections::HashSet;

use anyhow::Result;
use glam::DVec4;

use super::Lowering;
use super::names::builtin_named;
use super::programs::ProgramKey;
use super::state::restyled;
use super::syntax::{Style, Uniforms};
use super::track::Form;
use crate::diagnostic::{Place, suggest};
use crate::input::either::Either;
use crate::plan::{Blend, Draw, Equation, Factor, MeshId, Source, State, Uniform, Value};
use crate::world::Animated;

/// A pass's style and then a draw's, each with its place in the file.
pub struct Layers<'a, 'b>(pub &'b [(Style<'a>, Place<'a>)]);

impl<'a> Layers<'a, '_> {
    /// The last value given for `key`, and where.
    fn last<T>(&self, key: &str, get: impl Fn(&Style<'a>) -> Option<T>) -> Option<(T, Place<'a>)> {
        self.0.iter().rev().find_map(|(style, at)| Some((get(style)?, at.key(key))))
    }
}

/// The built-in values that the built-in shaders read.
const BUILT_IN_SHADERS_NEED: [&str; 4] = ["u_model", "u_model_view_projection", "u_world_normal_matrix", "u_eye"];

/// What a draw does to the opacity of its target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Opacity {
    /// Opaque pixels stay so.
    Kept,
    Unknown,
}

impl<'a> Lowering<'a> {
    pub(super) fn draw(&mut self, layers: &Layers<'a, '_>, mesh: MeshId, full_screen: bool) -> Result<(Draw, Opacity)> {
        let shader = layers.last("shader", |style| style.shader);
        let texture = layers.last("texture", |style| style.texture);
        let light = layers.last("light", |style| style.light);
        let (key, at) = match shader {
            Some((shader, at)) => (ProgramKey::Custom { shader, full_screen }, at),
            None => (ProgramKey::Plain { textured: texture.is_some(), lit: light.is_some() }, self.root),
        };
        let is_plain = shader.is_none();
        let usual = if full_screen { State::OVERLAY } else { State::SOLID };
        let state = layers.0.iter().fold(usual, |state, (style, _)| restyled(state, style, is_plain));
        let mut draw = Draw::new(self.program(key, at)?, mesh, state);

        let declared = self.builder.program(draw.program).declared_uniforms().map(|declared| &*declared.name);
        for name in declared.chain(BUILT_IN_SHADERS_NEED) {
            if let Some(Ok(builtin)) = name.strip_prefix("u_").map(builtin_named) {
                draw.uniforms.push(Uniform::new(name.to_owned(), builtin));
            }
        }
        let color = layers.last("color", |style| style.color).map(|(color, at)| color.color(at)).transpose()?;
        let mut is_opaque =
            is_plain && color.as_ref().is_none_or(|color| matches!(color, Animated::Fixed(c) if c.w == 1.0));
        let color = color.unwrap_or(DVec4::ONE.into());
        draw = match self.builder.program(draw.program).declared_uniform("u_color") {
            Some(declared) if declared.type_name == "vec3" => draw.with("u_color", color.map(DVec4::truncate)),
            _ => draw.with("u_color", color),
        };
        if let Some((direction, at)) = light {
            draw.uniforms.push(placed("u_light", direction.vector(at)?.into(), at));
        }
        if let Some((name, at)) = texture {
            let is_used = is_plain || self.builder.program(draw.program).declares("u_texture");
            at.require(is_used, "the shader has no `u_texture`; give the picture to its own sampler under `uniforms`")?;
            let (binding, opaque) = self.picture_named(name, is_plain, at)?;
            draw.uniforms.push(placed("u_texture", binding.into(), at));
            is_opaque &= opaque;
        }
        if let Some((name, spec)) = shader.and_then(|(name, _)| self.scene.shaders.get_key_value(name)) {
            self.add_uniforms(&mut draw, &spec.uniforms, self.root.key("shaders").key(name), true)?;
        }
        for (index, (style, at)) in layers.0.iter().enumerate() {
            // A pass's uniforms may be meant for only some of its draws.
            self.add_uniforms(&mut draw, style.uniforms, *at, index + 1 == layers.0.len())?;
        }
        // A picture that was overridden must not count as sampled.
        let mut later = HashSet::new();
        draw.uniforms = draw.uniforms.into_iter().rev().filter(|uniform| later.insert(uniform.name.clone())).collect();
        let keeps_alpha = |blend: Blend| {
            blend.equation == Equation::Add
                && matches!(blend.alpha, [Factor::One, Factor::OneMinusSrcAlpha | Factor::One])
        };
        let is_kept = !state.color_write || state.blend.map_or(is_opaque, keeps_alpha);
        Ok((draw, if is_kept { Opacity::Kept } else { Opacity::Unknown }))
    }

    fn add_uniforms(&mut self, draw: &mut Draw, uniforms: &Uniforms, at: Place, must_be_used: bool) -> Result<()> {
        for (name, spec) in uniforms {
            let at = at.key("uniforms").key(name);
            let Some(declared) = self.builder.program(draw.program).declared_uniform(name) else {
                if must_be_used {
                    return Err(self.unknown_uniform(std::slice::from_ref(draw), name, at));
                }
                continue;
            };
            let form = if declared.type_name == "vec4" { Form::WithAlpha } else { Form::Written };
            let source = match spec {
                Either::Usual(track) => track.numbers(form, at)?.map(Value).into(),
                Either::Other(text) => self.source_named(text, at)?,
            };
            draw.uniforms.push(placed(name, source, at));
        }
        Ok(())
    }

    /// The error for a uniform that the shaders of `draws` lack.
    pub(super) fn unknown_uniform(&self, draws: &[Draw], name: &str, at: Place) -> anyhow::Error {
        let programs = draws.iter().map(|draw| self.builder.program(draw.program));
        let declared = programs.flat_map(|program| program.declared_uniforms());
        at.error(format!("the shader has no uniform `{name}`; {}", suggest(name, declared.map(|found| &*found.name))))
    }
}

fn placed(name: &str, source: Source, at: Place) -> Uniform {
    Uniform { origin: Some(at.location()), ..Uniform::new(name.to_owned(), source) }
}
