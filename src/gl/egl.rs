//! The few EGL calls that surfman does not offer: saving a host's context, and contexts on a second display.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

type Handle = *mut c_void;

const PLATFORM_SURFACELESS: u32 = 0x31DD;
const OPENGL_API: u32 = 0x30A2;

pub(super) struct Egl {
    current_display: extern "C" fn() -> Handle,
    current_surface: extern "C" fn(i32) -> Handle,
    current_context: extern "C" fn() -> Handle,
    query_api: extern "C" fn() -> u32,
    bind_api: extern "C" fn(u32) -> u32,
    make_current: unsafe extern "C" fn(Handle, Handle, Handle, Handle) -> u32,
    platform_display: unsafe extern "C" fn(u32, Handle, *const isize) -> Handle,
    initialize: unsafe extern "C" fn(Handle, *mut i32, *mut i32) -> u32,
    create_context: unsafe extern "C" fn(Handle, Handle, Handle, *const i32) -> Handle,
    destroy_context: unsafe extern "C" fn(Handle, Handle) -> u32,
    proc_address: unsafe extern "C" fn(*const c_char) -> *const c_void,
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

/// A context on the process's second display. Dropping it destroys it.
///
/// llvmpipe has one rasteriser for each display, and all the contexts of a display take turns at it.
pub(super) struct SecondContext {
    egl: &'static Egl,
    display: Handle,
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
                platform_display: *library.get(b"eglGetPlatformDisplay")?,
                initialize: *library.get(b"eglInitialize")?,
                create_context: *library.get(b"eglCreateContext")?,
                destroy_context: *library.get(b"eglDestroyContext")?,
                proc_address: *library.get(b"eglGetProcAddress")?,
                _library: library,
            })
        }
    }

    pub fn current_context(&self) -> *const c_void {
        (self.current_context)()
    }

    pub fn address_of(&self, function: &CStr) -> *const c_void {
        // SAFETY: the name ends in a nul.
        unsafe { (self.proc_address)(function.as_ptr()) }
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

    /// A GL 3.3 core context with no config and no surface, if the driver gives one.
    pub fn second_context(&'static self) -> Option<SecondContext> {
        const VERSION_3_3: [i32; 5] = [0x3098, 3, 0x30FB, 3, 0x3038];
        (self.bind_api)(OPENGL_API);
        // SAFETY: EGL takes null for each of these, checks its handles, and finds the end of the one list.
        let (display, context) = unsafe {
            // Displays are told apart by their parameters, and surfman passes an empty list where this passes none.
            let display = (self.platform_display)(PLATFORM_SURFACELESS, null_mut(), null());
            (self.initialize)(display, null_mut(), null_mut());
            (display, (self.create_context)(display, null_mut(), null_mut(), VERSION_3_3.as_ptr()))
        };
        (!context.is_null()).then(|| SecondContext { egl: self, display, context })
    }
}

impl SecondContext {
    pub fn make_current(&self) -> bool {
        (self.egl.bind_api)(OPENGL_API);
        // SAFETY: the handles live as long as `self`.
        unsafe { (self.egl.make_current)(self.display, null_mut(), null_mut(), self.context) != 0 }
    }
}

impl Drop for SecondContext {
    fn drop(&mut self) {
        // SAFETY: the handles are ours. EGL frees a context only once it is no longer current.
        unsafe {
            (self.egl.make_current)(self.display, null_mut(), null_mut(), null_mut());
            (self.egl.destroy_context)(self.display, self.context);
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
