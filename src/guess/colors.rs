//! Settles what vertex colours mean in formats that do not say.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use glam::{Vec3, Vec4};
use image::Rgb;

use super::fillers::is_default_grey;
use super::{Guess, Guesser, edit_meshes, listed};
use crate::format::picture::{self, Content};
use crate::frame::Size;
use crate::world::{AlphaMode, EncodedImage, Material, Model, Part, Slot};

/// A part with both a material and vertex colours shows one of them. Without this guess they multiply, as in glTF.
///
/// A scan's vertex colours repeat its texture, and a game's are masks for its shaders, unless they dye a grey texture.
pub fn choose_between(model: &mut Model, guesser: Guesser) {
    // For each material that has vertex colours on it, whether all of them are black.
    let (mut painted, mut dyed) = (HashMap::<usize, bool>::new(), HashSet::new());
    let mut uses: Vec<_> = model.parts.iter().filter_map(|part| Some((part.material?, part.mesh.at(0.0)))).collect();
    // Instances share their meshes, which are scanned once.
    uses.sort_unstable_by_key(|(material, mesh)| (*material, Arc::as_ptr(mesh)));
    uses.dedup_by_key(|(material, mesh)| (*material, Arc::as_ptr(mesh)));
    for (material, mesh) in uses {
        if !mesh.colors.is_empty() {
            let is_black = painted.entry(material).or_insert(true);
            *is_black = *is_black && mesh.colors.iter().all(|color| color[..3] == [0; 3]);
            dyed.extend(mesh.colors.iter().any(is_dye).then_some(material));
        }
    }
    let mut greys = HashMap::new();
    painted.retain(|material, _| {
        let map = model.materials[*material].maps.get(&Slot::BaseColor).filter(|_| dyed.contains(material));
        !map.is_some_and(|map| *greys.entry(map.image).or_insert_with(|| is_grey(&model.images[map.image])))
    });
    let has_own_color = |material: &Material| {
        material.maps.get(&Slot::BaseColor).map_or_else(
            || !is_default_grey(material.base_color.truncate()),
            |map| !model.images[map.image].is_missing(),
        )
    };
    let (kept, replaced): (Vec<_>, Vec<_>) =
        painted.keys().partition(|&it| has_own_color(&model.materials[*it]) || painted[it]);
    let names = |numbers: &[usize]| listed(numbers.iter().map(|&number| &*model.materials[number].name));
    let is_among = |numbers: &[usize]| {
        let mut is_among = vec![false; model.materials.len()];
        numbers.iter().for_each(|&number| is_among[number] = true);
        move |part: &&mut Part| part.material.is_some_and(|material| is_among[material])
    };
    let (is_kept, is_replaced) = (is_among(&kept), is_among(&replaced));
    let kept_report = format!("vertex colours are not used on materials with a texture or a colour: {}", names(&kept));
    let replaced_report = format!("vertex colours replace the plain grey of {}", names(&replaced));

    if !kept.is_empty() && guesser.makes(Guess::VertexColors, kept_report) {
        edit_meshes(model.parts.iter_mut().filter(is_kept), |mesh| mesh.colors = Vec::new());
    }
    let is_white = |&number: &usize| model.materials[number].base_color.truncate() == Vec3::ONE;
    if replaced.iter().all(is_white) || guesser.makes(Guess::VertexColors, replaced_report) {
        // Parts with no vertex colours keep the grey.
        vary(model, is_replaced, |material| {
            let mut white = material.cloned().unwrap_or_default();
            white.base_color = Vec3::ONE.extend(white.base_color.w);
            white.maps.remove(&Slot::BaseColor);
            white
        });
    }
}

/// Whether it has a hue, and is no mask, which is painted in single channels.
fn is_dye(color: &[u16; 4]) -> bool {
    let mut channels = [color[0], color[1], color[2]];
    channels.sort_unstable();
    channels[0] > 0 && channels[0] < channels[2] / 2
}

/// Whether nearly all of a picture has no hue.
fn is_grey(image: &EncodedImage) -> bool {
    let Ok(small) = picture::decode_map(image, Content::ColorMap, Size::square(32)) else { return false };
    let has_hue = |Rgb([red, green, blue]): &&Rgb<u8>| red.max(green).max(blue) - red.min(green).min(blue) > 24;
    let small = small.into_rgb8();
    small.pixels().filter(has_hue).count() * 10 < small.pixels().len()
}

/// Makes parts see-through where their vertices are.
pub fn let_alpha_through(model: &mut Model) {
    /// Scanners write 254 for opaque.
    const OPAQUE: u16 = u16::MAX / 20 * 19;
    let mut known = HashMap::new();
    let is_translucent = |part: &&mut Part| {
        let mesh = part.mesh.at(0.0);
        known.entry(Arc::as_ptr(&mesh)).or_insert_with(|| (mesh.colors.iter().any(|it| it[3] < OPAQUE), mesh)).0
    };
    vary(model, is_translucent, |material| match material {
        Some(material) if material.alpha_mode != AlphaMode::Opaque => material.clone(),
        _ => Material { alpha_mode: AlphaMode::Blend, ..material.cloned().unwrap_or(Material::plastic(Vec4::ONE)) },
    });
}

/// Gives the chosen parts that have vertex colours a variation of their materials.
fn vary(model: &mut Model, is_chosen: impl FnMut(&&mut Part) -> bool, varied: impl Fn(Option<&Material>) -> Material) {
    let mut made = HashMap::new();
    for part in model.parts.iter_mut().filter(is_chosen).filter(|part| !part.mesh.at(0.0).colors.is_empty()) {
        part.material = Some(*made.entry(part.material).or_insert_with(|| {
            model.materials.push(varied(part.material.map(|material| &model.materials[material])));
            model.materials.len() - 1
        }));
    }
}
