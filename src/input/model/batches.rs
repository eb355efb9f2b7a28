//! Groups a model's parts into as few draws as show them exactly.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::subject::Traits;
use crate::effect::shading::{Batch, BatchKey, Finish};
use crate::plan::{Builder, Instance};
use crate::world::{Mesh, Model};

/// With fewer parts, a draw for each material costs less than factors that pass through the vertex stage.
const MIN_PARTS_TO_SHARE_DRAWS: usize = 256;

/// After the model's own, `finishes` has one for parts with no material, and one for those with vertex colours alone.
pub fn batches(
    builder: &mut Builder,
    model: &Model,
    traits: &[Traits],
    finishes: &[Finish],
    is_seen_from_outside: bool,
) -> Vec<Batch> {
    let own = &finishes[..model.materials.len()];
    let stand_ins = if model.parts.len() < MIN_PARTS_TO_SHARE_DRAWS { Vec::new() } else { stand_ins(own) };
    let shares_draws = stand_ins.iter().enumerate().any(|(number, &stand_in)| number != stand_in);
    let (mut meshes, mut numbers, mut batches) = (HashMap::new(), HashMap::new(), Vec::<Batch>::new());
    for (part, traits) in model.parts.iter().zip(traits) {
        let (id, centre, mesh) = meshes.entry(part.mesh.address()).or_insert_with(|| {
            let mesh = part.mesh.at(0.0);
            (builder.add_mesh(part.mesh.clone()), rough_centre(&mesh), mesh)
        });
        if mesh.corner_count() == 0 {
            continue;
        }
        let finish = part.material.unwrap_or(own.len() + usize::from(!mesh.colors.is_empty()));
        let key = BatchKey {
            finish: stand_ins.get(finish).copied().unwrap_or(finish),
            has_instance_factors: shares_draws && finishes[finish].material.animation.is_none(),
            topology: mesh.topology,
            has_normals: !mesh.normals.is_empty(),
            has_tangents: !mesh.tangents.is_empty(),
            has_colors: !mesh.colors.is_empty(),
            point_diameter: traits.point_diameter.to_bits(),
            hides_backs: traits.is_solid && is_seen_from_outside,
            is_doubled: traits.is_doubled,
        };
        let number = *numbers.entry(key).or_insert_with(|| {
            batches.push(Batch { key, instances: Arc::default(), corners: 0 });
            batches.len() - 1
        });
        let (batch, factors) = (&mut batches[number], finishes[finish].instance_factors());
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
fn stand_ins(finishes: &[Finish]) -> Vec<usize> {
    /// Looking no further back keeps materials that are all unlike from taking quadratic time.
    const LOOK_BACK: usize = 16;
    let mut by_first_image = HashMap::<_, Vec<usize>>::new();
    let stand_in = |(number, finish): (usize, &Finish)| {
        let known = by_first_image.entry(finish.material.maps.values().next().map(|map| map.image)).or_default();
        let mut recent = known.iter().rev().take(LOOK_BACK).copied();
        recent.find(|&other| finishes[other].differs_only_in_instance_factors(finish)).unwrap_or_else(|| {
            known.push(number);
            number
        })
    };
    finishes.iter().enumerate().map(stand_in).collect()
}

fn rough_centre(mesh: &Mesh) -> Vec3 {
    const SAMPLES: usize = 64;
    let some = mesh.positions.iter().step_by(mesh.positions.len().div_ceil(SAMPLES).max(1));
    (some.clone().map(|point| point.as_dvec3()).sum::<DVec3>() / some.len().max(1) as f64).as_vec3()
}
