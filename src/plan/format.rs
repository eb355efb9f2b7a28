//! How pixels are stored.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::frame::Precision;

/// How a pixel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    R8,
    Rg8,
    Rgb8,
    Rgba8,
    /// Eight-bit RGBA that GL encodes as sRGB on writing and decodes on sampling.
    #[serde(alias = "srgb8_alpha8", alias = "srgba8")]
    Srgb8,
    R16,
    Rg16,
    Rgba16,
    #[serde(alias = "rgb10_a2")]
    Rgb10a2,
    R16f,
    Rg16f,
    Rgb16f,
    Rgba16f,
    R32f,
    Rg32f,
    Rgb32f,
    Rgba32f,
    #[serde(alias = "r11f_g11f_b10f")]
    R11g11b10f,
    R8ui,
    Rgba8ui,
    R16ui,
    Rg16ui,
    Rgba16ui,
    R32ui,
    Rg32ui,
    Rgba32ui,
    R8i,
    R16i,
    R32i,
    Rg32i,
    Rgba32i,
    Depth16,
    Depth24,
    Depth32f,
    Depth24Stencil8,
    Depth32fStencil8,
}

/// The kind of number that a shader reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Float,
    Int,
    Uint,
}

impl Scalar {
    /// That of a GLSL type of numbers, such as `uvec2`. A `bool` is set as an `int` is.
    pub fn of_type(name: &str) -> Self {
        match name.as_bytes().first() {
            Some(b'i' | b'b') => Self::Int,
            Some(b'u') => Self::Uint,
            _ => Self::Float,
        }
    }

    /// What comes before `vec4` or `sampler2D`.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Float => "",
            Self::Int => "i",
            Self::Uint => "u",
        }
    }

    pub fn holds(self, number: f64) -> bool {
        match self {
            Self::Float => true,
            Self::Int => f64::from(number as i32) == number,
            Self::Uint => f64::from(number as u32) == number,
        }
    }

    /// A number as GL's 32 bits.
    pub fn bits(self, number: f64) -> u32 {
        match self {
            Self::Float => (number as f32).to_bits(),
            Self::Int => (number as i32).cast_unsigned(),
            Self::Uint => number as u32,
        }
    }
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
        use Format::*;
        !matches!(self, R8 | Rg8 | Rgb8 | Rgba8 | R16 | Rg16 | Rgba16 | Rgb10a2)
    }

    pub fn has_depth(self) -> bool {
        matches!(self, Self::Depth16 | Self::Depth24 | Self::Depth32f) || self.has_stencil()
    }

    pub fn has_stencil(self) -> bool {
        matches!(self, Self::Depth24Stencil8 | Self::Depth32fStencil8)
    }

    pub fn scalar(self) -> Scalar {
        use Format::*;
        match self {
            R8ui | Rgba8ui | R16ui | Rg16ui | Rgba16ui | R32ui | Rg32ui | Rgba32ui => Scalar::Uint,
            R8i | R16i | R32i | Rg32i | Rgba32i => Scalar::Int,
            _ => Scalar::Float,
        }
    }

    pub fn channels(self) -> usize {
        use Format::*;
        match self {
            Rgba8 | Srgb8 | Rgba16 | Rgb10a2 | Rgba16f | Rgba32f | Rgba8ui | Rgba16ui | Rgba32ui | Rgba32i => 4,
            Rgb8 | Rgb16f | Rgb32f | R11g11b10f => 3,
            Rg8 | Rg16 | Rg16f | Rg32f | Rg16ui | Rg32ui | Rg32i => 2,
            _ => 1,
        }
    }

    pub fn bytes_per_pixel(self) -> u64 {
        use Format::*;
        match self {
            R8 | R8ui | R8i => 1,
            Rg8 | R16 | R16f | R16ui | R16i | Depth16 => 2,
            Rgb8 => 3,
            Rgb16f => 6,
            Rgba16 | Rgba16f | Rgba16ui | Rg32f | Rg32ui | Rg32i | Depth32fStencil8 => 8,
            Rgb32f => 12,
            Rgba32f | Rgba32ui | Rgba32i => 16,
            _ => 4,
        }
    }
}
