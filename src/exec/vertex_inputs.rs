//! Matches a draw's vertex data with the inputs of its compiled program.

use std::collections::BTreeSet;

use anyhow::Result;

use super::uploads::Uploads;
use crate::diagnostic::error_at;
use crate::gl::{InputSlot, VertexData, mesh_has};
use crate::glsl::Stage;
use crate::plan::{Attribute, Draw, Program, Scalar, VertexInput, VertexSource};

fn given<'a>(draw: &'a Draw, slot: &InputSlot) -> Option<&'a VertexInput> {
    draw.attributes.iter().rfind(|input| input.name == slot.name)
}

/// What an input takes from the draw's meshes, if anything.
pub fn attribute_of(draw: &Draw, slot: &InputSlot) -> Option<Attribute> {
    match given(draw, slot).map(|input| &input.source) {
        Some(VertexSource::Mesh(attribute)) => Some(*attribute),
        Some(_) => None,
        None => Attribute::named(&slot.name),
    }
}

pub fn feed(
    draw: &Draw,
    slot: &InputSlot,
    program: &Program,
    uploads: &mut Uploads,
    warnings: &mut BTreeSet<String>,
) -> Result<VertexData> {
    let (InputSlot { name, type_name, numeric, .. }, input) = (slot, given(draw, slot));
    let fault = |message: String| match input {
        Some(input) => Err(error_at(input.origin.as_ref(), format!("the attribute `{name}` {message}"))),
        None => Err(program.error(&format!("the attribute `{name}` {message}"))),
    };
    let check = |width: usize, numbers: &[f64]| {
        // As in GL, a vector takes any width.
        if !if numeric.columns == 1 { (1..=4).contains(&width) } else { width == numeric.components() } {
            return fault(format!(
                "has the type {type_name}, but is given {width} numbers; give it {}",
                numeric.components()
            ));
        } else if numeric.scalar != Scalar::Float && numbers.iter().any(|number| number.fract() != 0.0) {
            return fault(format!("has the type {type_name}, but is given a fraction; give it whole numbers"));
        }
        Ok(())
    };
    match (input.map(|input| &input.source), attribute_of(draw, slot)) {
        (Some(VertexSource::Constant(value)), _) => {
            let first = value.at(0.0).0;
            check(first.len(), &first).map(|()| VertexData::Constant(value.clone()))
        }
        (Some(source @ (VertexSource::PerVertex(rows) | VertexSource::PerInstance(rows))), _) => {
            check(rows.width, &rows.numbers)?;
            let is_per_instance = matches!(source, VertexSource::PerInstance(_));
            Ok(VertexData::Rows { buffer: uploads.rows(rows, numeric.scalar)?, width: rows.width, is_per_instance })
        }
        (_, Some(attribute)) => {
            let is_needed = match program.stage(Stage::Vertex).is_some_and(|stage| stage.names.is_empty()) {
                true => attribute == Attribute::Position || attribute == Attribute::Uv && program.uses("v_uv"),
                // A mesh with no colours is white.
                false => {
                    !matches!(attribute, Attribute::Color | Attribute::InstanceRow(_) | Attribute::InstanceFactors(_))
                }
            };
            let kind = format!("{attribute:?}").to_lowercase();
            if numeric.columns > 1 || numeric.scalar != Scalar::Float && attribute != Attribute::Joints {
                fault(format!("has the type {type_name}, which cannot take a mesh's {kind}; give it numbers"))?;
            } else if is_needed && !draw.instances.iter().any(|it| mesh_has(uploads.mesh(it.mesh), attribute)) {
                let needs = if kind.ends_with("tangent") { "triangles with uv" } else { "that" };
                let lacks = format!("takes the {kind}, which this draw lacks");
                let remedy = format!("draw a mesh with {needs}, or bind other data under `attributes`");
                // Scene files of the first release draw meshes that lack these.
                let is_optional = !matches!(
                    attribute,
                    Attribute::Position | Attribute::Bitangent | Attribute::Joints | Attribute::Weights
                );
                if !is_optional || draw.vertices.is_some() {
                    fault(format!("{lacks}; {remedy}"))?;
                }
                warnings.insert(format!("{}: the attribute `{name}` {lacks}, so it is zero; {remedy}", program.label));
            }
            Ok(VertexData::Mesh(attribute))
        }
        (_, None) => Err(program.error(&format!(
            "the attribute `{name}` has no data; under `attributes`, give it numbers or a name such as position, \
             normal or uv"
        ))),
    }
}
