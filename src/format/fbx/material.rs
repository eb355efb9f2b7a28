//! FBX materials, from the one description that `ufbx` gives of every vendor's shaders.

use std::collections::HashMap;

use anyhow::Result;
use glam::{DVec3, Vec3};
use ufbx::{MaterialMap, ShaderType};

use super::texture::{Pictures, placed};
use super::vector;
use crate::color::srgb_to_linear;
use crate::format::ModelSource;
use crate::format::look::{append, attach_map, roughness_of_exponent, set_specular_level};
use crate::world::{Map, Material, Model, Slot};

/// Of a Lambert material, which has no exponent.
const MATT_ROUGHNESS: f32 = 0.7;
/// Maya and Blender 2.7 give every classic material this factor. Game engines show the colour without it.
const DEFAULT_DIFFUSE: f32 = 0.8;
/// The luminance, in nits, at which an OpenPBR material glows with its colour.
const WHITE_LUMINANCE: f32 = 1_000.0;

/// Makes each material when it is first used.
pub(super) struct Library<'a> {
    /// Blender and Maya keep colours in linear light; other tools keep them as the screen shows them.
    is_linear: bool,
    made: HashMap<u32, usize>,
    pictures: Pictures<'a>,
}

impl<'a> Library<'a> {
    pub fn new(scene: &'a ufbx::Scene, source: &'a ModelSource) -> Self {
        let names = [&scene.metadata.creator, &scene.metadata.original_application.name];
        let is_linear = names.iter().any(|name| name.contains("Blender") || name.contains("Maya"));
        Self { is_linear, made: HashMap::new(), pictures: Pictures::new(scene, source) }
    }

    /// The material's number in `model`. Its maps number their UV sets as [`uv_sets`] does.
    pub fn material(&mut self, material: &ufbx::Material, model: &mut Model) -> Result<usize> {
        let id = material.element.element_id;
        if !self.made.contains_key(&id) {
            let made = self.with_maps(material, model)?;
            self.made.insert(id, append(&mut model.materials, made));
        }
        Ok(self.made[&id])
    }

    fn with_maps(&mut self, from: &ufbx::Material, model: &mut Model) -> Result<Material> {
        let mut material = if from.features.pbr.enabled { physical(from) } else { classic(from, self.is_linear) };
        material.name = from.element.name.to_string();
        let sets = uv_sets(from);
        for (slot, texture) in textures(from) {
            let Some(image) = self.pictures.image(texture, model)? else { continue };
            // In FBX a texture replaces the colour, and never tints it.
            match slot {
                _ if model.images[image].is_missing() => {}
                Slot::BaseColor => material.base_color = Vec3::splat(base_weight(from)).extend(material.base_color.w),
                // 3ds Max leaves the factor at zero beside a classic material's map, or a map of the factor.
                Slot::Emissive if !from.features.pbr.enabled || file_texture(&from.pbr.emission_factor).is_some() => {
                    material.emissive = Vec3::ONE
                }
                Slot::Emissive => material.emissive = Vec3::splat(emission_strength(from)),
                _ => {}
            }
            let uv_set = sets.iter().position(|name| *name == &*texture.uv_set).unwrap_or_default();
            let map = Map { uv_set, ..placed(texture, image, is_principled(from)) };
            attach_map(&mut material, slot, map, &model.images);
        }
        Ok(material)
    }
}

/// The names of the UV sets that a material's maps use.
pub(super) fn uv_sets(material: &ufbx::Material) -> Vec<&str> {
    let mut names = Vec::new();
    for (_, texture) in textures(material) {
        if !names.contains(&&*texture.uv_set) {
            names.push(&*texture.uv_set);
        }
    }
    names
}

fn textures(material: &ufbx::Material) -> impl Iterator<Item = (Slot, &ufbx::Texture)> {
    use ShaderType::{ArnoldStandardSurface, E3DsMaxPhysicalMaterial, OpenpbrMaterial, OslStandardSurface};
    let (pbr, fbx, is_pbr) = (&material.pbr, &material.fbx, material.features.pbr.enabled);
    // These have one input for both heights and normals.
    let is_bump = matches!(
        material.shader_type,
        ArnoldStandardSurface | E3DsMaxPhysicalMaterial | OpenpbrMaterial | OslStandardSurface
    );
    let normals = file_texture(&pbr.normal_map);
    let opacity = [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor];
    let textures = [
        (Slot::BaseColor, color_texture(material)),
        (Slot::Opacity, opacity.into_iter().find_map(file_texture)),
        (Slot::Normal, normals.filter(|_| !is_bump)),
        (Slot::Bump, normals.map_or(file_texture(&fbx.bump), |normals| is_bump.then_some(normals))),
        (Slot::Emissive, file_texture(&pbr.emission_color)),
        (Slot::Occlusion, file_texture(&pbr.ambient_occlusion)),
        (Slot::Roughness, file_texture(&pbr.roughness).filter(|_| is_pbr)),
        (Slot::Metallic, file_texture(&pbr.metalness).filter(|_| is_pbr)),
    ];
    textures.into_iter().filter_map(|(slot, texture)| Some((slot, texture?)))
}

/// A hardware shader's inputs have whatever names its author chose, such as `Maya|DiffuseTexture`.
fn color_texture(material: &ufbx::Material) -> Option<&ufbx::Texture> {
    let known = [&material.pbr.base_color, &material.fbx.diffuse_color];
    if known.iter().any(|map| map.texture.is_some()) {
        return known.into_iter().find_map(file_texture);
    }
    let is_color = |input: &str| {
        let name = input.rsplit('|').next().unwrap_or(input).to_ascii_lowercase().replace(['_', ' '], "");
        let name = ["texture", "tex", "map", "sampler"].iter().fold(name, |name, noise| name.replace(noise, ""));
        ["diffuse", "diffusecolor", "basecolor", "albedo"].contains(&name.as_str())
    };
    let input = material.textures.iter().find(|input| is_color(&input.material_prop))?;
    input.texture.file_textures.first().map(AsRef::as_ref)
}

/// Whether it is a Principled BSDF, which Blender has written as a Phong material since version 2.80.
fn is_principled(material: &ufbx::Material) -> bool {
    material.shader_type == ShaderType::BlenderPhong
}

/// Of a layered texture or a shader graph, the first picture.
fn file_texture(map: &MaterialMap) -> Option<&ufbx::Texture> {
    map.texture.as_ref().filter(|_| map.texture_enabled)?.file_textures.first().map(AsRef::as_ref)
}

fn number(map: &MaterialMap) -> Option<f32> {
    Some(map.value_vec4.x as f32).filter(|value| map.has_value && value.is_finite())
}

fn triple(map: &MaterialMap) -> Option<Vec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let value = if map.value_components == 1 { DVec3::splat(x) } else { vector(ufbx::Vec3 { x, y, z }) }.as_vec3();
    (map.has_value && value.is_finite()).then_some(value.max(Vec3::ZERO))
}

fn share(map: &MaterialMap) -> Option<f32> {
    number(map).map(|value| value.clamp(0.0, 1.0))
}

fn mean(color: Vec3) -> f32 {
    color.element_sum() / 3.0
}

/// The factor of the colour, or of its map.
fn base_weight(material: &ufbx::Material) -> f32 {
    let is_default = |weight: f32| !material.features.pbr.enabled && (weight - DEFAULT_DIFFUSE).abs() < 1e-4;
    share(&material.pbr.base_factor).filter(|&weight| !is_default(weight)).unwrap_or(1.0)
}

fn emission_strength(material: &ufbx::Material) -> f32 {
    let white = if material.shader_type == ShaderType::OpenpbrMaterial { WHITE_LUMINANCE } else { 1.0 };
    number(&material.pbr.emission_factor).map_or(1.0, |factor| factor.max(0.0) / white)
}

/// A Lambert or Phong material.
fn classic(material: &ufbx::Material, is_linear: bool) -> Material {
    let fbx = &material.fbx;
    let color = |map| triple(map).map(|color| if is_linear { color } else { color.map(srgb_to_linear) });
    let base = color(&fbx.diffuse_color).unwrap_or(Material::NEUTRAL).min(Vec3::ONE) * base_weight(material);
    Material {
        roughness: number(&fbx.specular_exponent).map_or(MATT_ROUGHNESS, roughness_of_exponent),
        emissive: color(&fbx.emission_color).unwrap_or_default() * emission_strength(material),
        ..Material::plastic(base.extend(classic_opacity(material)))
    }
}

/// Transparency is a colour times a factor. Maya varies the colour and 3ds Max the factor, and most also state the result.
fn classic_opacity(material: &ufbx::Material) -> f32 {
    let stated = ufbx::find_prop(&material.element.props, "Opacity").map(|it| it.value_vec4.x as f32);
    let clear = match (share(&material.fbx.transparency_factor), triple(&material.fbx.transparency_color)) {
        (Some(factor), Some(color)) => factor * mean(color),
        // A whole factor is Maya's, whose colour is black unless it is written.
        (Some(factor), None) if factor < 1.0 => factor,
        _ => 0.0,
    };
    stated.filter(|opacity| opacity.is_finite()).unwrap_or(1.0 - clear).clamp(0.0, 1.0)
}

/// A physically based material, whose colours are in linear light.
fn physical(from: &ufbx::Material) -> Material {
    let (pbr, features) = (&from.pbr, &from.features);
    let when = |feature: &ufbx::MaterialFeatureInfo, map| share(map).filter(|_| feature.enabled);
    let transmission = when(&features.transmission, &pbr.transmission_factor).unwrap_or(0.0);
    let base = triple(&pbr.base_color).unwrap_or(Material::NEUTRAL) * base_weight(from);
    // One colour here tints both what is scattered and what passes through.
    let base = base.lerp(triple(&pbr.transmission_color).unwrap_or(base), transmission).min(Vec3::ONE);
    let plain = Material::plastic(base.extend(triple(&pbr.opacity).map_or(1.0, mean).min(1.0)));
    let sheen = when(&features.sheen, &pbr.sheen_factor).unwrap_or(0.0);
    let mut material = Material {
        roughness: share(&pbr.roughness).or(share(&pbr.glossiness).map(|gloss| 1.0 - gloss)).unwrap_or(plain.roughness),
        metallic: share(&pbr.metalness).unwrap_or(0.0),
        emissive: triple(&pbr.emission_color).unwrap_or_default() * emission_strength(from),
        specular: when(&features.specular, &pbr.specular_factor).unwrap_or(1.0),
        ior: number(&pbr.specular_ior).filter(|ior| features.ior.enabled && *ior >= 1.0).unwrap_or(plain.ior),
        transmission,
        clearcoat: when(&features.coat, &pbr.coat_factor).unwrap_or(0.0),
        clearcoat_roughness: share(&pbr.coat_roughness).unwrap_or(0.0),
        sheen_color: triple(&pbr.sheen_color).unwrap_or(Vec3::ONE) * sheen,
        sheen_roughness: share(&pbr.sheen_roughness).unwrap_or(0.0),
        unlit: features.unlit.enabled,
        ..plain
    };
    if is_principled(from) {
        material.normal_scale = number(&from.fbx.bump_factor).unwrap_or(1.0);
        if let Some(half) = number(&from.fbx.specular_factor) {
            set_specular_level(&mut material, 2.0 * half);
        }
    }
    material
}
