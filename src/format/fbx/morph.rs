//! What an FBX mesh's blend shapes do to its positions and normals.

use std::collections::HashMap;

use glam::{DVec3, Quat, Vec3};

use super::vector;

/// A mesh's fans: the corners that share a vertex and a normal, and so are shaded as one.
///
/// Most exporters give shapes no normals, or zeros. So each normal is turned as the faces of its fan are.
pub(super) struct Fans {
    numbers: HashMap<(usize, [u32; 3]), usize>,
    of_corners: Vec<usize>,
    at_rest: Vec<Vec3>,
}

/// The blend shapes' effect at one instant.
#[derive(Default)]
pub(super) struct Morph {
    /// For each of the file's vertices. Empty if nothing moves.
    pub offsets: Vec<DVec3>,
    /// For each fan. Empty if nothing moves.
    pub turns: Vec<Quat>,
}

impl Fans {
    pub fn new(mesh: &ufbx::Mesh) -> Self {
        let mut numbers = HashMap::new();
        let number = |(corner, &vertex): (usize, &u32)| {
            let normals = &mesh.vertex_normal;
            let normal = normals.indices.get(corner).and_then(|&index| normals.values.get(index as usize));
            let normal = normal.map_or(Vec3::ZERO, |&normal| vector(normal).as_vec3().normalize_or_zero());
            let next = numbers.len();
            *numbers.entry(key(vertex as usize, normal)).or_insert(next)
        };
        let of_corners = mesh.vertex_indices.iter().enumerate().map(number).collect();
        let fans = Self { numbers, of_corners, at_rest: Vec::new() };
        Self { at_rest: fans.facings(mesh, &vec![DVec3::ZERO; mesh.vertices.len()]), ..fans }
    }

    /// The fan with this unit normal at one of the file's vertices.
    pub fn find(&self, vertex: usize, normal: Vec3) -> Option<usize> {
        self.numbers.get(&key(vertex, normal)).copied()
    }

    /// `mesh` is the same one at some instant.
    pub fn morph(&self, mesh: &ufbx::Mesh) -> Morph {
        let channels = mesh.blend_deformers.iter().flat_map(|deformer| deformer.channels.iter());
        let mut keys = channels.flat_map(|it| it.keyframes.iter()).filter(|key| key.effective_weight != 0.0).peekable();
        if keys.peek().is_none() {
            return Morph::default();
        }
        let mut offsets = vec![DVec3::ZERO; mesh.vertices.len()];
        for ufbx::BlendKeyframe { shape, effective_weight, .. } in keys {
            for (at, (&vertex, &offset)) in shape.offset_vertices.iter().zip(shape.position_offsets.iter()).enumerate()
            {
                if let Some(sum) = offsets.get_mut(vertex as usize) {
                    *sum += vector(offset) * *effective_weight * shape.offset_weights.get(at).copied().unwrap_or(1.0);
                }
            }
        }
        let turn = |(&from, to): (&Vec3, Vec3)| {
            if from == Vec3::ZERO || to == Vec3::ZERO { Quat::IDENTITY } else { Quat::from_rotation_arc(from, to) }
        };
        Morph { turns: self.at_rest.iter().zip(self.facings(mesh, &offsets)).map(turn).collect(), offsets }
    }

    /// The mean of the normals of each fan's faces, weighted by their angles.
    fn facings(&self, mesh: &ufbx::Mesh, offsets: &[DVec3]) -> Vec<Vec3> {
        let (mut sums, mut points) = (vec![DVec3::ZERO; self.numbers.len()], Vec::new());
        for face in mesh.faces.iter().filter(|face| face.num_indices >= 3) {
            let (first, count) = (face.index_begin as usize, face.num_indices as usize);
            let vertices = (first..first + count).map(|corner| mesh.vertex_indices[corner] as usize);
            points.clear();
            points.extend(vertices.map(|vertex| vector(mesh.vertices[vertex]) + offsets[vertex]));
            let areas = points.array_windows().map(|[a, b]| (*a - points[0]).cross(*b - points[0]));
            let facing = areas.sum::<DVec3>().normalize_or_zero();
            for at in 0..count {
                let [back, ahead] = [count - 1, 1].map(|step| points[(at + step) % count] - points[at]);
                sums[self.of_corners[first + at]] += facing * back.cross(ahead).length().atan2(back.dot(ahead));
            }
        }
        sums.into_iter().map(|sum| sum.normalize_or_zero().as_vec3()).collect()
    }
}

/// Adding zero makes -0 the same as 0.
fn key(vertex: usize, normal: Vec3) -> (usize, [u32; 3]) {
    (vertex, (normal + 0.0).to_array().map(f32::to_bits))
}
