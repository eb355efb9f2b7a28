//! Materials as the mesh formats give them, and the last step from a mesh to a part.

use std::sync::Arc;

use glam::{Affine2, DMat4, DVec3, Vec2, Vec3};

use super::geometry;
use crate::assets::Assets;
use crate::world::{AlphaMode, EncodedImage, Map, Material, Mesh, Part, Slot, normals};

/// From (0, 0) at a picture's bottom left to its top left, or back.
pub(super) fn flip(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}

/// A texture transform for flipped coordinates.
pub(super) fn flip_transform(transform: Affine2) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    flip * transform * flip
}

/// The roughness whose highlight is as wide as Blinn-Phong's. Such materials are never meant as mirrors.
pub(super) fn roughness_of_exponent(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25).clamp(0.25, 0.8)
}

/// Sets Blender's "Specular IOR Level", where a half is the reflectance that the index of refraction gives.
pub(super) fn set_specular_level(material: &mut Material, level: f32) {
    let gain = 2.0 * level.max(0.0);
    (material.specular, material.specular_color) = (gain.min(1.0), Vec3::splat(gain.max(1.0)));
}

/// Gives a material a map, the colour map first. Maps of opacity, roughness and metalness replace their factors.
pub(super) fn attach_map(material: &mut Material, slot: Slot, map: Map, images: &[EncodedImage]) {
    match slot {
        // The renderer knows what to do without these, in every format.
        Slot::BaseColor | Slot::Emissive => {}
        // The factor stands in for a missing picture.
        _ if images[map.image].is_missing() => return,
        Slot::Opacity => (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, 1.0),
        Slot::Roughness => material.roughness = 1.0,
        Slot::Metallic => material.metallic = 1.0,
        _ => {}
    }
    // The colour map's alpha counts already.
    if slot != Slot::Opacity || material.maps.get(&Slot::BaseColor).is_none_or(|color| color.image != map.image) {
        material.maps.insert(slot, map);
    }
}

/// Pushes an item and returns its index.
pub(super) fn append<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}

/// Cleans a mesh up for drawing. `None` if nothing is left of it.
pub(super) fn cleaned(mut mesh: Mesh, assets: &Assets) -> Option<Mesh> {
    geometry::drop_non_finite(&mut mesh, assets);
    normals::repair(&mut mesh);
    (!mesh.positions.is_empty()).then_some(mesh)
}

/// A mesh that stands still, unless nothing is left of it.
pub(super) fn still_part(mesh: Mesh, material: Option<usize>, origin: DVec3, assets: &Assets) -> Option<Part> {
    let mesh = Arc::new(cleaned(mesh, assets)?).into();
    Some(Part { mesh, material, transform: DMat4::from_translation(origin).into(), node: None, skin: None })
}
