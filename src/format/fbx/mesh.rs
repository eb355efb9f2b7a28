//! An FBX mesh's polygons as triangles, before any deformation.

use std::borrow::Cow;

use anyhow::Result;
use glam::{DVec2, DVec3};

use super::vector;
use crate::assets::Assets;
use crate::format::colors::Colors;
use crate::format::faces::{ABSENT, Corner, Faces, Piece, Pools, Style};
use crate::format::geometry::Positions;
use crate::format::look::{cleaned, flip};
use crate::world::Topology;

/// A piece for each material, and the origin that their positions are measured from.
pub(super) fn pieces(mesh: &ufbx::Mesh, uv_set: Option<&str>, assets: &Assets) -> Result<(Vec<Piece>, DVec3)> {
    let named = mesh.uv_sets.iter().find(|set| Some(&*set.name) == uv_set);
    let uvs = named.map_or(&mesh.vertex_uv, |set| &set.vertex_uv);
    let (mut positions, mut colors) = (Positions::with_capacity(mesh.num_vertices)?, Colors::default());
    mesh.vertices.iter().for_each(|&point| positions.push(vector(point)));
    // Alpha here is a mask for some game's shader, not opacity.
    mesh.vertex_color
        .values
        .iter()
        .for_each(|color| colors.push([color.x, color.y, color.z, 1.0].map(|it| it.min(1.0))));
    let (positions, origin) = positions.finish();
    let pools = Pools {
        positions,
        uvs: uvs.values.iter().map(|uv| flip(DVec2::new(uv.x, uv.y).as_vec2())).collect(),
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
                uv: index(&uvs.indices),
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
    let clean = |piece: Piece| Some(Piece { mesh: cleaned(piece.mesh, assets)?, ..piece });
    Ok((pieces.into_iter().filter_map(clean).collect(), origin))
}
