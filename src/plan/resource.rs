//! What passes draw into and draw with.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Format;
use crate::frame::Size;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttachmentId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferId(pub(crate) usize);

/// An attachment's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Always drawn whole.
    Fixed(Size),
    /// This many times the output's width and height. It is drawn in tiles when the output is.
    Times(u32),
    /// One pixel for each block of this many output pixels a side. Blocks count from the corner of the tile.
    Blocks(u32),
}

impl Extent {
    pub const OUTPUT: Self = Self::Times(1);

    /// The size beside an output, or a tile, of this size.
    pub fn beside(self, output: Size) -> Size {
        match self {
            Self::Fixed(size) => size,
            Self::Times(times) => Size::new(output.width * times, output.height * times),
            Self::Blocks(side) => Size::new(output.width.div_ceil(side), output.height.div_ceil(side)),
        }
    }

    /// How many of its pixels lie along an output pixel, and 1 if that is not a whole number.
    pub fn scale(self) -> u32 {
        if let Self::Times(times) = self { times } else { 1 }
    }

    pub fn follows_output(self) -> bool {
        !matches!(self, Self::Fixed(_))
    }
}

/// How many flat pictures an attachment or a texture holds, and how they are sampled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dimension {
    #[default]
    Flat,
    /// Six squares: +X, −X, +Y, −Y, +Z and −Z.
    Cube,
    Array(u32),
    Volume(u32),
}

impl Dimension {
    /// What comes after `sampler` or `image` in GLSL.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Flat => "2D",
            Self::Cube => "Cube",
            Self::Array(_) => "2DArray",
            Self::Volume(_) => "3D",
        }
    }

    /// Its faces, layers or slices at a mip level.
    pub fn layers(self, level: u32) -> u32 {
        match self {
            Self::Flat => 1,
            Self::Cube => 6,
            Self::Array(layers) => layers,
            Self::Volume(slices) => (slices >> level).max(1),
        }
    }
}

/// The size of a mip level.
pub fn level_size(size: Size, level: u32) -> Size {
    Size::new((size.width >> level).max(1), (size.height >> level).max(1))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    Texture,
    Renderbuffer,
}

/// A picture that passes draw into.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub label: String,
    pub extent: Extent,
    pub format: Format,
    /// More than one means multisampling. Readers see the resolved picture.
    pub samples: u32,
    /// Without a choice, it is a renderbuffer unless a pass samples it.
    pub storage: Option<Storage>,
    /// Whether the passes that draw it apply the tone curve, so that it is presented as it is.
    pub is_tone_mapped: bool,
    pub dimension: Dimension,
    /// The mip levels that passes draw. If there is one and a binding needs more, GL makes them.
    pub levels: u32,
}

impl Attachment {
    pub fn new(label: impl Into<String>, extent: Extent, format: Format) -> Self {
        let (dimension, levels) = (Dimension::Flat, 1);
        Self {
            label: label.into(),
            extent,
            format,
            samples: 1,
            storage: None,
            is_tone_mapped: false,
            dimension,
            levels,
        }
    }

    /// Whether a pass may draw only one of several layers or levels. Its extent is then fixed.
    pub fn has_parts(&self) -> bool {
        self.dimension != Dimension::Flat || self.levels > 1
    }
}

/// A picture that is uploaded once. Its first row is at v = 0.
#[derive(Debug)]
pub struct Texture {
    pub label: String,
    pub size: Size,
    pub format: Format,
    /// Each level holds all of its layers, one after another.
    pub dimension: Dimension,
    /// Tightly packed mip levels, the largest first. If there is one and a binding needs more, GL makes them.
    pub levels: Vec<Vec<u8>>,
}

/// Bytes that shaders read and write as a storage block.
#[derive(Debug)]
pub struct Buffer {
    /// What it starts with. Zeros follow.
    pub data: Vec<u8>,
    pub size: usize,
}
