//! Joins many small parts into few meshes, because a draw costs as much as hundreds of triangles.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{DMat3, DMat4, DVec3, Mat3};

use super::primitives::vertex;
use crate::world::{AlphaMode, Animated, Mesh, Model, Part, Topology};

/// Fewer small parts than this are left alone. See-through ones sort better apart, so it takes more of those.
const FEWEST_PARTS: usize = 100;
const FEWEST_SEE_THROUGH: usize = 1000;
const MOST_VERTICES_OF_A_PART: usize = 500;
const MOST_VERTICES: usize = 6_000_000;

pub fn merge_small_parts(model: &mut Model) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    let (mut room, mut rest) = (MOST_VERTICES, Vec::new());
    if model.parts.len() < FEWEST_PARTS {
        return;
    }
    let is_crowded = model.parts.len() >= FEWEST_SEE_THROUGH;
    for part in std::mem::take(&mut model.parts) {
        // A volume's thickness scales with its own transform.
        let material = part.material.map(|material| &model.materials[material]);
        let may_join = material.is_none_or(|material| {
            material.thickness == 0.0 && (is_crowded || material.alpha_mode != AlphaMode::Blend)
        });
        match (&part.mesh, &part.transform) {
            (Animated::Fixed(mesh), &Animated::Fixed(transform))
                if may_join && mesh.positions.len() <= MOST_VERTICES_OF_A_PART.min(room) && transform.is_finite() =>
            {
                room -= mesh.positions.len();
                let has = [mesh.normals.len(), mesh.tangents.len(), mesh.colors.len()]
                    .into_iter()
                    .chain(mesh.uvs.iter().map(Vec::len));
                let kind = (part.material, mesh.topology as u8, has.map(|count| count > 0).collect::<Vec<_>>());
                groups.entry(kind).or_default().push((mesh.clone(), transform));
            }
            _ => rest.push(part),
        }
    }
    model.parts = groups.into_iter().map(|((material, ..), members)| joined(material, &members)).chain(rest).collect();
}

fn joined(material: Option<usize>, members: &[(Arc<Mesh>, DMat4)]) -> Part {
    let (first, placement) = &members[0];
    let origin = placement.transform_point3(first.positions.first().map_or(DVec3::ZERO, |point| point.as_dvec3()));
    let mut whole = Mesh { topology: first.topology, uvs: vec![Vec::new(); first.uvs.len()], ..Mesh::default() };
    for (mesh, transform) in members {
        let (start, turn) = (whole.positions.len(), DMat3::from_mat4(*transform));
        let side = turn.determinant().signum();
        let cofactors = DMat3::from_cols(
            turn.y_axis.cross(turn.z_axis),
            turn.z_axis.cross(turn.x_axis),
            turn.x_axis.cross(turn.y_axis),
        );
        let [for_normals, for_tangents] = [cofactors * side, turn].map(tamed);
        whole.positions.extend(
            mesh.positions.iter().map(|point| (transform.transform_point3(point.as_dvec3()) - origin).as_vec3()),
        );
        whole.normals.extend(mesh.normals.iter().map(|&normal| (for_normals * normal).normalize_or_zero()));
        whole.tangents.extend(
            mesh.tangents.iter().map(|tangent| (for_tangents * tangent.truncate()).extend(tangent.w * side as f32)),
        );
        whole.colors.extend(&mesh.colors);
        whole.uvs.iter_mut().zip(&mesh.uvs).for_each(|(all, own)| all.extend(own));
        let known = whole.indices.len();
        whole.indices.extend((0..mesh.corner_count()).map(|corner| (start + vertex(mesh, corner)) as u32));
        if side < 0.0 && mesh.topology == Topology::Triangles {
            whole.indices[known..].reverse();
        }
    }
    Part { mesh: Arc::new(whole).into(), material, transform: DMat4::from_translation(origin).into() }
}

/// The same turn of directions, at a scale that single precision holds.
fn tamed(matrix: DMat3) -> Mat3 {
    (matrix / matrix.to_cols_array().into_iter().map(f64::abs).fold(1e-300, f64::max)).as_mat3()
}
