//! The one step that turns a picture into a frame's pixels: tone, colour space and straight alpha.

use glam::{Vec3, Vec4};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Body, Picture};
use crate::color::srgb_to_linear;
use crate::frame::Precision;
use crate::glsl::{Defines, embedded};
use crate::plan::{Attachment, Builder, Extent, Format, Output, Uniform};

/// How light above 1 is brought into range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Tonemap {
    /// Khronos PBR Neutral, which keeps colours true.
    Neutral,
    /// The ACES fit of three.js.
    Aces,
    /// Clipping.
    None,
}

impl Tonemap {
    /// Defines `TONEMAP` as its function in `shaders/effect/tonemap.glsl`.
    pub(super) fn define(self, defines: Defines) -> Defines {
        defines.flag("TONEMAP tonemap_neutral", self == Self::Neutral).flag("TONEMAP tonemap_aces", self == Self::Aces)
    }
}

pub fn add(
    builder: &mut Builder,
    picture: &Picture,
    tonemap: Tonemap,
    backdrop: Option<Vec3>,
    precision: Precision,
) -> Output {
    let (source, format) = (builder.attachment(picture.color), Format::from(precision));
    let read_as = if source.format == Format::Rgb8 { Format::Rgba8 } else { source.format };
    let has_right_form = (source.extent, read_as, picture.linear) == (Extent::OUTPUT, format, format.is_linear());
    let copy_of = (has_right_form && picture.opaque && tonemap == Tonemap::None).then_some(picture.color);
    let defines = tonemap
        .define(Defines::default())
        .flag("BACKDROP", backdrop.is_some())
        .flag("QUICK_INPUT", format == Format::Rgba8 && !source.format.is_linear())
        .flag("QUICK_OUTPUT", format == Format::Rgba8)
        .flag("LINEAR_OUTPUT", format.is_linear());
    let source = embedded!("effect/tonemap.glsl", "effect/present.frag");
    let uniforms = vec![Uniform::new("u_backdrop", backdrop.unwrap_or_default().map(srgb_to_linear))];
    let attachment = builder.add_attachment(Attachment::new("the frame", Extent::OUTPUT, format));
    picture.resolve(builder, "present", attachment, Body { defines, source, uniforms });
    let stored = |color: Vec3| if format.is_linear() { color.map(srgb_to_linear) } else { color };
    let empty = backdrop.map_or(Vec4::ZERO, |color| stored(color).extend(1.0));
    let coverage = picture.depth.as_ref().and_then(|depth| depth.coverage).map(|mask| (mask, empty));
    Output { attachment, precision, opaque: picture.opaque || backdrop.is_some(), copy_of, coverage }
}
