//! What a scene's draws are made of: shapes, its own meshes, and the data of their attributes.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use glam::{DMat4, DVec4, Vec4};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::Lowering;
use super::draws::Layers;
use super::names::variant_named;
use super::syntax::Attributes;
use super::track::{Form, Numbers, Track};
use crate::diagnostic::{Place, error_at, suggest};
use crate::glsl::Stage;
use crate::input::either::{Either, OrTable, OrText};
use crate::plan::{Attribute, Draw, Instance, MeshId, Primitive, Program, Rows, Value, VertexInput, VertexSource};
use crate::world::{Mesh, Shape, Topology};

const MAX_INSTANCES: u32 = 10_000_000;
const MAX_VERTICES: u32 = 100_000_000;
/// What GL promises.
const MAX_PATCH_VERTICES: u32 = 32;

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

/// A kind of a mesh's data, numbers for all vertices, or `{ per_instance = [...] }`. It is read from its place.
#[derive(Debug, Deserialize)]
pub struct AttributeSpec(serde::de::IgnoredAny);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PerInstance {
    /// A row of numbers for each instance.
    per_instance: Vec<Numbers>,
}

impl JsonSchema for AttributeSpec {
    fn schema_name() -> Cow<'static, str> {
        "AttributeSpec".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        OrText::<OrTable<Track, PerInstance>, Attribute>::json_schema(generator)
    }
}

/// The vertex data that a draw's shader reads, of that which is made only on demand.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub normals: bool,
    pub tangents: bool,
    pub skin: bool,
}

impl Needs {
    pub fn supply(self, mesh: &mut Mesh) {
        if self.normals || self.tangents {
            mesh.add_flat_normals();
        }
        if self.tangents {
            mesh.add_tangent_frames();
        }
    }
}

/// One of the scene's own meshes, as a draw takes it.
#[derive(Clone)]
pub struct OwnMesh {
    id: MeshId,
    inputs: Vec<VertexInput>,
    /// If no positions or indices say how many there are.
    vertices: Option<u32>,
}

fn rows(list: &[Numbers], at: Place) -> Result<Rows> {
    let width = list.first().map_or(0, |row| row.as_form(Form::Written).len());
    at.require(width > 0, "give a row of numbers for each, as in [[0, 0], [1, 0], [0, 1]]")?;
    if let Some(odd) = list.iter().position(|row| row.as_form(Form::Written).len() != width) {
        return Err(at.item(odd).error(format!("every row must have as many numbers as the first, which has {width}")));
    }
    Ok(Rows { width, numbers: list.iter().flat_map(|row| row.as_form(Form::Written)).copied().collect() })
}

impl MeshSpec {
    /// Its standard data, its other data, and how many vertices it has.
    fn lower(&self, at: Place) -> Result<(Mesh, Vec<VertexInput>, usize)> {
        let standard = [&self.position, &self.normal, &self.tangent, &self.uv, &self.color];
        let count = standard.into_iter().flatten().chain(self.attributes.values()).next().map_or(0, Vec::len);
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
    /// Gives `draw` its `attributes`, its primitive and its count of instances, and says what its mesh must have.
    pub(super) fn add_attributes(&mut self, draw: &mut Draw, layers: &Layers<'a, '_>) -> Result<Needs> {
        let program = self.builder.program(draw.program);
        let (vertex, tessellates) = (program.stage(Stage::Vertex), program.stage(Stage::TessEvaluation).is_some());
        let inputs = vertex.map_or(&[][..], |vertex| &vertex.inputs);
        for (owner, must_be_used) in self.owners(layers) {
            for (name, at) in owner.get("attributes").into_iter().flat_map(Place::entries) {
                if vertex.is_some_and(|vertex| vertex.names.contains(name)) {
                    draw.attributes.retain(|earlier| earlier.name != name);
                    let known = self.vertex_sources.get(&at.address()).cloned();
                    let source = known.map_or_else(|| vertex_source(at), Ok)?;
                    self.vertex_sources.insert(at.address(), source.clone());
                    draw.attributes.push(VertexInput { name: name.to_owned(), source, origin: Some(at.location()) });
                } else if must_be_used {
                    let nearest = suggest(name, inputs.iter().map(String::as_str));
                    return Err(at.error(format!("the vertex shader has no attribute `{name}`; {nearest}")));
                }
            }
        }
        let per_instance = draw.attributes.iter().filter_map(|input| match &input.source {
            VertexSource::PerInstance(rows) => Some((rows.count(), input)),
            _ => None,
        });
        let given = layers.last("instances", |style| style.instances);
        draw.copies = given.map(|it| it.0).or(per_instance.clone().map(|it| it.0 as u32).max()).unwrap_or(1);
        let limit = format!("a draw can have at most {MAX_INSTANCES} instances");
        given.map_or(Ok(()), |(count, at)| at.require(count <= MAX_INSTANCES, limit))?;
        if let Some((count, input)) = per_instance.clone().find(|(count, _)| *count < draw.copies as usize) {
            return Err(error_at(
                input.origin.as_ref(),
                format!("there are {count} rows for {} instances; give each a row", draw.copies),
            ));
        }
        let primitive = layers.last("primitive", |style| style.primitive);
        let fault = "tessellation shaders take \"patches\", and no other shader does";
        primitive
            .map_or(Ok(()), |(primitive, at)| at.require((primitive == Primitive::Patches) == tessellates, fault))?;
        draw.primitive = primitive.map(|it| it.0).or(tessellates.then_some(Primitive::Patches));
        if let Some((count, at)) = layers.last("patch_vertices", |style| style.patch_vertices) {
            at.require(
                (1..=MAX_PATCH_VERTICES).contains(&count),
                format!("a patch has 1 to {MAX_PATCH_VERTICES} vertices"),
            )?;
            draw.patch_vertices = count;
        }
        let kind = |name: &String| match draw.attributes.iter().find(|input| input.name == *name) {
            Some(VertexInput { source: VertexSource::Mesh(attribute), .. }) => Some(*attribute),
            Some(_) => None,
            None => Attribute::named(name),
        };
        let kinds: Vec<_> = inputs.iter().filter(|name| program.uses(name)).filter_map(kind).collect();
        let reads = |wanted: [Attribute; 2]| wanted.iter().any(|kind| kinds.contains(kind));
        Ok(Needs {
            normals: kinds.contains(&Attribute::Normal) || vertex.is_some_and(|vertex| vertex.names.is_empty()),
            tangents: reads([Attribute::Tangent, Attribute::Bitangent]),
            skin: reads([Attribute::Joints, Attribute::Weights]),
        })
    }

    /// Refuses the `attributes` of the table `at` that none of `programs` has.
    pub(super) fn check_attributes<'p>(
        &self,
        attributes: &Attributes,
        programs: impl Iterator<Item = &'p Program>,
        at: Place,
    ) -> Result<()> {
        let stages: Vec<_> = programs.filter_map(|program| program.stage(Stage::Vertex)).collect();
        let Some(name) = attributes.keys().find(|name| !stages.iter().any(|it| it.names.contains(*name))) else {
            return Ok(());
        };
        let known: BTreeSet<_> = stages.iter().flat_map(|it| &it.inputs).map(String::as_str).collect();
        Err(at
            .key("attributes")
            .key(name)
            .error(format!("no vertex shader has an attribute `{name}`; {}", suggest(name, known))))
    }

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
        // Normals and tangents are made only for lists of triangles.
        let is_list = spec.position.is_some() && spec.primitive.is_none_or(|it| it == Primitive::Triangles);
        let key = (at.address(), needs);
        if !self.own_meshes.contains_key(&key) {
            let (mut mesh, mut inputs, count) = spec.lower(at)?;
            let indices = mesh.indices.clone();
            mesh.topology = if is_list { Topology::Triangles } else { Topology::Points };
            needs.supply(&mut mesh);
            mesh.topology = Topology::Triangles;
            for input in inputs.iter_mut().filter(|_| mesh.indices != indices) {
                if let VertexSource::PerVertex(rows) = &mut input.source {
                    *rows = rows.picked(&indices);
                }
            }
            let vertices = (mesh.corner_count() == 0).then_some(count as u32);
            self.own_meshes.insert(key, OwnMesh { id: self.builder.add_mesh(Arc::new(mesh).into()), inputs, vertices });
        }
        let OwnMesh { id, mut inputs, vertices } = self.own_meshes[&key].clone();
        // A mesh's own data wins over that of the scene, which is for meshes in general.
        draw.attributes.append(&mut inputs);
        (draw.instances, draw.vertices) = (alone(id), vertices);
        Ok(())
    }

    pub(super) fn add_shape(&mut self, draw: &mut Draw, shape: Shape, needs: Needs) {
        let known = self.shapes_with_tangents.iter().find(|known| known.0 == shape).map(|known| known.1);
        draw.instances = alone(match known.filter(|_| needs.tangents) {
            Some(id) => id,
            None if needs.tangents => {
                let mut mesh = shape.mesh();
                needs.supply(&mut mesh);
                let id = self.builder.add_mesh(Arc::new(mesh).into());
                self.shapes_with_tangents.push((shape, id));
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

fn vertex_source(at: Place) -> Result<VertexSource> {
    Ok(if let Some(list) = at.get("per_instance") {
        VertexSource::PerInstance(rows(&at.read::<PerInstance>()?.per_instance, list)?)
    } else if at.text().is_some_and(|text| !text.starts_with('#')) {
        VertexSource::Mesh(at.read()?)
    } else {
        VertexSource::Constant(at.read::<Track>()?.numbers(Form::Written, at)?.map(Value))
    })
}
