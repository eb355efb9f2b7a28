//! A scene's depth, stencil, blend and cull keys.

use schemars::JsonSchema;
use serde::Deserialize;

use super::syntax::Style;
use crate::input::either::{Either, OrTable};
use crate::plan::{Blend, Compare, Equation, Factor, State, Stencil, StencilOp};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StencilSpec {
    /// How `value` must compare with what is stored: always, by default.
    test: Option<Compare>,
    /// The reference value: 1 by default.
    value: Option<u8>,
    read_mask: Option<u8>,
    write_mask: Option<u8>,
    /// What happens when the stencil test fails.
    #[serde(default)]
    fail: StencilOp,
    /// What happens when only the depth test fails.
    #[serde(default)]
    depth_fail: StencilOp,
    /// What happens when both tests pass.
    #[serde(default)]
    pass: StencilOp,
}

pub type BlendSpec = OrTable<BlendName, BlendTable>;

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BlendName {
    /// Replaces what is there.
    None,
    /// Lays colour with straight alpha over what is there.
    Alpha,
    /// Lays premultiplied colour over what is there.
    Premultiplied,
    Add,
    Multiply,
    Screen,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlendTable {
    src: Factor,
    dst: Factor,
    src_alpha: Option<Factor>,
    dst_alpha: Option<Factor>,
    #[serde(default)]
    equation: Equation,
}

/// `state` with the keys that `style` sets. The built-in shader is `premultiplied`; a user's is taken as straight.
pub fn restyled(state: State, style: &Style, premultiplied: bool) -> State {
    let depth_test = style.depth_test.map(|test| match *test {
        Either::Usual(compare) => compare,
        Either::Other(true) => Compare::Less,
        Either::Other(false) => Compare::Always,
    });
    // As in GL, switching the test off stops depth being written too.
    let switched = style.depth_test.map(|test| !matches!(test, Either::Other(false)));
    let (blend, blends) = match style.blend.map(|blend| blend.as_slice()) {
        None => (state.blend, state.blends),
        Some([all]) => (lower_blend(all, premultiplied), None),
        Some(each) => {
            let blends = std::array::from_fn(|index| lower_blend(each.get(index)?, premultiplied));
            (blends[0], Some(blends))
        }
    };
    State {
        depth_test: depth_test.unwrap_or(state.depth_test),
        depth_write: style.depth_write.or(switched).unwrap_or(state.depth_write),
        color_write: style.color_write.unwrap_or(state.color_write),
        stencil: style.stencil.map_or(state.stencil, |stencil| match stencil {
            Either::Usual(spec) => Some(spec.lower()),
            Either::Other(on) => state.stencil.filter(|_| *on),
        }),
        blend,
        blends,
        polygon_offset: style.polygon_offset.or(state.polygon_offset),
        depth_clamp: style.depth_clamp.unwrap_or(state.depth_clamp),
        wireframe: style.wireframe.unwrap_or(state.wireframe),
        cull: style.cull.unwrap_or(state.cull),
        ..state
    }
}

impl StencilSpec {
    fn lower(&self) -> Stencil {
        Stencil {
            test: self.test.unwrap_or(Compare::Always),
            reference: self.value.unwrap_or(1),
            read_mask: self.read_mask.unwrap_or(u8::MAX),
            write_mask: self.write_mask.unwrap_or(u8::MAX),
            on_fail: self.fail,
            on_depth_fail: self.depth_fail,
            on_pass: self.pass,
        }
    }
}

fn lower_blend(spec: &BlendSpec, premultiplied: bool) -> Option<Blend> {
    let colored = |color| Blend { color, ..Blend::OVER };
    Some(match *spec {
        Either::Usual(BlendName::None) => return None,
        Either::Usual(BlendName::Alpha) if !premultiplied => colored([Factor::SrcAlpha, Factor::OneMinusSrcAlpha]),
        Either::Usual(BlendName::Alpha | BlendName::Premultiplied) => Blend::OVER,
        Either::Usual(BlendName::Add) => Blend::ADD,
        Either::Usual(BlendName::Multiply) => colored([Factor::DstColor, Factor::OneMinusSrcAlpha]),
        Either::Usual(BlendName::Screen) => colored([Factor::One, Factor::OneMinusSrcColor]),
        Either::Other(BlendTable { src, dst, src_alpha, dst_alpha, equation }) => {
            Blend { color: [src, dst], alpha: [src_alpha.unwrap_or(src), dst_alpha.unwrap_or(dst)], equation }
        }
    })
}
