//! Vertex buffers, and drawing from them.

use std::rc::Rc;

use anyhow::Result;
use bytemuck::cast_slice;
use glow::HasContext;

use super::Context;
use super::object::Owned;
use crate::plan::Attribute;
use crate::world::{Mesh, Topology};

/// The CPU's driver keeps every triangle until it draws them, so large meshes go to it this many corners at a time.
const BATCH: i32 = 120_000;

/// A mesh that the driver holds.
pub struct MeshBuffers {
    attributes: Vec<(Attribute, Owned<glow::Buffer>)>,
    indices: Option<Owned<glow::Buffer>>,
    mode: u32,
    corners: i32,
}

impl MeshBuffers {
    /// Uploads those of the `wanted` attributes that the mesh has.
    pub fn new(context: &Rc<Context>, mesh: &Mesh, wanted: &[Attribute]) -> Result<Self> {
        let present = wanted.iter().filter(|&&attribute| !bytes_of(mesh, attribute).is_empty());
        let mut buffers = Self {
            attributes: present.map(|&attribute| Ok((attribute, Owned::new(context)?))).collect::<Result<_>>()?,
            indices: (!mesh.indices.is_empty()).then(|| Owned::new(context)).transpose()?,
            mode: match mesh.topology {
                Topology::Points => glow::POINTS,
                Topology::Lines => glow::LINES,
                Topology::Triangles => glow::TRIANGLES,
            },
            corners: 0,
        };
        buffers.fill(mesh);
        Ok(buffers)
    }

    /// Replaces the data with that of a mesh with the same attributes.
    pub fn fill(&mut self, mesh: &Mesh) {
        let attributes = self.attributes.iter().map(|(attribute, buffer)| (buffer, bytes_of(mesh, *attribute)));
        for (buffer, bytes) in attributes.chain(self.indices.iter().map(|buffer| (buffer, cast_slice(&mesh.indices)))) {
            unsafe {
                buffer.gl().bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
                buffer.gl().buffer_data_u8_slice(glow::ARRAY_BUFFER, bytes, glow::STATIC_DRAW);
            }
        }
        self.corners = mesh.corner_count() as i32;
    }
}

fn bytes_of(mesh: &Mesh, attribute: Attribute) -> &[u8] {
    let uv = |set: usize| mesh.uvs.get(set).map_or(&[][..], |uvs| cast_slice(uvs));
    match attribute {
        Attribute::Position => cast_slice(&mesh.positions),
        Attribute::Normal => cast_slice(&mesh.normals),
        Attribute::Tangent => cast_slice(&mesh.tangents),
        Attribute::Color => cast_slice(&mesh.colors),
        Attribute::Uv => uv(0),
        Attribute::Uv1 => uv(1),
        Attribute::Uv2 => uv(2),
        Attribute::Uv3 => uv(3),
    }
}

/// One mesh's buffers, wired to one program's inputs.
pub struct VertexArray {
    object: Owned<glow::VertexArray>,
    /// The inputs that the mesh has no data for, each with the value of its every component: white, or else zero.
    constants: Vec<(u32, f32)>,
}

impl VertexArray {
    pub fn new(context: &Rc<Context>, mesh: &MeshBuffers, inputs: &[(u32, Attribute)]) -> Result<Self> {
        let (gl, object, mut constants) = (&context.gl, Owned::new(context)?, Vec::new());
        unsafe {
            gl.bind_vertex_array(Some(object.name));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, mesh.indices.as_ref().map(|buffer| buffer.name));
        }
        for &(location, attribute) in inputs {
            let Some((_, buffer)) = mesh.attributes.iter().find(|(present, _)| *present == attribute) else {
                constants.push((location, f32::from(attribute == Attribute::Color)));
                continue;
            };
            let (components, kind) = match attribute {
                Attribute::Position | Attribute::Normal => (3, glow::FLOAT),
                Attribute::Tangent => (4, glow::FLOAT),
                Attribute::Color => (4, glow::UNSIGNED_SHORT),
                Attribute::Uv | Attribute::Uv1 | Attribute::Uv2 | Attribute::Uv3 => (2, glow::FLOAT),
            };
            unsafe {
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, components, kind, kind != glow::FLOAT, 0, 0);
            }
        }
        Ok(Self { object, constants })
    }

    /// Draws `mesh`, which must be the one that it was made from, with the bound program.
    pub fn draw(&self, mesh: &MeshBuffers, instances: u32) {
        let (gl, instances) = (self.object.gl(), instances as i32);
        // SAFETY: a `Mesh` keeps its indices below its number of vertices.
        unsafe {
            gl.bind_vertex_array(Some(self.object.name));
            for &(location, value) in &self.constants {
                gl.vertex_attrib_4_f32(location, value, value, value, value);
            }
            let context = &self.object.context;
            let is_batched = mesh.corners > BATCH && instances == 1 && context.driver().is_software();
            let batch = if is_batched { BATCH } else { mesh.corners.max(1) };
            for first in (0..mesh.corners).step_by(batch as usize) {
                let count = batch.min(mesh.corners - first);
                match mesh.indices {
                    Some(_) => gl.draw_elements_instanced(mesh.mode, count, glow::UNSIGNED_INT, 4 * first, instances),
                    None => gl.draw_arrays_instanced(mesh.mode, first, count, instances),
                }
                if is_batched {
                    context.wait();
                }
            }
        }
    }
}
