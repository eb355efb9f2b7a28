//! Turns a model's parts into what the shading draws.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DMat4, Vec3, Vec4};

use super::batches::batches;
use super::cloud::Cloud;
use super::solid::is_solid;
use super::{Loaded, ModelOptions, clay};
use crate::assets::Assets;
use crate::color::srgb_to_linear;
use crate::effect::shading::{MAX_LIGHTS, ResolvedMaterial, Subject};
use crate::plan::Builder;
use crate::world::doubled::has_doubled_faces;
use crate::world::{AlphaMode, Animated, Light, Material, Mesh, Model, Part, Topology};

/// The linear colour of a model that has none at all: a mid blue that stands out on white and on black.
const BLUE: Vec3 = Vec3::new(0.25, 0.4, 0.62);
/// In a user's environment it is pale grey instead, and takes the colour of its light.
const PLASTER: Vec3 = Vec3::splat(0.8);

/// What is measured once of each part.
#[derive(Clone, Copy, Default)]
pub struct PartInfo {
    pub point_diameter: f32,
    /// Whether it is opaque and closed, so that its back faces are hidden from outside.
    pub is_solid: bool,
    /// Whether its faces may lie back to back with others.
    pub is_doubled: bool,
}

/// Gives point clouds their normals and the size of their discs, and finds the solids.
pub fn prepare(model: &mut Model) -> Vec<PartInfo> {
    let mut known = HashMap::<*const Mesh, (Arc<Mesh>, PartInfo)>::new();
    let mut solids = HashMap::new();
    let usual = PartInfo { is_doubled: has_doubled_faces(model), ..PartInfo::default() };
    let is_two_sided_and_opaque = |material: &Material| {
        material.double_sided && material.alpha_mode == AlphaMode::Opaque && material.transmission == 0.0
    };
    let part_info = |part: &mut Part| match &mut part.mesh {
        Animated::Fixed(mesh) if mesh.topology == Topology::Points => {
            let prepared = known.entry(Arc::as_ptr(mesh)).or_insert_with(|| {
                let Some(cloud) = Cloud::of(&mesh.positions) else { return (mesh.clone(), PartInfo::default()) };
                // See-through points would blend in that order, and show one side over the other.
                if part.material.is_none_or(|material| model.materials[material].alpha_mode != AlphaMode::Blend)
                    && let Some(ordered) = cloud.ordered(mesh)
                {
                    *mesh = Arc::new(ordered);
                }
                if mesh.normals.is_empty() {
                    Arc::make_mut(mesh).normals = cloud.normals(&mesh.positions);
                }
                (mesh.clone(), PartInfo { point_diameter: cloud.disc_diameter, ..usual })
            });
            *mesh = prepared.0.clone();
            prepared.1
        }
        Animated::Fixed(mesh)
            if part.material.is_none_or(|material| is_two_sided_and_opaque(&model.materials[material])) =>
        {
            PartInfo { is_solid: *solids.entry(Arc::as_ptr(mesh)).or_insert_with(|| is_solid(mesh)), ..usual }
        }
        _ => usual,
    };
    model.parts.iter_mut().map(part_info).collect()
}

impl Loaded {
    /// The model under `placement`. `resolved` holds each of its materials.
    pub(super) fn subject(
        &self,
        builder: &mut Builder,
        mut resolved: Vec<ResolvedMaterial>,
        placement: Animated<DMat4>,
        is_seen_from_outside: bool,
        options: &ModelOptions,
        assets: &Assets,
    ) -> Subject {
        let model = &self.model;
        let has_colors = model.parts.iter().any(|part| part.material.is_some() || !part.mesh.at(0.0).colors.is_empty());
        let usual = match options.env {
            _ if has_colors || options.clay => Material::NEUTRAL,
            Some(_) => PLASTER,
            None => BLUE,
        };
        let bare = options.color.map_or(usual, |color| color.map(srgb_to_linear));
        let defaults = [bare.extend(1.0), Vec4::ONE].map(Material::plastic);
        resolved.extend(defaults.map(|material| ResolvedMaterial { material, textures: Default::default() }));
        if options.clay {
            resolved.iter_mut().for_each(|own| *own = clay::in_place_of(own, bare));
        }
        let placed =
            |transform: &Animated<DMat4>| placement.clone().zip(transform.clone()).map(|(outer, inner)| outer * inner);
        let batches = batches(builder, model, &self.part_info, &resolved, is_seen_from_outside, options.clay);

        let shining = model.lights.iter().filter(|_| !options.no_lights);
        let mut lights: Vec<_> =
            shining.map(|light| Light { transform: placed(&light.transform), ..light.clone() }).collect();
        if lights.len() > MAX_LIGHTS {
            assets.warn(format!("the model has {} lights; only the brightest {MAX_LIGHTS} shine", lights.len()));
            lights.sort_by(|a, b| b.intensity.at(0.0).max_element().total_cmp(&a.intensity.at(0.0).max_element()));
            lights.truncate(MAX_LIGHTS);
        }
        let scale = placement.at(0.0).x_axis.length();
        Subject {
            batches,
            transform: placement,
            materials: resolved,
            lights,
            scale: if scale > 0.0 { scale } else { 1.0 },
        }
    }
}
