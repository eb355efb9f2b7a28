//! A scene's passes.

use anyhow::Result;

use super::Lowering;
use super::draws::{Layers, Opacity};
use super::motion::{SceneCamera, lower_camera, lower_faces};
use super::parts::CurrentPart;
use super::syntax::{CameraSpec, PassSpec};
use super::targets::OUTPUT;
use super::uniforms::unknown_uniform;
use crate::diagnostic::{Place, suggest};
use crate::frame::Size;
use crate::glsl::Stage;
use crate::input::either::{Either, OrText};
use crate::plan::{Dimension, Draw, Load, Pass, Phase, Rect, State, Target, level_size};

/// With each repeat, face and layer counted.
const MAX_PASSES: usize = 20_000;
const FACE_NAMES: [&str; 6] = ["+x", "-x", "+y", "-y", "+z", "-z"];

/// What names mean in the pass that is being lowered.
pub struct Current<'a> {
    /// Of the innermost repeat.
    pub index: Option<u32>,
    pub level: u32,
    has_levels: bool,
    layer: Option<u32>,
    pub is_output: bool,
    pub viewport: Size,
    pub camera: Option<(&'a CameraSpec, Place<'a>)>,
    pub part: Option<CurrentPart>,
}

impl Current<'_> {
    pub fn new(index: Option<u32>, viewport: Size) -> Self {
        Self { index, level: 0, has_levels: false, layer: None, is_output: false, viewport, camera: None, part: None }
    }

    /// If `name` is that of a counter, its value where it has one.
    pub fn counter(&self, name: &str) -> Option<Option<u32>> {
        match name {
            "index" => Some(self.index),
            "layer" => Some(self.layer),
            "level" => Some(self.has_levels.then_some(self.level)),
            _ => None,
        }
    }

    /// Why a counter has no value.
    pub fn lacks(&self, name: &str) -> &'static str {
        match name {
            "index" => "only a pass or a draw with `repeat` has an `index`",
            "layer" => "only a pass that draws one face or layer at a time has a `layer`",
            _ => "only a pass whose target has `levels` has a `level`",
        }
    }
}

impl<'a> Lowering<'a> {
    /// `index` counts its repeats.
    pub(super) fn pass(&mut self, number: usize, index: Option<u32>, spec: &'a PassSpec, at: Place<'a>) -> Result<()> {
        let label = format!("pass {number}{}", index.map_or(String::new(), |index| format!(" at index {index}")));
        let mut pass = Pass {
            phase: if spec.once { Phase::Once } else { Phase::Sample },
            origin: Some(at.key("target").location()),
            ..Pass::new(label, Target::default())
        };
        self.current = Current::new(index, self.builder.size());
        if spec.dispatch.is_some() {
            return self.compute_pass(pass, spec, at);
        }
        let name = spec.target.as_deref().unwrap_or(OUTPUT);
        let Some(named) = self.targets.get(name) else {
            let known = suggest(name, self.targets.keys().copied());
            return Err(at.key("target").error(format!("undefined target `{name}`; {known}")));
        };
        pass.target = named.target.clone();
        let first = pass.target.attachments().next().map(|id| self.builder.attachment(id));
        let (dimension, levels) = first.map_or((Dimension::Flat, 1), |first| (first.dimension, first.levels));
        let whole = first.map_or(self.builder.size(), |first| first.extent.beside(self.builder.size()));
        pass.level = self.pick(&spec.level, "level", levels, &[], at)?.unwrap_or(0);
        let size = level_size(whole, pass.level);
        pass.viewport = spec.viewport.map(|shares| rectangle(shares, size, at.key("viewport"))).transpose()?;
        let viewport = pass.viewport.unwrap_or(size.into());
        if let Some(shares) = spec.scissor {
            let within = rectangle(shares, size, at.key("scissor"))?.within(viewport);
            pass.scissor =
                Some(within.ok_or_else(|| at.key("scissor").error("it holds no pixel of the viewport; enlarge it"))?);
        }
        let (level, has_levels, is_output) = (pass.level, levels > 1, name == OUTPUT);
        self.current = Current { level, has_levels, is_output, ..Current::new(index, viewport.size) };
        let (count, faces) =
            (dimension.layers(level), if dimension == Dimension::Cube { &FACE_NAMES[..] } else { &[] });
        let layers = match self.pick(&spec.layer, "layer", count, faces, at)? {
            _ if dimension == Dimension::Flat => vec![None],
            Some(layer) => vec![Some(layer)],
            None if self.is_layered(spec, at)? => vec![None],
            None => (0..count).map(Some).collect(),
        };
        for layer in layers {
            (self.current.index, self.current.layer) = (index, layer);
            let camera = self.camera(spec, dimension == Dimension::Cube, at.key("camera"))?;
            let pass = Pass { layer, camera: camera.as_ref().map(|camera| camera.camera.clone()), ..pass.clone() };
            let writes_depth = self.fill(pass, spec, name, at)?;
            if let Some(camera) = camera.filter(|_| is_output && (writes_depth || self.output_camera.is_none())) {
                self.output_camera =
                    Some(camera.widened(f64::from(size.height) / f64::from(viewport.size.height.max(1))));
            }
        }
        Ok(())
    }

    /// Gives a pass its loads and draws, and adds it. Returns whether it writes depth.
    fn fill(&mut self, mut pass: Pass, spec: &'a PassSpec, name: &str, at: Place<'a>) -> Result<bool> {
        self.choose_loads(&mut pass, spec, name, at)?;
        let mut keeps_opacity = true;
        for (mut draw, opacity) in self.draws(spec, &pass, at)? {
            let fragment = self.builder.program(draw.program).stage(Stage::Fragment);
            let has_one_output = fragment.is_some_and(|it| it.names.is_empty() || it.names.contains("gl_FragColor"));
            draw.state.first_color_only = has_one_output && pass.target.color.len() > 1;
            if fragment.is_none() && draw.state.color_write && !pass.target.color.is_empty() {
                let fault =
                    format!("it has no fragment shader to colour `{name}`; add one, or say `color_write = false`");
                return Err(self.builder.program(draw.program).error(&fault));
            }
            pass.draws.push(draw);
            keeps_opacity &= opacity == Opacity::Kept;
        }
        let programs = || pass.draws.iter().map(|draw| self.builder.program(draw.program));
        if let Some(name) = spec.style().uniforms.names().find(|name| !programs().any(|it| it.declares(name))) {
            return Err(unknown_uniform(programs(), name, at.key("uniforms").key(name)));
        }
        self.check_attributes(spec.style().attributes, programs(), at)?;
        let writes_depth = pass.draws.iter().any(|draw| draw.state.depth_write);
        self.start_images(&pass, None)?;
        self.track_opacity(&pass, spec.draws.is_empty(), keeps_opacity);
        self.add_pass(pass, at)?;
        Ok(writes_depth)
    }

    pub(super) fn add_pass(&mut self, pass: Pass, at: Place) -> Result<()> {
        self.pass_count += 1;
        let limit = format!("a scene can have at most {MAX_PASSES} passes, with each repeat and layer counted");
        at.require(self.pass_count <= MAX_PASSES, limit)?;
        self.builder.add_pass(pass);
        Ok(())
    }

    /// Which of `count` levels or layers the pass's `key` gives, if any. They may have `names`.
    fn pick(
        &self,
        spec: &Option<OrText<u32, String>>,
        key: &str,
        count: u32,
        names: &[&str],
        at: Place,
    ) -> Result<Option<u32>> {
        let (at, Some(spec)) = (at.key(key), spec) else { return Ok(None) };
        let number = match spec {
            Either::Usual(number) => *number,
            Either::Other(text) if text == "index" => {
                self.current.index.ok_or_else(|| at.error(self.current.lacks(text)))?
            }
            Either::Other(text) => names.iter().position(|name| text.eq_ignore_ascii_case(name)).ok_or_else(|| {
                at.error(format!("write a number, or \"{}\"", [&["index"], names].concat().join("\", \"")))
            })? as u32,
        };
        at.require(number < count, format!("the target has no {key} {number}; it has {count}, counted from 0"))?;
        Ok(Some(number))
    }

    /// Whether the pass's geometry shaders send each primitive to its layer.
    fn is_layered(&mut self, spec: &'a PassSpec, at: Place<'a>) -> Result<bool> {
        let styles = spec.draws.iter().enumerate().map(|(index, draw)| (draw.style(), at.key("draws").item(index)));
        let mut all: Vec<_> = styles.map(|own| vec![(spec.style(), at), own]).collect();
        all.extend(spec.draws.is_empty().then(|| vec![(spec.style(), at)]));
        let mut picks = Vec::new();
        for layers in &all {
            let program = self.program_of(&Layers(layers))?;
            let mut stages = self.builder.program(program).stages.iter().filter(|it| it.stage() != Stage::Fragment);
            picks.push(stages.any(|stage| stage.reflection().used.contains("gl_Layer")));
        }
        let fault = "only some of its shaders set `gl_Layer`; draw the others in a pass of their own";
        at.require(picks.iter().all(|&one| one == picks[0]), fault)?;
        Ok(picks[0])
    }

    /// The options' eye, target and field of view replace those of the output's cameras.
    fn camera(&mut self, spec: &'a PassSpec, is_cube: bool, at: Place<'a>) -> Result<Option<SceneCamera>> {
        let (camera, own) = match &spec.camera {
            None => return Ok(None),
            Some(Either::Usual(camera)) => (camera, at),
            Some(Either::Other(name)) => {
                self.camera_aspects.entry(name).or_insert(self.current.viewport.aspect());
                let known = self.scene.cameras.keys().map(String::as_str);
                let undefined = || at.error(format!("undefined camera `{name}`; {}", suggest(name, known)));
                (self.scene.cameras.get(name).ok_or_else(undefined)?, self.root.key("cameras").key(name))
            }
        };
        self.current.camera = Some((camera, own));
        if !is_cube || camera.is_aimed() && spec.layer.is_some() {
            return lower_camera(camera, self.current.is_output.then_some(&self.options.model.framing), own).map(Some);
        }
        let fault =
            "each face of a cube map aims the camera itself; leave out `target`, `up`, `fov` and `orthographic`";
        at.require(!camera.is_aimed(), fault)?;
        let face = self.current.layer.unwrap_or(0) as usize;
        Ok(Some(SceneCamera {
            camera: lower_faces(camera, own)?.map(move |faces| faces[face]),
            subject_distance: 1.0.into(),
        }))
    }

    /// Knowing that the output is opaque saves the pass that would make its alpha straight.
    fn track_opacity(&mut self, pass: &Pass, is_covering: bool, draws_keep_it: bool) {
        let fills = |draw: &Draw| {
            let program = self.builder.program(draw.program);
            let is_whole = program.has_built_in_vertices() && draw.primitive.is_none() && draw.copies > 0;
            is_whole && draw.state == State::OVERLAY && !program.uses("discard") && !program.uses("gl_SampleMask")
        };
        let replaces = is_covering && pass.draws.iter().any(fills);
        let is_whole = pass.viewport.or(pass.scissor).is_none();
        let replaces_all = replaces && is_whole && pass.camera.is_none();
        pass.stored().for_each(|id| _ = self.opaque.remove(&id));
        for (index, id) in pass.target.color.iter().enumerate() {
            let was_opaque = self.opaque.remove(id);
            let starts_opaque = match pass.color_load(index) {
                Load::Clear(color) => color.w == 1.0 && (was_opaque || is_whole),
                _ => was_opaque,
            };
            // The built-in shader writes only the first attachment.
            if (starts_opaque || replaces_all)
                && draws_keep_it
                && index == 0
                && !self.builder.attachment(*id).has_parts()
            {
                self.opaque.insert(*id);
            }
        }
    }
}

fn rectangle([x, y, width, height]: [f64; 4], target: Size, at: Place) -> Result<Rect> {
    let is_inside = x >= 0.0 && y >= 0.0 && width > 0.0 && height > 0.0 && (x + width).max(y + height) <= 1.0 + 1e-6;
    at.require(is_inside, "write it as [x, y, width, height] in shares of the target, as in [0.5, 0, 0.5, 1]")?;
    let edge = |share: f64, side: u32| (share * f64::from(side)).round() as u32;
    let (left, bottom) = (edge(x, target.width), edge(y, target.height));
    let size = Size::new(edge(x + width, target.width) - left, edge(y + height, target.height) - bottom);
    Ok(Rect { x: left, y: bottom, size })
}
