//! Which extensions are understood, and what becomes of the others.

use anyhow::{Result, bail};

use super::schema::Document;
use crate::assets::Assets;

const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
];

/// How the names start of extensions that cannot change a picture: metadata, physics, sound, behaviour, editors' own
/// notes, and coarser or packed copies of what the core holds too.
const INVISIBLE: &[&str] = &[
    "AGI_",
    "ASOBO_asset_optimized",
    "ASOBO_unique_id",
    "CESIUM_RTC",
    "EXT_feature_metadata",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "FB_geometry_metadata",
    "FB_ngon_encoding",
    "GODOT_single_root",
    "KHR_audio",
    "KHR_collision_shapes",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_",
    "KHR_rigid_bodies",
    "KHR_xmp",
    "MOZ_hubs_components",
    "MSFT_audio_",
    "MSFT_collision_",
    "MSFT_lod",
    "MSFT_packing_",
    "MSFT_physics",
    "MSFT_rigid_bodies",
    "NEEDLE_components",
    "NEEDLE_gameobject_data",
    "NEEDLE_persistent_assets",
    "OMI_audio_",
    "OMI_collider",
    "OMI_link",
    "OMI_personality",
    "OMI_physics_",
    "OMI_seat",
    "OMI_spawn_point",
    "OMI_vehicle_",
    "VRMC_springBone",
];

/// Warns of each extension that could change the picture and is not understood, and refuses one that the
/// geometry is stored in.
pub fn check(document: &Document, assets: &Assets) -> Result<()> {
    let unknown =
        |name: &&String| !SUPPORTED.contains(&name.as_str()) && !INVISIBLE.iter().any(|start| name.starts_with(start));
    let required: std::collections::BTreeSet<_> = document.extensions_required.iter().filter(unknown).collect();
    if !required.is_empty()
        && let Some(name) = holders_of_geometry(document).find(|name| required.contains(name))
    {
        bail!("its geometry is stored by the extension {name}, which is not supported; export it without that");
    }
    for name in document.extensions_used.iter().filter(unknown).chain(required) {
        assets.warn(format!("the extension {name} is not supported; the model is drawn without it"));
    }
    Ok(())
}

/// The extensions on data, and on primitives that have no positions of their own.
fn holders_of_geometry(document: &Document) -> impl Iterator<Item = &String> {
    let primitives = document.meshes.iter().flat_map(|mesh| &mesh.primitives).filter(|primitive| {
        let positions = primitive.attributes.get("POSITION").and_then(|&index| document.accessors.get(index));
        primitive.extensions.draco.is_none() && positions.is_none_or(|positions| positions.buffer_view.is_none())
    });
    (primitives.map(|primitive| &primitive.extensions.unread))
        .chain(document.accessors.iter().map(|accessor| &accessor.extensions))
        .chain(document.buffer_views.iter().map(|view| &view.extensions.unread))
        .chain(document.buffers.iter().map(|buffer| &buffer.extensions))
        .flat_map(|extensions| extensions.keys())
}
