//! How a scene's draws look: their programs, state and uniforms.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use glam::DVec4;

use super::Lowering;
use super::names::{PictureInfo, variant_named};
use super::programs::ProgramKey;
use super::state::restyled;
use super::syntax::Style;
use super::uniforms::placed;
use crate::diagnostic::Place;
use crate::glsl::Stage;
use crate::input::shader::{ToyVariant, is_toy, toy_uniforms};
use crate::plan::{Access, Binding, Blend, Builtin, Draw, Equation, Factor, ProgramId, Source, State, Uniform};
use crate::world::Animated;

/// A pass's style and then a draw's, each with its place in the file. A pass with no draws has only its own.
pub struct Layers<'a, 'b>(pub &'b [(Style<'a>, Place<'a>)]);

impl<'a> Layers<'a, '_> {
    /// The last value given for `key`, and where.
    pub fn last<T>(&self, key: &str, get: impl Fn(&Style<'a>) -> Option<T>) -> Option<(T, Place<'a>)> {
        self.0.iter().rev().find_map(|(style, at)| Some((get(style)?, at.key(key))))
    }

    /// The place of the draw, or of a pass that has none.
    pub fn own(&self) -> Place<'a> {
        self.0[self.0.len() - 1].1
    }

    pub fn is_covering(&self) -> bool {
        self.0.len() == 1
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
    /// The tables whose `uniforms` and `attributes` a draw takes, the weakest first. Those that are for it alone must
    /// all be used, while those of the scene and of a pass may be meant for other draws.
    pub(super) fn owners(&self, layers: &Layers<'a, '_>) -> Vec<(Place<'a>, bool)> {
        let shader = layers.last("shader", |style| style.shader).and_then(|(shader, _)| self.named_shader(shader));
        let styles = layers.0.iter().enumerate().map(|(index, (_, at))| (*at, index + 1 == layers.0.len()));
        [(self.root, false)].into_iter().chain(shader.map(|(_, at)| (at, true))).chain(styles).collect()
    }

    pub(super) fn program_of(&mut self, layers: &Layers<'a, '_>) -> Result<ProgramId> {
        let Some((shader, at)) = layers.last("shader", |style| style.shader) else {
            let has = |get: fn(&Style) -> bool| layers.0.iter().any(|(style, _)| get(style));
            let (textured, lit) = (has(|style| style.texture.is_some()), has(|style| style.light.is_some()));
            return self.program(ProgramKey::Plain { textured, lit }, self.root);
        };
        let key = |toy| ProgramKey::Custom { shader, full_screen: layers.is_covering(), toy };
        let usual = self.program(key(ToyVariant::default()), at)?;
        if !is_toy(self.builder.program(usual)) {
            return Ok(usual);
        }
        let sampler =
            |info: PictureInfo| format!("{}sampler{}", info.format.scalar().prefix(), info.dimension.suffix());
        let samplers = self.channels(layers).map(|channel| channel.map(sampler));
        self.program(key(ToyVariant { is_opaque: self.ignores_toy_alpha(layers), samplers }), at)
    }

    fn ignores_toy_alpha(&self, layers: &Layers<'a, '_>) -> bool {
        self.current.is_output && layers.last("blend", |style| style.blend).is_none()
    }

    /// The pictures of a `mainImage` shader's channels. A name that is no picture is refused later.
    fn channels(&mut self, layers: &Layers<'a, '_>) -> [Option<PictureInfo>; 4] {
        let owners = self.owners(layers);
        std::array::from_fn(|number| {
            let mut given = owners.iter().filter_map(|(at, _)| at.get("uniforms")?.get(&format!("iChannel{number}")));
            let texture = layers.last("texture", |style| style.texture).filter(|_| number == 0).map(|(_, at)| at);
            let at = given.next_back().or(texture)?;
            let (binding, _) = self.picture_named(at.text()?, false, at).ok()?;
            Some(self.describe(&binding))
        })
    }

    /// A draw with no instances yet.
    pub(super) fn draw(&mut self, layers: &Layers<'a, '_>) -> Result<(Draw, Opacity)> {
        let is_plain = layers.last("shader", |style| style.shader).is_none();
        let usual = if layers.is_covering() { State::OVERLAY } else { State::SOLID };
        let state = layers.0.iter().fold(usual, |state, (style, _)| restyled(state, style, is_plain));
        let mut draw = Draw::instanced(self.program_of(layers)?, Arc::default(), state);
        let written = self.builder.program(draw.program).reflections().map(|stage| stage.clip_distances);
        draw.state.clip_distances = written.max().unwrap_or(0);
        self.add_built_ins(&mut draw, layers);

        let color = layers.last("color", |style| style.color).map(|(color, at)| color.color(at)).transpose()?;
        let program = self.builder.program(draw.program);
        let mut is_opaque = match program.stage(Stage::Fragment) {
            _ if is_plain => color.as_ref().is_none_or(|color| matches!(color, Animated::Fixed(c) if c.w == 1.0)),
            _ if is_toy(program) => self.ignores_toy_alpha(layers),
            fragment => fragment.is_some_and(|fragment| fragment.is_opaque),
        };
        let color = color.unwrap_or(DVec4::ONE.into());
        draw = match self.builder.program(draw.program).declared_uniform("u_color") {
            Some(declared) if declared.type_name == "vec3" => draw.with("u_color", color.map(DVec4::truncate)),
            _ => draw.with("u_color", color),
        };
        if let Some((direction, at)) = layers.last("light", |style| style.light) {
            draw.uniforms.push(placed("u_light", direction.vector(at)?.into(), at));
        }
        if let Some((name, at)) = layers.last("texture", |style| style.texture) {
            let (binding, opaque) = self.picture_named(name, is_plain, at)?;
            let program = self.builder.program(draw.program);
            let sampler = if is_toy(program) { "iChannel0" } else { "u_texture" };
            let declared = program.declared_uniform(sampler);
            let own = program.declared_uniforms().find(|it| it.is_sampler);
            let example = own.map(|it| format!(", as in `uniforms.{} = \"{name}\"`", it.name)).unwrap_or_default();
            let remedy = format!("give the picture to its own sampler under `uniforms`{example}");
            at.require(is_plain || declared.is_some(), format!("the shader has no `{sampler}`; {remedy}"))?;
            let binding = declared.map_or(Ok(binding), |declared| self.accessed(binding, declared, at))?;
            draw.uniforms.push(placed(sampler, binding.into(), at));
            is_opaque &= opaque || !is_plain;
        }
        for (owner, must_be_used) in self.owners(layers) {
            self.add_uniforms(&mut draw, owner, must_be_used)?;
        }
        // A picture that was overridden must not count as sampled.
        let mut later = HashSet::new();
        draw.uniforms = draw.uniforms.into_iter().rev().filter(|uniform| later.insert(uniform.name.clone())).collect();
        draw.uniforms.reverse();
        check_levels(&draw, layers.own())?;
        let keeps_alpha = |blend: Blend| {
            blend.equation == Equation::Add
                && matches!(blend.alpha, [Factor::One, Factor::OneMinusSrcAlpha | Factor::One])
        };
        let is_kept = !state.color_write || state.blend.map_or(is_opaque, keeps_alpha);
        Ok((draw, if is_kept { Opacity::Kept } else { Opacity::Unknown }))
    }

    /// The uniforms that need no binding.
    fn add_built_ins(&mut self, draw: &mut Draw, layers: &Layers<'a, '_>) {
        if is_toy(self.builder.program(draw.program)) {
            let sizes = self.channels(layers).map(|channel| channel.map(|info| info.size));
            draw.uniforms = toy_uniforms(self.builder.program(draw.program), self.current.viewport, sizes);
        }
        let program = self.builder.program(draw.program);
        draw.uniforms.extend(program.parameters.iter().map(|(name, default)| Uniform::new(name.clone(), *default)));
        let declared = program.declared_uniforms().map(|declared| &*declared.name);
        for name in declared.chain(BUILT_IN_SHADERS_NEED) {
            let Some(known) = name.strip_prefix("u_") else { continue };
            let counter = self.current.counter(known).flatten().map(Source::from);
            let source = variant_named::<Builtin>(known).ok().map(Source::from).or(counter);
            draw.uniforms.extend(source.map(|source| Uniform::new(name.to_owned(), source)));
        }
    }
}

/// GL shows all the samplers of a draw the same levels of a texture.
fn check_levels(draw: &Draw, at: Place) -> Result<()> {
    let binding = |uniform: &Uniform| if let Source::Binding(binding) = uniform.source { Some(binding) } else { None };
    let bindings: Vec<_> = draw.uniforms.iter().filter_map(binding).collect();
    let shown = |binding: &Binding| binding.level.filter(|_| binding.access == Access::Sample);
    let clashes = |one: &Binding| bindings.iter().any(|other| other.image == one.image && shown(other) != shown(one));
    let remedy = "give its samplers the same level, or sample the whole target with `textureLod`";
    at.require(!bindings.iter().any(clashes), format!("a draw can see a target's levels in only one way; {remedy}"))
}
