//! Textures and renderbuffers.

use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::Vec4;
use glow::{HasContext, PixelUnpackData};

use super::object::Owned;
use super::{Context, Feature, Sampler};
use crate::frame::Size;
use crate::plan::{self, Dimension, Format, Storage, level_size};

/// Pixels that the driver holds.
pub struct Image {
    store: Store,
    pub kind: ImageKind,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ImageKind {
    pub size: Size,
    pub format: Format,
    pub storage: Storage,
    pub samples: u32,
    pub dimension: Dimension,
    /// Those that it is given. GL can make the rest.
    pub levels: u32,
}

enum Store {
    /// With its binding point.
    Texture(Owned<glow::Texture>, u32),
    Renderbuffer(Owned<glow::Renderbuffer>),
}

impl Image {
    /// Something to draw into. Only a texture can have layers or levels, and then it has one sample.
    pub fn blank(context: &Rc<Context>, kind: ImageKind) -> Result<Self> {
        let (gl, driver, ImageKind { size, format, samples, levels, .. }) = (&context.gl, context.driver(), kind);
        let (side, most) = (driver.max_target_size, driver.max_samples);
        let rule = "only targets of the output's own size are drawn in tiles";
        ensure!(
            size.longest_side() <= side,
            "{size} is past the driver's limit of {side} a side, and {rule}; make it smaller"
        );
        ensure!(samples <= most, "the driver takes at most {most} samples, not {samples}; use fewer, or --supersample");
        let (width, height, internal) = (size.width as i32, size.height as i32, layout(format).0);
        let store = match kind.storage {
            Storage::Texture => {
                let (texture, point) = bound_texture(context, kind)?;
                if levels > 1 {
                    context.require(Feature::Levels)?;
                }
                let (layers, levels, samples) = (kind.dimension.layers(0) as i32, levels as i32, samples as i32);
                match kind.dimension {
                    _ if samples > 1 => unsafe {
                        gl.tex_image_2d_multisample(point, samples, internal as i32, width, height, true);
                    },
                    _ if levels == 1 => define_level(gl, kind, 0, None),
                    // Only immutable storage stays whole while shaders are shown one level of it.
                    Dimension::Flat | Dimension::Cube => unsafe {
                        gl.tex_storage_2d(point, levels, internal, width, height);
                    },
                    _ => unsafe { gl.tex_storage_3d(point, levels, internal, width, height, layers) },
                }
                Store::Texture(texture, point)
            }
            Storage::Renderbuffer => {
                let renderbuffer = Owned::new(context)?;
                let samples = if samples > 1 { samples as i32 } else { 0 };
                unsafe {
                    gl.bind_renderbuffer(glow::RENDERBUFFER, Some(renderbuffer.name));
                    gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, internal, width, height);
                }
                Store::Renderbuffer(renderbuffer)
            }
        };
        context.check(&format!("making a {size} target"))?;
        Ok(Self { store, kind })
    }

    /// Uploads a texture, making its mip levels if `mipmapped` and it brings none.
    pub fn upload(context: &Rc<Context>, texture: &plan::Texture, mipmapped: bool) -> Result<Self> {
        let (&plan::Texture { size, format, dimension, .. }, levels) = (texture, texture.levels.len() as u32);
        let (gl, side) = (&context.gl, context.driver().max_texture_size);
        ensure!(size.longest_side() <= side, "{size} is past the driver's limit of {side} a side; make it smaller");
        let kind = ImageKind { size, format, storage: Storage::Texture, samples: 1, dimension, levels };
        let (object, point) = bound_texture(context, kind)?;
        let image = Self { store: Store::Texture(object, point), kind };
        (0..).zip(&texture.levels).for_each(|(level, bytes)| define_level(gl, kind, level, Some(bytes)));
        if levels == 1 && mipmapped {
            image.make_mipmaps();
        } else {
            unsafe { gl.tex_parameter_i32(point, glow::TEXTURE_MAX_LEVEL, levels as i32 - 1) };
        }
        context.check(&format!("uploading a {size} texture"))?;
        Ok(image)
    }

    /// Replaces the pixels of a flat texture, bottom row first.
    pub fn write_floats(&self, pixels: &[Vec4]) {
        let Store::Texture(texture, kind) = &self.store else { return };
        assert_eq!(pixels.len() as u64, self.kind.size.pixels());
        let (gl, width, height) = (texture.gl(), self.kind.size.width as i32, self.kind.size.height as i32);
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

    /// For a sampler, which sees every mip level or just one.
    pub fn bind(&self, unit: u32, sampler: &Sampler, level: Option<u32>) {
        let Store::Texture(texture, point) = &self.store else { return };
        let gl = texture.gl();
        unsafe {
            gl.active_texture(glow::TEXTURE0 + unit);
            gl.bind_texture(*point, Some(texture.name));
            gl.bind_sampler(unit, Some(sampler.0.name));
            if self.kind.levels > 1 {
                gl.tex_parameter_i32(*point, glow::TEXTURE_BASE_LEVEL, level.unwrap_or(0) as i32);
                gl.tex_parameter_i32(*point, glow::TEXTURE_MAX_LEVEL, level.unwrap_or(self.kind.levels - 1) as i32);
            }
        }
    }

    /// For an image uniform, which sees every layer of one level.
    pub fn bind_image(&self, unit: u32, level: u32) {
        let Store::Texture(texture, point) = &self.store else { return };
        let (gl, format) = (texture.gl(), layout(self.kind.format).0);
        unsafe {
            if self.kind.levels > 1 {
                // GL hides the levels outside the range that a sampler last had. No sampler uses the last unit.
                gl.active_texture(glow::TEXTURE0 + texture.context.limit(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS) - 1);
                gl.bind_texture(*point, Some(texture.name));
                gl.tex_parameter_i32(*point, glow::TEXTURE_BASE_LEVEL, 0);
                gl.tex_parameter_i32(*point, glow::TEXTURE_MAX_LEVEL, self.kind.levels as i32 - 1);
            }
            gl.bind_image_texture(unit, Some(texture.name), level as i32, true, 0, glow::READ_WRITE, format);
        }
    }

    /// Attaches one layer of a level to the bound framebuffer, or all of them.
    pub(super) fn attach(&self, point: u32, level: u32, layer: Option<u32>) {
        const BOUND: u32 = glow::FRAMEBUFFER;
        let (texture, level) = match &self.store {
            Store::Texture(texture, _) => (texture, level as i32),
            Store::Renderbuffer(buffer) => {
                return unsafe {
                    buffer.gl().framebuffer_renderbuffer(BOUND, point, glow::RENDERBUFFER, Some(buffer.name))
                };
            }
        };
        let (gl, name) = (texture.gl(), Some(texture.name));
        unsafe {
            match (self.kind.dimension, layer) {
                (Dimension::Flat, _) | (_, None) => gl.framebuffer_texture(BOUND, point, name, level),
                (Dimension::Cube, Some(face)) => {
                    gl.framebuffer_texture_2d(BOUND, point, FIRST_FACE + face, name, level)
                }
                (_, Some(layer)) => gl.framebuffer_texture_layer(BOUND, point, name, level, layer as i32),
            }
        }
    }
}

const FIRST_FACE: u32 = glow::TEXTURE_CUBE_MAP_POSITIVE_X;

fn binding_point(kind: ImageKind) -> u32 {
    match kind.dimension {
        _ if kind.samples > 1 => glow::TEXTURE_2D_MULTISAMPLE,
        Dimension::Flat => glow::TEXTURE_2D,
        Dimension::Cube => glow::TEXTURE_CUBE_MAP,
        Dimension::Array(_) => glow::TEXTURE_2D_ARRAY,
        Dimension::Volume(_) => glow::TEXTURE_3D,
    }
}

fn bound_texture(context: &Rc<Context>, kind: ImageKind) -> Result<(Owned<glow::Texture>, u32)> {
    let (extent, most) = match kind.dimension {
        Dimension::Array(layers) => (layers, context.limit(glow::MAX_ARRAY_TEXTURE_LAYERS)),
        Dimension::Volume(slices) => (slices.max(kind.size.longest_side()), context.limit(glow::MAX_3D_TEXTURE_SIZE)),
        Dimension::Flat | Dimension::Cube => (1, 1),
    };
    ensure!(extent <= most, "the driver takes at most {most} layers, or pixels along a 3D side; make it smaller");
    let (texture, point) = (Owned::new(context)?, binding_point(kind));
    unsafe {
        context.gl.bind_texture(point, Some(texture.name));
        // The default expects mip levels, and some drivers then make room for them.
        if kind.samples == 1 {
            context.gl.tex_parameter_i32(point, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            context.gl.tex_parameter_i32(point, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
        }
    }
    Ok((texture, point))
}

/// Gives the bound texture every layer of a level.
fn define_level(gl: &glow::Context, kind: ImageKind, level: u32, bytes: Option<&[u8]>) {
    let ((internal, channels, number), point) = (layout(kind.format), binding_point(kind));
    let (size, layers) = (level_size(kind.size, level), kind.dimension.layers(level));
    let length = (size.pixels() * kind.format.bytes_per_pixel()) as usize;
    assert!(bytes.is_none_or(|bytes| bytes.len() == length * layers as usize));
    let [level, internal, width, height] = [level, internal, size.width, size.height].map(|number| number as i32);
    // SAFETY: GL reads exactly the length asserted above, since rows are aligned to 1.
    unsafe {
        if let Dimension::Array(_) | Dimension::Volume(_) = kind.dimension {
            let bytes = PixelUnpackData::Slice(bytes);
            return gl.tex_image_3d(point, level, internal, width, height, layers as i32, 0, channels, number, bytes);
        }
        let first = if kind.dimension == Dimension::Cube { FIRST_FACE } else { point };
        for face in 0..layers {
            let bytes = PixelUnpackData::Slice(bytes.map(|bytes| &bytes[face as usize * length..]));
            gl.tex_image_2d(first + face, level, internal, width, height, 0, channels, number, bytes);
        }
    }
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
        Format::Rgb8 => (RGB8, RGB, UNSIGNED_BYTE),
        Format::R16 => (R16, RED, UNSIGNED_SHORT),
        Format::Rg16 => (RG16, RG, UNSIGNED_SHORT),
        Format::Rgb10a2 => (RGB10_A2, RGBA, UNSIGNED_INT_2_10_10_10_REV),
        Format::Rgb16f => (RGB16F, RGB, HALF_FLOAT),
        Format::Rgb32f => (RGB32F, RGB, FLOAT),
        Format::R11g11b10f => (R11F_G11F_B10F, RGB, UNSIGNED_INT_10F_11F_11F_REV),
        Format::R8ui => (R8UI, RED_INTEGER, UNSIGNED_BYTE),
        Format::Rgba8ui => (RGBA8UI, RGBA_INTEGER, UNSIGNED_BYTE),
        Format::R16ui => (R16UI, RED_INTEGER, UNSIGNED_SHORT),
        Format::Rg16ui => (RG16UI, RG_INTEGER, UNSIGNED_SHORT),
        Format::Rgba16ui => (RGBA16UI, RGBA_INTEGER, UNSIGNED_SHORT),
        Format::R32ui => (R32UI, RED_INTEGER, UNSIGNED_INT),
        Format::Rg32ui => (RG32UI, RG_INTEGER, UNSIGNED_INT),
        Format::Rgba32ui => (RGBA32UI, RGBA_INTEGER, UNSIGNED_INT),
        Format::R8i => (R8I, RED_INTEGER, BYTE),
        Format::R16i => (R16I, RED_INTEGER, SHORT),
        Format::R32i => (R32I, RED_INTEGER, INT),
        Format::Rg32i => (RG32I, RG_INTEGER, INT),
        Format::Rgba32i => (RGBA32I, RGBA_INTEGER, INT),
        Format::Depth16 => (DEPTH_COMPONENT16, DEPTH_COMPONENT, UNSIGNED_SHORT),
        Format::Depth24 => (DEPTH_COMPONENT24, DEPTH_COMPONENT, UNSIGNED_INT),
        Format::Depth32f => (DEPTH_COMPONENT32F, DEPTH_COMPONENT, FLOAT),
        Format::Depth24Stencil8 => (DEPTH24_STENCIL8, DEPTH_STENCIL, UNSIGNED_INT_24_8),
        Format::Depth32fStencil8 => (DEPTH32F_STENCIL8, DEPTH_STENCIL, FLOAT_32_UNSIGNED_INT_24_8_REV),
    }
}
