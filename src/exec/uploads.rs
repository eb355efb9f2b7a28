//! A plan's meshes, textures, samplers and buffers, as one context holds them.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::gl;
use crate::plan::{Attribute, Binding, Image, MeshId, Plan, Rows, Sampler, Scalar, TextureId};
use crate::world::{Animated, Mesh};

pub struct Uploads {
    pub context: Rc<gl::Context>,
    pub vertices: gl::VertexArray,
    meshes: Vec<UploadedMesh>,
    textures: HashMap<TextureId, gl::Image>,
    mipmapped: HashSet<TextureId>,
    samplers: HashMap<(Sampler, bool), Rc<gl::Sampler>>,
    /// By the address of their numbers, and the kind of number that they became.
    rows: HashMap<(usize, Scalar), Rc<gl::Buffer>>,
    pub buffers: Vec<gl::Buffer>,
}

struct UploadedMesh {
    buffer: gl::MeshBuffer,
    source: Animated<Arc<Mesh>>,
    /// What the buffer holds, and the time that it was asked for.
    shown: (Arc<Mesh>, f64),
}

impl Uploads {
    /// Uploads each mesh with its `wanted` attributes.
    pub fn new(context: &Rc<gl::Context>, plan: &Plan, wanted: &[Vec<Attribute>]) -> Result<Self> {
        let time = plan.timeline.origin;
        let upload = |(source, wanted): (&Animated<Arc<Mesh>>, &Vec<Attribute>)| {
            let mesh = source.at(time);
            let buffer = gl::MeshBuffer::new(context, &mesh, wanted)?;
            Ok(UploadedMesh { buffer, source: source.clone(), shown: (mesh, time) })
        };
        let bindings = plan.passes.iter().flat_map(|pass| pass.bindings());
        let mipmapped = bindings.filter_map(|(_, binding)| match binding.image {
            Image::Texture(id) => binding.sampler.mipmaps.map(|_| id),
            _ => None,
        });
        let buffers = plan.resources.buffers.iter().map(|buffer| gl::Buffer::for_storage(context, buffer.size));
        Ok(Self {
            context: context.clone(),
            vertices: gl::VertexArray::new(context)?,
            meshes: plan.resources.meshes.iter().zip(wanted).map(upload).collect::<Result<_>>()?,
            textures: HashMap::new(),
            mipmapped: mipmapped.collect(),
            samplers: HashMap::new(),
            rows: HashMap::new(),
            buffers: buffers.collect::<Result<_>>()?,
        })
    }

    /// Uploads a binding's texture, if it has one that is new, and returns its sampler.
    pub fn prepare(&mut self, plan: &Plan, binding: &Binding, compares_depth: bool) -> Result<Rc<gl::Sampler>> {
        if let Image::Texture(id) = binding.image
            && let Entry::Vacant(entry) = self.textures.entry(id)
        {
            let texture = &plan.resources.textures[id.0];
            let image = gl::Image::upload(&self.context, texture, self.mipmapped.contains(&id));
            entry.insert(image.with_context(|| format!("cannot upload {}", texture.label))?);
        }
        Ok(match self.samplers.entry((binding.sampler, compares_depth)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                entry.insert(Rc::new(gl::Sampler::new(&self.context, binding.sampler, compares_depth)?)).clone()
            }
        })
    }

    /// Uploads vertex data as numbers of one kind, unless that has been done.
    pub fn rows(&mut self, rows: &Rows, scalar: Scalar) -> Result<Rc<gl::Buffer>> {
        Ok(match self.rows.entry((Arc::as_ptr(&rows.numbers).addr(), scalar)) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => {
                let words: Vec<_> = rows.numbers.iter().map(|&number| scalar.bits(number)).collect();
                entry.insert(Rc::new(gl::Buffer::new(&self.context, bytemuck::cast_slice(&words))?)).clone()
            }
        })
    }

    /// A mesh as it was last posed.
    pub fn mesh(&self, id: MeshId) -> &Mesh {
        &self.meshes[id.0].shown.0
    }

    /// A mesh as it is at `time`, and what draws it.
    pub fn posed(&mut self, id: MeshId, time: f64) -> (&gl::MeshBuffer, &mut gl::VertexArray) {
        let UploadedMesh { buffer, source, shown } = &mut self.meshes[id.0];
        if !source.is_fixed() && shown.1 != time {
            let mesh = source.at(time);
            if !Arc::ptr_eq(&mesh, &shown.0) {
                buffer.fill(&mesh);
            }
            *shown = (mesh, time);
        }
        (buffer, &mut self.vertices)
    }

    pub fn texture(&self, id: TextureId) -> &gl::Image {
        &self.textures[&id]
    }
}
