//! Chooses a model's environment, and which way it faces.

use std::sync::Arc;

use anyhow::{Context, Result};
use glam::DMat3;

use super::ModelOptions;
use crate::assets::Assets;
use crate::color::{is_linear, srgb_to_linear};
use crate::effect::shading::{Environment, Lighting};
use crate::format::picture::{self, Content};
use crate::frame::Size;
use crate::sync::Mutex;
use crate::world::{Animated, Camera, Model, View};

/// The most of a panorama that is kept to light by, and to show.
const FOR_LIGHT: Size = Size::new(1024, 512);
const FOR_SHOW: Size = Size::new(4096, 2048);
/// In the studio, a model with no textures has deeper shade than in life, so that engraving and seams stand out.
const CLAY_CONTRAST: f32 = 1.7;

/// `upright` holds the model's right, up and front. The studio moves with the camera; a panorama does not.
pub fn lighting(
    model: &Model,
    options: &ModelOptions,
    camera: Animated<Camera>,
    upright: DMat3,
    is_shown: bool,
    assets: &Assets,
) -> Result<Lighting> {
    let environment = match &options.env {
        Some(path) => panorama(&assets.bytes(path)?, if is_shown { FOR_SHOW } else { FOR_LIGHT })
            .with_context(|| format!("cannot read the environment {}", path.display()))?,
        None => Environment::studio(),
    };
    let (is_studio, turn) = (options.env.is_none(), DMat3::from_rotation_y(-options.env_rotation.to_radians()));
    let orientation = match is_studio {
        true => (turn * DMat3::from_rotation_x(-View::USUAL.elevation.to_radians())).into(),
        false => camera.map(move |camera| turn * upright.transpose() * DMat3::from_mat4(camera.view).transpose()),
    };
    let occlusion_contrast = if is_studio && (options.clay || model.images.is_empty()) { CLAY_CONTRAST } else { 1.0 };
    let (exposure, mode, samples) = (options.exposure.exp2(), options.lighting, options.samples());
    Ok(Lighting { environment, orientation, exposure, mode, samples, occlusion_contrast })
}

/// The last one is kept, because a batch lights every model by the same.
fn panorama(bytes: &[u8], bounds: Size) -> Result<Arc<Environment>> {
    type Key = (blake3::Hash, Size);
    static LAST: Mutex<Option<(Key, Arc<Environment>)>> = Mutex::new(None);
    let key = (blake3::hash(bytes), bounds);
    if let Some((_, known)) = LAST.lock().as_ref().filter(|(known, _)| *known == key) {
        return Ok(known.clone());
    }
    let picture = picture::decode(bytes, Content::Photo, bounds)?;
    let is_linear = is_linear(&picture);
    let mut light = picture.into_rgb32f();
    if !is_linear {
        light.iter_mut().for_each(|channel| *channel = srgb_to_linear(*channel));
    }
    Ok(LAST.lock().insert((key, Arc::new(Environment::of_panorama(&light)))).1.clone())
}
