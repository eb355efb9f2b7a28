//! The keys that textures and targets share: their type, and how they are sampled.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::track::Numbers;
use crate::diagnostic::Place;
use crate::plan::{Dimension, Filter, Sampler};
use crate::world::Wrap;

const MAX_LAYERS: u32 = 2048;
const MAX_ANISOTROPY: u8 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum TypeName {
    #[serde(rename = "2d")]
    Flat,
    /// Six faces: +X, −X, +Y, −Y, +Z and −Z.
    #[serde(rename = "cube")]
    Cube,
    #[serde(rename = "array", alias = "2d_array")]
    Array,
    #[serde(rename = "3d")]
    Volume,
}

/// What a texture gives outside its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WrapName {
    Repeat,
    Mirror,
    Clamp,
    /// The colour `border`.
    Border,
}

/// The dimension of a picture with this many faces, layers or slices. Several are an array unless it has a type.
pub fn dimension(name: Option<TypeName>, layers: Option<u32>, at: Place) -> Result<Dimension> {
    at.require(layers.is_none_or(|it| (1..=MAX_LAYERS).contains(&it)), format!("give 1 to {MAX_LAYERS} layers"))?;
    match (name, layers) {
        (None, None) | (Some(TypeName::Flat), None | Some(1)) => Ok(Dimension::Flat),
        (Some(TypeName::Cube), None | Some(6)) => Ok(Dimension::Cube),
        (None | Some(TypeName::Array), Some(layers)) => Ok(Dimension::Array(layers)),
        (Some(TypeName::Volume), Some(slices)) => Ok(Dimension::Volume(slices)),
        (Some(TypeName::Cube), _) => Err(at.error("a cube map has six faces: +X, -X, +Y, -Y, +Z and -Z")),
        (Some(TypeName::Flat), _) => Err(at.error("a 2D picture has one layer; make its type \"array\" or \"3d\"")),
        (Some(_), None) => Err(at.error("say how many layers it has: a target's `layers`, or a list of files")),
    }
}

pub struct Sampling<'a> {
    pub filter: Filter,
    pub wrap: Option<WrapName>,
    pub border: Option<&'a Numbers>,
    pub mipmaps: bool,
    pub anisotropy: Option<u8>,
}

impl Sampling<'_> {
    pub fn lower(&self, usual: Wrap, at: Place) -> Result<Sampler> {
        let has_border = self.wrap.map_or(self.border.is_some(), |wrap| wrap == WrapName::Border);
        at.key("border")
            .require(has_border || self.border.is_none(), "a border shows only with `wrap = \"border\"`")?;
        let anisotropy = self.anisotropy.unwrap_or(1);
        let range = format!("anisotropy is from 1 to {MAX_ANISOTROPY}");
        at.key("anisotropy").require((1..=MAX_ANISOTROPY).contains(&anisotropy), range)?;
        let wrap = match self.wrap {
            Some(WrapName::Repeat) => Wrap::Repeat,
            Some(WrapName::Mirror) => Wrap::Mirror,
            Some(WrapName::Clamp) => Wrap::Clamp,
            Some(WrapName::Border) | None => usual,
        };
        let color = self.border.map(|color| color.texel(1, at.key("border"))).transpose()?.unwrap_or_default();
        let border = has_border.then(|| color.as_vec4().to_array().map(f32::to_bits));
        let mipmaps = (self.mipmaps || anisotropy > 1).then_some(Filter::Linear);
        Ok(Sampler { mipmaps, border, anisotropy, ..Sampler::new(self.filter, wrap) })
    }
}

/// Gives a struct these keys. `serde(flatten)` would lose errors' lines.
macro_rules! with_sampling {
    (pub struct $name:ident { $($own:tt)* }) => {
        #[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            #[serde(rename = "type")]
            type_name: Option<super::sampling::TypeName>,
            #[serde(default)]
            filter: crate::plan::Filter,
            wrap: Option<super::sampling::WrapName>,
            /// The colour outside its edges: transparent black by default. One number is a depth.
            border: Option<super::track::Numbers>,
            /// Whether its mip levels are made for it.
            #[serde(default)]
            mipmaps: bool,
            /// The most samples of anisotropic filtering, up to 16. It turns `mipmaps` on.
            anisotropy: Option<u8>,
        }

        impl $name {
            fn sampling(&self) -> super::sampling::Sampling<'_> {
                let &Self { filter, wrap, ref border, mipmaps, anisotropy, .. } = self;
                super::sampling::Sampling { filter, wrap, border: border.as_ref(), mipmaps, anisotropy }
            }
        }
    };
}
pub(super) use with_sampling;
