//! The flags that rendering, `check` and `thumbs` share.

use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::thread;

use anyhow::{Context, Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};
use rtt_render::sink::{Encoding, Format};
use rtt_render::timeline::{Fps, Timeline};
use rtt_render::{Background, Cull, Device, Effects, Options, Precision, Size, Tonemap, Value, color};

use super::model::ModelArgs;
use super::shader::ShaderArgs;

/// How files are encoded, apart from their format, of which each command has its own choice.
#[derive(Args, Clone, Copy, Debug)]
pub struct EncodingArgs {
    /// 8 or 16 bits a channel in PNG
    #[arg(long, value_name = "BITS")]
    bit_depth: Option<u8>,
    /// From 1 to 100, for JPEG and video
    #[arg(long, value_name = "Q")]
    quality: Option<u8>,
}

impl EncodingArgs {
    pub fn of(self, format: Option<Format>) -> Encoding {
        Encoding { format, bit_depth: self.bit_depth, quality: self.quality }
    }
}

/// Which frames to draw.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Frames")]
pub struct FrameArgs {
    /// How many frames to draw [default: 1, or in an animation one whole turn or clip of a model]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    pub frames: Option<u32>,
    /// The number of the first frame
    #[arg(long, value_name = "K", default_value_t = 0)]
    pub start: u32,
    /// Frames per second, such as 29.97 or 30000/1001 [default: 60]
    #[arg(long, value_name = "F", allow_hyphen_values = true)]
    pub fps: Option<Fps>,
    /// The instant that frame 0 shows, in seconds
    #[arg(long, value_name = "T", default_value_t = 0.0, allow_negative_numbers = true)]
    pub time: f64,
}

impl FrameArgs {
    pub fn count(&self) -> u32 {
        self.frames.unwrap_or(1)
    }

    pub fn range(&self) -> Result<Range<u32>> {
        let end =
            self.start.checked_add(self.count()).context("--start plus --frames is past 4294967295; lower them")?;
        Ok(self.start..end)
    }

    /// Whether this is one picture of the first instant, rather than a sequence or a part of one.
    pub fn is_plain_snapshot(&self) -> bool {
        self.count() == 1 && self.start == 0 && self.time == 0.0
    }
}

/// What a frame looks like.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Picture")]
pub struct PictureArgs {
    /// The output's size, as WxH or one number [default: the input's, else 512]
    #[arg(long, value_name = "WxH", allow_hyphen_values = true)]
    pub size: Option<Size>,
    /// transparent, env, or a colour such as white or '#336699'
    #[arg(long, value_name = "COLOUR")]
    pub background: Option<Background>,
    /// A picture in place of a scene's, or for a model that lacks its colour map
    #[arg(long, value_name = "FILE")]
    pub texture: Option<PathBuf>,
    /// Face culling in every pass
    #[arg(long, value_name = "FACES", value_parser = one_of(&[("none", Cull::None), ("back", Cull::Back), ("front", Cull::Front)]))]
    pub cull: Option<Cull>,
    /// Override a shader's uniform, as in speed=2 or tint=1,0.5,0
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = parse_uniform)]
    pub uniforms: Vec<(String, Value)>,
    /// Draw in tiles of at most N pixels a side [default: only when the size needs it]
    #[arg(long, value_name = "N")]
    pub tile_size: Option<u32>,
    #[command(flatten)]
    pub effects: EffectArgs,
    #[command(flatten)]
    pub model: ModelArgs,
    #[command(flatten)]
    pub shader: ShaderArgs,
}

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Effects")]
pub struct EffectArgs {
    /// Average N instants within each frame; 0 is off
    #[arg(long, value_name = "N")]
    motion_blur: Option<u32>,
    /// How long the shutter is open, where 360 is a whole frame [default: 180]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    shutter: Option<f64>,
    /// Depth of field: the distance that is sharp [default: to what the camera looks at]
    #[arg(long, value_name = "DISTANCE", allow_negative_numbers = true, alias = "focus-distance")]
    focus: Option<f64>,
    /// Depth of field: the lens's diameter in the scene's units; 0 is off
    #[arg(long, value_name = "DIAMETER", allow_negative_numbers = true)]
    aperture: Option<f64>,
    /// Anti-alias with N×N samples in each pixel
    #[arg(long, value_name = "N", aliases = ["ssaa", "aa"])]
    supersample: Option<u32>,
    /// How bright light is brought into range [default: neutral for models, else none]
    #[arg(long, value_name = "CURVE", value_parser = one_of(&[("neutral", Tonemap::Neutral), ("aces", Tonemap::Aces), ("none", Tonemap::None)]))]
    tonemap: Option<Tonemap>,
}

impl PictureArgs {
    /// The library's options for drawing `frames`, at `usual_fps` unless those name a rate.
    pub fn options(&self, frames: &FrameArgs, usual_fps: Fps, precision: Precision) -> Result<Options> {
        let EffectArgs { motion_blur, shutter, focus, aperture, supersample, tonemap } = self.effects;
        let (focus, aperture) = (focus.map(Into::into), aperture.map(Into::into));
        Ok(Options {
            size: self.size,
            precision,
            timeline: Timeline { fps: frames.fps.unwrap_or(usual_fps), origin: frames.time },
            texture: self.texture.clone(),
            cull: self.cull,
            background: self.background,
            effects: Effects { motion_blur, shutter, focus, aperture, supersample, tonemap },
            uniforms: self.uniforms.clone(),
            model: self.model.options(frames)?,
            shader: self.shader.options(),
            tile_size: self.tile_size,
        })
    }
}

/// How the work is done. It changes no picture on one driver.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Running")]
pub struct RunArgs {
    /// How many things to work on at once [default: all cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Print only failures, warnings and errors
    #[arg(long, short)]
    pub quiet: bool,
}

impl RunArgs {
    pub fn jobs(&self) -> NonZero<usize> {
        const MOST: NonZero<usize> = NonZero::new(256).unwrap();
        self.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN).min(MOST)
    }
}

#[derive(Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Running")]
pub struct DeviceArg {
    /// What draws; gpu fails rather than fall back
    #[arg(long = "device", value_name = "KIND", default_value = "auto", value_parser = one_of(&[("auto", Device::Auto), ("cpu", Device::Cpu), ("gpu", Device::Gpu)]))]
    pub kind: Device,
}

/// Parses one of these names to its value, and lists the names in the help.
pub fn one_of<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name))
        .try_map(|given| choices.iter().find(|(name, _)| *name == given).map(|(_, value)| *value).ok_or("unknown"))
}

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
