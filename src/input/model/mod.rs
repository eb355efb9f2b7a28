//! A model as an input: framed, lit and shaded.

mod cloud;
mod density;
mod facing;
mod fit;
mod hull;
mod light;
mod maps;
mod merge;
mod options;
mod shot;
mod solid;
mod stray;
mod subject;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use glam::{DMat3, DMat4};

pub use crate::effect::shading::Layer;
pub use options::{Framing, ModelOptions, View};

use super::{Background, DEFAULT_SIZE, Lowered, Options, picture};
use crate::assets::Assets;
use crate::effect::shading::{self, Scene, Shaded};
use crate::effect::{Depth, Effects, Picture, Tonemap};
use crate::format;
use crate::frame::Precision;
use crate::plan::{BlankError, Builder, Draw, Plan};
use crate::sync::Mutex;
use crate::world::{Animated, Camera, Model, Part};
use hull::Hull;
use maps::Maps;
use shot::{Setting, Shot};

const USUAL_SUPERSAMPLE: u32 = 2;
/// In the studio, a model with no textures has deeper shade than in life, so that engraving and seams stand out.
const CLAY_CONTRAST: f32 = 1.7;

/// A model that is read once and can be planned many times: for several views, sizes or layers.
///
/// Its maps are decoded again only for a picture that needs them finer, so plan the largest first.
pub struct Loaded {
    path: PathBuf,
    model: Model,
    traits: Vec<subject::Traits>,
    maps: Maps,
    /// The last hull that was fitted, with its instant and whether it was searched for strays.
    fitted: Mutex<Option<(HullKey, Arc<Hull>)>>,
}

type HullKey = (Option<f64>, bool);

impl Loaded {
    /// Reads a model. Of the options, only `model.selection` counts.
    pub fn open(path: &Path, options: &Options, assets: &Assets) -> Result<Self> {
        let mut model = format::load_model(path, &options.model.selection, assets)?;
        merge::merge_small_parts(&mut model);
        let traits = subject::prepare(&mut model);
        Ok(Self { path: path.to_owned(), model, traits, maps: Maps::default(), fitted: Mutex::default() })
    }

    /// Whether the file has no mesh, so that its plans show the picture that it holds instead.
    pub fn is_preview(&self) -> bool {
        self.model.parts.is_empty()
    }

    pub(super) fn parts(&self) -> &[Part] {
        &self.model.parts
    }

    /// The plan holds every file and warning that `assets` has seen so far.
    pub fn plan(&self, options: &Options, assets: &Assets) -> Result<Plan> {
        options.validate()?;
        self.lower(options, assets)?.finish(options, assets)
    }

    /// The camera of the plan with these options, in the file's own coordinates.
    pub fn camera(&self, options: &Options, assets: &Assets) -> Result<Animated<Camera>> {
        options.validate()?;
        Ok(self.shot(options, assets)?.camera)
    }

    /// Draws of the model under `transform`, for a pass of another plan that has this camera.
    ///
    /// They are lit and tone-mapped, and premultiplied sRGB unless the target is `linear`.
    pub(super) fn draws(
        &self,
        builder: &mut Builder,
        camera: Animated<Camera>,
        transform: Animated<DMat4>,
        linear: bool,
        options: &Options,
        assets: &Assets,
    ) -> Result<Vec<Draw>> {
        ensure!(!self.is_preview(), "{} has no mesh to draw; export it again with its meshes", self.path.display());
        let finishes = self.maps.finishes(&self.model, options.timeline.origin, f64::INFINITY, false, assets);
        let subject = subject::subject(&self.model, &self.traits, finishes, transform, false, &options.model, assets);
        let lighting = light::lighting(&options.model, camera, DMat3::IDENTITY, false, assets)?;
        Ok(shading::direct_draws(builder, &subject, &lighting, linear))
    }

    pub(super) fn lower(&self, options: &Options, assets: &Assets) -> Result<Lowered> {
        let (layer, name) = (options.model.layer, self.path.display());
        if let Some(preview) = self.model.preview.as_ref().filter(|_| self.is_preview()) {
            ensure!(layer == Layer::Color, "{name} has only a preview picture, so it has no depth, normals or mask");
            let options = Options { size: options.size.or(Some(DEFAULT_SIZE)), ..options.clone() };
            return picture::lower_bytes(&preview.bytes, &self.path, &options);
        }
        let shot = self.shot(options, assets)?;
        let scene = self.scene(&shot, options, assets)?;
        let mut builder = Builder::new(options.size.unwrap_or(DEFAULT_SIZE));
        builder.refuse_blank(self.blank_error(&shot, options));
        if layer != Layer::Color {
            let color = shading::add_layer(&mut builder, &scene, layer);
            return Ok(Lowered {
                builder,
                picture: Picture { color, linear: true, opaque: false, depth: None },
                effects: Effects::default(),
            });
        }
        // A float picture is for its light, as it is.
        let tonemap = (options.precision != Precision::Float).then_some(Tonemap::Neutral);
        let usual = Effects { supersample: Some(USUAL_SUPERSAMPLE), tonemap, ..Effects::default() };
        let effects = options.effects.clone().or(usual);
        let Shaded { light: color, depth, cover } =
            shading::add(&mut builder, &scene, effects.scale(), options.tile_size.is_some());
        let target = shot.target;
        let subject_distance = shot.camera.clone().map(move |camera| camera.view.transform_point3(target).z.abs());
        let depth = Some(Depth { attachment: depth, camera: shot.camera, subject_distance, cover });
        Ok(Lowered {
            builder,
            picture: Picture { color, linear: true, opaque: scene.shows_environment, depth },
            effects,
        })
    }

    fn blank_error(&self, shot: &Shot, options: &Options) -> BlankError {
        let framing = &options.model.framing;
        let cause = match framing.is_automatic() && options.cull.is_none() {
            true => "its surfaces are fully transparent, have no area or are thinner than a pixel; check the model",
            false => "it is out of view, edge-on, seen from behind or fully transparent; check the camera's options",
        };
        let clip = if framing.whole_clip { self.model.duration / options.timeline.fps.duration_of(1.0) } else { 0.0 };
        BlankError {
            message: format!("nothing of {} shows in the picture: {cause}", self.path.display()),
            backdrop: options.background.and_then(Background::color),
            cycle: framing.turntable.unwrap_or(0).max(clip.ceil() as u32),
            is_certain: shot.faces_away,
        }
    }

    fn scene(&self, shot: &Shot, options: &Options, assets: &Assets) -> Result<Scene> {
        let (own, is_color) = (&options.model, options.model.layer == Layer::Color);
        let shows_environment = is_color && options.background == Some(Background::Environment);
        let times = (0..=16).map(|step| options.timeline.origin + self.model.duration * f64::from(step) / 16.0);
        let mut pixels_per_unit = shot.pixels_per_unit(options.size.unwrap_or(DEFAULT_SIZE).height, times);
        // More samples than usual can show more detail.
        pixels_per_unit *= f64::from(options.effects.scale().max(USUAL_SUPERSAMPLE)) / f64::from(USUAL_SUPERSAMPLE);
        let (finishes, lighting) = rayon::join(
            || self.maps.finishes(&self.model, 0.0, pixels_per_unit, !is_color, assets),
            || light::lighting(own, shot.unturned.clone(), shot.upright, shows_environment, assets),
        );
        let is_clay = own.env.is_none() && self.model.images.is_empty();
        Ok(Scene {
            subject: subject::subject(
                &self.model,
                &self.traits,
                finishes,
                shot.to_unit().into(),
                own.framing.is_fitted(),
                own,
                assets,
            ),
            camera: shot.unit_camera(),
            lighting: lighting?,
            shows_environment,
            occlusion_contrast: if is_clay { CLAY_CONTRAST } else { 1.0 },
            ground: own.ground_shadow.then(|| shot.unit_ground()),
        })
    }

    fn shot(&self, options: &Options, assets: &Assets) -> Result<Shot> {
        let framing = &options.model.framing;
        // A camera that is not fitted needs the whole clip too, so that its planes clip no pose.
        let instant = (!framing.whole_clip && framing.is_fitted()).then_some(options.timeline.origin);
        let hull = self.hull((instant, framing.is_fitted()), assets);
        ensure!(
            !hull.placed.is_empty(),
            "{} has no geometry to draw; export it again with its meshes",
            self.path.display()
        );
        let (aspect, has_ground) = (options.size.unwrap_or(DEFAULT_SIZE).aspect(), options.model.ground_shadow);
        Shot::new(&Setting { model: &self.model, hull: &hull, framing, timeline: options.timeline, aspect, has_ground })
            .with_context(|| format!("cannot frame {}", self.path.display()))
    }

    fn hull(&self, key @ (instant, drops_strays): HullKey, assets: &Assets) -> Arc<Hull> {
        let mut last = self.fitted.lock();
        last.take_if(|(known, _)| *known != key);
        let make = || {
            let hull = Hull::of(&self.model, instant);
            let Some((hull, count)) = drops_strays.then(|| stray::without_strays(&hull)).flatten() else {
                return (key, Arc::new(hull));
            };
            let what = if count == 1 {
                "a stray triangle or point".into()
            } else {
                format!("{count} stray triangles or points")
            };
            assets.warn(format!("the camera's fit ignores {what} far from the rest of the model"));
            (key, Arc::new(hull))
        };
        last.get_or_insert_with(make).1.clone()
    }
}
