//! Sets aside the values that exporters write where the author chose none.

use glam::Vec3;

use super::{Guess, Guesser, distinct_meshes, edit_meshes, listed};
use crate::color::{linear_to_srgb, srgb_to_linear};
use crate::world::{AlphaMode, Material, Model, Slot};

/// The materials that exporters make up, by name and by colour as it is written.
const MATERIALS: [(&str, Vec3); 13] = [
    // Blender.
    ("None", Vec3::splat(0.8)),
    ("None", Vec3::splat(0.64)),
    // Maya.
    ("lambert1", Vec3::splat(0.5)),
    ("initialShadingGroup", Vec3::splat(0.5)),
    ("standardSurface1", Vec3::splat(0.8)),
    // assimp.
    ("DefaultMaterial", Vec3::splat(0.6)),
    // MeshLab.
    ("material_0", Vec3::splat(192.0 / 255.0)),
    // Kenney's Asset Forge.
    ("_defaultMat", Vec3::ONE),
    // 3ds Max.
    ("01___Default", Vec3::splat(150.0 / 255.0)),
    ("01 - Default", Vec3::splat(150.0 / 255.0)),
    // The spools that PrusaSlicer, Bambu Studio and Orca start with.
    ("filament", Vec3::new(1.0, 128.0 / 255.0, 0.0)),
    ("filament", Vec3::new(0.0, 174.0 / 255.0, 66.0 / 255.0)),
    ("filament", Vec3::new(38.0 / 255.0, 166.0 / 255.0, 154.0 / 255.0)),
];
/// The sRGB levels of the vertex colours that they fill in: white, MeshLab's grey, and Fusion's steel.
const VERTEX_LEVELS: [f32; 3] = [1.0, 192.0 / 255.0, 156.0 / 255.0];
/// An opacity below this shows nothing.
const INVISIBLE: f32 = 0.01;

/// Formats differ in whether a colour is written in linear light.
fn is_written_as(color: Vec3, written: Vec3) -> bool {
    [color, color.map(linear_to_srgb)].iter().any(|color| color.abs_diff_eq(written, 1e-3))
}

/// Whether a colour is the grey or white that some tool's new materials have.
pub fn is_default_grey(color: Vec3) -> bool {
    let is_grey = |written: &Vec3| written.min_element() == written.max_element();
    MATERIALS.iter().map(|(_, written)| *written).filter(is_grey).any(|written| is_written_as(color, written))
}

pub fn drop_vertex_colors(model: &mut Model, guesser: Guesser) {
    let meshes = distinct_meshes(model.parts.iter());
    let mut colors = meshes.iter().flat_map(|mesh| &mesh.colors);
    let Some(&first) = colors.next().filter(|first| colors.all(|color| color == *first)) else { return };
    let is_level =
        |level: f32| first[..3].iter().all(|&channel| channel == (srgb_to_linear(level) * 65535.0).round() as u16);
    let is_filler = model.unstated.color_use || VERTEX_LEVELS.into_iter().any(is_level);
    let is_opaque = first[3] == 0 || first[3] == u16::MAX;
    // White changes nothing under a material.
    let is_idle = first == [u16::MAX; 4] && model.parts.iter().all(|part| part.material.is_some());
    let report = "all of it has one colour, which exporters write for none, so that is not used";
    drop(meshes);
    if is_filler && is_opaque && (is_idle || guesser.makes(Guess::Filler, report)) {
        edit_meshes(model.parts.iter_mut(), |mesh| mesh.colors = Vec::new());
    }
}

/// Exporters disagree on which way opacity runs, and scanners leave alpha at zero.
pub fn make_visible(model: &mut Model, guesser: Guesser) {
    let opacities = || model.parts.iter().map(|part| part.material.map_or(1.0, |it| model.materials[it].base_color.w));
    if opacities().any(|opacity| opacity < INVISIBLE)
        && opacities().all(|opacity| opacity < 1.0)
        && guesser.makes(Guess::Opacity, "no material is opaque, so an opacity of zero is read as opaque")
    {
        for material in model.materials.iter_mut().filter(|material| material.base_color.w < INVISIBLE) {
            (material.base_color.w, material.alpha_mode) = (1.0, AlphaMode::Opaque);
        }
    }
    let is_invisible = {
        let meshes = distinct_meshes(model.parts.iter());
        let mut alphas = meshes.iter().flat_map(|mesh| &mesh.colors).map(|color| f32::from(color[3])).peekable();
        alphas.peek().is_some() && alphas.all(|alpha| alpha < INVISIBLE * 65535.0)
    };
    if is_invisible && guesser.makes(Guess::Opacity, "every vertex has an alpha of zero, which is read as opaque") {
        edit_meshes(model.parts.iter_mut(), |mesh| mesh.colors.iter_mut().for_each(|color| color[3] = u16::MAX));
    }
}

/// Most exporters leave their default grey, or black, beside a colour map, where it would darken it.
pub fn drop_tints(model: &mut Model, guesser: Guesser) {
    let is_tinted = |material: &Material| {
        let color = material.base_color.truncate();
        material.maps.contains_key(&Slot::BaseColor)
            && color != Vec3::ONE
            && (color == Vec3::ZERO || is_default_grey(color))
    };
    let names = listed(model.materials.iter().filter(|material| is_tinted(material)).map(|material| &*material.name));
    let report = format!("an exporter's default grey or black does not darken the colour map of {names}");
    if !names.is_empty() && guesser.makes(Guess::Filler, report) {
        let tinted = model.materials.iter_mut().filter(|material| is_tinted(material));
        tinted.for_each(|material| material.base_color = Vec3::ONE.extend(material.base_color.w));
    }
}

/// A model with nothing but one made-up material has no colours at all.
pub fn drop_materials(model: &mut Model, guesser: Guesser) {
    let mut used = model.parts.iter().filter_map(|part| part.material).map(|it| &model.materials[it]);
    let Some(first) = used.next() else { return };
    let is_made_up = |material: &Material| {
        let color = material.base_color.truncate();
        MATERIALS.iter().any(|&(name, written)| material.name == name && is_written_as(color, written))
            && material.base_color == first.base_color.with_w(1.0)
            && material.maps.is_empty()
            && material.emissive == Vec3::ZERO
            && material.metallic == 0.0
    };
    let report =
        format!("its only material, {:?}, is its exporter's default, so it counts as having no colours", first.name);
    if is_made_up(first) && used.all(is_made_up) && guesser.makes(Guess::Filler, report) {
        model.parts.iter_mut().for_each(|part| part.material = None);
    }
}
