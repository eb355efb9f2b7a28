//! Gives a model its materials and its light, ready for shading.

use anyhow::Result;
use glam::{DMat3, DMat4};

use super::maps::Demand;
use super::shot::{Shot, pixels_per_unit};
use super::{Loaded, USUAL_SUPERSAMPLE, light, release_freed_memory};
use crate::assets::Assets;
use crate::effect::Tonemap;
use crate::effect::shading::{Ground, Layer, Scene, Sphere};
use crate::frame::{Precision, Size};
use crate::input::{Background, DEFAULT_SIZE, Options};
use crate::plan::{Builder, Phase};
use crate::world::hull::Bounds;
use crate::world::{Animated, Camera};

/// A float picture is for its light, as it is.
pub(super) fn tonemap(options: &Options) -> Tonemap {
    options.effects.tonemap.unwrap_or(if options.precision == Precision::Float {
        Tonemap::None
    } else {
        Tonemap::Neutral
    })
}

/// Where a model stands and how it is seen: all that differs between a picture of its own and a scene file's pass.
pub(in crate::input) struct Staging {
    transform: Animated<DMat4>,
    /// Around what casts shadows, before `transform`.
    casters: Bounds,
    camera: Animated<Camera>,
    /// The camera that the studio's light goes round with, and the model's right, up and front as that sees them.
    light_frame: (Animated<Camera>, DMat3),
    is_seen_from_outside: bool,
    /// The most pixels that one of the file's units covers, and those of the whole picture.
    pixels_per_unit: f64,
    pixels: f64,
    plays_whole_clip: bool,
    tonemap: Tonemap,
    ground: Option<Ground>,
    phase: Phase,
}

impl Loaded {
    /// As a picture of its own, in which its bounding sphere is the unit one.
    pub(super) fn staged_alone(&self, shot: &Shot, options: &Options) -> Staging {
        // More samples than usual can show more detail.
        let oversampling = f64::from(options.effects.scale().max(USUAL_SUPERSAMPLE)) / f64::from(USUAL_SUPERSAMPLE);
        let size = options.size.unwrap_or(DEFAULT_SIZE);
        let density = |time| pixels_per_unit(shot.camera.at(time), size.height, shot.centre, shot.radius);
        Staging {
            transform: shot.to_unit().into(),
            casters: shot.casters,
            camera: shot.unit_camera(),
            light_frame: (shot.unturned.clone(), shot.upright),
            is_seen_from_outside: shot.is_outside_all,
            pixels_per_unit: self.clip_times(options).map(density).fold(0.0, f64::max) * oversampling,
            pixels: size.pixels() as f64 * oversampling.powi(2),
            plays_whole_clip: options.model.framing.whole_clip,
            tonemap: tonemap(options),
            ground: options.model.ground_shadow.then(|| shot.unit_ground()),
            phase: Phase::Sample,
        }
    }

    /// Under `transform` in a scene file's pass.
    pub(in crate::input) fn staged_in_pass(
        &self,
        transform: Animated<DMat4>,
        camera: Animated<Camera>,
        (viewport, phase): (Size, Phase),
        options: &Options,
    ) -> Staging {
        // A scene has no end, so its motion is sampled for a quarter of an hour, and most densely at the start.
        let times = (0..=480).map(|step| options.timeline.origin + (f64::from(step) / 16.0).powi(2));
        let framed = self.framed((None, options.model.framing.up_of(&self.model), false));
        let bounds = framed.hull.bounds();
        let density = |time| {
            let to_world = transform.at(time);
            let scale = (0..3).map(|axis| to_world.col(axis).length()).fold(0.0, f64::max);
            let (centre, radius) = (to_world.transform_point3(bounds.centre()), scale * bounds.diagonal() / 2.0);
            scale * pixels_per_unit(camera.at(time), viewport.height, centre, radius)
        };
        Staging {
            pixels_per_unit: times.map(density).fold(0.0, f64::max),
            pixels: viewport.pixels() as f64,
            transform,
            casters: framed.casters,
            light_frame: (camera.clone(), DMat3::IDENTITY),
            camera,
            is_seen_from_outside: false,
            plays_whole_clip: true,
            tonemap: Tonemap::Neutral,
            ground: None,
            phase,
        }
    }

    /// The model with its materials, maps that are fine enough, and its light.
    pub(in crate::input) fn scene(
        &self,
        builder: &mut Builder,
        staging: Staging,
        options: &Options,
        assets: &Assets,
    ) -> Result<Scene> {
        let Staging { transform, casters, camera, pixels_per_unit, pixels, tonemap, ground, phase, .. } = staging;
        let (own, is_color) = (&options.model, options.model.layer == Layer::Color);
        let shows_environment = is_color && options.background == Some(Background::Environment);
        let poses = if staging.plays_whole_clip { usize::MAX } else { 1 };
        let times = &self.clip_times(options).take(poses).collect::<Vec<_>>();
        let demand = Demand {
            times,
            pixels_per_unit,
            pixels,
            shape_only: !is_color,
            holes_only: own.clay,
            filter: own.texture_filter,
        };
        let (light_camera, upright) = staging.light_frame;
        let (resolved, lighting) = rayon::join(
            || self.maps.resolved_materials(&self.model, demand, own.guesser(assets), assets),
            || light::lighting(&self.model, own, light_camera, upright, shows_environment, assets),
        );
        let subject = self.subject(builder, resolved?, transform, staging.is_seen_from_outside, own, assets);
        release_freed_memory(&self.model);
        let radius = if casters.diagonal() > 0.0 { casters.diagonal() / 2.0 } else { 1.0 };
        let sphere = Sphere { centre: casters.centre(), radius };
        Ok(Scene { subject, sphere, camera, lighting: lighting?, shows_environment, tonemap, ground, phase })
    }

    /// Instants all through one play of its clip.
    fn clip_times(&self, options: &Options) -> impl Iterator<Item = f64> {
        const STEPS: u32 = 16;
        (0..=STEPS).map(|step| options.timeline.origin + self.model.duration * f64::from(step) / f64::from(STEPS))
    }
}
