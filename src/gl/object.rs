//! Ownership of GL objects.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use glow::HasContext;

use super::Context;

/// The name of one kind of GL object.
pub(super) trait Name: Copy {
    fn create(gl: &glow::Context) -> Result<Self, String>;
    fn delete(self, gl: &glow::Context);
}

macro_rules! names {
    ($($kind:ident: $create:ident, $delete:ident;)+) => {$(
        impl Name for glow::$kind {
            fn create(gl: &glow::Context) -> Result<Self, String> {
                unsafe { gl.$create() }
            }

            fn delete(self, gl: &glow::Context) {
                unsafe { gl.$delete(self) }
            }
        }
    )+};
}

names! {
    NativeBuffer: create_buffer, delete_buffer;
    NativeFramebuffer: create_framebuffer, delete_framebuffer;
    NativeProgram: create_program, delete_program;
    NativeRenderbuffer: create_renderbuffer, delete_renderbuffer;
    NativeSampler: create_sampler, delete_sampler;
    NativeTexture: create_texture, delete_texture;
    NativeVertexArray: create_vertex_array, delete_vertex_array;
}

/// A GL object that keeps its context alive, and is deleted in that context whichever one is current.
pub(super) struct Owned<N: Name> {
    pub name: N,
    pub context: Rc<Context>,
}

impl<N: Name> Owned<N> {
    pub fn new(context: &Rc<Context>) -> Result<Self> {
        let name = N::create(&context.gl).map_err(|cause| anyhow!("the driver cannot make an object: {cause}"))?;
        Ok(Self { name, context: context.clone() })
    }

    pub fn gl(&self) -> &glow::Context {
        &self.context.gl
    }
}

impl<N: Name> Drop for Owned<N> {
    fn drop(&mut self) {
        if let Ok(_entered) = self.context.enter() {
            self.name.delete(self.gl());
        }
    }
}
