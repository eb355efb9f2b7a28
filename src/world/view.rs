//! Directions to look at a model from.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow};
use glam::DMat3;

/// A direction to look from, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Degrees around the model, from its front towards its right.
    pub azimuth: f64,
    /// Degrees above it.
    pub elevation: f64,
}

impl View {
    /// From the front right, a little above.
    pub const USUAL: Self = Self::new(30.0, 22.0);
    /// The views that `--view` names.
    pub const NAMES: [(&str, Self); 7] = [
        ("front", Self::new(0.0, 0.0)),
        ("back", Self::new(180.0, 0.0)),
        ("left", Self::new(-90.0, 0.0)),
        ("right", Self::new(90.0, 0.0)),
        ("top", Self::new(0.0, 90.0)),
        ("bottom", Self::new(0.0, -90.0)),
        ("iso", Self::new(45.0, 35.264_389_682_754_654)),
    ];

    /// Both are in degrees.
    pub const fn new(azimuth: f64, elevation: f64) -> Self {
        Self { azimuth, elevation }
    }

    /// The camera's right, up and backwards, for a model whose own are `upright`.
    pub(crate) fn axes(self, upright: DMat3) -> DMat3 {
        upright
            * DMat3::from_rotation_y(self.azimuth.to_radians())
            * DMat3::from_rotation_x(-self.elevation.to_radians())
    }
}

crate::json::as_text!(View);

/// Its name, or else its angles.
impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::NAMES.iter().find(|(_, view)| view == self) {
            Some((name, _)) => f.write_str(name),
            None => write!(f, "{},{}", self.azimuth, self.elevation),
        }
    }
}

impl FromStr for View {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().to_lowercase();
        let wanted = if text == "isometric" { "iso" } else { &text };
        let found = Self::NAMES.iter().find(|(name, _)| *name == wanted).map(|(_, view)| *view);
        found.ok_or_else(|| anyhow!("write one of {}", Self::NAMES.map(|(name, _)| name).join(", ")))
    }
}
