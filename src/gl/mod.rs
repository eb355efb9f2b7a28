//! The only place with glow and surfman. Every object is owned, and freed when dropped.
//!
//! Calls need their [`Context`] to be current, which [`Context::enter`] sees to. The `unsafe` blocks
//! here are GL calls on live objects of that context; any that touches our memory says why that is sound.

mod buffer;
mod context;
mod display;
mod driver;
mod egl;
mod framebuffer;
mod image;
mod loop_limit;
mod mesh;
mod object;
mod program;
mod read_back;
mod sampler;
mod state;
mod subroutines;
mod types;
mod uniforms;

pub use buffer::Buffer;
pub use context::{Context, Feature};
pub use display::{Device, Unavailable};
pub use driver::Driver;
pub use framebuffer::{Clear, Framebuffer};
pub use image::{Image, ImageKind};
pub use loop_limit::LOOP_LIMIT;
pub use mesh::{Assembly, InstanceData, MeshBuffer, VertexArray, VertexData, mesh_has};
pub use program::{InputSlot, Program};
pub use read_back::ReadBack;
pub use sampler::Sampler;
pub use uniforms::{UniformKind, UniformSlot};
