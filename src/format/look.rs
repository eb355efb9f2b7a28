//! Materials as the mesh formats give them, and the last step from a mesh to a part.

use std::sync::Arc;

use glam::{Affine2, DMat4, DVec3, Vec2, Vec3, Vec4};

use super::colors::{is_uniform, to_factor};
use super::{geometry, normals};
use crate::assets::Assets;
use crate::world::{AlphaMode, Map, Material, Mesh, Model, Part, Slot};

/// From (0, 0) at a picture's bottom left to its top left, or back.
pub(super) fn flip(uv: Vec2) -> Vec2 {
    Vec2::new(uv.x, 1.0 - uv.y)
}

/// A texture transform for flipped coordinates.
pub(super) fn flip_transform(transform: Affine2) -> Affine2 {
    let flip = Affine2::from_cols(Vec2::X, Vec2::NEG_Y, Vec2::Y);
    flip * transform * flip
}

pub(super) fn is_grey(color: Vec3) -> bool {
    color.max_element() - color.min_element() <= 0.05 * color.max_element() + 0.002
}

/// The roughness whose highlight is as wide as Blinn-Phong's. Such materials are never meant as mirrors.
pub(super) fn roughness_of_exponent(exponent: f32) -> f32 {
    (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25).clamp(0.25, 0.8)
}

/// Gives a material a map, which takes the place of its factor, or notes that the map's picture is missing.
/// The colour map must come first.
///
/// Returns whether the material still has a look of its own.
pub(super) fn attach_map(material: &mut Material, slot: Slot, map: Option<Map>) -> bool {
    // Most exporters leave their default grey, or black, beside a texture.
    let is_untinted = slot == Slot::BaseColor && is_grey(material.base_color.truncate());
    let Some(map) = map else { return !is_untinted };
    match slot {
        Slot::BaseColor if is_untinted => material.base_color = Vec3::ONE.extend(material.base_color.w),
        Slot::Opacity => (material.alpha_mode, material.base_color.w) = (AlphaMode::Blend, 1.0),
        Slot::Emissive if material.emissive == Vec3::ZERO => material.emissive = Vec3::ONE,
        Slot::Roughness => material.roughness = 1.0,
        Slot::Metallic => material.metallic = 1.0,
        _ => {}
    }
    // The colour map's alpha counts already.
    if slot != Slot::Opacity || material.maps.get(&Slot::BaseColor).is_none_or(|color| color.image != map.image) {
        material.maps.insert(slot, map);
    }
    true
}

/// Whether an exporter gives this name to a material that it makes up.
pub(super) fn is_default_name(name: &str) -> bool {
    const NAMES: [&str; 9] =
        ["", "none", "null", "material", "mat", "lambert", "initialshadinggroup", "noname", "standardsurface"];
    let name: String = name.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
    name.contains("default") || NAMES.contains(&name.as_str())
}

/// Leaves the look to the renderer if the model has only the grey that an exporter writes when it was given none.
pub(super) fn drop_placeholders(model: &mut Model) {
    let is_placeholder = |material: &Material| {
        is_default_name(&material.name)
            && material.maps.is_empty()
            && is_grey(material.base_color.truncate())
            && (material.base_color.x - model.materials[0].base_color.x).abs() < 0.2
            && material.alpha_mode == AlphaMode::Opaque
            && material.emissive == Vec3::ZERO
            && material.metallic == 0.0
    };
    if model.materials.iter().all(is_placeholder) {
        model.materials.clear();
        model.parts.iter_mut().for_each(|part| part.material = None);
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

/// Adds a mesh that stands still.
pub(super) fn add_part(model: &mut Model, mesh: Mesh, material: Option<usize>, origin: DVec3, assets: &Assets) {
    if let Some(mut mesh) = cleaned(mesh, assets) {
        let material = settle_colors(&mut mesh, material, model);
        let transform = DMat4::from_translation(origin).into();
        model.parts.push(Part { mesh: Arc::new(mesh).into(), material, transform });
    }
}

/// The material to draw a mesh with. Its vertex colours, if any, are its look wherever `material` has no picture.
pub(super) fn settle_colors(mesh: &mut Mesh, material: Option<usize>, model: &mut Model) -> Option<usize> {
    let is_textured = material.is_some_and(|material| !model.materials[material].maps.is_empty());
    // A scan's vertex colours repeat its texture, and exporters fill in one grey when they have no colours.
    if is_textured || is_uniform(&mesh.colors) && is_grey(to_factor(mesh.colors[0]).truncate()) {
        mesh.colors = Vec::new();
    }
    if mesh.colors.is_empty() { material } else { translucent_material(mesh, model) }
}

/// A material that lets vertex alpha through, if it has any meaning.
fn translucent_material(mesh: &mut Mesh, model: &mut Model) -> Option<usize> {
    let (least, most) =
        mesh.colors.iter().fold((u16::MAX, 0), |(least, most), color| (color[3].min(least), color[3].max(most)));
    // Scanners leave alpha at zero.
    if most < u16::MAX / 20 {
        mesh.colors.iter_mut().for_each(|color| color[3] = u16::MAX);
        return None;
    }
    let blended = Material { alpha_mode: AlphaMode::Blend, ..Material::plastic(Vec4::ONE) };
    (least < u16::MAX / 20 * 19).then(|| append(&mut model.materials, blended))
}
