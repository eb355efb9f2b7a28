//! Colours and textures as the mesh formats give them, and the last step from a mesh to a part.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use glam::{Affine2, DMat4, DVec3, Vec2, Vec3, Vec4};

use super::{ModelSource, geometry, normals};
use crate::assets::Assets;
use crate::color::srgb_to_linear;
use crate::world::{AlphaMode, Map, Material, Mesh, Model, Part, Slot};

/// The vertex colour of faces without one, beside faces that have one.
pub(super) const UNCOLORED: [u16; 4] = [0x8000, 0x8000, 0x8000, u16::MAX];

/// A vertex colour from sRGB bytes.
#[inline]
pub(super) fn from_srgb_bytes([red, green, blue, alpha]: [u8; 4]) -> [u16; 4] {
    static LINEAR: LazyLock<[u16; 256]> =
        LazyLock::new(|| std::array::from_fn(|level| (srgb_to_linear(level as f32 / 255.0) * 65535.0).round() as u16));
    let linear = &*LINEAR;
    [linear[usize::from(red)], linear[usize::from(green)], linear[usize::from(blue)], u16::from(alpha) * 257]
}

pub(super) fn to_factor(color: [u16; 4]) -> Vec4 {
    Vec4::from_array(color.map(f32::from)) / 65535.0
}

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

/// sRGB vertex colours whose scale, 1 or 255, shows only when all have been read.
#[derive(Default)]
pub(super) struct Colors {
    /// Times 255.
    values: Vec<[u16; 4]>,
    /// Whether the scale is known to be 255.
    are_bytes: bool,
}

impl Colors {
    pub fn of_bytes() -> Self {
        Self { are_bytes: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// An infinite channel is full at either scale.
    #[inline]
    pub fn push(&mut self, color: [f64; 4]) {
        self.values.push(color.map(|channel| (channel * 255.0 + 0.5) as u16));
    }

    /// Pads with white.
    pub fn resize(&mut self, count: usize) {
        self.values.resize(count, [u16::MAX; 4]);
    }

    pub fn finish(mut self) -> Vec<[u16; 4]> {
        let is_byte = |value: &u16| (2 * 255..u16::MAX).contains(value);
        let color_bytes = self.are_bytes || self.values.iter().any(|color| color[..3].iter().any(is_byte));
        let alpha_bytes = self.are_bytes || self.values.iter().any(|color| is_byte(&color[3]));
        let byte = |value: u16, is_byte: bool| if is_byte { value / 255 } else { value }.min(255) as u8;
        for color in &mut self.values {
            let [red, green, blue] = [0, 1, 2].map(|channel| byte(color[channel], color_bytes));
            *color = from_srgb_bytes([red, green, blue, byte(color[3], alpha_bytes)]);
        }
        self.values
    }
}

/// Looks for each texture of a model once, and reads each file once.
#[derive(Default)]
pub(super) struct TextureFiles {
    by_references: HashMap<Vec<String>, Option<usize>>,
    by_path: HashMap<PathBuf, Option<usize>>,
}

impl TextureFiles {
    /// The number in `model` of the first of `references` that exists. If none does, a warning names the last.
    pub fn image(&mut self, references: &[&str], source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        let mut references: Vec<_> = references.iter().map(ToString::to_string).collect();
        references.dedup();
        if let Some(&known) = self.by_references.get(&references) {
            return Ok(known);
        }
        let image = self.find(&references, source, model)?;
        self.by_references.insert(references, image);
        Ok(image)
    }

    fn find(&mut self, references: &[String], source: &ModelSource, model: &mut Model) -> Result<Option<usize>> {
        let Some(last) = references.last() else { return Ok(None) };
        // Asset packs keep pictures in this folder, whatever the model says.
        let packed = format!("textures/{}", last.rsplit(['/', '\\']).next().unwrap_or(last));
        let mut outside = None;
        for reference in references.iter().chain([&packed]) {
            match source.locate(reference) {
                Ok(Some(path)) if self.by_path.contains_key(&path) => return Ok(self.by_path[&path]),
                Ok(Some(path)) => {
                    let image = source.texture(reference)?.map(|image| append(&mut model.images, image));
                    self.by_path.insert(path, image);
                    return Ok(image);
                }
                Ok(None) => {}
                Err(error) => outside = Some(error),
            }
        }
        outside.map_or_else(|| source.texture(last), Err).map(|_| None)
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

pub(super) fn is_uniform(colors: &[[u16; 4]]) -> bool {
    colors.first().is_some_and(|first| colors.iter().all(|color| color == first))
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
