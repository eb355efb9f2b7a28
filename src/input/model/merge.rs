//! Joins many small parts into few meshes, because a draw costs as much as hundreds of triangles.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DMat3, DMat4, DVec3, Mat3, Vec4};

use crate::world::{AlphaMode, Animated, Material, Mesh, Model, Part, Topology, turn_of_normals};

/// Fewer parts than this are left alone.
const FEWEST_PARTS: usize = 100;
/// With this many parts see-through ones are joined too, though they sort better apart. With this many materials,
/// those that are alike are shared.
const CROWD: usize = 1000;
/// A part this small takes less memory joined than its draw would.
const VERTICES_OF_A_DRAW: usize = 50;
/// Larger parts are joined up to these limits.
const MOST_VERTICES_OF_A_PART: usize = 500;
const MOST_VERTICES: usize = 6_000_000;
/// See-through parts are joined into about this many clusters, which can still be sorted.
const CLUSTERS: usize = 256;

/// A part that is to be joined.
struct Member {
    mesh: Arc<Mesh>,
    transform: DMat4,
    /// The colour that a shared material leaves to its vertices.
    tint: Option<Vec4>,
}

impl Member {
    fn place(&self) -> DVec3 {
        self.transform.transform_point3(self.mesh.positions.first().map_or(DVec3::ZERO, |point| point.as_dvec3()))
    }
}

pub fn merge_small_parts(model: &mut Model) {
    let Model { parts, materials, .. } = model;
    if parts.len() < FEWEST_PARTS {
        return;
    }
    let (is_crowded, mut shared) = (parts.len() >= CROWD, (materials.len() >= CROWD).then(Shared::default));
    let (mut groups, mut room, mut rest) = (BTreeMap::<_, Vec<_>>::new(), MOST_VERTICES, Vec::new());
    for part in std::mem::take(parts) {
        // A volume's thickness scales with its own transform.
        let may_join = part.material.map(|material| &materials[material]).is_none_or(|material| {
            material.thickness == 0.0 && (is_crowded || material.alpha_mode != AlphaMode::Blend)
        });
        let most = room.clamp(VERTICES_OF_A_DRAW, MOST_VERTICES_OF_A_PART);
        match part {
            Part { mesh: Animated::Fixed(mesh), transform: Animated::Fixed(transform), mut material, .. }
                if may_join && mesh.positions.len() <= most && transform.is_finite() =>
            {
                room = room.saturating_sub(mesh.positions.len());
                let tint = material.as_mut().zip(shared.as_mut()).map(|(own, shared)| shared.swap(own, materials));
                let has = [mesh.normals.len(), mesh.tangents.len(), mesh.colors.len()]
                    .into_iter()
                    .chain(mesh.uvs.iter().map(Vec::len));
                let kind = (material, mesh.topology as u8, has.map(|count| count > 0).collect::<Vec<_>>());
                groups.entry(kind).or_default().push(Member { mesh, transform, tint });
            }
            _ => rest.push(part),
        }
    }
    for ((material, ..), mut members) in groups {
        let is_blended = material.is_some_and(|material| materials[material].alpha_mode == AlphaMode::Blend);
        let most = members.len().div_ceil(if is_blended { CLUSTERS } else { 1 });
        each_cluster(&mut members, most, &mut |cluster| parts.push(joined(material, cluster)));
    }
    parts.append(&mut rest);
}

/// White materials, each of which stands for many that differ in little but colour.
#[derive(Default)]
struct Shared {
    /// By their first image, roughness and metalness.
    known: HashMap<(Option<usize>, [u32; 2]), Vec<usize>>,
}

impl Shared {
    /// Replaces the number of a material by that of a shared one, and returns the colour that it had.
    fn swap(&mut self, number: &mut usize, materials: &mut Vec<Material>) -> Vec4 {
        /// Looking no further back keeps materials that are all unlike from taking quadratic time.
        const LOOK_BACK: usize = 16;
        const STEPS: f32 = 32.0;
        let own = materials[*number].clone();
        let tint = own.base_color.clamp(Vec4::ZERO, Vec4::ONE);
        let steps @ [roughness, metallic] = [own.roughness, own.metallic].map(|share| (share * STEPS).round() / STEPS);
        let alike = self.known.entry((own.maps.values().next().map(|map| map.image), steps.map(f32::to_bits)));
        let alike = alike.or_default();
        let white = Material { name: String::new(), base_color: Vec4::ONE, roughness, metallic, ..own };
        *number = alike.iter().rev().take(LOOK_BACK).copied().find(|&it| materials[it] == white).unwrap_or_else(|| {
            alike.push(materials.len());
            materials.push(white);
            materials.len() - 1
        });
        tint
    }
}

/// Halves `members` across their longest side until there are at most `most` together.
fn each_cluster(members: &mut [Member], most: usize, take: &mut dyn FnMut(&[Member])) {
    if members.len() <= most {
        return take(members);
    }
    let places = || members.iter().map(Member::place);
    let axis = (places().fold(DVec3::MIN, DVec3::max) - places().fold(DVec3::MAX, DVec3::min)).max_position();
    let half = members.len().div_ceil(2);
    members.select_nth_unstable_by(half, |a, b| a.place()[axis].total_cmp(&b.place()[axis]));
    members.chunks_mut(half).for_each(|half| each_cluster(half, most, take));
}

fn joined(material: Option<usize>, members: &[Member]) -> Part {
    let (first, origin) = (&members[0].mesh, members[0].place());
    let mut whole = Mesh { topology: first.topology, uvs: vec![Vec::new(); first.uvs.len()], ..Mesh::default() };
    for Member { mesh, transform, tint } in members {
        let (start, turn) = (whole.positions.len(), DMat3::from_mat4(*transform));
        let side = turn.determinant().signum();
        let [for_normals, for_tangents] = [turn_of_normals(turn), turn].map(tamed);
        whole.positions.extend(
            mesh.positions.iter().map(|point| (transform.transform_point3(point.as_dvec3()) - origin).as_vec3()),
        );
        whole.normals.extend(mesh.normals.iter().map(|&normal| (for_normals * normal).normalize_or_zero()));
        whole.tangents.extend(
            mesh.tangents.iter().map(|tangent| (for_tangents * tangent.truncate()).extend(tangent.w * side as f32)),
        );
        whole.colors.extend(&mesh.colors);
        if let Some(tint) = tint {
            whole.colors.resize(whole.positions.len(), [u16::MAX; 4]);
            for color in &mut whole.colors[start..] {
                *color = (Vec4::from(color.map(f32::from)) * tint + 0.5).to_array().map(|channel| channel as u16);
            }
        }
        whole.uvs.iter_mut().zip(&mesh.uvs).for_each(|(all, own)| all.extend(own));
        let known = whole.indices.len();
        whole.indices.extend((0..mesh.corner_count()).map(|corner| (start + mesh.vertex(corner)) as u32));
        if side < 0.0 && mesh.topology == Topology::Triangles {
            whole.indices[known..].reverse();
        }
    }
    Part { mesh: Arc::new(whole).into(), material, transform: DMat4::from_translation(origin).into(), node: None }
}

/// The same turn of directions, at a scale that single precision holds.
fn tamed(matrix: DMat3) -> Mat3 {
    (matrix / matrix.to_cols_array().into_iter().map(f64::abs).fold(1e-300, f64::max)).as_mat3()
}
