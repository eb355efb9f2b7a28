//! Passes and their draws.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat4, DVec4, Vec3, Vec4};

use super::{
    Access, AttachmentId, Attribute, Binding, Kernel, MeshId, Primitive, ProgramId, Source, State, Uniform,
    VertexInput, VertexSource,
};
use crate::diagnostic::Location;
use crate::frame::Size;
use crate::world::{Animated, Camera, Shape};

/// When a pass runs. Phases run in this order, and passes within one in the order added.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Before the first frame, at the time of frame 0.
    Once,
    /// Once a frame, before its samples.
    Frame,
    /// Once a shutter sample, which is once a frame without motion blur.
    Sample,
}

/// The attachments of a framebuffer.
#[derive(Clone, Debug, Default)]
pub struct Target {
    pub color: Vec<AttachmentId>,
    /// Depth, or depth and stencil.
    pub depth: Option<AttachmentId>,
}

impl Target {
    /// Whether `id` is one of its attachments.
    pub fn holds(&self, id: AttachmentId) -> bool {
        self.attachments().any(|attached| attached == id)
    }

    pub fn attachments(&self) -> impl Iterator<Item = AttachmentId> {
        self.color.iter().copied().chain(self.depth)
    }
}

impl From<AttachmentId> for Target {
    fn from(color: AttachmentId) -> Self {
        Self { color: vec![color], depth: None }
    }
}

/// What a pass starts from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load<T> {
    Clear(T),
    /// What is there. For an attachment's first pass in a frame, that is the previous frame.
    Keep,
    /// Anything: the pass writes every pixel.
    Discard,
}

impl<T> Load<T> {
    pub fn cleared(self) -> Option<T> {
        match self {
            Self::Clear(value) => Some(value),
            Self::Keep | Self::Discard => None,
        }
    }
}

/// Pixels, counted from the lower left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub size: Size,
}

impl Rect {
    /// What it shares with `other`, if anything.
    pub fn within(self, other: Self) -> Option<Self> {
        let (x, y) = (self.x.max(other.x), self.y.max(other.y));
        let right = (self.x + self.size.width).min(other.x + other.size.width);
        let top = (self.y + self.size.height).min(other.y + other.size.height);
        (right > x && top > y).then(|| Self { x, y, size: Size::new(right - x, top - y) })
    }

    /// At most `count` of its rows, after the first `skipped` from the top.
    pub fn rows_from_top(self, skipped: u32, count: u32) -> Self {
        let below = self.size.height - skipped;
        let size = Size::new(self.size.width, count.min(below));
        Self { y: self.y + below - size.height, size, ..self }
    }
}

impl From<Size> for Rect {
    fn from(size: Size) -> Self {
        Self { x: 0, y: 0, size }
    }
}

#[derive(Clone, Debug)]
pub struct Pass {
    pub label: String,
    pub phase: Phase,
    pub target: Target,
    /// The mip level that is drawn.
    pub level: u32,
    /// The face, layer or slice that is drawn. Without one, all are cleared and a geometry shader picks among them.
    pub layer: Option<u32>,
    pub color: Load<Vec4>,
    /// If there are any, they replace `color` with one for each colour attachment.
    pub colors: Vec<Load<DVec4>>,
    pub depth: Load<f32>,
    pub stencil: Load<u8>,
    /// The part of the target that is cleared and drawn: all of it by default.
    pub viewport: Option<Rect>,
    /// The part of the viewport that can change.
    pub scissor: Option<Rect>,
    /// Without one, the view and projection are the identity.
    pub camera: Option<Animated<Camera>>,
    pub draws: Vec<Draw>,
    pub kernel: Option<Kernel>,
    /// Whether it runs for the frames that are only replayed on the way to a later one.
    pub is_replayed: bool,
    pub origin: Option<Location>,
}

impl Pass {
    /// A pass that runs for each sample, and clears its target to transparent black and the far plane.
    pub fn new(label: impl Into<String>, target: impl Into<Target>) -> Self {
        Self {
            label: label.into(),
            phase: Phase::Sample,
            target: target.into(),
            level: 0,
            layer: None,
            color: Load::Clear(Vec4::ZERO),
            colors: Vec::new(),
            depth: Load::Clear(1.0),
            stencil: Load::Clear(0),
            viewport: None,
            scissor: None,
            camera: None,
            draws: Vec::new(),
            kernel: None,
            is_replayed: true,
            origin: None,
        }
    }

    /// A pass whose one draw writes every pixel.
    pub fn covering(label: impl Into<String>, target: impl Into<Target>, draw: Draw) -> Self {
        Self { color: Load::Discard, draws: vec![draw], ..Self::new(label, target) }
    }

    /// What the colour attachment with this index starts from.
    pub fn color_load(&self, index: usize) -> Load<DVec4> {
        self.colors.get(index).copied().unwrap_or(match self.color {
            Load::Clear(color) => Load::Clear(color.as_dvec4()),
            Load::Keep => Load::Keep,
            Load::Discard => Load::Discard,
        })
    }

    /// Whether it runs a compute shader, and so needs no target.
    pub fn is_compute(&self) -> bool {
        self.draws.iter().any(|draw| draw.work_groups.is_some())
    }

    /// The attachments that its shaders may write as images.
    pub fn stored(&self) -> impl Iterator<Item = AttachmentId> {
        let stores = self.bindings().filter(|(_, binding)| binding.access == Access::Store);
        stores.filter_map(|(_, binding)| binding.image.attachment())
    }

    pub fn writes_buffers(&self) -> bool {
        let mut uniforms = self.draws.iter().flat_map(|draw| &draw.uniforms);
        uniforms.any(|uniform| matches!(uniform.source, Source::Buffer { is_written: true, .. }))
    }

    /// Whether its shaders may write to anything but its target.
    pub fn has_side_effects(&self) -> bool {
        self.stored().next().is_some() || self.writes_buffers()
    }

    /// Every picture that its draws sample, or its kernel reads.
    pub fn bindings(&self) -> impl Iterator<Item = (&Uniform, &Binding)> {
        let inputs = self.kernel.iter().flat_map(|kernel| &kernel.inputs);
        self.draws.iter().flat_map(|draw| &draw.uniforms).chain(inputs).filter_map(|uniform| match &uniform.source {
            Source::Binding(binding) => Some((uniform, binding)),
            _ => None,
        })
    }

    /// Every attachment that its draws sample, from this frame or the one before.
    pub fn sampled(&self) -> impl Iterator<Item = AttachmentId> {
        self.bindings().filter_map(|(_, binding)| binding.image.attachment())
    }
}

/// One mesh at one place in a draw.
#[derive(Clone, Debug)]
pub struct Instance {
    pub mesh: MeshId,
    /// Within the draw's own transform.
    pub transform: Animated<DMat4>,
    /// The point that it is sorted by, in the mesh's space.
    pub centre: Vec3,
    /// The data of [`Attribute::InstanceFactors`](super::Attribute::InstanceFactors).
    pub factors: [[f32; 4]; 2],
}

impl Instance {
    pub fn new(mesh: MeshId, transform: Animated<DMat4>) -> Self {
        Self { mesh, transform, centre: Vec3::ZERO, factors: Default::default() }
    }
}

/// Meshes that are drawn with one program, one state and one set of uniforms.
#[derive(Clone, Debug)]
pub struct Draw {
    pub program: ProgramId,
    /// If the program reads its transform as vertex data, neighbours that share a mesh take one GL call.
    pub instances: Arc<Vec<Instance>>,
    pub transform: Animated<DMat4>,
    pub state: State,
    /// Replaces `state`, where that changes with time.
    pub animated_state: Option<Animated<State>>,
    pub uniforms: Vec<Uniform>,
    /// How many times each instance is drawn, which `gl_InstanceID` counts.
    pub copies: u32,
    /// The instances of a pass's sorted draws come after all others, the farthest first.
    pub is_sorted: bool,
    /// Its mesh, if that is a built-in shape which a built-in shader places by `transform`.
    pub shape: Option<Shape>,
    /// The shader's own names for vertex data, beside the standard ones.
    pub attributes: Vec<VertexInput>,
    /// Replaces its meshes' topology.
    pub primitive: Option<Primitive>,
    /// The vertices of each of [`Primitive::Patches`].
    pub patch_vertices: u32,
    /// How many vertices to draw, for a mesh that has no positions and no indices.
    pub vertices: Option<u32>,
    /// For a compute shader, which has no instances.
    pub work_groups: Option<[u32; 3]>,
}

impl Draw {
    pub fn new(program: ProgramId, mesh: MeshId, state: State) -> Self {
        Self::instanced(program, Arc::new(vec![Instance::new(mesh, DMat4::IDENTITY.into())]), state)
    }

    pub fn instanced(program: ProgramId, instances: Arc<Vec<Instance>>, state: State) -> Self {
        let transform = DMat4::IDENTITY.into();
        Self {
            program,
            instances,
            transform,
            state,
            animated_state: None,
            uniforms: Vec::new(),
            copies: 1,
            is_sorted: false,
            shape: None,
            attributes: Vec::new(),
            primitive: None,
            patch_vertices: 3,
            vertices: None,
            work_groups: None,
        }
    }

    pub fn state_at(&self, time: f64) -> State {
        self.animated_state.as_ref().map_or(self.state, |state| state.at(time))
    }

    /// The same draw, with a name of its shader's own for some of its meshes' data.
    pub fn with_attribute(mut self, name: &str, attribute: Attribute) -> Self {
        self.attributes.push(VertexInput { name: name.into(), source: VertexSource::Mesh(attribute), origin: None });
        self
    }

    /// The same draw with one more uniform.
    pub fn with(mut self, name: impl Into<Cow<'static, str>>, source: impl Into<Source>) -> Self {
        self.uniforms.push(Uniform::new(name, source));
        self
    }
}
