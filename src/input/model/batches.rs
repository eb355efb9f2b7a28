//! Groups a model's parts into as few draws as show them exactly.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::clay;
use super::subject::PartInfo;
use crate::effect::shading::{Batch, BatchKey, ResolvedMaterial};
use crate::plan::{Builder, Instance};
use crate::world::{Mesh, Model, Part};

/// With fewer parts, a draw for each material costs less than factors that pass through the vertex stage.
const MIN_PARTS_TO_SHARE_DRAWS: usize = 256;

/// After the model's own materials there is one for parts with none, and one for those with vertex colours alone.
pub fn material_number(model: &Model, part: &Part, mesh: &Mesh) -> usize {
    part.material.unwrap_or(model.materials.len() + usize::from(!mesh.colors.is_empty()))
}

/// `resolved` is in the order of [`material_number`].
pub fn batches(
    builder: &mut Builder,
    model: &Model,
    part_info: &[PartInfo],
    resolved: &[ResolvedMaterial],
    is_seen_from_outside: bool,
    is_clay: bool,
) -> Vec<Batch> {
    let own = &resolved[..model.materials.len()];
    let stand_ins = if model.parts.len() < MIN_PARTS_TO_SHARE_DRAWS { Vec::new() } else { stand_ins(own) };
    let shares_draws = stand_ins.iter().enumerate().any(|(number, &stand_in)| number != stand_in);
    let (mut meshes, mut numbers, mut batches) = (HashMap::new(), HashMap::new(), Vec::<Batch>::new());
    for (part, part_info) in model.parts.iter().zip(part_info) {
        let (id, centre, mesh) = meshes.entry(part.mesh.address()).or_insert_with(|| {
            let mesh = part.mesh.at(0.0);
            let drawn = if is_clay { clay::whitened(part.mesh.clone()) } else { part.mesh.clone() };
            (builder.add_mesh(drawn), rough_centre(&mesh), mesh)
        });
        if mesh.corner_count() == 0 {
            continue;
        }
        let material = material_number(model, part, mesh);
        let key = BatchKey {
            material: stand_ins.get(material).copied().unwrap_or(material),
            has_instance_factors: shares_draws && resolved[material].material.animation.is_none(),
            topology: mesh.topology,
            has_normals: !mesh.normals.is_empty(),
            has_tangents: !mesh.tangents.is_empty(),
            has_colors: !mesh.colors.is_empty(),
            point_diameter: part_info.point_diameter.to_bits(),
            hides_backs: part_info.is_solid && is_seen_from_outside,
            is_doubled: part_info.is_doubled,
        };
        let number = *numbers.entry(key).or_insert_with(|| {
            batches.push(Batch { key, instances: Arc::default(), corners: 0 });
            batches.len() - 1
        });
        let (batch, factors) = (&mut batches[number], resolved[material].instance_factors());
        let instance = Instance { mesh: *id, transform: part.transform.clone(), centre: *centre, factors };
        Arc::make_mut(&mut batch.instances).push(instance);
        batch.corners += mesh.corner_count();
    }
    for batch in &mut batches {
        // Neighbours with one mesh and one winding take one GL call.
        let order = |instance: &Instance| (instance.mesh, instance.transform.at(0.0).determinant() < 0.0);
        Arc::make_mut(&mut batch.instances).sort_by_cached_key(order);
    }
    batches
}

/// For each material, the number of the first whose draw can show it too.
fn stand_ins(resolved: &[ResolvedMaterial]) -> Vec<usize> {
    /// Looking no further back keeps materials that are all unlike from taking quadratic time.
    const LOOK_BACK: usize = 16;
    let mut by_first_image = HashMap::<_, Vec<usize>>::new();
    let stand_in = |(number, material): (usize, &ResolvedMaterial)| {
        let known = by_first_image.entry(material.material.maps.values().next().map(|map| map.image)).or_default();
        let mut recent = known.iter().rev().take(LOOK_BACK).copied();
        recent.find(|&other| resolved[other].differs_only_in_instance_factors(material)).unwrap_or_else(|| {
            known.push(number);
            number
        })
    };
    resolved.iter().enumerate().map(stand_in).collect()
}

fn rough_centre(mesh: &Mesh) -> Vec3 {
    const SAMPLES: usize = 64;
    let some = mesh.positions.iter().step_by(mesh.positions.len().div_ceil(SAMPLES).max(1));
    (some.clone().map(|point| point.as_dvec3()).sum::<DVec3>() / some.len().max(1) as f64).as_vec3()
}
