//! Vertex buffers, and drawing from them.

use std::ops::Range;
use std::rc::Rc;

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use glow::HasContext;

use super::object::Owned;
use super::{Buffer, Context, InputSlot};
use crate::plan::{Attribute, Primitive, Scalar, Value};
use crate::world::{Animated, Mesh};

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
    pub primitive: Primitive,
    corners: usize,
}

impl MeshBuffer {
    /// Uploads those of the `wanted` attributes that the mesh has.
    pub fn new(context: &Rc<Context>, mesh: &Mesh, wanted: &[Attribute]) -> Result<Self> {
        let present = wanted.iter().filter(|&&attribute| mesh_has(mesh, attribute));
        let mut buffer = Self {
            object: Owned::new(context)?,
            attributes: present.map(|&attribute| (attribute, 0)).collect(),
            is_indexed: !mesh.indices.is_empty(),
            primitive: mesh.topology.into(),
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

pub fn mesh_has(mesh: &Mesh, attribute: Attribute) -> bool {
    !bytes_of(mesh, attribute).is_empty()
}

fn bytes_of(mesh: &Mesh, attribute: Attribute) -> &[u8] {
    let uv = |set: usize| mesh.uvs.get(set).map_or(&[][..], |uvs| cast_slice(uvs));
    match attribute {
        Attribute::Position => cast_slice(&mesh.positions),
        Attribute::Normal => cast_slice(&mesh.normals),
        Attribute::Tangent => cast_slice(&mesh.tangents),
        Attribute::Bitangent => cast_slice(&mesh.bitangents),
        Attribute::Joints => cast_slice(&mesh.joints),
        Attribute::Weights => cast_slice(&mesh.weights),
        Attribute::Color => cast_slice(&mesh.colors),
        Attribute::Uv => uv(0),
        Attribute::Uv1 => uv(1),
        Attribute::Uv2 => uv(2),
        Attribute::Uv3 => uv(3),
        Attribute::InstanceRow(_) | Attribute::InstanceFactors(_) => &[],
    }
}

/// What feeds one of a program's inputs.
pub enum VertexData {
    Mesh(Attribute),
    Constant(Animated<Value>),
    /// Rows of `width` 32-bit numbers of the input's own kind.
    Rows {
        buffer: Rc<Buffer>,
        width: usize,
        is_per_instance: bool,
    },
}

/// How one draw call takes its vertices.
pub struct Assembly<'a> {
    pub inputs: (&'a [InputSlot], &'a [VertexData]),
    /// These two replace those of the mesh.
    pub primitive: Option<Primitive>,
    pub vertices: Option<u32>,
    pub patch_vertices: u32,
    /// How many times each instance is drawn.
    pub copies: u32,
    /// Whether its shaders could not tell if a mesh were drawn in pieces.
    pub is_divisible: bool,
    pub time: f64,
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

    /// Draws `mesh` for each of these `instances` of those that were set.
    pub fn draw(&mut self, mesh: &MeshBuffer, assembly: &Assembly, instances: Range<usize>) {
        let (context, gl, copies) = (&self.object.context, self.object.gl(), assembly.copies);
        let corners = assembly.vertices.map_or(mesh.corners, |count| count as usize);
        let mode = mode(assembly.primitive.unwrap_or(mesh.primitive));
        if mode == glow::PATCHES {
            unsafe { gl.patch_parameter_i32(glow::PATCH_VERTICES, assembly.patch_vertices as i32) };
        }
        let limit = if context.driver().is_software() { MAX_PENDING_CORNERS } else { usize::MAX };
        // A mesh in pieces would draw its copies out of order, and would break a strip.
        let is_divisible = assembly.is_divisible && copies == 1 && assembly.primitive.is_none();
        let corners_per_call = if is_divisible { limit } else { usize::MAX };
        let instances_per_call = (limit / (corners * copies as usize).max(1)).max(1);
        for first_instance in instances.clone().step_by(instances_per_call) {
            self.connect(mesh, assembly, first_instance);
            let times = instances_per_call.min(instances.end - first_instance) * copies as usize;
            for first in (0..corners).step_by(corners_per_call) {
                let count = corners_per_call.min(corners - first);
                if self.pending_corners > 0 && self.pending_corners + count * times > limit {
                    context.wait();
                    self.pending_corners = 0;
                }
                self.pending_corners += count * times;
                let [first, count, times] = [first, count, times].map(|number| number as i32);
                // SAFETY: a plan keeps its indices below its number of vertices, and has a row for each.
                unsafe {
                    match mesh.is_indexed {
                        true => gl.draw_elements_instanced(mode, count, glow::UNSIGNED_INT, 4 * first, times),
                        false => gl.draw_arrays_instanced(mode, first, count, times),
                    }
                }
            }
        }
    }

    /// An input that the mesh has no data for is white if it is a colour, and else zero.
    fn connect(&self, mesh: &MeshBuffer, assembly: &Assembly, first_instance: usize) {
        let gl = self.object.gl();
        unsafe {
            gl.bind_vertex_array(Some(self.object.name));
            gl.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, Some(mesh.object.name));
        }
        for (slot, data) in assembly.inputs.0.iter().zip(assembly.inputs.1) {
            let (scalar, columns) = (slot.numeric.scalar, slot.numeric.columns);
            match *data {
                VertexData::Mesh(attribute) => match self.array_of(mesh, attribute, first_instance, assembly.copies) {
                    Some(array) => array.connect(gl, slot.location, scalar),
                    None => set_constant(gl, slot.location, scalar, &[f64::from(attribute == Attribute::Color); 4]),
                },
                VertexData::Constant(ref value) => {
                    let numbers = value.at(assembly.time).0;
                    let columns = (slot.location..).zip(numbers.chunks(numbers.len() / columns));
                    columns.for_each(|(location, column)| set_constant(gl, location, scalar, column));
                }
                VertexData::Rows { ref buffer, width, is_per_instance } => {
                    let (components, divisor) = (width / columns, is_per_instance.into());
                    let kind = match scalar {
                        Scalar::Float => glow::FLOAT,
                        Scalar::Int => glow::INT,
                        Scalar::Uint => glow::UNSIGNED_INT,
                    };
                    for (location, column) in (slot.location..).zip(0..columns) {
                        let (buffer, offset, stride) = (buffer.0.name, 4 * column * components, 4 * width);
                        let array = Array { buffer, components, kind, is_normalized: false, offset, stride, divisor };
                        array.connect(gl, location, scalar);
                    }
                }
            }
        }
    }

    fn array_of(&self, mesh: &MeshBuffer, attribute: Attribute, first_instance: usize, copies: u32) -> Option<Array> {
        let of_instance = |vector: u8| {
            let offset = first_instance * size_of::<InstanceData>() + usize::from(vector) * size_of::<[f32; 4]>();
            (self.instances.name, offset, size_of::<InstanceData>(), copies)
        };
        let (buffer, offset, stride, divisor) = match attribute {
            Attribute::InstanceRow(row) => of_instance(row),
            Attribute::InstanceFactors(vector) => of_instance(3 + vector),
            _ => (mesh.object.name, mesh.attributes.iter().find(|it| it.0 == attribute)?.1, 0, 0),
        };
        let (components, kind) = match attribute {
            Attribute::Position | Attribute::Normal | Attribute::Bitangent => (3, glow::FLOAT),
            Attribute::Color | Attribute::Joints => (4, glow::UNSIGNED_SHORT),
            Attribute::Uv | Attribute::Uv1 | Attribute::Uv2 | Attribute::Uv3 => (2, glow::FLOAT),
            _ => (4, glow::FLOAT),
        };
        Some(Array { buffer, components, kind, is_normalized: attribute == Attribute::Color, offset, stride, divisor })
    }
}

/// Where one location's data is in a buffer.
struct Array {
    buffer: glow::Buffer,
    components: usize,
    kind: u32,
    is_normalized: bool,
    offset: usize,
    stride: usize,
    divisor: u32,
}

impl Array {
    fn connect(&self, gl: &glow::Context, location: u32, scalar: Scalar) {
        let [components, stride, offset] = [self.components, self.stride, self.offset].map(|number| number as i32);
        unsafe {
            gl.bind_buffer(glow::ARRAY_BUFFER, Some(self.buffer));
            gl.enable_vertex_attrib_array(location);
            gl.vertex_attrib_divisor(location, self.divisor);
            if scalar == Scalar::Float {
                gl.vertex_attrib_pointer_f32(location, components, self.kind, self.is_normalized, stride, offset);
            } else {
                gl.vertex_attrib_pointer_i32(location, components, self.kind, stride, offset);
            }
        }
    }
}

fn set_constant(gl: &glow::Context, location: u32, scalar: Scalar, numbers: &[f64]) {
    let [x, y, z, w] = std::array::from_fn(|at| numbers.get(at).copied().unwrap_or(f64::from(at == 3)));
    unsafe {
        gl.disable_vertex_attrib_array(location);
        match scalar {
            Scalar::Float => gl.vertex_attrib_4_f32(location, x as f32, y as f32, z as f32, w as f32),
            Scalar::Int => gl.vertex_attrib_4_i32(location, x as i32, y as i32, z as i32, w as i32),
            Scalar::Uint => gl.vertex_attrib_4_u32(location, x as u32, y as u32, z as u32, w as u32),
        }
    }
}

fn mode(primitive: Primitive) -> u32 {
    match primitive {
        Primitive::Points => glow::POINTS,
        Primitive::Lines => glow::LINES,
        Primitive::LineStrip => glow::LINE_STRIP,
        Primitive::LineLoop => glow::LINE_LOOP,
        Primitive::Triangles => glow::TRIANGLES,
        Primitive::TriangleStrip => glow::TRIANGLE_STRIP,
        Primitive::TriangleFan => glow::TRIANGLE_FAN,
        Primitive::LinesAdjacency => glow::LINES_ADJACENCY,
        Primitive::LineStripAdjacency => glow::LINE_STRIP_ADJACENCY,
        Primitive::TrianglesAdjacency => glow::TRIANGLES_ADJACENCY,
        Primitive::TriangleStripAdjacency => glow::TRIANGLE_STRIP_ADJACENCY,
        Primitive::Patches => glow::PATCHES,
    }
}
