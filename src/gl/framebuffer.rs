//! Framebuffer objects.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use glam::{DVec4, Vec4};
use glow::{HasContext, PixelPackData};

use super::object::Owned;
use super::{Context, Image};
use crate::frame::Size;
use crate::plan::{Rect, Scalar, level_size};

/// A complete framebuffer.
pub struct Framebuffer {
    object: Owned<glow::Framebuffer>,
    size: Size,
    /// The kinds of buffer that it has, as `glClear` names them.
    buffers: u32,
    /// What each colour holds.
    scalars: Vec<Scalar>,
}

/// The values to clear to. `None` leaves a buffer as it is.
#[derive(Clone, Copy)]
pub struct Clear<'a> {
    /// By the attachment's index.
    pub color: &'a dyn Fn(usize) -> Option<DVec4>,
    pub depth: Option<f32>,
    pub stencil: Option<u8>,
}

impl Framebuffer {
    /// Colour images are numbered in the order given. There must be at least one image.
    ///
    /// Without a `layer`, it has all of them.
    pub fn new(context: &Rc<Context>, images: &[&Image], level: u32, layer: Option<u32>) -> Result<Self> {
        let (gl, most) = (&context.gl, context.driver().max_color_attachments);
        let size = level_size(images[0].kind.size, level);
        let mut framebuffer = Self { object: Owned::new(context)?, size, buffers: 0, scalars: Vec::new() };
        framebuffer.bind(glow::FRAMEBUFFER);
        let mut colors = Vec::new();
        for image in images {
            let (point, buffers) = if image.kind.format.has_stencil() {
                (glow::DEPTH_STENCIL_ATTACHMENT, glow::DEPTH_BUFFER_BIT | glow::STENCIL_BUFFER_BIT)
            } else if image.kind.format.has_depth() {
                (glow::DEPTH_ATTACHMENT, glow::DEPTH_BUFFER_BIT)
            } else {
                ensure!(colors.len() < most as usize, "the driver allows {most} colour attachments; use fewer");
                framebuffer.scalars.push(image.kind.format.scalar());
                colors.push(glow::COLOR_ATTACHMENT0 + colors.len() as u32);
                (colors[colors.len() - 1], glow::COLOR_BUFFER_BIT)
            };
            image.attach(point, level, layer);
            framebuffer.buffers |= buffers;
        }
        if colors.is_empty() {
            colors.push(glow::NONE);
        }
        let status = unsafe {
            gl.draw_buffers(&colors);
            gl.read_buffer(colors[0]);
            gl.check_framebuffer_status(glow::FRAMEBUFFER)
        };
        if status != glow::FRAMEBUFFER_COMPLETE {
            bail!("the framebuffer is incomplete: {}; try other formats or a smaller size", status_name(status));
        }
        Ok(framebuffer)
    }

    /// Directs draws to `area`, and clears the part of it that is within `scissor`.
    pub fn begin(&self, area: Rect, scissor: Rect, clear: Clear) {
        let gl = self.object.gl();
        let numbers = |rect: Rect| [rect.x, rect.y, rect.size.width, rect.size.height].map(|value| value as i32);
        let ([x, y, width, height], [left, bottom, columns, rows]) = (numbers(area), numbers(scissor));
        self.bind(glow::DRAW_FRAMEBUFFER);
        let mut cleared = 0;
        unsafe {
            gl.viewport(x, y, width, height);
            gl.scissor(left, bottom, columns, rows);
            self.object.context.switch(glow::SCISSOR_TEST, scissor != self.size.into());
            gl.color_mask(true, true, true, true);
            for (index, scalar) in (0..).zip(&self.scalars) {
                let Some(color) = (clear.color)(index as usize) else { continue };
                // SAFETY: a colour has four values.
                match scalar {
                    Scalar::Float => gl.clear_buffer_f32_slice(glow::COLOR, index, &color.as_vec4().to_array()),
                    Scalar::Int => gl.clear_buffer_i32_slice(glow::COLOR, index, &color.as_ivec4().to_array()),
                    Scalar::Uint => gl.clear_buffer_u32_slice(glow::COLOR, index, &color.as_uvec4().to_array()),
                }
            }
            if let Some(depth) = clear.depth {
                gl.depth_mask(true);
                gl.clear_depth_f64(depth.into());
                cleared |= glow::DEPTH_BUFFER_BIT;
            }
            if let Some(stencil) = clear.stencil {
                gl.stencil_mask(0xff);
                gl.clear_stencil(stencil.into());
                cleared |= glow::STENCIL_BUFFER_BIT;
            }
            gl.clear(cleared & self.buffers);
        }
    }

    /// Clears everything to transparent black and the far plane.
    pub fn reset(&self) {
        let whole = self.size.into();
        self.begin(whole, whole, Clear { color: &|_| Some(DVec4::ZERO), depth: Some(1.0), stencil: Some(0) });
    }

    /// Copies its pixels to a framebuffer of the same size and format, resolving any samples.
    pub fn copy_to(&self, other: &Self) {
        let (width, height) = (self.size.width as i32, self.size.height as i32);
        self.bind(glow::READ_FRAMEBUFFER);
        other.bind(glow::DRAW_FRAMEBUFFER);
        self.object.context.switch(glow::SCISSOR_TEST, false);
        let gl = self.object.gl();
        unsafe { gl.blit_framebuffer(0, 0, width, height, 0, 0, width, height, self.buffers, glow::NEAREST) };
    }

    /// Replaces `pixels` with those of its first colour, bottom row first.
    pub fn read_floats(&self, pixels: &mut Vec<Vec4>) {
        pixels.resize(self.size.pixels() as usize, Vec4::ZERO);
        let (width, height) = (self.size.width as i32, self.size.height as i32);
        let bytes = PixelPackData::Slice(Some(bytemuck::cast_slice_mut(pixels)));
        self.bind(glow::READ_FRAMEBUFFER);
        // SAFETY: there is room for four floats of each pixel.
        unsafe { self.object.gl().read_pixels(0, 0, width, height, glow::RGBA, glow::FLOAT, bytes) };
    }

    pub(super) fn bind(&self, point: u32) {
        unsafe { self.object.gl().bind_framebuffer(point, Some(self.object.name)) };
    }
}

fn status_name(status: u32) -> String {
    let name = match status {
        glow::FRAMEBUFFER_UNDEFINED => "UNDEFINED",
        glow::FRAMEBUFFER_UNSUPPORTED => "UNSUPPORTED",
        glow::FRAMEBUFFER_INCOMPLETE_ATTACHMENT => "INCOMPLETE_ATTACHMENT",
        glow::FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT => "INCOMPLETE_MISSING_ATTACHMENT",
        glow::FRAMEBUFFER_INCOMPLETE_DRAW_BUFFER => "INCOMPLETE_DRAW_BUFFER",
        glow::FRAMEBUFFER_INCOMPLETE_READ_BUFFER => "INCOMPLETE_READ_BUFFER",
        glow::FRAMEBUFFER_INCOMPLETE_MULTISAMPLE => "INCOMPLETE_MULTISAMPLE",
        glow::FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS => "INCOMPLETE_LAYER_TARGETS",
        other => return format!("status {other:#06x}"),
    };
    format!("GL_FRAMEBUFFER_{name}")
}
