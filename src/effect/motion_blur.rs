//! Motion blur: the mean of the shutter's samples, in linear light.

use super::Picture;
use crate::glsl::{Defines, embedded};
use crate::plan::{Attachment, Blend, Builder, Extent, Format, Load, Pass, Phase, Shutter};

pub fn add(builder: &mut Builder, picture: &Picture, shutter: Shutter) -> Picture {
    builder.set_shutter(shutter);
    let sum = builder.add_attachment(Attachment::new("the shutter's sum", Extent::OUTPUT, Format::Rgba32f));
    builder.add_pass(Pass { phase: Phase::Frame, ..Pass::new("opening the shutter", sum) });
    let mut draw = picture
        .reader(builder, "motion blur", Defines::default(), embedded!("effect/accumulate.frag"))
        .with("u_weight", f64::from(shutter.samples).recip());
    draw.state.blend = Some(Blend::ADD);
    builder.add_pass(Pass { color: Load::Keep, ..Pass::covering("motion blur", sum, draw) });
    picture.processed(sum)
}
