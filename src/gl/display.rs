//! The process's EGL display, and the choice of its driver.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, fmt, fs};

use anyhow::Result;
use surfman::mesa_surfaceless::connection::Connection;
use surfman::mesa_surfaceless::context::ContextDescriptor;
use surfman::mesa_surfaceless::device;
use surfman::{ContextAttributeFlags, ContextAttributes, GLVersion};

use super::egl::Egl;

const INSTALL_MESA: &str = "install Mesa's EGL: `apt install libegl1 libegl-mesa0 libgl1-mesa-dri` on Debian or \
    Ubuntu, `dnf install mesa-libEGL mesa-dri-drivers` on Fedora";
const ALWAYS_SOFTWARE: &str = "LIBGL_ALWAYS_SOFTWARE";
const VENDOR_FILES: &str = "__EGL_VENDOR_LIBRARY_FILENAMES";

/// What draws. A process has one driver, which its environment chooses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Device {
    /// A GPU if there is one, else the CPU.
    #[default]
    Auto,
    /// The CPU.
    Cpu,
    /// A GPU, or an error.
    Gpu,
}

impl Device {
    /// The variables that a process must start with to get this device. Drivers read their settings nowhere else.
    pub fn environment(self) -> Vec<(&'static str, OsString)> {
        let mesa = || mesa_vendor_file().map(|file| (VENDOR_FILES, file.into()));
        if self == Self::Cpu { [(ALWAYS_SOFTWARE, "1".into())].into_iter().chain(mesa()).collect() } else { Vec::new() }
    }

    /// Whether it will most likely be a GPU, as far as can be told without loading a driver.
    pub(crate) fn is_likely_a_gpu(self) -> bool {
        let nodes = fs::read_dir("/dev/dri").into_iter().flatten().flatten().map(|entry| entry.path());
        let nodes = nodes.filter(|path| path.to_string_lossy().contains("renderD"));
        let mut nodes = nodes.chain(["/dev/nvidiactl", "/dev/dxg"].map(PathBuf::from));
        let may_use = |node: PathBuf| rustix::fs::access(node, rustix::fs::Access::WRITE_OK).is_ok();
        self == Self::Gpu || self == Self::Auto && env::var_os(ALWAYS_SOFTWARE).is_none() && nodes.any(may_use)
    }
}

/// The error when GL is missing, as opposed to a fault in the input or output.
#[derive(Clone, Debug)]
pub struct Unavailable(pub(super) String);

impl Unavailable {
    /// `cause`, and the packages that give a working driver.
    pub(crate) fn without_driver(cause: impl fmt::Display) -> Self {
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
}

impl Display {
    pub fn get() -> Result<&'static Self> {
        static DISPLAY: OnceLock<Result<Display, Unavailable>> = OnceLock::new();
        Ok(DISPLAY.get_or_init(Self::open).as_ref().map_err(Clone::clone)?)
    }

    fn open() -> Result<Self, Unavailable> {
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
            Ok(Self { device, descriptor, egl })
        };
        connect().map_err(|error: surfman::Error| {
            Unavailable::without_driver(format!("EGL found no driver that works without a display ({error:?})"))
        })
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
