//! The flags that only models use.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Args, value_parser};
use glam::{DVec3, Vec3};
use rtt_render::format::{Clip, Selection};
use rtt_render::input::model::{Fit, Framing, ModelOptions, View};
use rtt_render::{Filter, Guess, color};

use super::settings::{FrameArgs, one_of};

/// Under another name, so that clap takes it for one value.
type Guesses = Vec<Guess>;

#[derive(Args, Clone, Debug)]
pub struct ModelArgs {
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    look: LookArgs,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "A model's camera")]
struct CameraArgs {
    /// Turn the model once over the frames
    #[arg(long)]
    turntable: bool,
    /// The frames in one turn of --turntable [default: --start plus --frames]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    turn_frames: Option<u32>,
    /// front, back, left, right, top, bottom or iso [default: from the front right, a little above]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "camera"])]
    view: Option<View>,
    /// Degrees around the model, from its front towards its right
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, conflicts_with_all = ["eye", "camera"], alias = "camera-azimuth-angle")]
    azimuth: Option<f64>,
    /// Degrees above the model
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, conflicts_with_all = ["eye", "camera"], alias = "camera-elevation-angle")]
    elevation: Option<f64>,
    /// Where the camera is, in the file's coordinates [default: fitted to the model]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, alias = "camera-position")]
    eye: Option<DVec3>,
    /// What the camera looks at [default: the model's centre]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, alias = "camera-focal-point")]
    target: Option<DVec3>,
    /// The vertical field of view [default: 30]
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, alias = "camera-view-angle")]
    fov: Option<f64>,
    /// What the camera frames: subject leaves out a ground, a sky, far specks and invisible parts
    #[arg(long, value_name = "WHAT", default_value = "subject", value_parser = one_of(&[("subject", Fit::Subject), ("all", Fit::All)]))]
    fit: Fit,
    /// Use parallel projection
    #[arg(long, aliases = ["ortho", "camera-orthographic"], conflicts_with = "camera")]
    orthographic: bool,
    /// Look through one of the file's own cameras
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target"], alias = "camera-index")]
    camera: Option<String>,
    /// The axis that is up, such as +z or -y [default: the file's; +z for STL and 3MF, else +y]
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, value_parser = parse_axis)]
    up: Option<DVec3>,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "A model's look")]
struct LookArgs {
    /// An equirectangular picture to light it by [default: a built-in studio]
    #[arg(long, value_name = "FILE.hdr", aliases = ["hdri", "hdri-file", "environment"])]
    env: Option<PathBuf>,
    /// Turn the lighting about the up axis
    #[arg(long, value_name = "DEG", default_value_t = 0.0, allow_hyphen_values = true)]
    env_rotation: f64,
    /// Brighten or darken; each stop doubles the light
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_hyphen_values = true)]
    exposure: f64,
    /// Cast a soft shadow on an invisible floor
    #[arg(long, alias = "shadow")]
    ground_shadow: bool,
    /// The colour of parts that have none of their own
    #[arg(long, value_name = "COLOUR", value_parser = parse_color, alias = "colour")]
    color: Option<Vec3>,
    /// How the model's textures are filtered; nearest keeps texels square [default: as the file says]
    #[arg(long, value_name = "FILTER", value_parser = one_of(&[("nearest", Filter::Nearest), ("linear", Filter::Linear)]))]
    texture_filter: Option<Filter>,
    /// Turn the file's own lights off
    #[arg(long)]
    no_lights: bool,
    /// Turn off guesses about the file: all, or names that the warnings give, with commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = parse_guesses)]
    no_guess: Vec<Guesses>,
    /// The clip that plays; all plays every clip at once, and none is the rest pose [default: the first]
    #[arg(long, value_name = "NAME|INDEX|all|none")]
    animation: Option<String>,
    /// One of the file's material variants
    #[arg(long, value_name = "NAME|INDEX")]
    variant: Option<String>,
    /// One of a glTF file's scenes, or of a slicer project's plates
    #[arg(long, value_name = "NAME|INDEX")]
    scene: Option<String>,
    /// The folder that the model may read textures and buffers from [default: its own]
    #[arg(long, value_name = "FOLDER")]
    asset_root: Option<PathBuf>,
}

impl ModelArgs {
    /// The frames in one turn, if the model turns.
    pub fn turn_frames(&self, frames: &FrameArgs) -> Result<Option<u32>> {
        Ok(self.camera.turn_frames.or(self.camera.turntable.then_some(frames.range()?.end)))
    }

    pub fn options(&self, frames: &FrameArgs) -> Result<ModelOptions> {
        let CameraArgs { view, azimuth, elevation, eye, target, fov, orthographic, camera, up, fit, .. } =
            self.camera.clone();
        let LookArgs { env, env_rotation, exposure, ground_shadow, color, texture_filter, no_lights, .. } =
            self.look.clone();
        let LookArgs { animation, variant, scene, asset_root, no_guess, .. } = self.look.clone();
        let clip = animation.map_or(Clip::First, |name| match name.to_lowercase().as_str() {
            "none" => Clip::None,
            "all" => Clip::All,
            _ => Clip::Named(name),
        });
        let turntable = self.turn_frames(frames)?;
        let whole_clip = !frames.is_plain_snapshot();
        Ok(ModelOptions {
            selection: Selection {
                clip,
                variant,
                scene,
                asset_root,
                no_guess: no_guess.into_iter().flatten().collect(),
            },
            framing: Framing {
                eye,
                target,
                up,
                fov,
                view,
                azimuth,
                elevation,
                orthographic,
                camera,
                turntable,
                whole_clip,
                fit,
            },
            layer: Default::default(),
            env,
            env_rotation,
            exposure,
            ground_shadow,
            color,
            texture_filter,
            no_lights,
        })
    }
}

fn parse_point(text: &str) -> Result<DVec3> {
    let numbers = text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<f64>>>();
    let three = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
    three.map(DVec3::from).context("write three numbers with commas between, such as 0,1.5,-4")
}

fn parse_axis(text: &str) -> Result<DVec3> {
    let (sign, letter) = text.strip_prefix('-').map_or((1.0, text.trim_start_matches('+')), |letter| (-1.0, letter));
    let axis = ["x", "y", "z"].iter().position(|name| name.eq_ignore_ascii_case(letter));
    (axis.map(|axis| DVec3::AXES[axis] * sign).or_else(|| parse_point(text).ok()))
        .context("write an axis such as +z or -y, or X,Y,Z")
}

fn parse_guesses(text: &str) -> Result<Guesses> {
    if text.eq_ignore_ascii_case("all") {
        return Ok(Guess::NAMES.map(|(_, guess)| guess).into());
    }
    Ok(vec![text.parse().map_err(|error| anyhow!("{error} or all"))?])
}

fn parse_color(text: &str) -> Result<Vec3> {
    color::parse(text).map(|color| color.truncate()).context("write a colour such as orange, '#336699' or 0.2,0.4,0.6")
}
