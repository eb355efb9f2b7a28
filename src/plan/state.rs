//! The fixed-function state of a draw.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Compare {
    Never,
    Less,
    Equal,
    #[serde(alias = "lequal")]
    LessEqual,
    Greater,
    #[serde(alias = "notequal")]
    NotEqual,
    #[serde(alias = "gequal")]
    GreaterEqual,
    Always,
}

/// Which faces are not drawn. A mirroring transform does not turn a face around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Cull {
    /// Draw every face.
    #[default]
    None,
    /// Leave out faces that point away from the camera.
    Back,
    /// Leave out faces that point at the camera.
    Front,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    Zero,
    One,
    SrcColor,
    OneMinusSrcColor,
    DstColor,
    OneMinusDstColor,
    SrcAlpha,
    OneMinusSrcAlpha,
    DstAlpha,
    OneMinusDstAlpha,
    /// Of the fragment shader's second colour, `layout(location = 0, index = 1)`.
    OneMinusSrc1Color,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Equation {
    #[default]
    Add,
    Subtract,
    ReverseSubtract,
    Min,
    Max,
}

/// How a draw's colour joins what is there. Each pair is the source's factor and the destination's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blend {
    pub color: [Factor; 2],
    pub alpha: [Factor; 2],
    pub equation: Equation,
}

impl Blend {
    /// Premultiplied colour over what is there.
    pub const OVER: Self = Self::with(Factor::One, Factor::OneMinusSrcAlpha);
    pub const ADD: Self = Self::with(Factor::One, Factor::One);

    pub const fn with(source: Factor, destination: Factor) -> Self {
        Self { color: [source, destination], alpha: [source, destination], equation: Equation::Add }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StencilOp {
    #[default]
    Keep,
    Zero,
    Replace,
    Increment,
    Decrement,
    Invert,
    IncrementWrap,
    DecrementWrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stencil {
    pub test: Compare,
    pub reference: u8,
    pub read_mask: u8,
    pub write_mask: u8,
    pub on_fail: StencilOp,
    pub on_depth_fail: StencilOp,
    pub on_pass: StencilOp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    pub depth_test: Compare,
    pub depth_write: bool,
    pub color_write: bool,
    /// Leaves later colour attachments alone, which GL does not promise for a shader with one output.
    pub first_color_only: bool,
    pub stencil: Option<Stencil>,
    pub blend: Option<Blend>,
    /// Replaces `blend` with one for each of the colour attachments that GL promises.
    pub blends: Option<[Option<Blend>; 8]>,
    pub cull: Cull,
    /// The factor and the units of `glPolygonOffset`.
    pub polygon_offset: Option<[f32; 2]>,
    /// Whether depth is clamped at the near and far planes, which otherwise clip.
    pub depth_clamp: bool,
    pub wireframe: bool,
    /// How many of `gl_ClipDistance` clip.
    pub clip_distances: u32,
}

impl State {
    /// For geometry: nearer surfaces hide farther ones.
    pub const SOLID: Self = Self { depth_test: Compare::Less, depth_write: true, ..Self::OVERLAY };
    /// For full-screen draws: depth plays no part.
    pub const OVERLAY: Self = Self {
        depth_test: Compare::Always,
        depth_write: false,
        color_write: true,
        first_color_only: false,
        stencil: None,
        blend: None,
        blends: None,
        cull: Cull::None,
        polygon_offset: None,
        depth_clamp: false,
        wireframe: false,
        clip_distances: 0,
    };
}
