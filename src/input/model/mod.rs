//! A model as an input: framed, lit and shaded.

mod batches;
mod clay;
mod cloud;
mod density;
mod edges;
mod fit;
mod idle;
mod light;
mod lines;
mod maps;
mod options;
mod scene;
mod shot;
mod solid;
mod subject;
mod texture;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::DVec3;

pub use crate::effect::shading::{Layer, LightingMode};
pub use crate::world::View;
pub use options::{Fit, Framing, ModelOptions};

use super::{Background, DEFAULT_SIZE, Lowered, Options, picture};
use crate::Cause;
use crate::assets::Assets;
use crate::effect::shading::{self, Shaded};
use crate::effect::{Depth, Effects, Picture};
use crate::error::{Because, with_cause};
use crate::frame::Size;
use crate::guess::Surroundings;
use crate::plan::{BlankRule, Builder, Plan};
use crate::sync::Mutex;
use crate::timeline::Fps;
use crate::world::hull::{Bounds, Hull};
use crate::world::{Animated, Camera, Model};
use crate::{effect, format, guess, memory};
use maps::Maps;
use shot::{Setting, Shot};

const USUAL_SUPERSAMPLE: u32 = shading::USUAL_SCALE;

/// A model that is read once and can be planned many times: for several views, sizes or layers.
///
/// Its maps are decoded again only for a picture that needs them finer, so plan the largest first.
pub struct Loaded {
    path: PathBuf,
    model: Model,
    part_info: Vec<subject::PartInfo>,
    maps: Maps,
    /// Whether `--texture` found a place.
    has_given_texture: bool,
    /// The last that was fitted.
    framed: Mutex<Option<Arc<Framed>>>,
}

/// The vertices that a camera is fitted to.
struct Framed {
    /// The pose, or `None` for the whole clip; which way is up; and whether only the subject is framed.
    key: (Option<f64>, DVec3, bool),
    hull: Hull,
    backdrop: Option<Bounds>,
    /// Around what casts shadows. A wide ground would leave the rest few texels of a shadow map.
    casters: Bounds,
    report: Option<String>,
}

impl Loaded {
    /// Reads a model. Of the options, only `model.selection`, `model.no_lights` and `texture` count.
    pub fn open(path: &Path, options: &Options, assets: &Assets) -> crate::Result<Self> {
        with_cause(Cause::Input, || {
            let mut model = format::load_model(path, &options.model.selection, assets)?;
            let given =
                options.texture.as_ref().map(|picture| texture::supply(&mut model, picture, assets)).transpose()?;
            guess::apply(&mut model, options.model.guesser(assets));
            if !options.model.no_lights {
                guess::expose(&mut model, options.model.guesser(assets));
            }
            let part_info = subject::prepare(&mut model);
            release_freed_memory(&model);
            Ok(Self {
                path: path.to_owned(),
                model,
                part_info,
                maps: Maps::default(),
                has_given_texture: given == Some(true),
                framed: Mutex::default(),
            })
        })
    }

    /// Whether the file has no mesh, so that its plans show the picture that it holds instead.
    pub fn is_preview(&self) -> bool {
        self.model.parts.is_empty()
    }

    /// The frames in one play of its clip. If it `turns` too, in as many as make a turn slow enough to follow.
    pub fn loop_frames(&self, fps: Fps, turns: bool) -> u32 {
        const TURN_SECONDS: f64 = 3.0;
        let seconds = match self.model.duration {
            clip if !turns => clip,
            0.0 => TURN_SECONDS,
            clip => clip * (TURN_SECONDS / clip).ceil(),
        };
        ((seconds / fps.duration_of(1.0)).round() as u32).max(1)
    }

    pub(super) fn model(&self) -> &Model {
        &self.model
    }

    /// The plan holds every file and warning that `assets` has seen so far.
    pub fn plan(&self, options: &Options, assets: &Assets) -> crate::Result<Plan> {
        options.validate().because(Cause::Usage)?;
        self.lower(options, assets).and_then(|lowered| lowered.finish(options, assets)).because(Cause::Input)
    }

    /// The camera of the plan with these options, in the file's own coordinates.
    pub fn camera(&self, options: &Options, assets: &Assets) -> crate::Result<Animated<Camera>> {
        with_cause(Cause::Input, || {
            options.validate()?;
            Ok(self.shot(options, assets)?.camera)
        })
    }

    pub(super) fn lower(&self, options: &Options, assets: &Assets) -> Result<Lowered> {
        let (layer, name) = (options.model.layer, self.path.display());
        if let Some(preview) = self.model.preview.as_ref().filter(|_| self.is_preview()) {
            ensure!(layer == Layer::Color, "{name} has only a preview picture, so it has no depth, normals or mask");
            let options = Options { size: options.size.or(Some(DEFAULT_SIZE)), ..options.clone() };
            return picture::lower_bytes(&preview.bytes, &self.path, &options);
        }
        let shot = self.shot(options, assets)?;
        let mut builder = Builder::new(options.size.unwrap_or(DEFAULT_SIZE));
        let scene = self.scene(&mut builder, self.staged_alone(&shot, options), options, assets)?;
        builder.refuse_blank(self.blank_rule(options, assets)?);
        if layer != Layer::Color {
            let color = shading::add_layer(&mut builder, &scene, layer);
            return Ok(Lowered {
                builder,
                picture: Picture { color, linear: true, opaque: false, depth: None },
                effects: Effects::default(),
            });
        }
        let tonemap = Some(scene::tonemap(options));
        let usual = Effects { supersample: Some(USUAL_SUPERSAMPLE), tonemap, ..Effects::default() };
        let effects = options.effects.clone().or(usual);
        let Shaded { light: color, depth, coverage, silhouettes } =
            shading::add(&mut builder, &scene, effects.scale(), options.tile_size.is_some());
        let lines = self.lines(&mut builder, &scene, &options.model);
        if !lines.is_empty() {
            effect::lines::add(&mut builder, &lines, &scene.camera, color, silhouettes.relief);
        }
        // Lines reach past the pixels that surfaces cover.
        let coverage = coverage.filter(|_| lines.is_empty());
        let target = shot.target;
        let subject_distance = shot.camera.clone().map(move |camera| camera.view.transform_point3(target).z.abs());
        let silhouettes = Some(silhouettes);
        let depth = Some(Depth { attachment: depth, camera: shot.camera, subject_distance, coverage, silhouettes });
        Ok(Lowered {
            builder,
            picture: Picture { color, linear: true, opaque: scene.shows_environment, depth },
            effects,
        })
    }

    fn blank_rule(&self, options: &Options, assets: &Assets) -> Result<BlankRule> {
        /// A larger frame may be written in bands, and never seen whole.
        const MAX_JUDGED: u64 = 1 << 23;
        const STAND_IN: Size = Size::square(128);
        let framing = &options.model.framing;
        let cause = match framing.is_automatic() && options.cull.is_none() {
            true => "its surfaces are fully transparent, have no area or are thinner than a pixel; check the model",
            false => "it is out of view, edge-on, seen from behind or fully transparent; check the camera's options",
        };
        let clip = if framing.whole_clip { self.model.duration / options.timeline.fps.duration_of(1.0) } else { 0.0 };
        let (name, size) = (self.path.display(), options.size.unwrap_or(DEFAULT_SIZE));
        let stand_in = (options.background == Some(Background::Environment) || size.pixels() > MAX_JUDGED).then(|| {
            let model = ModelOptions { layer: Layer::Mask, env: None, ..options.model.clone() };
            let (size, timeline, cull) = (Some(size.shrunk_into(STAND_IN)), options.timeline, options.cull);
            self.plan(&Options { size, timeline, cull, model, ..Options::default() }, &assets.fork()).map(Box::new)
        });
        Ok(BlankRule {
            error: format!("nothing of {name} shows in the picture: {cause}"),
            warning: "the picture is nearly empty: the model is very thin or scattered, or far from the camera".into(),
            backdrop: options.background.and_then(Background::color),
            cycle: framing.turntable.unwrap_or(0).max(clip.ceil() as u32),
            stand_in: stand_in.transpose()?,
        })
    }

    fn shot(&self, options: &Options, assets: &Assets) -> Result<Shot> {
        let framing = &options.model.framing;
        // A camera that is not fitted needs the whole clip too, so that its planes clip no pose.
        let instant = (!framing.whole_clip && framing.is_fitted()).then_some(options.timeline.origin);
        let framed =
            self.framed((instant, framing.up_of(&self.model), framing.is_fitted() && framing.fit == Fit::Subject));
        ensure!(
            !framed.hull.placed.is_empty(),
            "{} has no geometry to draw; export it again with its meshes",
            self.path.display()
        );
        framed.report.iter().for_each(|report| assets.warn(report));
        let setting = Setting {
            model: &self.model,
            hull: &framed.hull,
            backdrop: framed.backdrop,
            casters: framed.casters,
            guesser: options.model.guesser(assets),
            framing,
            timeline: options.timeline,
            aspect: options.size.unwrap_or(DEFAULT_SIZE).aspect(),
            has_ground: options.model.ground_shadow,
        };
        Shot::new(&setting).with_context(|| format!("cannot frame {}", self.path.display()))
    }

    fn framed(&self, key @ (instant, up, is_subject_only): (Option<f64>, DVec3, bool)) -> Arc<Framed> {
        let mut last = self.framed.lock();
        last.take_if(|known| known.key != key);
        let make = || {
            let whole = Hull::of(&self.model, instant);
            let first_pose = (instant.is_none() && !self.model.is_still()).then(|| Hull::of(&self.model, Some(0.0)));
            let around = Surroundings::of(&self.model, first_pose.as_ref().unwrap_or(&whole), up);
            let subject = around.subject_of(&whole);
            // Walls and roofs cast shadows, unless the camera's fit has left them out.
            let top = |hull: &Hull| hull.farthest(up).dot(up);
            let casters =
                subject.as_ref().filter(|it| is_subject_only || top(it) >= top(&whole)).unwrap_or(&whole).bounds();
            let subject = subject.filter(|_| is_subject_only);
            Arc::new(Framed {
                key,
                backdrop: (is_subject_only && around.has_backdrop).then(|| whole.bounds()),
                casters,
                report: subject.as_ref().map(|_| around.report()),
                hull: subject.unwrap_or(whole),
            })
        };
        last.get_or_insert_with(make).clone()
    }
}

/// Reading and framing many parts each leave megabytes of freed lists. With few, reusing the pages is worth more.
fn release_freed_memory(model: &Model) {
    const MIN_PARTS: usize = 10_000;
    if model.parts.len() >= MIN_PARTS {
        memory::release_freed();
    }
}
