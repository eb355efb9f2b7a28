//! A scene's tables of attributes, and how a draw's vertices are assembled.

use std::borrow::Cow;
use std::collections::BTreeSet;

use anyhow::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use super::Lowering;
use super::adjacency::with_neighbours;
use super::draws::Layers;
use super::syntax::Attributes;
use super::track::{Form, Numbers, Track};
use crate::diagnostic::{Place, error_at, suggest};
use crate::glsl::Stage;
use crate::input::either::{OrTable, OrText};
use crate::plan::{Attribute, Draw, Primitive, Program, Rows, Value, VertexInput, VertexSource};
use crate::world::{Mesh, Topology};

const MAX_INSTANCES: u32 = 10_000_000;
/// What GL promises.
const MAX_PATCH_VERTICES: u32 = 32;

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

/// The vertex data that a draw's shader reads. Most of it is made only on demand.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    pub positions: bool,
    pub normals: bool,
    pub tangents: bool,
    pub skin: bool,
    pub adjacency: bool,
}

impl Needs {
    pub fn supply(self, mesh: &mut Mesh) {
        if self.normals || self.tangents {
            mesh.add_flat_normals();
        }
        if self.tangents {
            mesh.add_tangent_frames();
        }
        if self.adjacency && mesh.topology == Topology::Triangles {
            mesh.indices = with_neighbours(mesh);
        }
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
            positions: kinds.contains(&Attribute::Position),
            normals: kinds.contains(&Attribute::Normal) || vertex.is_some_and(|vertex| vertex.names.is_empty()),
            tangents: reads([Attribute::Tangent, Attribute::Bitangent]),
            skin: reads([Attribute::Joints, Attribute::Weights]),
            adjacency: draw.primitive == Some(Primitive::TrianglesAdjacency),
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
}

pub fn rows(list: &[Numbers], at: Place) -> Result<Rows> {
    let width = list.first().map_or(0, |row| row.as_form(Form::Written).len());
    at.require(width > 0, "give a row of numbers for each, as in [[0, 0], [1, 0], [0, 1]]")?;
    if let Some(odd) = list.iter().position(|row| row.as_form(Form::Written).len() != width) {
        return Err(at.item(odd).error(format!("every row must have as many numbers as the first, which has {width}")));
    }
    Ok(Rows { width, numbers: list.iter().flat_map(|row| row.as_form(Form::Written)).copied().collect() })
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
