//! The process's EGL display, and the choice of its driver.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::{env, fmt, fs};

use anyhow::Result;
use surfman::mesa_surfaceless::connection::Connection;
use surfman::mesa_surfaceless::context::ContextDescriptor;
use surfman::mesa_surfaceless::device;
use surfman::{ContextAttributeFlags, ContextAttributes, GLVersion};

use super::Driver;
use super::egl::Egl;
use crate::sync::Mutex;

const INSTALL_MESA: &str = "install Mesa's EGL: `apt install libegl1 libegl-mesa0 libgl1-mesa-dri` on Debian or \
    Ubuntu, `dnf install mesa-libEGL mesa-dri-drivers` on Fedora";
const ALWAYS_SOFTWARE: &str = "LIBGL_ALWAYS_SOFTWARE";
const VENDOR_FILES: &str = "__EGL_VENDOR_LIBRARY_FILENAMES";

/// What draws. A process has one driver, chosen by its first renderer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A GPU if there is one, else the CPU.
    #[default]
    Auto,
    Cpu,
    /// A GPU, or an error.
    Gpu,
}

/// The error when GL is missing or lost, as opposed to a fault in the input or output.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Unavailable(pub(super) String);

impl Unavailable {
    /// `cause`, and the packages that give a working driver.
    pub fn without_driver(cause: impl fmt::Display) -> Self {
        Self(format!("{cause}; {INSTALL_MESA}"))
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenGL is unavailable: {}", self.0)
    }
}

impl std::error::Error for Unavailable {}

pub(super) struct Display {
    pub device: device::Device,
    pub descriptor: ContextDescriptor,
    pub egl: Egl,
    pub seats: Mutex<Seats>,
}

/// Counts the contexts on this display and on the second one: each holds a clone.
#[derive(Default)]
pub(super) struct Seats {
    pub first: Arc<()>,
    pub second: Arc<()>,
    /// That of the first context.
    pub driver: Option<Driver>,
}

impl Display {
    /// The first call decides the device, and the threads of each CPU rasteriser: by default, one for each core.
    pub fn get(device: Device, threads: Option<usize>) -> Result<&'static Self> {
        static DISPLAY: OnceLock<Result<Display, Unavailable>> = OnceLock::new();
        Ok(DISPLAY.get_or_init(|| Self::open(device, threads)).as_ref().map_err(Clone::clone)?)
    }

    fn open(wanted: Device, threads: Option<usize>) -> Result<Self, Unavailable> {
        configure_driver(wanted, threads);
        // surfman would panic without libEGL, so it is loaded here first.
        let egl = Egl::load().map_err(|error| Unavailable::without_driver(format!("cannot load libEGL ({error})")))?;
        let connect = || {
            let connection = Connection::new()?;
            // An adapter rewrites the environment, so take the one that agrees with it.
            let adapter = match env::var_os(ALWAYS_SOFTWARE) {
                Some(_) => connection.create_software_adapter()?,
                None => connection.create_low_power_adapter()?,
            };
            let device = connection.create_device(&adapter)?;
            let attributes = ContextAttributes { version: GLVersion::new(3, 3), flags: ContextAttributeFlags::empty() };
            let descriptor = device.create_context_descriptor(&attributes)?;
            Ok(Self { device, descriptor, egl, seats: Mutex::default() })
        };
        connect().map_err(|error: surfman::Error| {
            Unavailable::without_driver(format!("EGL found no driver that works without a display ({error:?})"))
        })
    }
}

/// The threads that a CPU rasteriser needs to use so many cores. With none, llvmpipe draws on its caller's.
pub fn threads_for_cores(cores: usize) -> usize {
    if cores > 1 { cores } else { 0 }
}

/// Drivers take their settings from the environment alone, and read it as they load.
fn configure_driver(device: Device, threads: Option<usize>) {
    // SAFETY: this runs once, and `Renderer::new` asks that no C code read the environment meanwhile.
    let set = |name: &str, value: &OsStr| unsafe { env::set_var(name, value) };
    let threads = threads.map(|threads| ("LP_NUM_THREADS", threads.to_string()));
    for (name, value) in threads.into_iter().chain([("EGL_LOG_LEVEL", "fatal".into())]) {
        set(name, &env::var_os(name).unwrap_or(value.into()));
    }
    if device == Device::Cpu {
        set(ALWAYS_SOFTWARE, "1".as_ref());
        if let Some(mesa) = mesa_vendor_file() {
            set(VENDOR_FILES, mesa.as_ref());
        }
    }
}

/// Mesa's entry among the installed EGL vendors, since a GPU's would otherwise come first.
fn mesa_vendor_file() -> Option<PathBuf> {
    let listed = |name| env::var_os(name).map(|paths| env::split_paths(&paths).collect::<Vec<_>>());
    let files = listed(VENDOR_FILES).unwrap_or_else(|| {
        let folders = listed("__EGL_VENDOR_LIBRARY_DIRS")
            .unwrap_or_else(|| vec!["/etc/glvnd/egl_vendor.d".into(), "/usr/share/glvnd/egl_vendor.d".into()]);
        folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path()).collect()
    });
    files.into_iter().find(|file| file.file_name().is_some_and(|name| name.to_string_lossy().contains("mesa")))
}
