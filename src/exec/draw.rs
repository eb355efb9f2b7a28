//! Matches a draw with what its compiled program takes, and issues it.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;
use glam::DMat4;

use super::attachments::Attachments;
use super::builtins::Builtins;
use super::tiling::Placement;
use super::uniforms::{Feed, Matcher};
use super::uploads::Uploads;
use super::vertex_inputs;
use crate::gl::{self, Assembly, Feature, VertexData};
use crate::glsl::Stage;
use crate::plan::{Access, Attribute, Binding, Draw, Image, Instance, Pass, Plan, Primitive, Scalar};

/// How many instances' data is uploaded together.
const INSTANCES_PER_UPLOAD: usize = 4096;

/// Issues a pass's draws in order, and then the instances of its sorted ones from back to front.
pub fn issue_all(
    (draws, ready): (&[Draw], &[ReadyDraw]),
    builtins: &Builtins,
    placement: &Placement,
    attachments: &Attachments,
    uploads: &mut Uploads,
) {
    let (time, mut queue) = (builtins.instant.time, Vec::new());
    let transforms: Vec<_> = draws.iter().map(|draw| draw.transform.at(time)).collect();
    for (number, draw) in draws.iter().enumerate() {
        if let Some(work_groups) = draw.work_groups {
            ready[number].bind(DMat4::IDENTITY, builtins, placement, attachments, uploads);
            uploads.context.dispatch(work_groups);
        }
        let to_view = builtins.view * transforms[number];
        let view_z = |it: &Instance| to_view.row(2).dot(it.transform.at(time) * it.centre.as_dvec3().extend(1.0));
        let nearness = |instance| if draw.is_sorted { view_z(instance) } else { f64::NEG_INFINITY };
        queue.extend(draw.instances.iter().map(|instance| (nearness(instance), number, instance)));
    }
    queue.sort_by(|a, b| a.0.total_cmp(&b.0));
    uploads.vertices.pending_corners = 0;
    for of_one_draw in queue.chunk_by(|a, b| a.1 == b.1) {
        let number = of_one_draw[0].1;
        let (draw, ready, transform) = (&draws[number], &ready[number], transforms[number]);
        for chunk in of_one_draw.chunks(if ready.is_instanced() { INSTANCES_PER_UPLOAD } else { 1 }) {
            let placed: Vec<_> = chunk.iter().map(|&(.., it)| (it, transform * it.transform.at(time))).collect();
            ready.bind(placed[0].1, builtins, placement, attachments, uploads);
            ready.issue(draw, &placed, builtins, uploads);
        }
    }
}

pub struct ReadyDraw {
    program: Rc<gl::Program>,
    /// One for each of the program's uniforms.
    feeds: Vec<Feed>,
    /// One for each of its inputs.
    inputs: Vec<VertexData>,
    counts_primitives: bool,
}

impl ReadyDraw {
    pub fn new(
        (pass, draw): (&Pass, &Draw),
        program: &Rc<gl::Program>,
        plan: &Plan,
        uploads: &mut Uploads,
        warnings: &mut BTreeSet<String>,
    ) -> Result<Self> {
        let source = &plan.resources.programs[draw.program.0];
        let inputs = program.inputs.iter().map(|slot| vertex_inputs::feed(draw, slot, source, uploads, warnings));
        let inputs = inputs.collect::<Result<_>>()?;
        let feeds = Matcher { plan, draw, program: source, slots: &program.uniforms.slots }.feeds(uploads, warnings)?;
        if draw.state.blends.is_some() {
            uploads.context.require(Feature::BlendPerAttachment)?;
        }
        if let Some(wanted) = program.geometry_input.filter(|_| source.stage(Stage::TessEvaluation).is_none()) {
            let own = |instance: &Instance| Primitive::from(uploads.mesh(instance.mesh).topology);
            let mut given = draw.instances.iter().map(|it| draw.primitive.unwrap_or(own(it)).geometry_input());
            if let Some(given) = given.find(|given| *given != wanted) {
                let remedy = format!("give the draw `primitive = \"{wanted}\"`");
                return Err(source.error(&format!("its geometry shader takes {wanted}, not {given}; {remedy}")));
            }
        }
        for (index, attachment) in pass.target.color.iter().map(|&id| plan.attachment(id)).enumerate() {
            let written = program.outputs.iter().find(|output| output.0 == index).map(|output| output.1);
            // Built-in shaders and `gl_FragColor` write floats.
            let written = written.or((index == 0 && program.outputs.is_empty()).then_some(Scalar::Float));
            let held = attachment.format.scalar();
            if let Some(written) = written.filter(|&written| written != held && draw.state.color_write) {
                let (written, held, label) = (written.prefix(), held.prefix(), &attachment.label);
                let fault =
                    format!("it writes a {written}vec4 to {label}, which takes a {held}vec4; change one of them");
                return Err(source.error(&fault));
            }
        }
        let counts_primitives = source.uses("gl_PrimitiveID") || source.uses("gl_PrimitiveIDIn");
        Ok(Self { program: program.clone(), feeds, inputs, counts_primitives })
    }

    /// Whether each instance's transform is vertex data. Otherwise it is in uniforms, and takes a GL call of its own.
    fn is_instanced(&self) -> bool {
        self.inputs.iter().any(|data| matches!(data, VertexData::Mesh(Attribute::InstanceRow(_))))
    }

    fn bind(
        &self,
        model: DMat4,
        builtins: &Builtins,
        placement: &Placement,
        attachments: &Attachments,
        uploads: &Uploads,
    ) {
        let uniforms = &self.program.uniforms;
        let image_of = |binding: &Binding| match binding.image {
            Image::Texture(id) => uploads.texture(id),
            Image::Current(id) if binding.access == Access::Multisample => attachments.drawn(id),
            Image::Current(id) => attachments.current(id),
            Image::Previous(id) => attachments.previous(id),
        };
        self.program.bind();
        let mut numbers = Vec::new();
        for (slot, feed) in uniforms.slots.iter().zip(&self.feeds) {
            match feed {
                Feed::Numbers(parts) => {
                    numbers.clone_from(&slot.initial);
                    parts.iter().for_each(|part| part.write(&mut numbers, builtins, model));
                    uniforms.set(slot, &numbers);
                }
                Feed::TileTransform => uniforms.set(slot, &placement.transform.to_array()),
                Feed::TileOrigin => uniforms.set(slot, &placement.origin.to_array()),
                Feed::Sampler(unit, binding, sampler) => image_of(binding).bind(*unit, sampler, binding.level),
                Feed::Image(unit, binding) => image_of(binding).bind_image(*unit, binding.level.unwrap_or(0)),
                Feed::Buffer(binding, id) => uploads.buffers[id.0].bind_storage(*binding),
                Feed::Unread => {}
            }
        }
        uniforms.upload();
    }

    /// Draws instances, each under its model matrix. A run that shares a mesh and a winding takes one GL call.
    fn issue(&self, draw: &Draw, placed: &[(&Instance, DMat4)], builtins: &Builtins, uploads: &mut Uploads) {
        let data_and_key = |&(instance, model): &(&Instance, DMat4)| {
            let (model_view, [color, factors]) = (builtins.view * model, instance.factors);
            let [x, y, z] = [0, 1, 2].map(|row| model_view.row(row).as_vec4().to_array());
            ([x, y, z, color, factors], (instance.mesh, model_view.determinant() < 0.0))
        };
        let (data, keys): (Vec<gl::InstanceData>, Vec<_>) = placed.iter().map(data_and_key).unzip();
        if self.is_instanced() {
            uploads.vertices.set_instances(&data);
        }
        let &Draw { primitive, vertices, patch_vertices, copies, .. } = draw;
        let (inputs, is_divisible) = ((&*self.program.inputs, &*self.inputs), !self.counts_primitives);
        let time = builtins.instant.time;
        let assembly = Assembly { inputs, primitive, vertices, patch_vertices, copies, is_divisible, time };
        let (state, mut first) = (draw.state_at(time), 0);
        for run in keys.chunk_by(PartialEq::eq) {
            let (mesh, is_mirrored) = run[0];
            if first == 0 || is_mirrored != keys[first - 1].1 {
                uploads.context.apply(&state, is_mirrored);
            }
            let (mesh, vertices) = uploads.posed(mesh, time);
            vertices.draw(mesh, &assembly, first..first + run.len());
            first += run.len();
        }
    }
}
