//! A shader's passes and channels, whichever kind of file they came from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::options::{CHANNELS, ChannelFilter, ChannelSource, ShaderOptions};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::glsl::read_source;
use crate::plan::{Filter, Sampler};
use crate::world::Wrap;

/// The side of the faces that a cube pass draws.
pub const CUBE_SIDE: u32 = 1024;

pub struct Project {
    /// Goes before every pass.
    pub common: Vec<Text>,
    /// In the order in which they run: the buffers, the cube map, and last the pass that is seen.
    pub passes: Vec<ShaderPass>,
}

pub struct Text {
    pub file: Arc<SourceFile>,
    /// The file that its includes are relative to.
    pub path: PathBuf,
}

pub struct ShaderPass {
    pub text: Text,
    /// Whether it draws the faces of a cube map.
    pub is_cube: bool,
    /// `None` where the input says nothing of a channel.
    pub channels: [Option<Channel>; CHANNELS],
}

#[derive(Clone)]
pub struct Channel {
    pub input: ChannelInput,
    pub is_cube: bool,
    pub filter: ChannelFilter,
    pub wrap: Wrap,
    /// Whether a picture is upright, with its bottom row at v = 0.
    pub vflip: bool,
    /// Whether the shader reads a picture as linear light.
    pub srgb: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub enum ChannelInput {
    /// What the pass with this index draws.
    Buffer(usize),
    Given(ChannelSource),
    /// One of the site's pictures, by its path there.
    Stock {
        reference: String,
        cube: bool,
    },
    /// A kind of input that cannot be had, as a phrase.
    Unsupported(String),
}

impl Text {
    pub fn read(path: &Path, assets: &Assets) -> Result<Self> {
        Ok(Self { file: read_source(path, assets)?, path: path.to_owned() })
    }
}

impl Project {
    /// A shader that is one file of GLSL.
    pub fn of_file(path: &Path, assets: &Assets) -> Result<Self> {
        assets.open(path)?;
        let pass = ShaderPass { text: Text::read(path, assets)?, is_cube: false, channels: Default::default() };
        Ok(Self { common: Vec::new(), passes: vec![pass] })
    }

    /// Binds the channels that the user gave.
    pub fn rebind(&mut self, options: &ShaderOptions) -> Result<()> {
        for (index, source) in options.channels.iter().enumerate() {
            let Some(source) = source else { continue };
            let slots = self.passes.iter_mut().map(|pass| &mut pass.channels[index]);
            let slots: Vec<_> = slots.filter(|slot| !slot.as_ref().is_some_and(Channel::is_structural)).collect();
            ensure!(
                !slots.is_empty(),
                "--channel{index}: every pass reads a buffer or the keyboard there; leave it out"
            );
            for slot in slots {
                let mut channel = Channel::new(ChannelInput::Given(source.clone()));
                if let Some(old) = slot.take() {
                    let input = match source {
                        ChannelSource::Picture(file) if old.is_cube => {
                            ChannelInput::Given(ChannelSource::Cube(file.clone()))
                        }
                        _ => channel.input,
                    };
                    channel = Channel { input, is_cube: channel.is_cube || old.is_cube, ..old };
                }
                let (filter, wrap) = (options.filter.unwrap_or(channel.filter), options.wrap.unwrap_or(channel.wrap));
                *slot = Some(Channel { filter, wrap, ..channel });
            }
        }
        Ok(())
    }
}

impl Channel {
    /// With the settings that the site starts a channel of this kind on.
    pub fn new(input: ChannelInput) -> Self {
        let (filter, wrap, vflip) = match input {
            ChannelInput::Given(ChannelSource::Picture(_)) | ChannelInput::Stock { cube: false, .. } => {
                (ChannelFilter::Mipmap, Wrap::Repeat, true)
            }
            ChannelInput::Given(ChannelSource::Cube(_)) | ChannelInput::Stock { cube: true, .. } => {
                (ChannelFilter::Mipmap, Wrap::Clamp, false)
            }
            _ => (ChannelFilter::Linear, Wrap::Clamp, true),
        };
        let is_cube =
            matches!(input, ChannelInput::Given(ChannelSource::Cube(_)) | ChannelInput::Stock { cube: true, .. });
        Self { input, is_cube, filter, wrap, vflip, srgb: false }
    }

    pub fn sampler(&self) -> Sampler {
        let filter = if self.filter == ChannelFilter::Nearest { Filter::Nearest } else { Filter::Linear };
        let mipmaps = (self.filter == ChannelFilter::Mipmap).then_some(Filter::Linear);
        Sampler { mipmaps, ..Sampler::new(filter, self.wrap) }
    }

    /// Whether it is part of how the shader works, rather than a picture that another could stand for.
    fn is_structural(&self) -> bool {
        matches!(self.input, ChannelInput::Buffer(_) | ChannelInput::Given(ChannelSource::Keyboard))
    }
}
