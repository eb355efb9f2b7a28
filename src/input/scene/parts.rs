//! What a user's shader can ask of each part of a model: its material's maps, and the matrices of its joints.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Mat4, Vec4};
use image::Rgba32FImage;

use super::Lowering;
use crate::color::linear_to_srgb;
use crate::diagnostic::{Place, suggest};
use crate::format::picture::{self, Content};
use crate::glsl::DeclaredUniform;
use crate::input::model::Loaded;
use crate::input::texture::{MAX_TEXTURE, texture_of, upright_texture};
use crate::plan::{Binding, Filter, Image, Sampler, Source, Value};
use crate::world::{Animated, Material, Slot};

/// A vertex names its joints in 16 bits.
const MAX_JOINTS: usize = 1 << 16;
const MAPS: [(&str, Slot); 5] = [
    ("material.base_color", Slot::BaseColor),
    ("material.normal", Slot::Normal),
    ("material.metallic_roughness", Slot::MetallicRoughness),
    ("material.occlusion", Slot::Occlusion),
    ("material.emissive", Slot::Emissive),
];

/// The part of a model whose draw is being lowered.
pub struct CurrentPart {
    pub model: Rc<Loaded>,
    pub part: usize,
    /// Whether a uniform has depended on it.
    pub is_read: bool,
}

impl Lowering<'_> {
    pub(super) fn part_property(&mut self, name: &str, declared: &DeclaredUniform, at: Place) -> Result<Source> {
        let current = self.current.part.as_mut().ok_or_else(|| at.error(format!("only a `model` has `{name}`")))?;
        current.is_read = true;
        let loaded = current.model.clone();
        let (model, part) = (loaded.model(), &loaded.model().parts[current.part]);
        if name == "joint_matrices" {
            let matrices =
                part.skin.as_ref().map_or(Animated::Fixed(Arc::from([Mat4::IDENTITY])), |it| it.matrices.clone());
            let count = matrices.at(0.0).len();
            let length = declared.length.unwrap_or(count);
            at.require(
                count <= length,
                format!("the skin has {count} joints, and `{}` holds {length}; use a smaller skin", declared.name),
            )?;
            let numbers = move |matrices: Arc<[Mat4]>| {
                let padded = matrices.iter().chain(std::iter::repeat(&Mat4::IDENTITY)).take(length.min(MAX_JOINTS));
                Value(padded.flat_map(Mat4::to_cols_array).map(f64::from).collect())
            };
            return Ok(matrices.map(numbers).into());
        }
        let unknown = || at.error(format!("undefined name `{name}`; {}", suggest(name, MAPS.map(|map| map.0))));
        let &(_, slot) = MAPS.iter().find(|map| map.0 == name).ok_or_else(unknown)?;
        let usual = Material::plastic(Vec4::ONE);
        let material = part.material.map_or(&usual, |index| &model.materials[index]);
        let Some(map) = material.maps.get(&slot).filter(|map| !model.images[map.image].bytes.is_empty()) else {
            let texel = Rgba32FImage::from_pixel(1, 1, stand_in(material, slot).to_array().into());
            let id = self.builder.add_texture(texture_of(name, texel.into(), false));
            return Ok(Binding::new(Image::Texture(id), Sampler::default()).into());
        };
        let (image, key) = (&model.images[map.image], (Rc::as_ptr(&loaded).addr(), map.image));
        if !self.model_maps.contains_key(&key) {
            let decoded = picture::decode(&image.bytes, Content::Data, MAX_TEXTURE);
            let decoded = at.blame(decoded.with_context(|| format!("cannot read the picture {}", image.name)))?;
            self.model_maps.insert(key, self.builder.add_texture(upright_texture(&image.name, &decoded, false)));
        }
        let magnify = if map.nearest { Filter::Nearest } else { Filter::Linear };
        let sampler = Sampler { magnify, mipmaps: Some(Filter::Linear), wrap: map.wrap, ..Sampler::default() };
        Ok(Binding::new(Image::Texture(self.model_maps[&key]), sampler).into())
    }
}

/// What a map would hold for a material that has none.
fn stand_in(material: &Material, slot: Slot) -> Vec4 {
    match slot {
        Slot::BaseColor => material.base_color.truncate().map(linear_to_srgb).extend(material.base_color.w),
        Slot::Normal => Vec4::new(0.5, 0.5, 1.0, 1.0),
        Slot::MetallicRoughness => Vec4::new(1.0, material.roughness, material.metallic, 1.0),
        Slot::Emissive => material.emissive.map(linear_to_srgb).extend(1.0),
        _ => Vec4::ONE,
    }
}
