//! What passes draw into and draw with.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::{Location, error_at};
use crate::frame::{Precision, Size};
use crate::glsl::{DeclaredUniform, Shader};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttachmentId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub(crate) usize);
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramId(pub(crate) usize);

/// How a pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    R8,
    Rg8,
    Rgba8,
    /// Eight-bit RGBA that GL encodes as sRGB on writing and decodes on sampling.
    #[serde(alias = "srgb8_alpha8", alias = "srgba8")]
    Srgb8,
    Rgba16,
    R16f,
    Rg16f,
    Rgba16f,
    R32f,
    Rg32f,
    Rgba32f,
    Depth16,
    Depth24,
    Depth32f,
    Depth24Stencil8,
    Depth32fStencil8,
}

impl From<Precision> for Format {
    fn from(precision: Precision) -> Self {
        match precision {
            Precision::Eight => Self::Rgba8,
            Precision::Sixteen => Self::Rgba16,
            Precision::Float => Self::Rgba32f,
        }
    }
}

impl Format {
    /// Whether shaders see its colours in linear light.
    pub fn is_linear(self) -> bool {
        !matches!(self, Self::R8 | Self::Rg8 | Self::Rgba8 | Self::Rgba16)
    }

    pub fn has_depth(self) -> bool {
        matches!(self, Self::Depth16 | Self::Depth24 | Self::Depth32f) || self.has_stencil()
    }

    pub fn has_stencil(self) -> bool {
        matches!(self, Self::Depth24Stencil8 | Self::Depth32fStencil8)
    }

    pub fn bytes_per_pixel(self) -> u64 {
        match self {
            Self::R8 => 1,
            Self::Rg8 | Self::R16f | Self::Depth16 => 2,
            Self::Rgba16 | Self::Rgba16f | Self::Rg32f | Self::Depth32fStencil8 => 8,
            Self::Rgba32f => 16,
            _ => 4,
        }
    }
}

/// An attachment's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Always drawn whole.
    Fixed(Size),
    /// This many times the output's width and height. It is drawn in tiles when the output is.
    Times(u32),
    /// One pixel for each block of this many output pixels a side. Blocks count from the corner of the tile.
    Blocks(u32),
    /// Six squares with this side, one above another, that are sampled as a cube map. From the bottom they are
    /// +X, −X, +Y, −Y, +Z and −Z.
    Cube(u32),
}

impl Extent {
    pub const OUTPUT: Self = Self::Times(1);

    /// The size beside an output, or a tile, of this size.
    pub fn beside(self, output: Size) -> Size {
        match self {
            Self::Fixed(size) => size,
            Self::Cube(side) => Size::new(side, 6 * side),
            Self::Times(times) => Size::new(output.width * times, output.height * times),
            Self::Blocks(side) => Size::new(output.width.div_ceil(side), output.height.div_ceil(side)),
        }
    }

    /// How many of its pixels lie along an output pixel, and 1 if that is not a whole number.
    pub fn scale(self) -> u32 {
        if let Self::Times(times) = self { times } else { 1 }
    }

    pub fn follows_output(self) -> bool {
        !matches!(self, Self::Fixed(_) | Self::Cube(_))
    }

    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube(_))
    }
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
}

impl Attachment {
    pub fn new(label: impl Into<String>, extent: Extent, format: Format) -> Self {
        Self { label: label.into(), extent, format, samples: 1, storage: None, is_tone_mapped: false }
    }
}

/// A picture that is uploaded once. Its first row is at v = 0.
#[derive(Debug)]
pub struct Texture {
    pub label: String,
    pub size: Size,
    pub format: Format,
    /// Whether each level holds six faces, in the order +X, −X, +Y, −Y, +Z, −Z.
    pub cube: bool,
    /// Tightly packed mip levels, the largest first. If there is one and a binding needs more, GL makes them.
    pub levels: Vec<Vec<u8>>,
}

/// A kind of vertex data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attribute {
    Position,
    Normal,
    Tangent,
    Color,
    Uv,
    Uv1,
    Uv2,
    Uv3,
    /// A row of the instance's model-view matrix.
    #[serde(skip)]
    InstanceRow(u8),
    /// One of the instance's two vectors of material factors.
    #[serde(skip)]
    InstanceFactors(u8),
}

impl Attribute {
    /// The names that need no binding.
    pub const STANDARD_NAMES: [(&str, Self); 13] = [
        ("a_position", Self::Position),
        ("a_normal", Self::Normal),
        ("a_tangent", Self::Tangent),
        ("a_color", Self::Color),
        ("a_uv", Self::Uv),
        ("a_uv1", Self::Uv1),
        ("a_uv2", Self::Uv2),
        ("a_uv3", Self::Uv3),
        ("a_model_view_row0", Self::InstanceRow(0)),
        ("a_model_view_row1", Self::InstanceRow(1)),
        ("a_model_view_row2", Self::InstanceRow(2)),
        ("a_base_color_factor", Self::InstanceFactors(0)),
        ("a_metallic_roughness_factors", Self::InstanceFactors(1)),
    ];
}

#[derive(Clone, Debug)]
pub struct Program {
    pub label: String,
    pub vertex: Shader,
    pub fragment: Shader,
    /// The shader's own names for vertex data, beside the standard ones.
    pub attributes: Vec<(String, Attribute)>,
    pub origin: Option<Location>,
}

impl Program {
    pub fn new(label: impl Into<String>, vertex: Shader, fragment: Shader) -> Self {
        Self { label: label.into(), vertex, fragment, attributes: Vec::new(), origin: None }
    }

    /// An error about this program, at the place that asked for it.
    pub fn error(&self, message: &str) -> anyhow::Error {
        error_at(self.origin.as_ref(), format!("{}: {message}", self.label))
    }

    pub fn is_built_in(&self) -> bool {
        self.vertex.user_identifiers().is_empty() && self.fragment.user_identifiers().is_empty()
    }

    /// The uniforms that a user declared in either stage.
    pub fn declared_uniforms(&self) -> impl Iterator<Item = &DeclaredUniform> {
        self.vertex.declared_uniforms().iter().chain(self.fragment.declared_uniforms())
    }

    /// The uniform that `name` is part of, if a user declared it.
    pub fn declared_uniform(&self, name: &str) -> Option<&DeclaredUniform> {
        self.vertex.reflection().uniform(name).or_else(|| self.fragment.reflection().uniform(name))
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared_uniform(name).is_some()
    }
}
