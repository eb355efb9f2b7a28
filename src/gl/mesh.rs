//! Vertex buffers, and drawing from them.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use glow::HasContext;

use super::Context;
use super::object::Owned;
use crate::plan::Attribute;
use crate::world::{Mesh, Topology};

/// The CPU's driver keeps every triangle until it draws them, so it is waited for after this many corners.
const MAX_PENDING_CORNERS: usize = 120_000;

/// The three rows of an instance's model-view matrix, and then its two vectors of factors.
pub type InstanceData = [[f32; 4]; 5];

/// A mesh that the driver holds: its indices, and then each attribute in turn.
pub struct MeshBuffer {
    object: Owned<glow::Buffer>,
    /// Each with its offset in bytes.
    attributes: Vec<(Attribute, usize)>,
    is_indexed: bool,
    mode: u32,
    corners: usize,
}

impl MeshBuffer {
    /// Uploads those of the `wanted` attributes that the mesh has.
    pub fn new(context: &Rc<Context>, mesh: &Mesh, wanted: &[Attribute]) -> Result<Self> {
        let present = wanted.iter().filter(|&&attribute| !bytes_of(mesh, attribute).is_empty());
        let mut buffer = Self {
            object: Owned::new(context)?,
            attributes: present.map(|&attribute| (attribute, 0)).collect(),
            is_indexed: !mesh.indices.is_empty(),
            mode: match mesh.topology {
                Topology::Points => glow::POINTS,
                Topology::Lines => glow::LINES,
                Topology::Triangles => glow::TRIANGLES,
            },
            corners: 0,
        };
        let bytes: usize = wanted.iter().map(|&attribute| bytes_of(mesh, attribute).len()).sum();
        let fits = i32::try_from(bytes + size_of_val(&mesh.indices[..])).is_ok();
        ensure!(fits, "a mesh takes over 2 GB; simplify or split it");
        buffer.fill(mesh);
        Ok(buffer)
    }

    /// Replaces the data with that of a mesh with the same attributes.
    pub fn fill(&mut self, mesh: &Mesh) {
        let (gl, indices) = (self.object.gl(), cast_slice(&mesh.indices));
        let mut size = indices.len();
        for (attribute, offset) in &mut self.attributes {
            *offset = size;
            size += bytes_of(mesh, *attribute).len();
        }
        let attributes = self.attributes.iter().map(|&(attribute, offset)| (offset, bytes_of(mesh, attribute)));
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.object.name));
            gl.buffer_data_size(glow::ARRAY_BUFFER, size as i32, glow::STATIC_DRAW);
            for (offset, bytes) in attributes.chain([(0, indices)]) {
                gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, offset as i32, bytes);
            }
        }
        self.corners = mesh.corner_count();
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
        Attribute::InstanceRow(_) | Attribute::InstanceFactors(_) => &[],
    }
}

/// Feeds any mesh, and the data of its instances, to the bound program.
pub struct VertexArray {
    object: Owned<glow::VertexArray>,
    instances: Owned<glow::Buffer>,
    /// The corners that were issued since the driver last drew.
    pub pending_corners: usize,
}

impl VertexArray {
    pub fn new(context: &Rc<Context>) -> Result<Self> {
        Ok(Self { object: Owned::new(context)?, instances: Owned::new(context)?, pending_corners: 0 })
    }

    pub fn set_instances(&self, instances: &[InstanceData]) {
        let gl = self.object.gl();
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.instances.name));
            gl.buffer_data_u8_slice(glow::ARRAY_BUFFER, cast_slice(instances), glow::STREAM_DRAW);
        }
    }

    /// Draws `copies` of `mesh` for each of these `instances` of those that were set.
    pub fn draw(&mut self, mesh: &MeshBuffer, inputs: &[(u32, Attribute)], instances: Range<usize>, copies: u32) {
        let (context, gl) = (&self.object.context, self.object.gl());
        let limit = if context.driver().is_software() { MAX_PENDING_CORNERS } else { usize::MAX };
        // A mesh in pieces would draw its copies out of order.
        let corners_per_call = if copies == 1 { limit } else { usize::MAX };
        let instances_per_call = (limit / (mesh.corners * copies as usize).max(1)).max(1);
        for first_instance in instances.clone().step_by(instances_per_call) {
            self.connect(mesh, inputs, first_instance, copies);
            let times = instances_per_call.min(instances.end - first_instance) * copies as usize;
            for first in (0..mesh.corners).step_by(corners_per_call) {
                let count = corners_per_call.min(mesh.corners - first);
                if self.pending_corners > 0 && self.pending_corners + count * times > limit {
                    context.wait();
                    self.pending_corners = 0;
                }
                self.pending_corners += count * times;
                let [first, count, times] = [first, count, times].map(|number| number as i32);
                // SAFETY: a `Mesh` keeps its indices below its number of vertices.
                unsafe {
                    match mesh.is_indexed {
                        true => gl.draw_elements_instanced(mesh.mode, count, glow::UNSIGNED_INT, 4 * first, times),
                        false => gl.draw_arrays_instanced(mesh.mode, first, count, times),
                    }
                }
            }
        }
    }

    /// An input that the mesh has no data for is white if it is a colour, and else zero.
    fn connect(&self, mesh: &MeshBuffer, inputs: &[(u32, Attribute)], first_instance: usize, copies: u32) {
        let gl = self.object.gl();
        unsafe {
            gl.bind_vertex_array(Some(self.object.name));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(mesh.object.name));
        }
        for &(location, attribute) in inputs {
            let of_instance = |vector: u8| {
                let offset = first_instance * size_of::<InstanceData>() + usize::from(vector) * size_of::<[f32; 4]>();
                Some((&self.instances, offset, size_of::<InstanceData>(), copies))
            };
            let source = match attribute {
                Attribute::InstanceRow(row) => of_instance(row),
                Attribute::InstanceFactors(vector) => of_instance(3 + vector),
                _ => mesh.attributes.iter().find(|it| it.0 == attribute).map(|it| (&mesh.object, it.1, 0, 0)),
            };
            let (components, kind) = match attribute {
                Attribute::Position | Attribute::Normal => (3, glow::FLOAT),
                Attribute::Tangent | Attribute::InstanceRow(_) | Attribute::InstanceFactors(_) => (4, glow::FLOAT),
                Attribute::Color => (4, glow::UNSIGNED_SHORT),
                Attribute::Uv | Attribute::Uv1 | Attribute::Uv2 | Attribute::Uv3 => (2, glow::FLOAT),
            };
            let (is_normalized, constant) = (kind != glow::FLOAT, f32::from(attribute == Attribute::Color));
            unsafe {
                let Some((buffer, offset, stride, divisor)) = source else {
                    gl.disable_vertex_attrib_array(location);
                    gl.vertex_attrib_4_f32(location, constant, constant, constant, constant);
                    continue;
                };
                gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffer.name));
                gl.enable_vertex_attrib_array(location);
                gl.vertex_attrib_pointer_f32(location, components, kind, is_normalized, stride as i32, offset as i32);
                gl.vertex_attrib_divisor(location, divisor);
            }
        }
    }
}
