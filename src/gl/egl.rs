//! The few EGL calls that surfman does not offer: those that save and restore a host's context.

use std::ffi::c_void;

use libloading::Library;

type Handle = *mut c_void;

pub(super) struct Egl {
    current_display: extern "C" fn() -> Handle,
    current_surface: extern "C" fn(i32) -> Handle,
    current_context: extern "C" fn() -> Handle,
    query_api: extern "C" fn() -> u32,
    bind_api: extern "C" fn(u32) -> u32,
    make_current: unsafe extern "C" fn(Handle, Handle, Handle, Handle) -> u32,
    _library: Library,
}

/// What was current on a thread. Dropping it makes that current again.
pub(super) struct SavedContext {
    egl: &'static Egl,
    api: u32,
    display: Handle,
    surfaces: [Handle; 2],
    context: Handle,
}

impl Egl {
    pub fn load() -> Result<Self, libloading::Error> {
        // SAFETY: libEGL is sound to load, and these are its signatures in the EGL 1.5 specification.
        unsafe {
            let library = Library::new("libEGL.so.1")?;
            Ok(Self {
                current_display: *library.get(b"eglGetCurrentDisplay")?,
                current_surface: *library.get(b"eglGetCurrentSurface")?,
                current_context: *library.get(b"eglGetCurrentContext")?,
                query_api: *library.get(b"eglQueryAPI")?,
                bind_api: *library.get(b"eglBindAPI")?,
                make_current: *library.get(b"eglMakeCurrent")?,
                _library: library,
            })
        }
    }

    pub fn current_context(&self) -> *const c_void {
        (self.current_context)()
    }

    pub fn save(&'static self) -> SavedContext {
        const DRAW_AND_READ: [i32; 2] = [0x3059, 0x305A];
        SavedContext {
            egl: self,
            api: (self.query_api)(),
            display: (self.current_display)(),
            surfaces: DRAW_AND_READ.map(|which| (self.current_surface)(which)),
            context: (self.current_context)(),
        }
    }
}

impl Drop for SavedContext {
    fn drop(&mut self) {
        // With nothing to restore, ours is released, which leaves the thread free for GLX too.
        let display = if self.display.is_null() { (self.egl.current_display)() } else { self.display };
        (self.egl.bind_api)(self.api);
        if !display.is_null() {
            // SAFETY: EGL gave these handles, and checks that they are still valid.
            unsafe { (self.egl.make_current)(display, self.surfaces[0], self.surfaces[1], self.context) };
        }
    }
}
