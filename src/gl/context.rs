//! A surfaceless GL context.

use std::ffi::c_void;
use std::rc::Rc;

use anyhow::{Result, bail};
use glow::HasContext;
use surfman::mesa_surfaceless::context;

use super::display::{Display, SavedContext};
use super::{Device, Driver, Unavailable};

/// A GL 3.3 core context, or a later one. It stays on the thread that made it.
pub struct Context {
    pub(super) gl: glow::Context,
    display: &'static Display,
    native: context::Context,
    handle: *const c_void,
    driver: Driver,
}

/// Keeps a context current. Dropping it gives the thread back the one that it had.
#[must_use]
pub struct Entered {
    _saved: Option<SavedContext>,
}

impl Context {
    pub fn new(device: Device) -> Result<Rc<Self>> {
        let display = Display::get(device)?;
        let _saved = display.egl.save();
        let native = display.device.create_context(&display.descriptor, None).map_err(|error| {
            Unavailable::without_driver(format!("the driver gives no OpenGL 3.3 core context ({error:?})"))
        })?;
        // SAFETY: the new context is current, and the addresses are its own.
        let gl = unsafe { glow::Context::from_loader_function(|name| display.device.get_proc_address(&native, name)) };
        unsafe {
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.disable(glow::DITHER);
            for feature in [glow::FRAMEBUFFER_SRGB, glow::TEXTURE_CUBE_MAP_SEAMLESS, glow::PROGRAM_POINT_SIZE] {
                gl.enable(feature);
            }
        }
        let context = Self { driver: Driver::query(&gl), gl, display, native, handle: display.egl.current_context() };
        context.driver.require(device)?;
        Ok(Rc::new(context))
    }

    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    pub fn enter(&self) -> Result<Entered> {
        if self.display.egl.current_context() == self.handle {
            return Ok(Entered { _saved: None });
        }
        let saved = self.display.egl.save();
        let made = self.display.device.make_context_current(&self.native);
        made.map_err(|error| Unavailable(format!("the context cannot be made current ({error:?})")))?;
        Ok(Entered { _saved: Some(saved) })
    }

    /// Waits until everything that was issued is drawn.
    pub fn wait(&self) {
        unsafe { self.gl.finish() };
    }

    /// Has the driver begin on what it has been given.
    pub fn flush(&self) {
        unsafe { self.gl.flush() };
    }

    /// Fails if any GL call has since the last check.
    pub fn check(&self, doing: &str) -> Result<()> {
        match unsafe { self.gl.get_error() } {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => bail!("the driver ran out of memory while {doing}; try a smaller size"),
            glow::CONTEXT_LOST => bail!(Unavailable(format!("the context was lost while {doing}"))),
            code => bail!("the driver reported error {code:#06x} while {doing}"),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Destroying a context releases whichever one is current, the host's too.
        let _saved = (self.display.egl.current_context() != self.handle).then(|| self.display.egl.save());
        _ = self.display.device.destroy_context(&mut self.native);
    }
}
