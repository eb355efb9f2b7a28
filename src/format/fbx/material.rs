//! FBX materials, from the one description that `ufbx` gives of every vendor's shaders.

use std::collections::HashMap;

use anyhow::Result;
use glam::{Affine2, DVec2, DVec3, Vec3};
use ufbx::{MaterialMap, ShaderType};

use super::vector;
use crate::color::srgb_to_linear;
use crate::format::ModelSource;
use crate::format::look::{append, attach_map, flip_transform, roughness_of_exponent};
use crate::format::textures::TextureFiles;
use crate::world::{EncodedImage, Map, Material, Model, Slot, Wrap};

/// Makes each material, and reads each picture, when it is first used.
pub(super) struct Library<'a> {
    scene: &'a ufbx::Scene,
    source: &'a ModelSource<'a>,
    /// Blender and Maya keep colours in linear light; other tools keep them as the screen shows them.
    is_linear: bool,
    made: HashMap<u32, usize>,
    embedded: HashMap<u32, usize>,
    files: TextureFiles,
}

/// The name of the set of texture coordinates that a material's colour is laid out in.
pub(super) fn uv_set(material: &ufbx::Material) -> Option<&str> {
    file_texture(&material.pbr.base_color).map(|texture| &*texture.uv_set)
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

impl<'a> Library<'a> {
    pub fn new(scene: &'a ufbx::Scene, source: &'a ModelSource) -> Self {
        let names = [&scene.metadata.creator, &scene.metadata.original_application.name];
        let is_linear = names.iter().any(|name| name.contains("Blender") || name.contains("Maya"));
        Self {
            scene,
            source,
            is_linear,
            made: HashMap::new(),
            embedded: HashMap::new(),
            files: TextureFiles::default(),
        }
    }

    /// The material's number in `model`.
    pub fn material(&mut self, material: &ufbx::Material, model: &mut Model) -> Result<usize> {
        let id = material.element.element_id;
        if !self.made.contains_key(&id) {
            let made = self.with_maps(material, model)?;
            self.made.insert(id, append(&mut model.materials, made));
        }
        Ok(self.made[&id])
    }

    fn factors(&self, material: &ufbx::Material) -> Material {
        let (pbr, fbx) = (&material.pbr, &material.fbx);
        let color = |map| triple(map).map(|color| if self.is_linear { color } else { color.map(srgb_to_linear) });
        let is_classic =
            matches!(material.shader_type, ShaderType::Unknown | ShaderType::FbxLambert | ShaderType::FbxPhong);
        let (opacity, roughness) = if is_classic {
            let clear = triple(&fbx.transparency_color).map_or(1.0, |color| color.element_sum() / 3.0);
            let stated = ufbx::find_prop(&material.element.props, "Opacity").map(|it| it.value_vec4.x as f32);
            let opacity = stated.or(number(&fbx.transparency_factor).map(|factor| 1.0 - factor * clear));
            (opacity, number(&fbx.specular_exponent).map_or(0.7, roughness_of_exponent))
        } else {
            // Glass is drawn as a tint.
            let glass = number(&pbr.transmission_factor).filter(|_| material.features.pbr.enabled).unwrap_or(0.0);
            (Some(number(&pbr.opacity).unwrap_or(1.0) * (1.0 - 0.7 * glass)), number(&pbr.roughness).unwrap_or(0.5))
        };
        let opacity = opacity.filter(|opacity| *opacity < 0.99).unwrap_or(1.0).max(0.0);
        let base = color(&pbr.base_color).unwrap_or(Vec3::splat(0.6)).min(Vec3::ONE);
        Material {
            name: material.element.name.to_string(),
            roughness: roughness.clamp(0.0, 1.0),
            metallic: number(&pbr.metalness).unwrap_or(0.0).clamp(0.0, 1.0),
            emissive: color(&pbr.emission_color).unwrap_or_default()
                * number(&pbr.emission_factor).unwrap_or(1.0).max(0.0),
            ..Material::plastic(base.extend(opacity))
        }
    }

    fn with_maps(&mut self, from: &ufbx::Material, model: &mut Model) -> Result<Material> {
        let (mut material, pbr) = (self.factors(from), &from.pbr);
        let is_pbr = from.features.pbr.enabled || from.shader_type == ShaderType::BlenderPhong;
        let opacity = [&pbr.opacity, &from.fbx.transparency_color, &from.fbx.transparency_factor];
        let textures = [
            (Slot::BaseColor, file_texture(&pbr.base_color).or(file_texture(&from.fbx.diffuse_color))),
            (Slot::Opacity, opacity.into_iter().find_map(file_texture)),
            (Slot::Normal, file_texture(&pbr.normal_map)),
            (Slot::Emissive, file_texture(&pbr.emission_color)),
            (Slot::Occlusion, file_texture(&pbr.ambient_occlusion)),
            (Slot::Roughness, file_texture(&pbr.roughness).filter(|_| is_pbr)),
            (Slot::Metallic, file_texture(&pbr.metalness).filter(|_| is_pbr)),
        ];
        for (slot, texture) in textures.into_iter().filter_map(|(slot, texture)| Some((slot, texture?))) {
            let Some(image) = self.image(texture, model)? else { continue };
            if slot == Slot::BaseColor && !model.images[image].is_missing() {
                // In FBX a texture replaces the colour, and never tints it.
                material.base_color = Vec3::ONE.extend(material.base_color.w);
            }
            attach_map(&mut material, slot, placed(texture, image));
        }
        Ok(material)
    }

    fn image(&mut self, texture: &ufbx::Texture, model: &mut Model) -> Result<Option<usize>> {
        let file = self.scene.texture_files.get(texture.file_index as usize).filter(|_| texture.has_file);
        let Some(file) = file else { return Ok(None) };
        let names = [&*file.absolute_filename, &*file.relative_filename];
        let names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
        if file.content.is_empty() {
            let references: Vec<_> = names.iter().map(|name| name.as_bytes()).collect();
            return self.files.image(&references, self.source, &mut model.images).map(Some);
        }
        let name = names.last().copied().unwrap_or(&texture.element.name).to_owned();
        let image = || append(&mut model.images, EncodedImage::new(name, file.content[..].into()));
        Ok(Some(*self.embedded.entry(file.index).or_insert_with(image)))
    }
}

fn placed(texture: &ufbx::Texture, image: usize) -> Map {
    let m = &texture.texture_to_uv;
    let [x, y, shift] = [[m.m00, m.m10], [m.m01, m.m11], [m.m03, m.m13]].map(|column| DVec2::from(column).as_vec2());
    let transform = Some(Affine2::from_cols(x, y, shift)).filter(|it| texture.has_uv_transform && it.is_finite());
    let wrap = |mode| if mode == ufbx::WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
    Map {
        transform: transform.map_or(Affine2::IDENTITY, flip_transform),
        wrap: [wrap(texture.wrap_u), wrap(texture.wrap_v)],
        ..Map::of(image)
    }
}
