//! Finer anti-aliasing than the samples give, at the pixels where depth jumps.

use crate::glsl::{Defines, Listing, embedded};
use crate::plan::{AttachmentId, Binding, Compare, Draw, Load, Pass, State, Stencil, StencilOp, Target, Uniform};

/// How many pixels a silhouette is followed for. One that leans less than a sample in twice this has flat stretches.
const REACH: u32 = 32;

/// Where a picture's silhouettes are.
#[derive(Clone, Copy, Debug)]
pub struct Silhouettes {
    /// Of the output's size. A silhouette's pixels have a depth above a half, and a stencil of zero.
    pub mask: AttachmentId,
    pub relief: Relief,
}

/// The depths that `shaders/effect/relief.glsl` reads.
#[derive(Clone, Copy, Debug)]
pub struct Relief {
    pub opaque: AttachmentId,
    /// That of the nearest see-through surfaces.
    pub layer: Option<AttachmentId>,
}

impl Relief {
    pub(super) fn source(self) -> Listing {
        Listing::from(Defines::default().flag("LAYERED", self.layer.is_some())).then(embedded!("effect/relief.glsl"))
    }

    pub(super) fn uniforms(self, reach: u32) -> impl Iterator<Item = Uniform> {
        let depths = [("u_depth", Some(self.opaque)), ("u_layer", self.layer)];
        depths.into_iter().filter_map(move |(name, depth)| Some(Uniform::new(name, Binding::nearby(depth?, reach))))
    }
}

impl Silhouettes {
    /// For the draw that makes the mask: a fragment that fails the depth test has no silhouette.
    pub(super) const MARKING: Stencil = Stencil {
        test: Compare::Always,
        reference: 1,
        read_mask: u8::MAX,
        write_mask: u8::MAX,
        on_fail: StencilOp::Keep,
        on_depth_fail: StencilOp::Replace,
        on_pass: StencilOp::Keep,
    };

    /// What comes before `picture.glsl`, for it to weigh samples by how much of the pixel their side covers.
    pub(super) fn source(self) -> Listing {
        let defines = Defines::default().flag("SILHOUETTE", true).value("REACH", REACH);
        Listing::from(defines).then(self.relief.source()).then(embedded!("effect/silhouette.glsl"))
    }

    /// Adds a `draw` with that source to a pass, at the silhouettes' pixels alone.
    pub(super) fn redraw(self, mut pass: Pass, mut draw: Draw) -> Pass {
        let stencil = Some(Stencil { test: Compare::NotEqual, write_mask: 0, ..Self::MARKING });
        draw.state = State { depth_test: Compare::Less, stencil, ..State::OVERLAY };
        draw.uniforms.extend(self.relief.uniforms(REACH));
        pass.draws.push(draw);
        Pass {
            target: Target { depth: Some(self.mask), ..pass.target },
            depth: Load::Keep,
            stencil: Load::Keep,
            ..pass
        }
    }
}
