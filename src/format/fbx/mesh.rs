//! An FBX mesh's polygons as triangles, before any deformation.

use std::borrow::Cow;

use anyhow::Result;
use glam::{DVec2, DVec3, Vec2};

use super::vector;
use crate::assets::Assets;
use crate::format::colors::Colors;
use crate::format::faces::{ABSENT, Corner, Faces, Piece, Pools, Style};
use crate::format::geometry::Positions;
use crate::format::look::{cleaned, flip};
use crate::world::Topology;

/// A piece for each material, and the origin that their positions are measured from.
///
/// `uv_sets` has the names of the sets that each material uses, which its piece gets in that order.
pub(super) fn pieces(mesh: &ufbx::Mesh, uv_sets: &[Vec<&str>], assets: &Assets) -> Result<(Vec<Piece>, DVec3)> {
    let find = |name: &&str| mesh.uv_sets.iter().position(|set| &*set.name == *name).unwrap_or(0);
    let mut used: Vec<_> = uv_sets.iter().flatten().map(find).chain([0]).collect();
    used.sort_unstable();
    used.dedup();
    // Sets are indexed each in its own way, so with several every corner has its own values.
    let has_one_set = used.len() == 1;
    let mut uvs = used.iter().filter_map(|&set| mesh.uv_sets.get(set)).map(|set| {
        let ufbx::VertexVec2 { values, indices, .. } = &set.vertex_uv;
        let value = |index: usize| values.get(index).map_or(Vec2::ZERO, |uv| flip(DVec2::new(uv.x, uv.y).as_vec2()));
        if has_one_set {
            (0..values.len()).map(value).collect()
        } else {
            indices.iter().map(|&at| value(at as usize)).collect()
        }
    });
    let (mut positions, mut colors) = (Positions::with_capacity(mesh.num_vertices)?, Colors::default());
    mesh.vertices.iter().for_each(|&point| positions.push(vector(point)));
    // No FBX material takes its opacity from the vertices.
    mesh.vertex_color
        .values
        .iter()
        .for_each(|color| colors.push([color.x, color.y, color.z, 1.0].map(|it| it.min(1.0))));
    let (positions, origin) = positions.finish();
    let pools = Pools {
        positions,
        uvs: uvs.next().unwrap_or_default(),
        more_uvs: uvs.collect(),
        normals: mesh.vertex_normal.values.iter().map(|&normal| vector(normal).as_vec3()).collect(),
        colors: colors.finish(),
    };
    let [mut points, mut lines, mut polygons] =
        [Topology::Points, Topology::Lines, Topology::Triangles].map(Faces::new);
    let mut corners = Vec::new();
    for (number, face) in mesh.faces.iter().enumerate() {
        corners.clear();
        corners.extend((face.index_begin as usize..).take(face.num_indices as usize).map(|at| {
            let index = |indices: &[u32]| indices.get(at).copied().unwrap_or(ABSENT);
            Corner {
                position: index(&mesh.vertex_indices),
                uv: if has_one_set { index(&mesh.vertex_uv.indices) } else { at as u32 },
                normal: index(&mesh.vertex_normal.indices),
                color: index(&mesh.vertex_color.indices),
            }
        }));
        let faces = match corners.len() {
            ..2 => &mut points,
            2 => &mut lines,
            _ => &mut polygons,
        };
        let material = mesh.face_material.get(number).map_or(0, |&material| material as usize);
        faces.add(&corners, Style { material, ..Style::default() });
    }
    let mut pieces = points.into_meshes(Cow::Borrowed(&pools))?;
    pieces.extend(lines.into_meshes(Cow::Borrowed(&pools))?);
    pieces.extend(polygons.into_meshes(Cow::Owned(pools))?);
    for piece in &mut pieces {
        let names = uv_sets.get(piece.material).filter(|names| names.len() > usize::from(has_one_set));
        let set = |name| piece.mesh.uvs.get(used.partition_point(|&set| set < find(name))).cloned();
        if let Some(sets) = names.and_then(|names| names.iter().map(set).collect()) {
            piece.mesh.uvs = sets;
        }
    }
    let clean = |piece: Piece| Some(Piece { mesh: cleaned(piece.mesh, assets)?, ..piece });
    Ok((pieces.into_iter().filter_map(clean).collect(), origin))
}
