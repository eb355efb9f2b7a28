//! Applies a draw's fixed-function state.

use glow::HasContext;

use super::Context;
use crate::plan::{Compare, Cull, Equation, Factor, State, StencilOp};

/// What GL promises.
const MAX_CLIP_DISTANCES: u32 = 8;

impl Context {
    /// `mirrored` says that the draw's transform reverses the winding of its faces.
    pub fn apply(&self, state: &State, mirrored: bool) {
        let gl = &self.gl;
        self.switch(glow::DEPTH_TEST, state.depth_test != Compare::Always || state.depth_write);
        self.switch(glow::CULL_FACE, state.cull != Cull::None);
        self.switch(glow::BLEND, state.blend.is_some());
        self.switch(glow::STENCIL_TEST, state.stencil.is_some());
        self.switch(glow::DEPTH_CLAMP, state.depth_clamp);
        for index in 0..MAX_CLIP_DISTANCES {
            self.switch(glow::CLIP_DISTANCE0 + index, index < state.clip_distances);
        }
        for feature in [glow::POLYGON_OFFSET_FILL, glow::POLYGON_OFFSET_LINE] {
            self.switch(feature, state.polygon_offset.is_some());
        }
        unsafe {
            gl.polygon_mode(glow::FRONT_AND_BACK, if state.wireframe { glow::LINE } else { glow::FILL });
            state.polygon_offset.into_iter().for_each(|[factor, units]| gl.polygon_offset(factor, units));
            gl.depth_func(compare(state.depth_test));
            gl.depth_mask(state.depth_write);
            gl.color_mask(state.color_write, state.color_write, state.color_write, state.color_write);
            for later in (1..self.driver().max_color_attachments).filter(|_| state.first_color_only) {
                gl.color_mask_draw_buffer(later, false, false, false, false);
            }
            gl.front_face(if mirrored { glow::CW } else { glow::CCW });
            gl.cull_face(if state.cull == Cull::Front { glow::FRONT } else { glow::BACK });
            if let Some(blend) = state.blend {
                let (color, alpha) = (blend.color.map(factor), blend.alpha.map(factor));
                gl.blend_func_separate(color[0], color[1], alpha[0], alpha[1]);
                gl.blend_equation(equation(blend.equation));
            } else {
                // Even with blending off, a dual-source factor left behind forbids drawing into several colours.
                gl.blend_func(glow::ONE, glow::ZERO);
            }
            for (index, blend) in (0..).zip(state.blends.iter().flatten()) {
                let Some(blend) = blend else {
                    gl.disable_draw_buffer(glow::BLEND, index);
                    continue;
                };
                let (color, alpha) = (blend.color.map(factor), blend.alpha.map(factor));
                gl.enable_draw_buffer(glow::BLEND, index);
                gl.blend_func_separate_draw_buffer(index, color[0], color[1], alpha[0], alpha[1]);
                gl.blend_equation_draw_buffer(index, equation(blend.equation));
            }
            if let Some(stencil) = state.stencil {
                gl.stencil_func(compare(stencil.test), stencil.reference.into(), stencil.read_mask.into());
                gl.stencil_mask(stencil.write_mask.into());
                gl.stencil_op(operation(stencil.on_fail), operation(stencil.on_depth_fail), operation(stencil.on_pass));
            }
        }
    }

    pub(super) fn switch(&self, feature: u32, on: bool) {
        if on { unsafe { self.gl.enable(feature) } } else { unsafe { self.gl.disable(feature) } }
    }
}

fn compare(compare: Compare) -> u32 {
    match compare {
        Compare::Never => glow::NEVER,
        Compare::Less => glow::LESS,
        Compare::Equal => glow::EQUAL,
        Compare::LessEqual => glow::LEQUAL,
        Compare::Greater => glow::GREATER,
        Compare::NotEqual => glow::NOTEQUAL,
        Compare::GreaterEqual => glow::GEQUAL,
        Compare::Always => glow::ALWAYS,
    }
}

fn factor(factor: Factor) -> u32 {
    match factor {
        Factor::Zero => glow::ZERO,
        Factor::One => glow::ONE,
        Factor::SrcColor => glow::SRC_COLOR,
        Factor::OneMinusSrcColor => glow::ONE_MINUS_SRC_COLOR,
        Factor::DstColor => glow::DST_COLOR,
        Factor::OneMinusDstColor => glow::ONE_MINUS_DST_COLOR,
        Factor::SrcAlpha => glow::SRC_ALPHA,
        Factor::OneMinusSrcAlpha => glow::ONE_MINUS_SRC_ALPHA,
        Factor::DstAlpha => glow::DST_ALPHA,
        Factor::OneMinusSrc1Color => glow::ONE_MINUS_SRC1_COLOR,
        Factor::OneMinusDstAlpha => glow::ONE_MINUS_DST_ALPHA,
    }
}

fn equation(equation: Equation) -> u32 {
    match equation {
        Equation::Add => glow::FUNC_ADD,
        Equation::Subtract => glow::FUNC_SUBTRACT,
        Equation::ReverseSubtract => glow::FUNC_REVERSE_SUBTRACT,
        Equation::Min => glow::MIN,
        Equation::Max => glow::MAX,
    }
}

fn operation(operation: StencilOp) -> u32 {
    match operation {
        StencilOp::Keep => glow::KEEP,
        StencilOp::Zero => glow::ZERO,
        StencilOp::Replace => glow::REPLACE,
        StencilOp::Increment => glow::INCR,
        StencilOp::Decrement => glow::DECR,
        StencilOp::Invert => glow::INVERT,
        StencilOp::IncrementWrap => glow::INCR_WRAP,
        StencilOp::DecrementWrap => glow::DECR_WRAP,
    }
}
