//! The settings that only models have.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use glam::{DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::assets::Assets;
use crate::color;
use crate::effect::lines::LineStyle;
use crate::effect::shading::{Layer, LightingMode};
use crate::format::Selection;
use crate::guess::Guesser;
use crate::json::{commas, text_module};
use crate::world::{Filter, Model, View};

const USUAL_SAMPLES: u32 = 10;
const MAX_SAMPLES: u32 = 1024;

/// The settings that only models have.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "A model's look")]
pub struct ModelOptions {
    /// An equirectangular picture to light it by [default: a built-in studio]
    #[arg(long, value_name = "FILE.hdr", aliases = ["hdri", "hdri-file", "environment"])]
    #[serde(with = "crate::json::paths")]
    pub env: Option<PathBuf>,
    /// Turn the lighting about the up axis
    #[arg(long, value_name = "DEG", default_value_t = 0.0, allow_hyphen_values = true)]
    pub env_rotation: f64,
    /// Brighten or darken; each stop doubles the light
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_hyphen_values = true)]
    pub exposure: f64,
    /// How much of the light's way is followed
    #[arg(long, value_name = "MODE", default_value = "shadows")]
    pub lighting: LightingMode,
    /// Light paths for each pixel under --lighting global; more take longer and leave less error [default: 10]
    #[arg(long, value_name = "N")]
    pub samples: Option<u32>,
    /// Cast a soft shadow on an invisible floor
    #[arg(long, alias = "shadow")]
    pub ground_shadow: bool,
    /// The sRGB colour of parts that have none of their own
    #[arg(long, value_name = "COLOUR", value_parser = parse_color, alias = "colour")]
    #[serde(with = "colors")]
    pub color: Option<Vec3>,
    /// Draw lines on creases and outlines
    #[arg(long)]
    pub edges: bool,
    /// Draw the edges of the mesh's triangles, where no surface hides them
    #[arg(long)]
    pub wireframe: bool,
    /// Use one matte material in place of the file's; --color gives its colour
    #[arg(long)]
    pub clay: bool,
    /// How the model's textures are filtered; nearest keeps texels square [default: as the file says]
    #[arg(long, value_name = "FILTER")]
    pub texture_filter: Option<Filter>,
    /// Turn the file's own lights off
    #[arg(long)]
    pub no_lights: bool,
    /// What the picture holds.
    #[arg(skip)]
    #[serde(skip_deserializing)]
    pub layer: Layer,
    /// What is taken from the file.
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
    /// Where the camera is.
    #[command(flatten)]
    #[serde(flatten)]
    pub framing: Framing,
}

/// Where the camera is. What is left out is fitted to the model. Angles are in degrees.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "A model's camera")]
pub struct Framing {
    /// Turn the model once in this many frames, from frame 0
    #[arg(id = "turn_frames", long = "turn-frames", value_name = "N")]
    #[serde(rename = "turn_frames")]
    pub turntable: Option<u32>,
    /// front, back, left, right, top, bottom or iso [default: from the front right, a little above]
    #[arg(long, value_name = "NAME", conflicts_with_all = ["eye", "camera"])]
    pub view: Option<View>,
    /// Degrees around the model, from its front towards its right
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, conflicts_with_all = ["eye", "camera"], alias = "camera-azimuth-angle")]
    pub azimuth: Option<f64>,
    /// Degrees above the model
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, conflicts_with_all = ["eye", "camera"], alias = "camera-elevation-angle")]
    pub elevation: Option<f64>,
    /// Where the camera is, in the file's coordinates [default: fitted to the model]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, alias = "camera-position")]
    #[serde(with = "points")]
    pub eye: Option<DVec3>,
    /// What the camera looks at [default: the model's centre]
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_point, alias = "camera-focal-point")]
    #[serde(with = "points")]
    pub target: Option<DVec3>,
    /// The vertical field of view [default: 30]
    #[arg(long, value_name = "DEG", allow_hyphen_values = true, alias = "camera-view-angle")]
    pub fov: Option<f64>,
    /// What a fitted camera frames; subject leaves out a ground, a sky, far specks and invisible parts
    #[arg(long, value_name = "WHAT", default_value = "subject")]
    pub fit: Fit,
    /// Use parallel projection
    #[arg(long, aliases = ["ortho", "camera-orthographic"], conflicts_with = "camera")]
    pub orthographic: bool,
    /// Look through one of the file's own cameras
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target"], alias = "camera-index")]
    pub camera: Option<String>,
    /// The axis that is up, such as +z or -y [default: the file's; +z for STL and 3MF, else +y]
    #[arg(long, value_name = "AXIS", allow_hyphen_values = true, value_parser = parse_axis)]
    #[serde(with = "axes")]
    pub up: Option<DVec3>,
    /// Fits every pose of the animation, rather than that of frame 0. A job takes it from its frames.
    #[arg(skip)]
    #[serde(skip_deserializing)]
    pub whole_clip: bool,
}

text_module!(points, Option<DVec3>, parse_point, |point| commas(point.to_array()));
text_module!(axes, Option<DVec3>, parse_axis, |axis| commas(axis.to_array()));
text_module!(colors, Option<Vec3>, parse_color, |color| commas(color.to_array()));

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

fn parse_color(text: &str) -> Result<Vec3> {
    color::parse(text).map(|color| color.truncate()).context("write a colour such as orange, '#336699' or 0.2,0.4,0.6")
}

/// What a fitted camera frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// The model without any backdrop, far specks or invisible parts.
    #[default]
    Subject,
    /// Every vertex.
    All,
}

impl ModelOptions {
    pub(super) fn guesser<'a>(&'a self, assets: &'a Assets) -> Guesser<'a> {
        Guesser::new(&self.selection.no_guess, assets)
    }

    pub(super) fn line_style(&self) -> Option<LineStyle> {
        self.wireframe.then_some(LineStyle::Wireframe).or(self.edges.then_some(LineStyle::Edges))
    }

    pub(in crate::input) fn samples(&self) -> u32 {
        self.samples.unwrap_or(USUAL_SAMPLES)
    }

    pub(in crate::input) fn validate(&self) -> Result<()> {
        let Framing { eye, target, up, fov, azimuth, elevation, turntable, .. } = self.framing;
        ensure!([eye, target, up].iter().flatten().all(|point| point.is_finite()), "coordinates must be finite");
        ensure!(eye.is_none() || eye != target, "--eye and --target are the same point; move one of them");
        ensure!(up.is_none_or(|up| up.try_normalize().is_some()), "--up has no direction; give an axis such as +z");
        ensure!(fov.is_none_or(|fov| (0.01..=179.0).contains(&fov)), "--fov must be from 0.01 to 179 degrees");
        let angles = [azimuth, elevation, Some(self.env_rotation)];
        ensure!(angles.iter().flatten().all(|angle| angle.is_finite()), "angles must be finite numbers of degrees");
        ensure!(self.exposure.abs() <= 32.0, "--exposure must be from -32 to 32 stops");
        ensure!((1..=MAX_SAMPLES).contains(&self.samples()), "--samples must be from 1 to {MAX_SAMPLES}");
        ensure!(turntable != Some(0), "a turn must take at least one frame");
        Ok(())
    }
}

impl Framing {
    /// Whether the user has left it to us which way the camera looks.
    pub(super) fn is_automatic(&self) -> bool {
        let has_angles = self.view.is_some() || self.azimuth.is_some() || self.elevation.is_some();
        !has_angles && self.is_fitted() && self.target.is_none()
    }

    pub(super) fn up_of(&self, model: &Model) -> DVec3 {
        self.up.or(model.up).unwrap_or(DVec3::Y).normalize()
    }

    pub(super) fn is_fitted(&self) -> bool {
        self.eye.is_none() && self.camera.is_none()
    }
}
