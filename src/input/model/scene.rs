//! Gives a model its materials and its light, ready for shading.

use anyhow::{Result, ensure};
use glam::{DMat3, DMat4};

use super::maps::Demand;
use super::shot::Shot;
use super::{Loaded, USUAL_SUPERSAMPLE, light};
use crate::assets::Assets;
use crate::effect::Tonemap;
use crate::effect::shading::{self, Layer, Scene};
use crate::frame::Precision;
use crate::input::{Background, DEFAULT_SIZE, Options};
use crate::plan::{Builder, Draw};
use crate::world::{Animated, Camera};

/// In the studio, a model with no textures has deeper shade than in life, so that engraving and seams stand out.
const CLAY_CONTRAST: f32 = 1.7;

/// A float picture is for its light, as it is.
pub(super) fn tonemap(options: &Options) -> Tonemap {
    options.effects.tonemap.unwrap_or(if options.precision == Precision::Float {
        Tonemap::None
    } else {
        Tonemap::Neutral
    })
}

/// More samples than usual can show more detail: this many times, along a side.
fn oversampling(options: &Options) -> f64 {
    f64::from(options.effects.scale().max(USUAL_SUPERSAMPLE)) / f64::from(USUAL_SUPERSAMPLE)
}

impl Loaded {
    /// Draws of the model under `transform`, for a pass of another plan that has this camera.
    ///
    /// They are lit and tone-mapped, and premultiplied sRGB unless the target is `linear`.
    pub(in crate::input) fn draws(
        &self,
        builder: &mut Builder,
        camera: Animated<Camera>,
        transform: Animated<DMat4>,
        linear: bool,
        options: &Options,
        assets: &Assets,
    ) -> Result<Vec<Draw>> {
        ensure!(!self.is_preview(), "{} has no mesh to draw; export it again with its meshes", self.path.display());
        let (times, filter) = (&[options.timeline.origin], options.model.texture_filter);
        // A scene's camera can come as close as it likes, so only the picture's size bounds the maps.
        let pixels = builder.size().pixels() as f64 * oversampling(options).powi(2);
        let demand = Demand { times, pixels_per_unit: f64::INFINITY, pixels, shape_only: false, filter };
        let finishes = self.maps.finishes(&self.model, demand, options.model.guesser(assets), assets)?;
        let subject = self.subject(builder, finishes, transform, false, &options.model, assets);
        let lighting = light::lighting(&options.model, camera, DMat3::IDENTITY, false, assets)?;
        Ok(shading::direct_draws(builder, &subject, &lighting, linear))
    }

    pub(super) fn scene(
        &self,
        builder: &mut Builder,
        shot: &Shot,
        options: &Options,
        assets: &Assets,
    ) -> Result<Scene> {
        let (own, is_color) = (&options.model, options.model.layer == Layer::Color);
        let shows_environment = is_color && options.background == Some(Background::Environment);
        let times = (0..=16).map(|step| options.timeline.origin + self.model.duration * f64::from(step) / 16.0);
        let (size, oversampling) = (options.size.unwrap_or(DEFAULT_SIZE), oversampling(options));
        let pixels_per_unit = shot.pixels_per_unit(size.height, times.clone()) * oversampling;
        let pixels = size.pixels() as f64 * oversampling.powi(2);
        let times = &times.take(if own.framing.whole_clip { usize::MAX } else { 1 }).collect::<Vec<_>>();
        let demand = Demand { times, pixels_per_unit, pixels, shape_only: !is_color, filter: own.texture_filter };
        let (finishes, lighting) = rayon::join(
            || self.maps.finishes(&self.model, demand, own.guesser(assets), assets),
            || light::lighting(own, shot.unturned.clone(), shot.upright, shows_environment, assets),
        );
        let is_clay = own.env.is_none() && self.model.images.is_empty();
        Ok(Scene {
            subject: self.subject(builder, finishes?, shot.to_unit().into(), shot.is_outside_all, own, assets),
            camera: shot.unit_camera(),
            lighting: lighting?,
            shows_environment,
            tonemap: tonemap(options),
            occlusion_contrast: if is_clay { CLAY_CONTRAST } else { 1.0 },
            ground: own.ground_shadow.then(|| shot.unit_ground()),
        })
    }
}
