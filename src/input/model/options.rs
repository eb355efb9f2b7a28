//! The settings that only models have.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use glam::{DVec3, Vec3};

use crate::assets::Assets;
use crate::effect::shading::Layer;
use crate::format::Selection;
use crate::guess::Guesser;
use crate::world::{Filter, Model, View};

#[derive(Clone, Debug, Default)]
pub struct ModelOptions {
    pub selection: Selection,
    pub framing: Framing,
    pub layer: Layer,
    /// An equirectangular picture to light it by, in place of the studio.
    pub env: Option<PathBuf>,
    /// Degrees by which the environment is turned about the up axis.
    pub env_rotation: f64,
    /// In stops: each doubles the light.
    pub exposure: f64,
    pub ground_shadow: bool,
    /// The sRGB colour of parts that have no material or colours of their own.
    pub color: Option<Vec3>,
    /// In place of the filters that the file gives its textures.
    pub texture_filter: Option<Filter>,
    /// Turns the file's own lights off.
    pub no_lights: bool,
}

/// Where the camera is. What is left out is fitted to the model. Angles are in degrees.
#[derive(Clone, Debug, Default)]
pub struct Framing {
    /// In the file's coordinates, like `target` and `up`.
    pub eye: Option<DVec3>,
    pub target: Option<DVec3>,
    pub up: Option<DVec3>,
    /// Vertical.
    pub fov: Option<f64>,
    pub view: Option<View>,
    /// From the front towards the right. It overrides that of `view`, as `elevation` does.
    pub azimuth: Option<f64>,
    pub elevation: Option<f64>,
    pub orthographic: bool,
    /// One of the file's cameras, by name or index.
    pub camera: Option<String>,
    /// Turns the model once in this many frames, starting at frame 0.
    pub turntable: Option<u32>,
    /// Fits every pose of the animation, rather than that of frame 0.
    pub whole_clip: bool,
    pub fit: Fit,
}

/// What a fitted camera frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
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

    pub(in crate::input) fn validate(&self) -> Result<()> {
        let Framing { eye, target, up, fov, azimuth, elevation, turntable, .. } = self.framing;
        ensure!([eye, target, up].iter().flatten().all(|point| point.is_finite()), "coordinates must be finite");
        ensure!(eye.is_none() || eye != target, "--eye and --target are the same point; move one of them");
        ensure!(up.is_none_or(|up| up.try_normalize().is_some()), "--up has no direction; give an axis such as +z");
        ensure!(fov.is_none_or(|fov| (0.01..=179.0).contains(&fov)), "--fov must be from 0.01 to 179 degrees");
        let angles = [azimuth, elevation, Some(self.env_rotation)];
        ensure!(angles.iter().flatten().all(|angle| angle.is_finite()), "angles must be finite numbers of degrees");
        ensure!(self.exposure.abs() <= 32.0, "--exposure must be from -32 to 32 stops");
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
