//! The settings of a render.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use clap::Args;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::model::ModelOptions;
use super::shader::ShaderOptions;
use crate::color;
use crate::effect::Effects;
use crate::frame::{Precision, Size};
use crate::glsl::CompilerFlags;
use crate::json::{as_text, commas, text_module};
use crate::plan::{Cull, Value};
use crate::timeline::Timeline;

/// Everything beside the input that decides a frame's pixels. `None` leaves a choice to the input.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[serde(default)]
#[command(next_help_heading = "Picture")]
pub struct Options {
    /// The output's size, as WxH or one number [default: the input's, else 512]
    #[arg(long, value_name = "WxH", allow_hyphen_values = true)]
    pub size: Option<Size>,
    /// How finely frames are stored. A job takes it from its output.
    #[arg(skip)]
    #[serde(skip_deserializing)]
    pub precision: Precision,
    /// transparent, env, or a colour such as white or '#336699'
    #[arg(long, value_name = "COLOUR")]
    pub background: Option<Background>,
    /// A picture in place of a scene's, or for a model that lacks its colour map
    #[arg(long, value_name = "FILE")]
    #[serde(with = "crate::json::paths")]
    pub texture: Option<PathBuf>,
    /// Face culling in every pass
    #[arg(long, value_name = "FACES")]
    pub cull: Option<Cull>,
    /// Override a shader's uniform, as in speed=2 or tint=1,0.5,0
    #[arg(id = "set", long = "set", value_name = "NAME=VALUE", value_parser = parse_uniform)]
    #[serde(rename = "set", with = "uniforms")]
    pub uniforms: Vec<(String, Value)>,
    /// Draw in tiles of at most N pixels a side [default: only when the size needs it]
    #[arg(long, value_name = "N")]
    pub tile_size: Option<u32>,
    /// The instant of each frame.
    #[command(flatten)]
    #[serde(flatten)]
    pub timeline: Timeline,
    /// Blur, supersampling and the tone curve.
    #[command(flatten)]
    #[serde(flatten)]
    pub effects: Effects,
    /// What only models have.
    #[command(flatten)]
    #[serde(flatten)]
    pub model: ModelOptions,
    /// What only shaders have.
    #[command(flatten)]
    #[serde(flatten)]
    pub shader: ShaderOptions,
    /// The macros and include folders of users' shaders.
    #[command(flatten)]
    #[serde(flatten)]
    pub compiler: CompilerFlags,
    /// Whether a scene's GLSL ES must be valid as ES. A check turns it on.
    #[arg(skip)]
    #[serde(skip)]
    pub validates_es: bool,
}

text_module!(uniforms, Vec<(String, Value)>, parse_uniform, |(name, value)| format!("{name}={}", commas(&value.0)));

fn parse_uniform(text: &str) -> Result<(String, Value)> {
    let complaint = || anyhow!("write NAME=VALUE, where the value is numbers with commas, true, false or '#336699'");
    let (name, value) = text.split_once('=').ok_or_else(complaint)?;
    let number = |word: &str| match word.trim() {
        "true" => Some(1.0),
        "false" => Some(0.0),
        word => word.parse().ok().filter(|number: &f64| number.is_finite()),
    };
    let numbers = value.trim_matches(['[', ']', ' ']).split(',').map(number).collect::<Option<_>>();
    Ok((name.trim().to_owned(), numbers.or_else(|| color::hex_numbers(value)).map(Value).ok_or_else(complaint)?))
}

impl Options {
    /// The files and folders that the options themselves name.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let named = self.texture.iter().chain(&self.model.env).chain(&self.compiler.include_folders);
        named.cloned().chain(self.shader.files()).collect()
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
    /// Nothing.
    Transparent,
    /// A model's lighting environment.
    Environment,
    /// In sRGB, from 0 to 1.
    Color(Vec3),
}

impl Background {
    /// Its sRGB colour, if it is one.
    pub fn color(self) -> Option<Vec3> {
        if let Self::Color(color) = self { Some(color) } else { None }
    }
}

as_text!(Background);

impl fmt::Display for Background {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transparent => f.write_str("transparent"),
            Self::Environment => f.write_str("env"),
            Self::Color(color) => f.write_str(&commas(color.to_array())),
        }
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
