//! The colour map that `--texture` supplies.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use glam::{Vec3, Vec4};

use crate::assets::Assets;
use crate::format::picture;
use crate::world::{EncodedImage, Map, Material, Model, Slot};

/// Puts a picture in place of each colour map that is missing. A model that names none has it wherever it has UVs.
///
/// Returns whether any part takes it.
pub fn supply(model: &mut Model, path: &Path, assets: &Assets) -> Result<bool> {
    let image = EncodedImage::new(path.display().to_string(), assets.bytes(path)?);
    picture::size_of_map(&image).with_context(|| format!("cannot read the picture {}", path.display()))?;
    let (number, mut is_taken) = (model.images.len(), false);
    let mut named = model.materials.iter_mut().filter(|it| it.maps.contains_key(&Slot::BaseColor)).peekable();
    if named.peek().is_some() {
        for Material { maps, base_color, .. } in named {
            let Some(map) = maps.get_mut(&Slot::BaseColor).filter(|map| model.images[map.image].is_missing()) else {
                continue;
            };
            model.images[map.image].absence.iter().for_each(|absence| assets.withdraw(absence));
            (map.image, is_taken) = (number, true);
            // In these formats the colour stands in for a map that is not there.
            if model.unstated.mixing {
                *base_color = Vec3::ONE.extend(base_color.w);
            }
        }
    } else {
        let mut textured = HashMap::new();
        for part in model.parts.iter_mut().filter(|part| !part.mesh.at(0.0).uvs.is_empty()) {
            let make = || {
                let mut material = part.material.map_or(Material::plastic(Vec4::ONE), |it| model.materials[it].clone());
                material.base_color = Vec3::ONE.extend(material.base_color.w);
                material.maps.insert(Slot::BaseColor, Map::of(number));
                model.materials.push(material);
                model.materials.len() - 1
            };
            (part.material, is_taken) = (Some(*textured.entry(part.material).or_insert_with(make)), true);
        }
    }
    model.images.extend(is_taken.then_some(image));
    Ok(is_taken)
}
