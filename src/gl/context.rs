//! A surfaceless GL context.

use std::ffi::c_void;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use glow::HasContext;
use surfman::mesa_surfaceless::context;

use super::display::Display;
use super::egl::SavedContext;
use super::{Device, Driver, Unavailable};
use crate::{Cause, Error};

/// A GL 3.3 core context, or a later one. It stays on the thread that made it.
pub struct Context {
    pub(super) gl: glow::Context,
    display: &'static Display,
    /// Taken only to be destroyed.
    native: Option<context::Context>,
    handle: *const c_void,
    driver: Driver,
}

/// Keeps a context current. Dropping it gives the thread back the one that it had.
#[must_use]
pub struct Entered {
    _saved: Option<SavedContext>,
}

/// What GL 3.3 lacks.
#[derive(Clone, Copy)]
pub enum Feature {
    BlendPerAttachment,
    Tessellation,
    Images,
    Levels,
    Compute,
    StorageBuffers,
    Anisotropy,
}

impl Context {
    pub fn new(device: Device) -> Result<Rc<Self>> {
        let display = Display::get()?;
        let _saved = display.egl.save();
        let native = display.device.create_context(&display.descriptor, None).map_err(|error| {
            Unavailable::without_driver(format!("the driver gives no OpenGL 3.3 core context ({error:?})"))
        })?;
        // SAFETY: the addresses are those of the current context.
        let gl = unsafe { glow::Context::from_loader_function(|name| display.device.get_proc_address(&native, name)) };
        unsafe {
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.disable(glow::DITHER);
            for feature in [glow::FRAMEBUFFER_SRGB, glow::TEXTURE_CUBE_MAP_SEAMLESS, glow::PROGRAM_POINT_SIZE] {
                gl.enable(feature);
            }
        }
        let (driver, handle) = (Driver::query(&gl), display.egl.current_context());
        let context = Self { gl, display, native: Some(native), handle, driver };
        context.driver.require(device)?;
        Ok(Rc::new(context))
    }

    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    /// Fails if the driver lacks `feature`.
    pub fn require(&self, feature: Feature) -> Result<()> {
        let (what, since @ (major, minor), extension) = match feature {
            Feature::BlendPerAttachment => ("a blend for each attachment", (4, 0), "GL_ARB_draw_buffers_blend"),
            Feature::Tessellation => ("tessellation", (4, 0), "GL_ARB_tessellation_shader"),
            Feature::Images => ("images", (4, 2), "GL_ARB_shader_image_load_store"),
            Feature::Levels => ("a target with levels", (4, 2), "GL_ARB_texture_storage"),
            Feature::Compute => ("compute shaders", (4, 3), "GL_ARB_compute_shader"),
            Feature::StorageBuffers => ("storage buffers", (4, 3), "GL_ARB_shader_storage_buffer_object"),
            Feature::Anisotropy => ("anisotropic filtering", (4, 6), "GL_EXT_texture_filter_anisotropic"),
        };
        let (own, renderer) = (self.gl.version(), &self.driver.renderer);
        ensure!(
            (own.major, own.minor) >= since || self.gl.supported_extensions().contains(extension),
            "{renderer} has OpenGL {}.{}, and {major}.{minor} is needed for {what}; use llvmpipe or a newer driver",
            own.major,
            own.minor
        );
        Ok(())
    }

    /// One of the driver's limits.
    pub(super) fn limit(&self, name: u32) -> u32 {
        unsafe { self.gl.get_parameter_i32(name) }.unsigned_abs()
    }

    /// The address of a GL function, for those that glow lacks.
    pub(super) fn function(&self, name: &str) -> Option<*const c_void> {
        Some(self.display.device.get_proc_address(self.native.as_ref()?, name)).filter(|address| !address.is_null())
    }

    /// The fewest bytes that a storage block takes. The driver must have that feature.
    pub(super) fn storage_block_size(&self, program: glow::Program, block: u32) -> usize {
        // glow's wrapper first asks for no values, and so returns none.
        type GetProgramResourceiv = unsafe extern "system" fn(u32, u32, u32, i32, *const u32, i32, *mut i32, *mut i32);
        let mut size = 0;
        if let Some(address) = self.function("glGetProgramResourceiv") {
            let (kind, property) = (glow::SHADER_STORAGE_BLOCK, glow::BUFFER_DATA_SIZE);
            // SAFETY: that is the function's signature, and it writes the one value that is asked for.
            unsafe {
                let query = std::mem::transmute::<*const c_void, GetProgramResourceiv>(address);
                query(program.0.get(), kind, block, 1, &property, 1, std::ptr::null_mut(), &mut size);
            }
        }
        size as usize
    }

    /// Lets later commands see what shaders have written to images and buffers.
    pub fn barrier(&self) {
        unsafe { self.gl.memory_barrier(glow::ALL_BARRIER_BITS) };
    }

    /// Runs the bound compute program.
    pub fn dispatch(&self, [x, y, z]: [u32; 3]) {
        unsafe { self.gl.dispatch_compute(x, y, z) };
    }

    pub fn enter(&self) -> Result<Entered> {
        if self.display.egl.current_context() == self.handle {
            return Ok(Entered { _saved: None });
        }
        let saved = self.display.egl.save();
        let is_current = self.native.as_ref().is_some_and(|it| self.display.device.make_context_current(it).is_ok());
        ensure!(is_current, Unavailable("the context cannot be made current".into()));
        Ok(Entered { _saved: Some(saved) })
    }

    /// Waits until everything that was issued is drawn.
    pub fn wait(&self) {
        unsafe { self.gl.finish() };
    }

    /// Fails if any GL call has since the last check.
    pub fn check(&self, doing: &str) -> Result<()> {
        match unsafe { self.gl.get_error() } {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => bail!(Error::new(
                Cause::Memory,
                format!("the driver ran out of memory while {doing}; try a smaller size")
            )),
            code => bail!("the driver reported error {code:#06x} while {doing}"),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Destroying a context releases whichever one is current, the host's too.
        let _saved = (self.display.egl.current_context() != self.handle).then(|| self.display.egl.save());
        if let Some(mut native) = self.native.take() {
            _ = self.display.device.destroy_context(&mut native);
        }
    }
}
