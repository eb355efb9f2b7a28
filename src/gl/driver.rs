//! What the driver is, and what it allows.

use glow::HasContext;

use super::{Device, Unavailable};

/// The GL implementation behind a renderer.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Driver {
    /// `GL_VENDOR`.
    pub vendor: String,
    /// `GL_RENDERER`, which names the GPU or the software rasteriser.
    pub renderer: String,
    /// `GL_VERSION`.
    pub version: String,
    /// `GL_SHADING_LANGUAGE_VERSION`.
    pub glsl_version: String,
    /// The longest side of a texture.
    pub max_texture_size: u32,
    /// The longest side of anything that is drawn into.
    pub max_target_size: u32,
    /// The most samples in a pixel of a multisampled target.
    pub max_samples: u32,
    /// The most colours that one pass can draw.
    pub max_color_attachments: u32,
    /// The most textures that one shader can sample.
    pub max_texture_units: u32,
    /// Whether pixels are read without a pack buffer, which on the CPU would only add a copy.
    pub(crate) reads_directly: bool,
}

impl Driver {
    pub(super) fn query(gl: &glow::Context) -> Self {
        let text = |name| unsafe { gl.get_parameter_string(name) };
        let number = |name| unsafe { gl.get_parameter_i32(name) }.unsigned_abs();
        let mut viewport = [0; 2];
        // SAFETY: this parameter has two values.
        unsafe { gl.get_parameter_i32_slice(glow::MAX_VIEWPORT_DIMS, &mut viewport) };
        let max_texture_size = number(glow::MAX_TEXTURE_SIZE);
        let max_viewport = viewport[0].min(viewport[1]).unsigned_abs();
        let renderer = text(glow::RENDERER);
        Self {
            reads_directly: is_software(&renderer) && gl.supported_extensions().contains("GL_MESA_pack_invert"),
            vendor: text(glow::VENDOR),
            renderer,
            version: text(glow::VERSION),
            glsl_version: text(glow::SHADING_LANGUAGE_VERSION),
            max_texture_size,
            max_target_size: number(glow::MAX_RENDERBUFFER_SIZE).min(max_texture_size).min(max_viewport),
            max_samples: number(glow::MAX_SAMPLES).max(1),
            max_color_attachments: number(glow::MAX_COLOR_ATTACHMENTS).min(number(glow::MAX_DRAW_BUFFERS)),
            max_texture_units: number(glow::MAX_TEXTURE_IMAGE_UNITS),
        }
    }

    /// Its renderer and version, as goldens and reports record it.
    pub(crate) fn description(&self) -> String {
        format!("{}, OpenGL {}", self.renderer, self.version)
    }

    /// Whether it draws on the CPU.
    pub fn is_software(&self) -> bool {
        is_software(&self.renderer)
    }

    pub(super) fn require(&self, device: Device) -> Result<(), Unavailable> {
        let renderer = &self.renderer;
        match (device, self.is_software()) {
            (Device::Gpu, true) => Err(Unavailable(format!(
                "no GPU was found, only {renderer}; use --device auto, or install the GPU's EGL driver \
                 (`libegl-nvidia0` or `libegl-mesa0`). For NVIDIA, a container also needs `graphics` in \
                 NVIDIA_DRIVER_CAPABILITIES, and the vendor file /usr/share/glvnd/egl_vendor.d/10_nvidia.json"
            ))),
            (Device::Cpu, false) => {
                Err(Unavailable::without_driver(format!("there is no CPU driver, only {renderer}")))
            }
            _ => Ok(()),
        }
    }
}

fn is_software(renderer: &str) -> bool {
    let renderer = renderer.to_lowercase();
    ["llvmpipe", "softpipe", "swrast", "swiftshader", "software"].iter().any(|name| renderer.contains(name))
}
