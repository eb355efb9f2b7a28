//! A scene's passes.

use std::collections::HashSet;

use anyhow::Result;
use glam::{DMat4, Vec4};

use super::Lowering;
use super::draws::{Layers, Opacity};
use super::motion::{SceneCamera, lower_camera, lower_transform};
use super::syntax::PassSpec;
use super::targets::OUTPUT;
use super::track::Numbers;
use crate::color::srgb_to_linear;
use crate::diagnostic::{Place, suggest};
use crate::frame::Size;
use crate::glsl::variable_of;
use crate::input::Background;
use crate::input::either::{Either, OrFlag};
use crate::plan::{AttachmentId, Draw, Load, Pass, Phase, Rect, State, Target};
use crate::world::Shape;

const MAX_INSTANCES: u32 = 10_000_000;

impl<'a> Lowering<'a> {
    pub(super) fn pass(&mut self, number: usize, spec: &'a PassSpec, at: Place<'a>) -> Result<()> {
        let name = spec.target.as_deref().unwrap_or(OUTPUT);
        let Some(target) = self.targets.get(name).map(|named| named.target.clone()) else {
            let known = suggest(name, self.targets.keys().copied());
            return Err(at.key("target").error(format!("undefined target `{name}`; {known}")));
        };
        let size = target.attachments().next().map_or(self.builder.size(), |id| self.builder.size_of(id));
        let mut pass = Pass {
            phase: if spec.once { Phase::Once } else { Phase::Sample },
            viewport: spec.viewport.map(|shares| viewport(shares, size, at.key("viewport"))).transpose()?,
            origin: Some(at.key("target").location()),
            ..Pass::new(format!("pass {number}"), target)
        };
        self.choose_loads(&mut pass, spec, name, at)?;
        let viewport = pass.viewport.map_or(size, |viewport| viewport.size);
        let camera = self.camera(spec, name == OUTPUT, viewport, at.key("camera"))?;
        pass.camera = camera.as_ref().map(|camera| camera.camera.clone());
        let mut opacities = Vec::new();
        for (mut draw, opacity) in self.draws(spec, &pass, at)? {
            let fragment = &self.builder.program(draw.program).fragment;
            let has_one_output = fragment.user_identifiers().is_empty() || fragment.mentions("gl_FragColor");
            draw.state.first_color_only = has_one_output && pass.target.color.len() > 1;
            pass.draws.push(draw);
            opacities.push(opacity);
        }
        for name in spec.style().uniforms.keys() {
            if !pass.draws.iter().any(|draw| self.builder.program(draw.program).declares(name)) {
                return Err(self.unknown_uniform(&pass.draws, name, at.key("uniforms").key(name)));
            }
        }
        let writes_depth = pass.draws.iter().any(|draw| draw.state.depth_write);
        if let Some(camera) = camera.filter(|_| name == OUTPUT && (writes_depth || self.output_camera.is_none())) {
            self.output_camera = Some(camera.widened(f64::from(size.height) / f64::from(viewport.height.max(1))));
        }
        self.track_opacity(&pass, spec.draws.is_empty(), opacities.iter().all(|&opacity| opacity == Opacity::Kept));
        self.warn_of_unset_uniforms(&pass);
        self.builder.add_pass(pass);
        Ok(())
    }

    /// By default a target is cleared by its first pass and kept by later ones.
    fn choose_loads(&mut self, pass: &mut Pass, spec: &PassSpec, name: &str, at: Place) -> Result<()> {
        let Target { color, depth } = pass.target.clone();
        let is_fresh = |id: &AttachmentId| !self.drawn.contains(&(pass.phase, *id));
        let (fresh_color, fresh_depth) = (color.iter().any(is_fresh), depth.as_ref().is_some_and(is_fresh));
        let is_first = fresh_color && !matches!(spec.clear, Some(Either::Other(false)));
        let is_baked = !spec.once && color.iter().any(|&id| self.drawn.contains(&(Phase::Once, id)));
        let is_covering = spec.draws.is_empty() && spec.style().has_look();
        let remedy = "say `clear = false` to go on from that, or `clear = true`";
        at.require(
            !(is_baked && fresh_color) || is_covering || spec.clear.is_some(),
            format!("a pass drew this target once; {remedy}"),
        )?;
        pass.color = match &spec.clear {
            Some(Either::Usual(numbers)) => {
                Load::Clear(self.clear_color(numbers, name, &pass.target, at.key("clear"))?)
            }
            Some(Either::Other(true)) => Load::Clear(Vec4::ZERO),
            None if fresh_color => Load::Clear(Vec4::ZERO),
            _ => Load::Keep,
        };
        if let Some(background) = self.options.background.filter(|_| name == OUTPUT && is_first) {
            let is_linear = self.builder.attachment(color[0]).format.is_linear();
            let in_target = |channel| if is_linear { srgb_to_linear(channel) } else { channel };
            pass.color =
                Load::Clear(Background::color(background).map_or(Vec4::ZERO, |rgb| rgb.map(in_target).extend(1.0)));
        }
        let is_borrowed = !fresh_depth && fresh_color;
        let follows = fresh_depth || pass.color != Load::Keep && !is_borrowed;
        pass.depth = load(spec.clear_depth.as_ref(), follows, 1.0);
        pass.stencil = load(spec.clear_stencil.as_ref(), follows, 0);
        if pass.viewport.is_some() && (is_first || fresh_depth) {
            let color = if is_first { Load::Clear(Vec4::ZERO) } else { Load::Keep };
            let (depth, stencil) = (load(None, fresh_depth, 1.0), load(None, fresh_depth, 0));
            self.builder.add_pass(Pass { color, depth, stencil, viewport: None, ..pass.clone() });
        }
        self.drawn.extend(pass.target.attachments().map(|id| (pass.phase, id)));
        Ok(())
    }

    fn clear_color(&self, numbers: &Numbers, name: &str, target: &Target, at: Place) -> Result<Vec4> {
        let color = numbers.color(at)?.as_vec4();
        let is_bounded = target.color.iter().all(|&id| !self.builder.attachment(id).format.is_linear());
        at.require(
            !is_bounded || color.max_element() <= 1.0,
            "this target holds 0 to 1; divide by 255, or write \"#336699\"",
        )?;
        // Other targets may hold data, whose alpha is no opacity.
        let is_picture = name == OUTPUT || self.shown_plainly.contains(name);
        Ok(if is_picture { (color.truncate() * color.w).extend(color.w) } else { color })
    }

    /// The options' eye, target and field of view replace those of the output's cameras.
    fn camera(
        &mut self,
        spec: &'a PassSpec,
        is_output: bool,
        viewport: Size,
        at: Place,
    ) -> Result<Option<SceneCamera>> {
        let (camera, at) = match &spec.camera {
            None => return Ok(None),
            Some(Either::Usual(camera)) => (camera, at),
            Some(Either::Other(name)) => {
                self.camera_aspects.entry(name).or_insert(viewport.aspect());
                let undefined =
                    || format!("undefined camera `{name}`; {}", suggest(name, self.cameras.keys().copied()));
                (self.scene.cameras.get(name).ok_or_else(|| at.error(undefined()))?, self.root.key("cameras").key(name))
            }
        };
        lower_camera(camera, is_output.then_some(&self.options.model.framing), at).map(Some)
    }

    fn draws(&mut self, spec: &'a PassSpec, pass: &Pass, at: Place<'a>) -> Result<Vec<(Draw, Opacity)>> {
        let style = spec.style();
        if spec.draws.is_empty() && style.has_look() {
            let plane = self.builder.shape(Shape::Plane);
            let (draw, opacity) = self.draw(&Layers(&[(style, at)]), plane, true)?;
            let is_plain = style.shader.is_none();
            let flat = |draw: Draw| draw.with("u_model_view_projection", DMat4::IDENTITY);
            return Ok(vec![(if is_plain { flat(draw) } else { draw }, opacity)]);
        }
        let mut draws = Vec::new();
        for (index, own) in spec.draws.iter().enumerate() {
            let at_draw = at.key("draws").item(index);
            let layers = Layers(&[(style, at), (own.style(), at_draw)]);
            let transform = lower_transform(&own.transform, at_draw.key("transform"))?;
            let instances = own.instances.unwrap_or(1);
            let limit = format!("a draw can have at most {MAX_INSTANCES} instances");
            at_draw.key("instances").require(instances <= MAX_INSTANCES, limit)?;
            let placed = match (own.mesh, &own.model) {
                (Some(shape), None) => {
                    let mesh = self.builder.shape(shape);
                    let (draw, opacity) = self.draw(&layers, mesh, false)?;
                    let shape = self.builder.program(draw.program).is_built_in().then_some(shape);
                    vec![(Draw { transform, shape, ..draw }, opacity)]
                }
                (None, Some(file)) => self.model_draws(file, &layers, transform, pass, at_draw.key("model"))?,
                _ => return Err(at_draw.error("give a draw either a `mesh`, such as \"cube\", or a `model` file")),
            };
            draws.extend(placed.into_iter().map(|(draw, opacity)| (Draw { copies: instances, ..draw }, opacity)));
        }
        Ok(draws)
    }

    /// Knowing that the output is opaque saves the pass that would make its alpha straight.
    fn track_opacity(&mut self, pass: &Pass, is_covering: bool, draws_keep_it: bool) {
        let replaces = is_covering && pass.draws.iter().any(|draw| draw.state == State::OVERLAY);
        let replaces_all = replaces && pass.viewport.is_none() && pass.camera.is_none();
        for (index, id) in pass.target.color.iter().enumerate() {
            let was_opaque = self.opaque.remove(id);
            let starts_opaque = match pass.color {
                Load::Clear(color) => color.w == 1.0 && (was_opaque || pass.viewport.is_none()),
                _ => was_opaque,
            };
            // The built-in shader writes only the first attachment.
            if (starts_opaque || replaces_all) && draws_keep_it && index == 0 {
                self.opaque.insert(*id);
            }
        }
    }

    fn warn_of_unset_uniforms(&self, pass: &Pass) {
        for draw in &pass.draws {
            let program = self.builder.program(draw.program);
            let given = draw.uniforms.iter().map(|uniform| &*uniform.name);
            let given = given.chain(self.options.uniforms.iter().map(|(name, _)| name.as_str()));
            let given: HashSet<_> = given.map(variable_of).collect();
            let bare = program.declared_uniforms().filter(|uniform| !uniform.has_initializer && !uniform.is_sampler);
            for name in bare.map(|uniform| &*uniform.name).filter(|name| !given.contains(name)) {
                let label = &program.label;
                self.assets.warn(format!(
                    "{label}: the uniform `{name}` has no value, so it is zero; set it under `uniforms`"
                ));
            }
        }
    }
}

fn load<T: Copy>(spec: Option<&OrFlag<T>>, by_default: bool, usual: T) -> Load<T> {
    match spec.unwrap_or(&Either::Other(by_default)) {
        Either::Usual(value) => Load::Clear(*value),
        Either::Other(true) => Load::Clear(usual),
        Either::Other(false) => Load::Keep,
    }
}

fn viewport([x, y, width, height]: [f64; 4], target: Size, at: Place) -> Result<Rect> {
    let is_inside = x >= 0.0 && y >= 0.0 && width > 0.0 && height > 0.0 && (x + width).max(y + height) <= 1.0 + 1e-6;
    at.require(
        is_inside,
        "write the viewport as [x, y, width, height] in shares of the target, as in [0.5, 0, 0.5, 1]",
    )?;
    let edge = |share: f64, side: u32| (share * f64::from(side)).round() as u32;
    let (left, bottom) = (edge(x, target.width), edge(y, target.height));
    let size = Size::new(edge(x + width, target.width) - left, edge(y + height, target.height) - bottom);
    Ok(Rect { x: left, y: bottom, size })
}
