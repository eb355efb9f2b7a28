//! What a scene's draws are made of: shapes, its own meshes, and bare counts of vertices.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat4, DVec4, Vec4};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Lowering;
use super::attributes::{Needs, rows};
use super::names::variant_named;
use super::track::{Form, Numbers};
use crate::diagnostic::{Place, suggest};
use crate::glsl::Stage;
use crate::input::either::{Either, OrTable};
use crate::plan::{Draw, Instance, MeshId, Primitive, Rows, VertexInput, VertexSource};
use crate::world::{Mesh, Shape};

const MAX_VERTICES: u32 = 100_000_000;

/// Each list has a row of numbers for each vertex.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MeshSpec {
    position: Option<Vec<Numbers>>,
    /// Without them, triangles are flat.
    normal: Option<Vec<Numbers>>,
    /// Without them, they are made from `uv`.
    tangent: Option<Vec<Numbers>>,
    uv: Option<Vec<Numbers>>,
    color: Option<Vec<Numbers>>,
    /// Other data, by the vertex shader's own names.
    #[serde(default)]
    attributes: BTreeMap<String, Vec<Numbers>>,
    /// Without them, vertices are taken in order.
    indices: Option<Numbers>,
    /// How the vertices join: as triangles, by default.
    primitive: Option<Primitive>,
}

/// One of the scene's own meshes, as a draw takes it.
#[derive(Clone)]
pub struct OwnMesh {
    id: MeshId,
    inputs: Vec<VertexInput>,
    /// If no positions or indices say how many there are.
    vertices: Option<u32>,
}

impl MeshSpec {
    fn count(&self) -> usize {
        let standard = [&self.position, &self.normal, &self.tangent, &self.uv, &self.color];
        standard.into_iter().flatten().chain(self.attributes.values()).next().map_or(0, Vec::len)
    }

    /// Its standard data, its other data, and how many vertices it has.
    fn lower(&self, at: Place) -> Result<(Mesh, Vec<VertexInput>, usize)> {
        let count = self.count();
        at.require(count > 0, "give the mesh a `position`, with a row of numbers for each vertex")?;
        let counted = |list: &[Numbers], at: Place| {
            at.require(
                list.len() == count,
                format!("expected a row for each of the {count} vertices, not {}", list.len()),
            )?;
            rows(list, at)
        };
        let vectors = |list: &Option<Vec<Numbers>>, key, [least, most]: [usize; 2]| {
            let Some(list) = list else { return Ok(Vec::new()) };
            at.key(key)
                .require(self.position.is_some(), "this needs a `position` too; or put it under `attributes`")?;
            let Rows { width, numbers } = counted(list, at.key(key))?;
            let range = if least == most { least.to_string() } else { format!("{least} or {most}") };
            at.key(key)
                .require((least..=most).contains(&width), format!("give each vertex a row of {range} numbers"))?;
            let vector = |row: &[f64]| DVec4::from(std::array::from_fn(|at| *row.get(at).unwrap_or(&DVec4::W[at])));
            anyhow::Ok(numbers.chunks(width).map(|row| vector(row).as_vec4()).collect::<Vec<_>>())
        };
        let colors = vectors(&self.color, "color", [3, 4])?;
        let is_bounded = colors.iter().all(|&color| color == color.clamp(Vec4::ZERO, Vec4::ONE));
        at.key("color").require(is_bounded, "colours are from 0 to 1; put other numbers under `attributes`")?;
        let indices = self.indices.as_ref().map_or(&[][..], |indices| indices.as_form(Form::Written));
        let is_valid = indices.iter().all(|&index| index.fract() == 0.0 && (0.0..count as f64).contains(&index));
        at.key("indices").require(is_valid, format!("indices are whole numbers from 0 to {}", count - 1))?;
        let mesh = Mesh {
            positions: vectors(&self.position, "position", [2, 3])?.into_iter().map(Vec4::truncate).collect(),
            normals: vectors(&self.normal, "normal", [3, 3])?.into_iter().map(Vec4::truncate).collect(),
            tangents: vectors(&self.tangent, "tangent", [3, 4])?,
            uvs: vec![vectors(&self.uv, "uv", [2, 2])?.into_iter().map(|uv| uv.truncate().truncate()).collect()],
            colors: colors.iter().map(|color| (color * 65535.0).round().as_u16vec4().into()).collect(),
            indices: indices.iter().map(|&index| index as u32).collect(),
            ..Mesh::default()
        };
        let input = |(name, list): (&String, &Vec<Numbers>)| {
            let at = at.key("attributes").key(name);
            Ok(VertexInput {
                name: name.clone(),
                source: VertexSource::PerVertex(counted(list, at)?),
                origin: Some(at.location()),
            })
        };
        Ok((mesh, self.attributes.iter().map(input).collect::<Result<_>>()?, count))
    }
}

impl<'a> Lowering<'a> {
    /// Gives `draw` the shape or the mesh that its `mesh` names or holds.
    pub(super) fn add_mesh(
        &mut self,
        draw: &mut Draw,
        spec: &OrTable<String, MeshSpec>,
        needs: Needs,
        at: Place<'a>,
    ) -> Result<()> {
        let (spec, at) = match spec {
            Either::Other(spec) => (spec, at),
            Either::Usual(name) => match (self.scene.meshes.get(name), variant_named(name)) {
                (Some(spec), _) => (spec, self.root.key("meshes").key(name)),
                (None, Ok(shape)) => {
                    self.add_shape(draw, shape, needs);
                    return Ok(());
                }
                (None, Err(shapes)) => {
                    let known = shapes.iter().chain(self.scene.meshes.keys()).map(String::as_str);
                    return Err(at.error(format!("undefined mesh `{name}`; {}", suggest(name, known))));
                }
            },
        };
        let is_tessellated = self.builder.program(draw.program).stage(Stage::TessEvaluation).is_some();
        let fault = "only tessellation shaders take \"patches\"";
        at.key("primitive").require(is_tessellated || spec.primitive != Some(Primitive::Patches), fault)?;
        draw.primitive = draw.primitive.or(spec.primitive);
        let (group, remedy) = match draw.primitive.unwrap_or(Primitive::Triangles) {
            Primitive::Lines => (2, "primitive"),
            Primitive::Triangles => (3, "primitive"),
            Primitive::LinesAdjacency => (4, "primitive"),
            Primitive::TrianglesAdjacency => (6, "primitive"),
            Primitive::Patches => (draw.patch_vertices as usize, "patch_vertices"),
            _ => (1, "primitive"),
        };
        let corners = spec.indices.as_ref().map_or(spec.count(), |indices| indices.as_form(Form::Written).len());
        // Normals and tangents are made only for lists of triangles, or for the corners of one as points.
        let is_triangles = group == 3 || draw.primitive == Some(Primitive::Points) && corners.is_multiple_of(3);
        let is_list = spec.position.is_some() && is_triangles && spec.primitive != Some(Primitive::Points);
        let needs = if is_list { needs } else { Needs::default() };
        let key = (at.address(), needs);
        if !self.own_meshes.contains_key(&key) {
            let (mut mesh, mut inputs, count) = spec.lower(at)?;
            let indices = mesh.indices.clone();
            needs.supply(&mut mesh);
            for input in inputs.iter_mut().filter(|_| mesh.indices != indices) {
                if let VertexSource::PerVertex(rows) = &mut input.source {
                    *rows = rows.picked(&indices);
                }
            }
            let vertices = (mesh.corner_count() == 0).then_some(count as u32);
            self.own_meshes.insert(key, OwnMesh { id: self.builder.add_mesh(Arc::new(mesh).into()), inputs, vertices });
        }
        let fault = format!("it draws {corners} vertices in groups of {group}, which leaves some over");
        at.require(corners.is_multiple_of(group), format!("{fault}; change the mesh, or set `{remedy}`"))?;
        let OwnMesh { id, mut inputs, vertices } = self.own_meshes[&key].clone();
        // A mesh's own data wins over that of the scene, which is for meshes in general.
        draw.attributes.append(&mut inputs);
        (draw.instances, draw.vertices) = (alone(id), vertices);
        Ok(())
    }

    pub(super) fn add_shape(&mut self, draw: &mut Draw, shape: Shape, needs: Needs) {
        let known = self.supplied_shapes.iter().find(|known| known.0 == (shape, needs)).map(|known| known.1);
        draw.instances = alone(match known {
            Some(id) => id,
            None if needs.tangents || needs.adjacency => {
                let mut mesh = shape.mesh();
                needs.supply(&mut mesh);
                let id = self.builder.add_mesh(Arc::new(mesh).into());
                self.supplied_shapes.push(((shape, needs), id));
                id
            }
            None => self.builder.shape(shape),
        });
        let is_plain = self.builder.program(draw.program).is_built_in() && draw.primitive.is_none();
        draw.shape = (is_plain && !draw.state.depth_clamp).then_some(shape);
    }

    /// For a draw whose vertex shader makes its own vertices.
    pub(super) fn add_vertices(&mut self, draw: &mut Draw, count: u32, at: Place) -> Result<()> {
        at.require((1..=MAX_VERTICES).contains(&count), format!("a draw has 1 to {MAX_VERTICES} vertices"))?;
        let is_users = self.builder.program(draw.program).stage(Stage::Vertex).is_some_and(|it| !it.names.is_empty());
        at.require(is_users, "with no mesh, a vertex shader must place the vertices; give the shader one")?;
        (draw.instances, draw.vertices) = (alone(self.builder.add_mesh(Arc::<Mesh>::default().into())), Some(count));
        Ok(())
    }
}

fn alone(mesh: MeshId) -> Arc<Vec<Instance>> {
    Arc::new(vec![Instance::new(mesh, DMat4::IDENTITY.into())])
}
