//! The look of `--clay`: one matte material, which keeps only the holes of the file's.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;

use crate::effect::shading::ResolvedMaterial;
use crate::world::{AlphaMode, Animated, Material, MaterialAnimation, Mesh, Slot};

/// Rough enough to show no highlight, yet with a little sheen that shows curvature.
const ROUGHNESS: f32 = 0.75;
/// A see-through surface is solid wherever it has this share of its own greatest opacity.
const SOLID_SHARE: f32 = 0.5;

/// Clay of a linear `color`, with the shape that `own` gives its surface.
pub fn in_place_of(own: &ResolvedMaterial, color: Vec3) -> ResolvedMaterial {
    // The opacity slot reads alpha alone, so a colour map that is put there leaves its holes but not its colours.
    let cutting = own.cutout().and_then(|mut cutout| cutout.textures.pop_last());
    let (peak, slot) = (own.material.clone(), cutting.as_ref().map(|(slot, _)| *slot));
    let alpha_mode = match peak.alpha_mode {
        AlphaMode::Blend if peak.is_invisible() => AlphaMode::Mask { cutoff: 1.0 },
        AlphaMode::Blend => AlphaMode::Mask { cutoff: SOLID_SHARE * peak.base_color.w },
        other => other,
    };
    let clay = move |now: &Material| Material {
        maps: slot.and_then(|slot| now.maps.get(&slot)).map(|map| (Slot::Opacity, map.clone())).into_iter().collect(),
        alpha_mode,
        roughness: ROUGHNESS,
        double_sided: now.double_sided,
        ..Material::plastic(color.extend(now.base_color.w))
    };
    let moving = peak.animation.as_ref().filter(|_| alpha_mode != AlphaMode::Opaque);
    let animation = moving.map(|it| MaterialAnimation(Arc::new((*it.0).clone().map(move |now| Arc::new(clay(&now))))));
    let textures = BTreeMap::from_iter(cutting.map(|(_, texture)| (Slot::Opacity, texture)));
    ResolvedMaterial { material: Material { animation, ..clay(&peak) }, textures }
}

/// A mesh whose vertex colours keep only their alpha.
pub fn whitened(mesh: Animated<Arc<Mesh>>) -> Animated<Arc<Mesh>> {
    mesh.map(|mut mesh| {
        if !mesh.colors.is_empty() {
            Arc::make_mut(&mut mesh).colors.iter_mut().for_each(|color| color[..3].fill(u16::MAX));
        }
        mesh
    })
}
