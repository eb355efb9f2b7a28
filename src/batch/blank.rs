//! Tells a model that shows in no picture from one that vanishes in a view or two, as a flat one does edge-on.

use anyhow::anyhow;
use image::{DynamicImage, GenericImageView};

use super::entry::Cause;
use super::maker::{Failure, Outcome, because};
use super::recipe::Shot;
use crate::frame::is_plain;
use crate::input::Background;
use crate::input::model::Layer;
use crate::{Options, Plan, Renderer};

/// Whether a picture that was drawn with `options` is sure to have something in front of its background.
pub(super) fn shows_model(image: &DynamicImage, options: &Options) -> bool {
    match options.background {
        Some(Background::Environment) => false,
        Some(Background::Color(_)) => !is_plain(image) || image.dimensions() == (1, 1),
        Some(Background::Transparent) | None => image.pixels().any(|(.., pixel)| pixel[3] > 0),
    }
}

/// Draws the views, and a few frames of each, until one shows the model.
pub(super) fn search(
    renderer: &Renderer,
    shots: &[Shot],
    options_for: &dyn Fn(&Shot) -> Options,
    plan: &dyn Fn(Options) -> Outcome<Plan>,
) -> Outcome<bool> {
    const FRAMES_TRIED: usize = 7;
    let is_tried = |alike: &&[Shot]| alike[0].layer == Layer::Color && alike[0].size == shots[0].size;
    for alike in shots.chunk_by(Shot::shares_plan_with).filter(is_tried) {
        let mut options = options_for(&alike[0]);
        options.background.take_if(|background| *background == Background::Environment);
        let plan = unguarded(plan(options.clone())?);
        let mut player = renderer.play(&plan).map_err(because(Cause::Render))?;
        let frames = alike[0].frames.start..alike[alike.len() - 1].frames.end;
        for index in frames.clone().step_by(frames.len().div_ceil(FRAMES_TRIED)) {
            if shows_model(&player.frame(index).map_err(because(Cause::Render))?.image, &options) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// A plan whose blank frames are left for this module to judge.
pub(super) fn unguarded(plan: Plan) -> Plan {
    Plan { blank_error: None, ..plan }
}

pub(super) fn failure() -> Failure {
    let error = anyhow!(
        "the picture is blank: the model's surfaces are fully transparent, have no area, are thinner than a pixel or \
         are out of view; check the model and any camera options"
    );
    Failure::Of(Cause::Blank, error)
}
