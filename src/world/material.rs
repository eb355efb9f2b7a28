//! One material for every format: glTF's, with its extensions. Colours are in linear light.

use std::sync::Arc;

use clap::ValueEnum;
use glam::{Affine2, Vec3, Vec4};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Animated;

/// How a texture is sampled between its texels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Filter {
    /// The nearest texel.
    Nearest,
    /// A blend of the nearest texels.
    #[default]
    Linear,
}

/// What a texture gives outside its edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Wrap {
    /// The texture again.
    #[default]
    Repeat,
    /// The texture again, mirrored each time.
    Mirror,
    /// The texels at its edge.
    Clamp,
}

/// How a material reads one of its model's images.
#[derive(Clone, Debug, PartialEq)]
pub struct Map {
    /// Index into [`Model::images`](super::Model::images).
    pub image: usize,
    pub uv_set: usize,
    pub transform: Affine2,
    pub wrap: [Wrap; 2],
    /// Whether texels stay square when magnified.
    pub nearest: bool,
    /// Whether each sample takes one texel when minified, so that neighbours never mix.
    pub minifies_nearest: bool,
}

impl Map {
    pub fn of(image: usize) -> Self {
        Self {
            image,
            uv_set: 0,
            transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            nearest: false,
            minifies_nearest: false,
        }
    }
}

/// What a map stands for. The channels that it uses are glTF's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    BaseColor,
    MetallicRoughness,
    /// Roughness on its own, in green; it replaces that of `MetallicRoughness`.
    Roughness,
    /// Metalness on its own, in blue; it replaces that of `MetallicRoughness`.
    Metallic,
    /// Opacity on its own: alpha if the picture has any, else its grey level.
    Opacity,
    Normal,
    /// Heights or normals; the file does not say which. It is never drawn as it is.
    Bump,
    Occlusion,
    Emissive,
    Specular,
    SpecularColor,
    SpecularGlossiness,
    Clearcoat,
    ClearcoatRoughness,
    ClearcoatNormal,
    SheenColor,
    SheenRoughness,
    Transmission,
    Thickness,
    Iridescence,
    IridescenceThickness,
    Anisotropy,
    DiffuseTransmission,
    DiffuseTransmissionColor,
}

/// What shows past the edges of a colour map that is not tiled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Border {
    /// Whether the map ends along u, and along v.
    pub axes: [bool; 2],
    pub color: Vec4,
}

/// A material's factors and its maps' transforms at each instant.
#[derive(Clone, Debug)]
pub struct MaterialAnimation(pub Arc<Animated<Arc<Material>>>);

impl PartialEq for MaterialAnimation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    #[default]
    Opaque,
    Mask {
        cutoff: f32,
    },
    Blend,
}

/// The factors of a surface, and the maps that multiply them. The defaults are glTF's.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    pub name: String,
    pub maps: std::collections::BTreeMap<Slot, Map>,
    /// The diffuse colour under `specular_glossiness`.
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
    /// Specular RGB and glossiness. It replaces `metallic` and `roughness`.
    pub specular_glossiness: Option<Vec4>,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    /// With its strength multiplied in.
    pub emissive: Vec3,
    pub alpha_mode: AlphaMode,
    pub double_sided: bool,
    /// It shows the sum of its base colour and its emission, with no tone mapping.
    pub unlit: bool,
    pub ior: f32,
    pub specular: f32,
    pub specular_color: Vec3,
    pub clearcoat: f32,
    pub clearcoat_roughness: f32,
    pub clearcoat_normal_scale: f32,
    pub sheen_color: Vec3,
    pub sheen_roughness: f32,
    pub transmission: f32,
    pub thickness: f32,
    pub attenuation_color: Vec3,
    pub attenuation_distance: f32,
    pub iridescence: f32,
    pub iridescence_ior: f32,
    /// The least and the most, in nanometres.
    pub iridescence_thickness: [f32; 2],
    pub anisotropy: f32,
    /// In radians.
    pub anisotropy_rotation: f32,
    /// 20 over the Abbe number.
    pub dispersion: f32,
    pub diffuse_transmission: f32,
    pub diffuse_transmission_color: Vec3,
    /// Whether vertex colours are interpolated as sRGB values, rather than as light.
    pub srgb_gradients: bool,
    pub border: Option<Border>,
    /// With one, the factors above are the largest that it reaches, so they tell what the material ever needs.
    pub animation: Option<MaterialAnimation>,
}

impl Material {
    /// The colour of a part that has none, in a model that has others.
    pub const NEUTRAL: Vec3 = Vec3::splat(0.5);

    /// Whether its own alpha hides it, whatever its maps hold.
    pub fn is_invisible(&self) -> bool {
        match self.alpha_mode {
            AlphaMode::Opaque => false,
            AlphaMode::Mask { cutoff } => self.base_color.w < cutoff,
            AlphaMode::Blend => self.base_color.w < 0.01,
        }
    }

    /// A two-sided matt plastic, for formats that give little more than a colour.
    pub fn plastic(base_color: Vec4) -> Self {
        let alpha_mode = if base_color.w < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
        Self { base_color, alpha_mode, metallic: 0.0, roughness: 0.5, double_sided: true, ..Self::default() }
    }

    /// Where one of its maps lies at `time`.
    pub fn map_transform(&self, slot: Slot, time: f64) -> Affine2 {
        let moved = self.animation.as_ref().and_then(|it| Some(it.0.at(time).maps.get(&slot)?.transform));
        moved.unwrap_or(self.maps[&slot].transform)
    }

    /// Whether two of its maps always read the same place of the same picture.
    pub fn reads_alike(&self, first: Slot, second: Slot) -> bool {
        self.animation.is_none() && self.maps[&first] == self.maps[&second]
    }
}

impl Default for Material {
    fn default() -> Self {
        Self {
            name: String::new(),
            maps: Default::default(),
            base_color: Vec4::ONE,
            metallic: 1.0,
            roughness: 1.0,
            specular_glossiness: None,
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            ior: 1.5,
            specular: 1.0,
            specular_color: Vec3::ONE,
            clearcoat: 0.0,
            clearcoat_roughness: 0.0,
            clearcoat_normal_scale: 1.0,
            sheen_color: Vec3::ZERO,
            sheen_roughness: 0.0,
            transmission: 0.0,
            thickness: 0.0,
            attenuation_color: Vec3::ONE,
            attenuation_distance: f32::INFINITY,
            iridescence: 0.0,
            iridescence_ior: 1.3,
            iridescence_thickness: [100.0, 400.0],
            anisotropy: 0.0,
            anisotropy_rotation: 0.0,
            dispersion: 0.0,
            diffuse_transmission: 0.0,
            diffuse_transmission_color: Vec3::ONE,
            srgb_gradients: false,
            border: None,
            animation: None,
        }
    }
}
