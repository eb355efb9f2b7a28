//! A surfaceless GL context.

use std::ffi::c_void;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use glow::HasContext;
use surfman::mesa_surfaceless::context;

use super::display::{Display, Seats};
use super::egl::{SavedContext, SecondContext};
use super::{Device, Driver, Unavailable};

/// A GL 3.3 core context, or a later one. It stays on the thread that made it.
pub struct Context {
    pub(super) gl: glow::Context,
    display: &'static Display,
    /// Taken only to be destroyed.
    native: Option<Native>,
    handle: *const c_void,
    driver: Driver,
    _seat: Arc<()>,
}

enum Native {
    First(Box<context::Context>),
    Second(SecondContext),
}

/// Keeps a context current. Dropping it gives the thread back the one that it had.
#[must_use]
pub struct Entered {
    _saved: Option<SavedContext>,
}

impl Context {
    /// If it is the process's first context, each CPU rasteriser gets this many `threads`.
    pub fn new(device: Device, threads: Option<usize>) -> Result<Rc<Self>> {
        let display = Display::get(device, threads)?;
        let _saved = display.egl.save();
        let mut seats = display.seats.lock();
        let context = Self::on_second_display(display, &seats).map_or_else(|| Self::on_first(display, &seats), Ok)?;
        seats.driver.get_or_insert_with(|| context.driver.clone()).require(device)?;
        Ok(context)
    }

    fn on_first(display: &'static Display, seats: &Seats) -> Result<Rc<Self>> {
        let native = display.device.create_context(&display.descriptor, None).map_err(|error| {
            Unavailable::without_driver(format!("the driver gives no OpenGL 3.3 core context ({error:?})"))
        })?;
        Ok(Self::set_up(display, Native::First(native.into()), seats.first.clone()))
    }

    /// `None` unless the driver is on the CPU, and that display's rasteriser has fewer contexts to serve.
    fn on_second_display(display: &'static Display, seats: &Seats) -> Option<Rc<Self>> {
        let is_quieter = Arc::strong_count(&seats.second) < Arc::strong_count(&seats.first);
        let driver = seats.driver.as_ref().filter(|driver| driver.is_software() && is_quieter)?;
        let native = display.egl.second_context().filter(SecondContext::make_current)?;
        let context = Self::set_up(display, Native::Second(native), seats.second.clone());
        // Another driver would draw other pixels.
        (context.driver == *driver).then_some(context)
    }

    /// `native` must be current.
    fn set_up(display: &'static Display, native: Native, seat: Arc<()>) -> Rc<Self> {
        // SAFETY: the addresses are those of the current context.
        let gl = unsafe { glow::Context::from_loader_function_cstr(|name| display.egl.address_of(name)) };
        unsafe {
            gl.pixel_store_i32(glow::PACK_ALIGNMENT, 1);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.disable(glow::DITHER);
            for feature in [glow::FRAMEBUFFER_SRGB, glow::TEXTURE_CUBE_MAP_SEAMLESS, glow::PROGRAM_POINT_SIZE] {
                gl.enable(feature);
            }
        }
        let (driver, handle) = (Driver::query(&gl), display.egl.current_context());
        Rc::new(Self { gl, display, native: Some(native), handle, driver, _seat: seat })
    }

    pub fn driver(&self) -> &Driver {
        &self.driver
    }

    pub fn enter(&self) -> Result<Entered> {
        if self.display.egl.current_context() == self.handle {
            return Ok(Entered { _saved: None });
        }
        let saved = self.display.egl.save();
        let is_current = self.native.as_ref().is_some_and(|native| match native {
            Native::First(native) => self.display.device.make_context_current(native).is_ok(),
            Native::Second(native) => native.make_current(),
        });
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
        if let Some(Native::First(mut native)) = self.native.take() {
            _ = self.display.device.destroy_context(&mut native);
        }
    }
}
