//! Collects a plan's parts and validates them.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::*;
use crate::diagnostic::{error_at, suggest};
use crate::glsl::{Defines, Shader, Stage, embedded};
use crate::world::Shape;

/// A plan in the making.
#[derive(Debug)]
pub struct Builder {
    size: Size,
    resources: Resources,
    passes: Vec<Pass>,
    shutter: Option<Shutter>,
    shapes: Vec<(Shape, MeshId)>,
    /// The index of each texture and fixed mesh by its address, so that one added twice is uploaded once.
    known: HashMap<usize, usize>,
    full_screen_programs: Vec<ProgramId>,
    blank_rule: Option<BlankRule>,
}

impl Builder {
    /// Starts a plan whose frames have this size.
    pub fn new(size: Size) -> Self {
        let (resources, passes, shapes, known, full_screen_programs) = Default::default();
        Self { size, resources, passes, shutter: None, shapes, known, full_screen_programs, blank_rule: None }
    }

    pub fn size(&self) -> Size {
        self.size
    }

    pub fn add_attachment(&mut self, attachment: Attachment) -> AttachmentId {
        AttachmentId(push(&mut self.resources.attachments, attachment))
    }

    pub fn mark_tone_mapped(&mut self, id: AttachmentId) {
        self.resources.attachments[id.0].is_tone_mapped = true;
    }

    pub fn attachment(&self, id: AttachmentId) -> &Attachment {
        &self.resources.attachments[id.0]
    }

    pub fn size_of(&self, id: AttachmentId) -> Size {
        self.attachment(id).extent.beside(self.size)
    }

    pub fn add_texture(&mut self, texture: impl Into<Arc<Texture>>) -> TextureId {
        let texture = texture.into();
        TextureId(
            *self
                .known
                .entry(Arc::as_ptr(&texture).addr())
                .or_insert_with(|| push(&mut self.resources.textures, texture)),
        )
    }

    /// An animated mesh must keep the same kinds of vertex data at all times.
    pub fn add_mesh(&mut self, mesh: Animated<Arc<Mesh>>) -> MeshId {
        let Animated::Fixed(fixed) = &mesh else { return MeshId(push(&mut self.resources.meshes, mesh)) };
        MeshId(*self.known.entry(Arc::as_ptr(fixed).addr()).or_insert_with(|| push(&mut self.resources.meshes, mesh)))
    }

    pub fn mesh(&self, id: MeshId) -> &Animated<Arc<Mesh>> {
        &self.resources.meshes[id.0]
    }

    pub fn shape(&mut self, shape: Shape) -> MeshId {
        self.shapes.iter().find(|(known, _)| *known == shape).map(|(_, id)| *id).unwrap_or_else(|| {
            let id = self.add_mesh(Arc::new(shape.mesh()).into());
            self.shapes.push((shape, id));
            id
        })
    }

    pub fn add_buffer(&mut self, buffer: Buffer) -> BufferId {
        BufferId(push(&mut self.resources.buffers, buffer))
    }

    pub fn texture(&self, id: TextureId) -> &Texture {
        &self.resources.textures[id.0]
    }

    pub fn add_program(&mut self, program: Program) -> ProgramId {
        ProgramId(push(&mut self.resources.programs, program))
    }

    pub fn program(&self, id: ProgramId) -> &Program {
        &self.resources.programs[id.0]
    }

    /// The vertex stage of full-screen draws. It gives `v_uv`, from 0 to 1 across the viewport.
    pub fn full_screen_vertex_shader() -> Shader {
        Shader::built_in(Stage::Vertex, Defines::default(), embedded!("full_screen.vert"))
    }

    /// A draw that runs `fragment` on every pixel of the viewport.
    pub fn full_screen(&mut self, label: &str, fragment: Shader) -> Draw {
        self.full_screen_by(Program::new(label, Self::full_screen_vertex_shader(), fragment))
    }

    /// The same, by a program with a vertex stage of its own.
    pub fn full_screen_by(&mut self, program: Program) -> Draw {
        let program = self.add_program(program);
        self.full_screen_programs.push(program);
        Draw::new(program, self.shape(Shape::Plane), State::OVERLAY)
    }

    pub fn add_pass(&mut self, pass: Pass) {
        self.passes.push(pass);
    }

    pub fn set_shutter(&mut self, shutter: Shutter) {
        self.shutter = Some(shutter);
    }

    pub fn refuse_blank(&mut self, error: BlankRule) {
        self.blank_rule = Some(error);
    }

    /// Sets the culling of every draw so far that is seen through a camera.
    pub fn override_cull(&mut self, cull: Cull) {
        for draw in self.passes.iter_mut().filter(|pass| pass.camera.is_some()).flat_map(|pass| &mut pass.draws) {
            if !self.full_screen_programs.contains(&draw.program) {
                draw.state.cull = cull;
            }
        }
    }

    /// Gives a value to every uniform of this name in the user's own shaders.
    pub fn override_uniform(&mut self, name: &str, value: &Value) -> Result<()> {
        let programs = &self.resources.programs;
        if !programs.iter().any(|program| program.declares(name)) {
            let known: BTreeSet<_> =
                programs.iter().flat_map(Program::declared_uniforms).map(|found| &*found.name).collect();
            bail!("--set: no shader of this input has a uniform `{name}`; {}", suggest(name, known));
        }
        for draw in self.passes.iter_mut().flat_map(|pass| &mut pass.draws) {
            if programs[draw.program.0].declares(name) {
                draw.uniforms.retain(|uniform| uniform.name != name);
                draw.uniforms.push(Uniform::new(name.to_owned(), value.clone()));
            }
        }
        Ok(())
    }

    pub fn build(mut self, output: Output, timeline: Timeline, tile_size: Option<u32>, record: Record) -> Result<Plan> {
        self.passes.sort_by_key(|pass| pass.phase);
        self.passes.iter().try_for_each(|pass| self.validate(pass))?;
        for program in &self.resources.programs {
            program.check_varyings()?;
        }
        let usage = flow::trace(&self.resources.attachments, &self.passes, self.shutter.is_some())?;
        let Self { size, shutter, .. } = self;
        let (resources, passes, blank_rule) =
            (self.resources.into(), self.passes.into(), self.blank_rule.map(Arc::new));
        Ok(Plan { size, timeline, tile_size, resources, passes, usage, shutter, output, blank_rule, record })
    }

    fn validate(&self, pass: &Pass) -> Result<()> {
        let fault = |message: String| Err(error_at(pass.origin.as_ref(), format!("{}: {message}", pass.label)));
        let Some(first) = pass.target.attachments().next() else {
            if pass.is_compute() {
                return Ok(());
            }
            return fault("its target has no attachments; give it a colour or a depth".to_owned());
        };
        let describe = |id| match self.attachment(id) {
            Attachment { label, samples: 1, .. } => format!("{label} is {}", self.size_of(id)),
            Attachment { label, samples, .. } => format!("{label} is {} with {samples} samples", self.size_of(id)),
        };
        let shape = |id| (self.size_of(id), self.attachment(id).samples);
        if let Some(odd) = pass.target.attachments().find(|&id| shape(id) != shape(first)) {
            let (first, odd) = (describe(first), describe(odd));
            return fault(format!("attachments of different sizes: {first} but {odd}; make them match"));
        }
        let parts = |id| (self.attachment(id).dimension, self.attachment(id).levels);
        if pass.target.attachments().any(|id| parts(id) != parts(first)) {
            return fault("its attachments differ in type, layers or levels; make them match".to_owned());
        }
        let has_stencil = pass.target.depth.is_some_and(|id| self.attachment(id).format.has_stencil());
        if !has_stencil && pass.draws.iter().any(|draw| draw.state.stencil.is_some()) {
            return fault("it uses the stencil test, but its target has no stencil; add `stencil = true`".to_owned());
        }
        Ok(())
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
