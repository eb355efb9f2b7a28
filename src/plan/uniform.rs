//! Where a shader's uniforms get their values.

use std::borrow::Cow;

use glam::{DMat3, DMat4, DVec2, DVec3, DVec4, Mat3, Mat4, Vec2, Vec3, Vec4};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{AttachmentId, BufferId, TextureId};
use crate::diagnostic::Location;
use crate::world::{Animated, Wrap};

/// A uniform's numbers: matrices column by column, arrays end to end. The shader decides their type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value(pub Vec<f64>);

macro_rules! numbers_from {
    ($($kind:ty: $numbers:expr;)+) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                Self($numbers(value).into_iter().map(f64::from).collect())
            }
        }

        impl From<$kind> for Source {
            fn from(value: $kind) -> Self {
                Value::from(value).into()
            }
        }
    )+};
}

numbers_from! {
    f32: |x| [x];
    f64: |x| [x];
    i32: |x| [x];
    u32: |x| [x];
    bool: |x| [x];
    Vec2: <[f32; 2]>::from;
    Vec3: <[f32; 3]>::from;
    Vec4: <[f32; 4]>::from;
    DVec2: <[f64; 2]>::from;
    DVec3: <[f64; 3]>::from;
    DVec4: <[f64; 4]>::from;
    Mat3: |m: Mat3| m.to_cols_array();
    Mat4: |m: Mat4| m.to_cols_array();
    DMat3: |m: DMat3| m.to_cols_array();
    DMat4: |m: DMat4| m.to_cols_array();
}

/// A value that the executor knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Builtin {
    /// Seconds.
    Time,
    /// The frame's number.
    Frame,
    /// The seconds that a frame lasts.
    FrameDuration,
    FrameRate,
    /// The shutter sample's number, from 0.
    Sample,
    /// The viewport's size in pixels: a `vec2`, or a `vec3` with z = 1.
    Resolution,
    Model,
    View,
    Projection,
    ModelView,
    ViewProjection,
    ModelViewProjection,
    InverseView,
    InverseProjection,
    InverseViewProjection,
    /// The view without its translation, for a sky.
    ViewRotation,
    /// Takes normals to view space: a `mat3` or a `mat4`.
    NormalMatrix,
    /// Takes normals to world space: a `mat3` or a `mat4`.
    WorldNormalMatrix,
    /// The camera's position in world space.
    Eye,
}

pub use crate::world::Filter;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    pub magnify: Filter,
    pub minify: Filter,
    /// How to filter between mip levels, if they are used.
    pub mipmaps: Option<Filter>,
    /// The second is for the depth of a volume too.
    pub wrap: [Wrap; 2],
    /// The bits of the `f32` colour that lies outside the picture, in place of `wrap`.
    pub border: Option<[u32; 4]>,
    /// The most samples of anisotropic filtering. It is off below 2.
    pub anisotropy: u8,
}

impl Sampler {
    pub const fn new(filter: Filter, wrap: Wrap) -> Self {
        Self { magnify: filter, minify: filter, mipmaps: None, wrap: [wrap; 2], border: None, anisotropy: 0 }
    }
}

/// A picture that a shader can sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Image {
    Texture(TextureId),
    /// What earlier passes have drawn.
    Current(AttachmentId),
    /// What it held when the previous frame ended: zeros before frame 0.
    Previous(AttachmentId),
}

impl Image {
    pub fn attachment(self) -> Option<AttachmentId> {
        match self {
            Self::Texture(_) => None,
            Self::Current(id) | Self::Previous(id) => Some(id),
        }
    }
}

/// A sampler uniform's picture. A `sampler2DShadow` compares depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Binding {
    pub image: Image,
    pub sampler: Sampler,
    /// A promise that the shader fetches by `gl_FragCoord`, within this many output pixels of its own.
    /// Without one, an attachment that follows the output cannot be drawn in tiles.
    pub reach: Option<u32>,
    /// The one mip level that the shader sees, as its level 0.
    pub level: Option<u32>,
    pub access: Access,
}

/// How a shader reaches a picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Sample,
    /// Through a `sampler2DMS`, before its samples are resolved.
    Multisample,
    /// As an image that is only read.
    Load,
    /// As an image that may be written.
    Store,
}

impl Binding {
    pub fn new(image: Image, sampler: Sampler) -> Self {
        Self { image, sampler, reach: None, level: None, access: Access::Sample }
    }

    /// For `texelFetch` within `reach` output pixels.
    pub fn nearby(attachment: AttachmentId, reach: u32) -> Self {
        let sampler = Sampler::new(Filter::Nearest, Wrap::Clamp);
        Self { reach: Some(reach), ..Self::new(Image::Current(attachment), sampler) }
    }
}

#[derive(Clone, Debug)]
pub enum Source {
    Value(Animated<Value>),
    Builtin(Builtin),
    Binding(Binding),
    /// For a storage block.
    Buffer {
        id: BufferId,
        is_written: bool,
    },
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Value(value.into())
    }
}

impl<T: Into<Value> + Clone + Send + Sync + 'static> From<Animated<T>> for Source {
    fn from(value: Animated<T>) -> Self {
        Self::Value(value.map(T::into))
    }
}

impl From<Builtin> for Source {
    fn from(builtin: Builtin) -> Self {
        Self::Builtin(builtin)
    }
}

impl From<Binding> for Source {
    fn from(binding: Binding) -> Self {
        Self::Binding(binding)
    }
}

/// A uniform, or an element or a field of one, and its source. One that the program does not use is ignored,
/// and the last for any part wins.
#[derive(Clone, Debug)]
pub struct Uniform {
    pub name: Cow<'static, str>,
    pub source: Source,
    pub origin: Option<Location>,
}

impl Uniform {
    pub fn new(name: impl Into<Cow<'static, str>>, source: impl Into<Source>) -> Self {
        Self { name: name.into(), source: source.into(), origin: None }
    }
}
