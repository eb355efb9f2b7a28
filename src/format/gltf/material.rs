//! Materials, and the images that they use. Both are read when first asked for.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::{Affine2, Vec2, Vec3};
use serde::Deserialize;
use serde_json::Value;

use super::animation::Clip;
use super::buffers::Data;
use super::pointer::Drivers;
use super::schema::{Sampler, item};
use super::uri::{self, Resource};
use crate::format::ModelSource;
use crate::format::look::append;
use crate::format::textures::TextureFiles;
use crate::world::{AlphaMode, Animated, EncodedImage, Map, Material, MaterialAnimation, Slot, Wrap, looped};

const CORE: &str = "";
const METAL: &str = "pbrMetallicRoughness";
const GLOSS: &str = "KHR_materials_pbrSpecularGlossiness";
const SPECULAR: &str = "KHR_materials_specular";
const CLEARCOAT: &str = "KHR_materials_clearcoat";
const SHEEN: &str = "KHR_materials_sheen";
const TRANSMISSION: &str = "KHR_materials_transmission";
const VOLUME: &str = "KHR_materials_volume";
const IRIDESCENCE: &str = "KHR_materials_iridescence";
const ANISOTROPY: &str = "KHR_materials_anisotropy";
const DIFFUSE_TRANSMISSION: &str = "KHR_materials_diffuse_transmission";
const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";

/// Each map, with the group and the key that it is under.
const MAPS: &[(Slot, &str, &str)] = &[
    (Slot::BaseColor, METAL, "baseColorTexture"),
    (Slot::MetallicRoughness, METAL, "metallicRoughnessTexture"),
    (Slot::BaseColor, GLOSS, "diffuseTexture"),
    (Slot::SpecularGlossiness, GLOSS, "specularGlossinessTexture"),
    (Slot::Normal, CORE, "normalTexture"),
    (Slot::Occlusion, CORE, "occlusionTexture"),
    (Slot::Emissive, CORE, "emissiveTexture"),
    (Slot::Specular, SPECULAR, "specularTexture"),
    (Slot::SpecularColor, SPECULAR, "specularColorTexture"),
    (Slot::Clearcoat, CLEARCOAT, "clearcoatTexture"),
    (Slot::ClearcoatRoughness, CLEARCOAT, "clearcoatRoughnessTexture"),
    (Slot::ClearcoatNormal, CLEARCOAT, "clearcoatNormalTexture"),
    (Slot::SheenColor, SHEEN, "sheenColorTexture"),
    (Slot::SheenRoughness, SHEEN, "sheenRoughnessTexture"),
    (Slot::Transmission, TRANSMISSION, "transmissionTexture"),
    (Slot::Thickness, VOLUME, "thicknessTexture"),
    (Slot::Iridescence, IRIDESCENCE, "iridescenceTexture"),
    (Slot::IridescenceThickness, IRIDESCENCE, "iridescenceThicknessTexture"),
    (Slot::Anisotropy, ANISOTROPY, "anisotropyTexture"),
    (Slot::DiffuseTransmission, DIFFUSE_TRANSMISSION, "diffuseTransmissionTexture"),
    (Slot::DiffuseTransmissionColor, DIFFUSE_TRANSMISSION, "diffuseTransmissionColorTexture"),
];

/// One material's JSON.
struct Fields<'a>(&'a Value);

impl<'a> Fields<'a> {
    /// Null if absent. Specular-glossiness hides the metallic values, which are then only its fallback.
    fn group(&self, name: &str) -> &'a Value {
        match name {
            CORE => self.0,
            METAL if self.has(GLOSS) => &Value::Null,
            METAL => &self.0[METAL],
            extension => &self.0["extensions"][extension],
        }
    }

    fn has(&self, group: &str) -> bool {
        !self.group(group).is_null()
    }

    fn get<T: Deserialize<'a>>(&self, group: &str, key: &str) -> Result<Option<T>> {
        field(self.group(group), key)
    }

    /// The material, with the maps that `map_of` makes of its references to textures.
    fn material(&self, mut map_of: impl FnMut(Slot, &Value) -> Result<Option<Map>>) -> Result<Material> {
        let mut material = self.factors()?;
        for &(slot, group, key) in MAPS.iter().filter(|(slot, ..)| !material.unlit || *slot == Slot::BaseColor) {
            let reference = &self.group(group)[key];
            if !reference.is_null()
                && let Some(map) = map_of(slot, reference).context(key)?
            {
                material.maps.insert(slot, Map { transform: texture_transform(reference).context(key)?, ..map });
            }
        }
        Ok(material)
    }

    fn factors(&self) -> Result<Material> {
        let mut made = Material { unlit: self.has("KHR_materials_unlit"), ..Material::default() };
        let [thinnest, thickest] = &mut made.iridescence_thickness;
        let mut strength = 1.0;
        for (number, group, key) in [
            (&mut made.metallic, self.group(METAL), "metallicFactor"),
            (&mut made.roughness, self.group(METAL), "roughnessFactor"),
            (&mut made.normal_scale, &self.0["normalTexture"], "scale"),
            (&mut made.occlusion_strength, &self.0["occlusionTexture"], "strength"),
            (&mut strength, self.group("KHR_materials_emissive_strength"), "emissiveStrength"),
            (&mut made.ior, self.group("KHR_materials_ior"), "ior"),
            (&mut made.specular, self.group(SPECULAR), "specularFactor"),
            (&mut made.clearcoat, self.group(CLEARCOAT), "clearcoatFactor"),
            (&mut made.clearcoat_roughness, self.group(CLEARCOAT), "clearcoatRoughnessFactor"),
            (&mut made.clearcoat_normal_scale, &self.group(CLEARCOAT)["clearcoatNormalTexture"], "scale"),
            (&mut made.sheen_roughness, self.group(SHEEN), "sheenRoughnessFactor"),
            (&mut made.transmission, self.group(TRANSMISSION), "transmissionFactor"),
            (&mut made.thickness, self.group(VOLUME), "thicknessFactor"),
            (&mut made.attenuation_distance, self.group(VOLUME), "attenuationDistance"),
            (&mut made.iridescence, self.group(IRIDESCENCE), "iridescenceFactor"),
            (&mut made.iridescence_ior, self.group(IRIDESCENCE), "iridescenceIor"),
            (thinnest, self.group(IRIDESCENCE), "iridescenceThicknessMinimum"),
            (thickest, self.group(IRIDESCENCE), "iridescenceThicknessMaximum"),
            (&mut made.anisotropy, self.group(ANISOTROPY), "anisotropyStrength"),
            (&mut made.anisotropy_rotation, self.group(ANISOTROPY), "anisotropyRotation"),
            (&mut made.dispersion, self.group("KHR_materials_dispersion"), "dispersion"),
            (&mut made.diffuse_transmission, self.group(DIFFUSE_TRANSMISSION), "diffuseTransmissionFactor"),
        ] {
            *number = field(group, key)?.unwrap_or(*number);
        }
        let mut specular = Vec3::ONE;
        for (color, group, key) in [
            (&mut made.emissive, CORE, "emissiveFactor"),
            (&mut made.specular_color, SPECULAR, "specularColorFactor"),
            (&mut made.sheen_color, SHEEN, "sheenColorFactor"),
            (&mut made.attenuation_color, VOLUME, "attenuationColor"),
            (&mut made.diffuse_transmission_color, DIFFUSE_TRANSMISSION, "diffuseTransmissionColorFactor"),
            (&mut specular, GLOSS, "specularFactor"),
        ] {
            *color = self.color(group, key)?.map_or(*color, |rgba| rgba.truncate());
        }
        made.emissive *= if made.unlit { 0.0 } else { strength };
        let base = self.color(METAL, "baseColorFactor")?.or(self.color(GLOSS, "diffuseFactor")?);
        made.base_color = base.unwrap_or(made.base_color);
        let glossiness = self.get(GLOSS, "glossinessFactor")?.unwrap_or(1.0);
        made.specular_glossiness = self.has(GLOSS).then(|| specular.extend(glossiness));
        made.name = self.0["name"].as_str().unwrap_or_default().to_owned();
        // The inside of a volume is never a second surface.
        let is_volume = made.thickness > 0.0 && made.transmission > 0.0;
        made.double_sided = self.get(CORE, "doubleSided")?.unwrap_or(false) && !is_volume;
        made.alpha_mode = match self.get(CORE, "alphaMode")? {
            Some("MASK") => AlphaMode::Mask { cutoff: self.get(CORE, "alphaCutoff")?.unwrap_or(0.5) },
            Some("BLEND") => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        };
        Ok(made)
    }

    /// Exporters mix up three numbers and four.
    fn color(&self, group: &str, key: &str) -> Result<Option<glam::Vec4>> {
        let rgba = |numbers: Vec<f32>| std::array::from_fn(|index| numbers.get(index).copied().unwrap_or(1.0)).into();
        Ok(self.get(group, key)?.map(rgba))
    }
}

fn field<'a, T: Deserialize<'a>>(object: &'a Value, key: &str) -> Result<Option<T>> {
    Option::deserialize(&object[key]).with_context(|| key.to_owned())
}

fn texture_transform(reference: &Value) -> Result<Affine2> {
    let moved = &reference["extensions"][TEXTURE_TRANSFORM];
    Ok(Affine2::from_scale_angle_translation(
        field::<[f32; 2]>(moved, "scale")?.map_or(Vec2::ONE, Vec2::from),
        -field(moved, "rotation")?.unwrap_or(0.0f32),
        field::<[f32; 2]>(moved, "offset")?.map_or(Vec2::ZERO, Vec2::from),
    ))
}

/// Reads the material again at each instant. `peak` is what it was read as at load, with the same shape of JSON.
fn animation(peak: Material, json: Value, drivers: Drivers, duration: f64) -> MaterialAnimation {
    let at = move |time| {
        let json = drivers.apply(&json, |track| track.at(looped(time, duration)).collect());
        Arc::new(Fields(&json).material(|slot, _| Ok(peak.maps.get(&slot).cloned())).unwrap_or_else(|_| peak.clone()))
    };
    MaterialAnimation(Arc::new(Animated::timed(at).remembered(size_of::<Material>())))
}

/// An index, which may be written as `1.0`.
fn index(object: &Value, key: &str) -> Result<Option<usize>> {
    Ok(field::<f64>(object, key)?.filter(|index| *index >= 0.0).map(|index| index as usize))
}

/// The materials and images that have been asked for, numbered as the model will have them.
pub struct Library<'a> {
    source: &'a ModelSource<'a>,
    data: &'a Data<'a>,
    clip: &'a Clip,
    pub materials: Vec<Material>,
    pub images: Vec<EncodedImage>,
    material_numbers: BTreeMap<usize, usize>,
    unlit_numbers: BTreeMap<Option<usize>, usize>,
    image_numbers: BTreeMap<Origin<'a>, usize>,
    files: TextureFiles,
}

/// Where an image's bytes are. Several images may name the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin<'a> {
    View(usize),
    Uri(&'a str),
}

impl<'a> Library<'a> {
    pub fn new(source: &'a ModelSource, data: &'a Data, clip: &'a Clip) -> Self {
        let (material_numbers, unlit_numbers, image_numbers, files) = Default::default();
        Self {
            source,
            data,
            clip,
            materials: Vec::new(),
            images: Vec::new(),
            material_numbers,
            unlit_numbers,
            image_numbers,
            files,
        }
    }

    /// The model's number for one of the file's materials.
    pub fn material(&mut self, index: usize) -> Result<usize> {
        if let Some(&number) = self.material_numbers.get(&index) {
            return Ok(number);
        }
        let json = item(&self.data.document.materials, index, "material")?;
        let drivers = Drivers::of(self.clip, &format!("/materials/{index}/"));
        let peak = drivers.apply(json, |track| track.peak().collect());
        let material = Fields(&peak).material(|_, reference| self.map(reference));
        let mut material = material.with_context(|| format!("material {index}"))?;
        if !drivers.is_constant() {
            material.animation = Some(animation(material.clone(), peak, drivers, self.clip.duration));
        }
        self.material_numbers.insert(index, self.materials.len());
        self.materials.push(material);
        Ok(self.materials.len() - 1)
    }

    /// The model's number for an unlit copy of one of its materials, or of the default one.
    pub fn unlit(&mut self, number: Option<usize>) -> usize {
        *self.unlit_numbers.entry(number).or_insert_with(|| {
            let lit = number.map_or_else(Material::default, |number| self.materials[number].clone());
            append(&mut self.materials, Material { unlit: true, ..lit })
        })
    }

    fn map(&mut self, reference: &Value) -> Result<Option<Map>> {
        const NEAREST: u32 = 9728;
        let document = self.data.document;
        let Some(number) = index(reference, "index")? else { return Ok(None) };
        let texture = item(&document.textures, number, "texture")?;
        // The plain source is there for readers without the extension, so the extension's is the one meant.
        let extended = ["EXT_texture_webp", "KHR_texture_basisu"].iter().find_map(|name| texture.extensions.get(*name));
        let extended = extended.map(|extension| index(extension, "source")).transpose()?.flatten();
        let Some(image) = extended.or(texture.source) else {
            self.source.assets.warn(format!("texture {number} has no usable image; its material is drawn without it"));
            return Ok(Some(Map::of(append(&mut self.images, EncodedImage::missing(format!("texture {number}"))))));
        };
        let image = self.image(image)?;
        let sampler = texture.sampler.map(|index| item(&document.samplers, index, "sampler")).transpose()?;
        let &Sampler { mag_filter, min_filter, wrap_s, wrap_t } =
            sampler.unwrap_or(&Sampler { mag_filter: 0, min_filter: 0, wrap_s: 0, wrap_t: 0 });
        let wrap = [wrap_s, wrap_t].map(|mode| match mode {
            33071 => Wrap::Clamp,
            33648 => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        let moved = &reference["extensions"][TEXTURE_TRANSFORM];
        let uv_set = index(moved, "texCoord")?.or(index(reference, "texCoord")?).unwrap_or(0);
        let [nearest, minifies_nearest] = [mag_filter, min_filter].map(|filter| filter == NEAREST);
        Ok(Some(Map { uv_set, wrap, nearest, minifies_nearest, ..Map::of(image) }))
    }

    fn image(&mut self, index: usize) -> Result<usize> {
        let image = item(&self.data.document.images, index, "image")?;
        let origin = image.buffer_view.map_or(Origin::Uri(image.uri.as_deref().unwrap_or_default()), Origin::View);
        if let Some(&number) = self.image_numbers.get(&origin) {
            return Ok(number);
        }
        let name = image.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| format!("image {index}"));
        let number = self.read_image(origin, name).with_context(|| format!("image {index}"))?;
        self.image_numbers.insert(origin, number);
        Ok(number)
    }

    fn read_image(&mut self, origin: Origin, name: String) -> Result<usize> {
        let bytes = match origin {
            Origin::View(view) => {
                let span = self.data.view(view)?;
                self.data.allowance.spend(span.len(), 1)?;
                span.bytes()?.into_owned()
            }
            Origin::Uri(uri) => match uri::resolve(self.source, uri)? {
                Resource::Embedded(bytes) => bytes,
                Resource::File(path) => return self.files.image(&[path.as_bytes()], self.source, &mut self.images),
                Resource::Remote => {
                    self.source.assets.warn(format!(
                        "the texture {uri} is a URL, which is never fetched; its material is drawn without it"
                    ));
                    return Ok(append(&mut self.images, EncodedImage::missing(uri)));
                }
            },
        };
        Ok(append(&mut self.images, EncodedImage::new(name, bytes)))
    }
}
