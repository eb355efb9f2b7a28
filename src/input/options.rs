//! The settings of a render.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use glam::Vec3;

use super::model::ModelOptions;
use super::shader::ShaderOptions;
use crate::color;
use crate::effect::Effects;
use crate::frame::{Precision, Size};
use crate::plan::{Cull, Value};
use crate::timeline::Timeline;

/// Everything beside the input that decides a frame's pixels. `None` leaves a choice to the input.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub size: Option<Size>,
    pub precision: Precision,
    pub timeline: Timeline,
    /// Replaces the one picture of a scene, such as the reference scene's, or supplies a model's missing colour map.
    pub texture: Option<PathBuf>,
    pub cull: Option<Cull>,
    pub background: Option<Background>,
    pub effects: Effects,
    /// Values for uniforms of the user's shaders, by name.
    pub uniforms: Vec<(String, Value)>,
    pub model: ModelOptions,
    pub shader: ShaderOptions,
    /// Draws in tiles no larger than this, to save memory.
    pub tile_size: Option<u32>,
}

impl Options {
    /// The files and folders that the options themselves name.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        self.texture.iter().chain(&self.model.env).cloned().chain(self.shader.files()).collect()
    }

    pub(crate) fn validate(&self) -> Result<()> {
        self.size.map(Size::validated).transpose()?;
        ensure!(self.timeline.origin.is_finite(), "the time must be a finite number of seconds");
        ensure!(self.tile_size.is_none_or(|side| side >= 16), "tiles must be at least 16 pixels a side");
        self.model.validate()?;
        self.effects.validate()
    }
}

/// What shows behind the subject.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Background {
    Transparent,
    /// A model's lighting environment.
    Environment,
    /// In sRGB, from 0 to 1.
    Color(Vec3),
}

impl Background {
    pub fn color(self) -> Option<Vec3> {
        if let Self::Color(color) = self { Some(color) } else { None }
    }
}

impl FromStr for Background {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match (text.to_lowercase().as_str(), color::parse(text)) {
            ("transparent" | "none", _) => Ok(Self::Transparent),
            ("env", _) => Ok(Self::Environment),
            (_, Some(color)) if color.w == 1.0 => Ok(Self::Color(color.truncate())),
            _ => Err(anyhow!("write transparent, env, or an opaque colour such as white, '#336699' or 0.2,0.4,0.6")),
        }
    }
}
