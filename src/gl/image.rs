//! Textures, renderbuffers and samplers.

use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::Vec4;
use glow::{HasContext, PixelUnpackData};

use super::object::Owned;
use super::{Context, Framebuffer};
use crate::frame::Size;
use crate::plan::{self, Filter, Format, Storage};
use crate::world::Wrap;

/// Pixels that the driver holds.
pub struct Image {
    store: Store,
    pub(super) size: Size,
    pub(super) format: Format,
}

enum Store {
    /// With its binding point.
    Texture(Owned<glow::Texture>, u32),
    Renderbuffer(Owned<glow::Renderbuffer>),
}

impl Image {
    /// Something to draw into. Only a renderbuffer can have several samples.
    pub fn blank(context: &Rc<Context>, size: Size, format: Format, storage: Storage, samples: u32) -> Result<Self> {
        let (gl, driver) = (&context.gl, context.driver());
        let (side, most) = (driver.max_target_size, driver.max_samples);
        let rule = "only targets of the output's own size are drawn in tiles";
        ensure!(
            size.longest_side() <= side,
            "{size} is past the driver's limit of {side} a side, and {rule}; make it smaller"
        );
        ensure!(samples <= most, "the driver takes at most {most} samples, not {samples}; use fewer, or --supersample");
        let store = match storage {
            Storage::Texture => {
                let store = Store::bound_texture(context, glow::TEXTURE_2D)?;
                define_level(gl, glow::TEXTURE_2D, 0, size, format, None);
                store
            }
            Storage::Renderbuffer => {
                let renderbuffer = Owned::new(context)?;
                let (width, height) = (size.width as i32, size.height as i32);
                let samples = if samples > 1 { samples as i32 } else { 0 };
                unsafe {
                    gl.bind_renderbuffer(glow::RENDERBUFFER, Some(renderbuffer.name));
                    gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, layout(format).0, width, height);
                }
                Store::Renderbuffer(renderbuffer)
            }
        };
        context.check(&format!("making a {size} target"))?;
        Ok(Self { store, size, format })
    }

    /// Uploads a texture, making its mip levels if `mipmapped` and it brings none.
    pub fn upload(context: &Rc<Context>, texture: &plan::Texture, mipmapped: bool) -> Result<Self> {
        let &plan::Texture { size, format, cube, ref levels, .. } = texture;
        let (gl, side) = (&context.gl, context.driver().max_texture_size);
        ensure!(size.longest_side() <= side, "{size} is past the driver's limit of {side} a side; make it smaller");
        let (kind, first_face, faces) = match cube {
            true => (glow::TEXTURE_CUBE_MAP, glow::TEXTURE_CUBE_MAP_POSITIVE_X, 6),
            false => (glow::TEXTURE_2D, glow::TEXTURE_2D, 1),
        };
        let image = Self { store: Store::bound_texture(context, kind)?, size, format };
        for (level, bytes) in levels.iter().enumerate() {
            let size = Size::new((size.width >> level).max(1), (size.height >> level).max(1));
            for (face, bytes) in (first_face..).zip(bytes.chunks(bytes.len() / faces)) {
                define_level(gl, face, level as i32, size, format, Some(bytes));
            }
        }
        if levels.len() == 1 && mipmapped {
            image.make_mipmaps();
        } else {
            unsafe { gl.tex_parameter_i32(kind, glow::TEXTURE_MAX_LEVEL, levels.len() as i32 - 1) };
        }
        context.check(&format!("uploading a {size} texture"))?;
        Ok(image)
    }

    /// A cube map with this image's format, and its width as a side.
    pub fn blank_cube(&self, context: &Rc<Context>) -> Result<Self> {
        let (size, format) = (Size::square(self.size.width), self.format);
        let store = Store::bound_texture(context, glow::TEXTURE_CUBE_MAP)?;
        (0..6).for_each(|face| {
            define_level(&context.gl, glow::TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, size, format, None)
        });
        context.check(&format!("making a {size} cube map"))?;
        Ok(Self { store, size, format })
    }

    /// Fills a cube map from six squares, one above another.
    pub fn copy_faces(&self, source: &Framebuffer) {
        let Store::Texture(texture, kind) = &self.store else { return };
        let (gl, side) = (texture.gl(), self.size.width as i32);
        source.bind(glow::READ_FRAMEBUFFER);
        unsafe { gl.bind_texture(*kind, Some(texture.name)) };
        for (face, row) in (glow::TEXTURE_CUBE_MAP_POSITIVE_X..).zip(0..6) {
            unsafe { gl.copy_tex_sub_image_2d(face, 0, 0, 0, 0, row * side, side, side) };
        }
    }

    /// Replaces the pixels of a flat texture, bottom row first.
    pub fn write_floats(&self, pixels: &[Vec4]) {
        let Store::Texture(texture, kind) = &self.store else { return };
        assert_eq!(pixels.len() as u64, self.size.pixels());
        let (gl, width, height) = (texture.gl(), self.size.width as i32, self.size.height as i32);
        let bytes = PixelUnpackData::Slice(Some(bytemuck::cast_slice(pixels)));
        // SAFETY: GL reads exactly the length asserted above.
        unsafe {
            gl.bind_texture(*kind, Some(texture.name));
            gl.tex_sub_image_2d(*kind, 0, 0, 0, width, height, glow::RGBA, glow::FLOAT, bytes);
        }
    }

    pub fn make_mipmaps(&self) {
        if let Store::Texture(texture, kind) = &self.store {
            unsafe {
                texture.gl().bind_texture(*kind, Some(texture.name));
                texture.gl().generate_mipmap(*kind);
            }
        }
    }

    pub fn bind(&self, unit: u32, sampler: &Sampler) {
        if let Store::Texture(texture, kind) = &self.store {
            let gl = texture.gl();
            unsafe {
                gl.active_texture(glow::TEXTURE0 + unit);
                gl.bind_texture(*kind, Some(texture.name));
                gl.bind_sampler(unit, Some(sampler.0.name));
            }
        }
    }

    /// Attaches it to the bound framebuffer.
    pub(super) fn attach(&self, point: u32) {
        const BOUND: u32 = glow::FRAMEBUFFER;
        match &self.store {
            Store::Texture(texture, kind) => unsafe {
                texture.gl().framebuffer_texture_2d(BOUND, point, *kind, Some(texture.name), 0);
            },
            Store::Renderbuffer(buffer) => unsafe {
                buffer.gl().framebuffer_renderbuffer(BOUND, point, glow::RENDERBUFFER, Some(buffer.name));
            },
        }
    }
}

impl Store {
    fn bound_texture(context: &Rc<Context>, kind: u32) -> Result<Self> {
        let texture = Owned::new(context)?;
        unsafe {
            context.gl.bind_texture(kind, Some(texture.name));
            // The default expects mip levels, and some drivers then make room for them.
            context.gl.tex_parameter_i32(kind, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        }
        Ok(Self::Texture(texture, kind))
    }
}

fn define_level(gl: &glow::Context, face: u32, level: i32, size: Size, format: Format, bytes: Option<&[u8]>) {
    let (internal, channels, kind) = layout(format);
    assert!(bytes.is_none_or(|bytes| bytes.len() as u64 == size.pixels() * format.bytes_per_pixel()));
    let (width, height, bytes) = (size.width as i32, size.height as i32, PixelUnpackData::Slice(bytes));
    // SAFETY: GL reads exactly the length asserted above, since rows are aligned to 1.
    unsafe { gl.tex_image_2d(face, level, internal as i32, width, height, 0, channels, kind, bytes) };
}

/// GL's internal format, and the channels and type of the same pixels in our memory.
pub(super) fn layout(format: Format) -> (u32, u32, u32) {
    use glow::*;
    match format {
        Format::R8 => (R8, RED, UNSIGNED_BYTE),
        Format::Rg8 => (RG8, RG, UNSIGNED_BYTE),
        Format::Rgba8 => (RGBA8, RGBA, UNSIGNED_BYTE),
        Format::Srgb8 => (SRGB8_ALPHA8, RGBA, UNSIGNED_BYTE),
        Format::Rgba16 => (RGBA16, RGBA, UNSIGNED_SHORT),
        Format::R16f => (R16F, RED, HALF_FLOAT),
        Format::Rg16f => (RG16F, RG, HALF_FLOAT),
        Format::Rgba16f => (RGBA16F, RGBA, HALF_FLOAT),
        Format::R32f => (R32F, RED, FLOAT),
        Format::Rg32f => (RG32F, RG, FLOAT),
        Format::Rgba32f => (RGBA32F, RGBA, FLOAT),
        Format::Depth16 => (DEPTH_COMPONENT16, DEPTH_COMPONENT, UNSIGNED_SHORT),
        Format::Depth24 => (DEPTH_COMPONENT24, DEPTH_COMPONENT, UNSIGNED_INT),
        Format::Depth32f => (DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT),
        Format::Depth24Stencil8 => (DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8),
        Format::Depth32fStencil8 => (DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV),
    }
}

pub struct Sampler(Owned<glow::Sampler>);

impl Sampler {
    pub fn new(context: &Rc<Context>, settings: plan::Sampler, compares_depth: bool) -> Result<Self> {
        let filter = |within, between| match (within, between) {
            (Filter::Nearest, None) => glow::NEAREST,
            (Filter::Linear, None) => glow::LINEAR,
            (Filter::Nearest, Some(Filter::Nearest)) => glow::NEAREST_MIPMAP_NEAREST,
            (Filter::Nearest, Some(Filter::Linear)) => glow::NEAREST_MIPMAP_LINEAR,
            (Filter::Linear, Some(Filter::Nearest)) => glow::LINEAR_MIPMAP_NEAREST,
            (Filter::Linear, Some(Filter::Linear)) => glow::LINEAR_MIPMAP_LINEAR,
        };
        let [across, along] = settings.wrap.map(|wrap| match wrap {
            Wrap::Repeat => glow::REPEAT,
            Wrap::Mirror => glow::MIRRORED_REPEAT,
            Wrap::Clamp => glow::CLAMP_TO_EDGE,
        });
        let sampler = Owned::new(context)?;
        for (parameter, value) in [
            (glow::TEXTURE_MAG_FILTER, filter(settings.magnify, None)),
            (glow::TEXTURE_MIN_FILTER, filter(settings.minify, settings.mipmaps)),
            (glow::TEXTURE_WRAP_S, across),
            (glow::TEXTURE_WRAP_T, along),
            (glow::TEXTURE_COMPARE_MODE, if compares_depth { glow::COMPARE_REF_TO_TEXTURE } else { glow::NONE }),
        ] {
            unsafe { context.gl.sampler_parameter_i32(sampler.name, parameter, value as i32) };
        }
        Ok(Self(sampler))
    }
}
