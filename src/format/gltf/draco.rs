//! Primitives compressed by Draco.

use anyhow::{Context, Result, anyhow};
use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};

use super::buffers::Data;
use super::schema::{Draco, Primitive};

/// About what the decoder holds for each face while it works.
const BYTES_A_FACE: u64 = 48;

pub struct Decoded<'a> {
    data: &'a Data<'a>,
    ids: &'a Draco,
    mesh: Mesh,
}

impl<'a> Decoded<'a> {
    /// `None` if the primitive is not compressed.
    pub fn of(data: &'a Data, primitive: &'a Primitive) -> Result<Option<Self>> {
        let Some(ids) = &primitive.extensions.draco else { return Ok(None) };
        let left = data.allowance.left();
        let limits = (DecodeLimits::default().with_max_decoded_bytes(left / 2))
            .with_max_faces(left / BYTES_A_FACE)
            .with_max_points(left / BYTES_A_FACE);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(&data.view(ids.buffer_view)?.bytes()?).with_limits(limits), &mut mesh)
            .map_err(|error| anyhow!("its Draco data is corrupt or past the limit ({error}); export it again"))?;
        Ok(Some(Self { data, ids, mesh }))
    }

    pub fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    /// `None` for a point cloud.
    pub fn triangles(&self) -> Result<Option<Vec<u32>>> {
        let faces = self.mesh.faces();
        self.data.allowance.spend(faces.len(), size_of::<[u32; 3]>())?;
        Ok((!faces.is_empty()).then(|| faces.as_flattened().iter().map(|point| point.0).collect()))
    }

    /// `None` if the attribute is stored outside the stream.
    pub fn floats(&self, name: &str, width: usize, normalizer: Option<f32>) -> Result<Option<Vec<f32>>> {
        let Some(&id) = self.ids.attributes.get(name) else { return Ok(None) };
        let attribute =
            self.mesh.attribute_by_unique_id(id).with_context(|| format!("its Draco data has no {name}"))?;
        self.data.allowance.spend(self.vertex_count(), width * size_of::<f32>())?;
        let mut numbers = attribute.read_f32s(self.vertex_count(), width);
        if let Some(most) = normalizer.filter(|_| attribute.data_type().is_integral()) {
            numbers.iter_mut().for_each(|number| *number = (*number / most).max(-1.0));
        }
        Ok(Some(numbers))
    }
}
