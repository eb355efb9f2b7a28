//! Functions that add passes. Each takes a [`Picture`] and gives another, until `present` ends the chain.

mod depth_of_field;
pub mod lines;
mod present;
pub mod shading;
mod silhouettes;

use anyhow::{Context, Result, ensure};
use clap::Args;
use glam::Vec3;
use serde::{Deserialize, Serialize};

pub use present::Tonemap;
pub use silhouettes::{Relief, Silhouettes};

use crate::frame::Precision;
use crate::glsl::{Defines, Listing, Shader, Stage, embedded};
use crate::json::text_module;
use crate::plan::{AttachmentId, Binding, Builder, Output, Pass, Shutter, Uniform};
use crate::world::{Animated, Camera};

const MAX_SAMPLES: u32 = 4096;
const MAX_SUPERSAMPLE: u32 = 8;

/// The effects that any kind of input can have. `None` leaves each to the input.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Effects")]
pub struct Effects {
    /// Average N instants within each frame; 0 is off
    #[arg(long, value_name = "N")]
    pub motion_blur: Option<u32>,
    /// How long the shutter is open, where 360 is a whole frame [default: 180]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    pub shutter: Option<f64>,
    /// Depth of field: the distance that is sharp [default: to what the camera looks at]
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true, alias = "focus-distance", value_parser = parse_length)]
    #[serde(with = "lengths")]
    pub focus: Option<Animated<f64>>,
    /// Depth of field: the lens's diameter in the scene's units; 0 is off
    #[arg(long, value_name = "DIAMETER", allow_negative_numbers = true, value_parser = parse_length)]
    #[serde(with = "lengths")]
    pub aperture: Option<Animated<f64>>,
    /// Anti-alias with N×N samples in each pixel
    #[arg(long, value_name = "N", aliases = ["ssaa", "aa"])]
    pub supersample: Option<u32>,
    /// How bright light is brought into range [default: neutral for models, else none]
    #[arg(long, value_name = "CURVE")]
    pub tonemap: Option<Tonemap>,
}

text_module!(lengths, Option<Animated<f64>>, parse_length, |length| format!("{length:?}"));

fn parse_length(text: &str) -> Result<Animated<f64>> {
    text.parse().ok().map(Animated::Fixed).context("write a number, such as 2.5")
}

impl Effects {
    /// These, with `defaults` for whatever is not set.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            motion_blur: self.motion_blur.or(defaults.motion_blur),
            shutter: self.shutter.or(defaults.shutter),
            focus: self.focus.or(defaults.focus),
            aperture: self.aperture.or(defaults.aperture),
            supersample: self.supersample.or(defaults.supersample),
            tonemap: self.tonemap.or(defaults.tonemap),
        }
    }

    /// Refuses values that are out of range.
    pub fn validate(&self) -> Result<()> {
        let at_start = |value: &Option<Animated<f64>>| value.as_ref().map_or(1.0, |value| value.at(0.0));
        ensure!(self.motion_blur.unwrap_or(0) <= MAX_SAMPLES, "motion blur takes at most {MAX_SAMPLES} samples");
        ensure!((0.0..=360.0).contains(&self.shutter.unwrap_or(0.0)), "the shutter must be from 0 to 360 degrees");
        ensure!((1..=MAX_SUPERSAMPLE).contains(&self.scale()), "supersampling must be from 1 to {MAX_SUPERSAMPLE}");
        ensure!(at_start(&self.focus) > 0.0, "the focus distance must be above zero");
        ensure!((0.0..f64::INFINITY).contains(&at_start(&self.aperture)), "the aperture must be zero or more");
        Ok(())
    }

    /// How many times the output's size an input should draw its picture at.
    pub fn scale(&self) -> u32 {
        self.supersample.unwrap_or(1)
    }

    /// Whether a focus or an aperture is given.
    pub fn has_depth_of_field(&self) -> bool {
        !matches!(self.aperture, Some(Animated::Fixed(0.0))) && (self.aperture.is_some() || self.focus.is_some())
    }
}

/// What an input has drawn: premultiplied colour, at a whole multiple of the output's size.
#[derive(Clone, Debug)]
pub struct Picture {
    pub color: AttachmentId,
    /// Whether shaders read linear light from it, rather than sRGB values.
    pub linear: bool,
    /// Whether every alpha is known to be 1.
    pub opaque: bool,
    pub depth: Option<Depth>,
}

/// A picture's depth attachment, and what gives it meaning.
#[derive(Clone, Debug)]
pub struct Depth {
    pub attachment: AttachmentId,
    pub camera: Animated<Camera>,
    /// How far away the subject is: the default focus.
    pub subject_distance: Animated<f64>,
    /// A depth attachment of the output's size that is above a half wherever the picture is not empty.
    pub coverage: Option<AttachmentId>,
    pub silhouettes: Option<Silhouettes>,
}

/// Adds `effects` to `picture`, and turns it into the pixels of a frame, over an sRGB `backdrop` if there is one.
pub fn finish(
    builder: &mut Builder,
    mut picture: Picture,
    effects: &Effects,
    backdrop: Option<Vec3>,
    precision: Precision,
) -> Result<Output> {
    let tonemap = effects.tonemap.filter(|_| !builder.attachment(picture.color).is_tone_mapped);
    if effects.has_depth_of_field() {
        picture = depth_of_field::add(builder, &picture, effects)?;
    }
    if let Some(samples @ 1..) = effects.motion_blur {
        builder.set_shutter(Shutter { samples, degrees: effects.shutter.unwrap_or(180.0) });
    }
    Ok(present::add(builder, &picture, tonemap.unwrap_or(Tonemap::None), backdrop, precision))
}

impl Picture {
    /// The picture that an effect makes of this one: linear light at the output's size.
    fn processed(&self, color: AttachmentId) -> Self {
        Self { color, linear: true, opaque: self.opaque, depth: None }
    }

    /// Fills `target` by `body`, which can call `picture_light()` from `shaders/effect/picture.glsl`.
    fn resolve(&self, builder: &mut Builder, label: &str, target: AttachmentId, body: Body) {
        let scale = builder.attachment(self.color).extent.scale();
        let defines = body.defines.value("SCALE", scale).flag("LINEAR", self.linear).flag("OPAQUE", self.opaque);
        let mut draw = |library: Listing, reach| {
            let source = library.then(embedded!("effect/picture.glsl")).then(body.source.clone());
            let mut draw = builder.full_screen(label, Shader::built_in(Stage::Fragment, defines.clone(), source));
            draw.uniforms.extend(body.uniforms.iter().cloned());
            draw.with("u_picture", Binding::nearby(self.color, reach))
        };
        let mut pass = Pass::covering(label, target, draw(embedded!("color.glsl"), 0));
        if let Some(silhouettes) = self.depth.as_ref().and_then(|depth| depth.silhouettes).filter(|_| scale > 1) {
            pass = silhouettes.redraw(pass, draw(embedded!("color.glsl").then(silhouettes.source()), 1));
        }
        builder.add_pass(pass);
    }
}

/// The main part of a fragment shader, and what it takes.
struct Body {
    defines: Defines,
    source: Listing,
    uniforms: Vec<Uniform>,
}
