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
mod scene;
mod shot;
mod solid;
mod stray;
mod subject;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

pub use crate::effect::shading::Layer;
pub use options::{Framing, ModelOptions, View};

use super::{Background, DEFAULT_SIZE, Lowered, Options, picture};
use crate::assets::Assets;
use crate::effect::shading::{self, Shaded};
use crate::effect::{Depth, Effects, Picture, Tonemap};
use crate::frame::Precision;
use crate::plan::{BlankError, Builder, Plan};
use crate::sync::Mutex;
use crate::world::{Animated, Camera, Model, Part};
use crate::{format, guess};
use hull::Hull;
use maps::Maps;
use shot::{Setting, Shot};

const USUAL_SUPERSAMPLE: u32 = 2;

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
        guess::settle(&mut model, options.model.guesser(assets));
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
