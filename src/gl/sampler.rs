//! Sampler objects.

use std::rc::Rc;

use anyhow::Result;
use glow::HasContext;

use super::object::Owned;
use super::{Context, Feature};
use crate::plan::{self, Filter};
use crate::world::Wrap;

pub struct Sampler(pub(super) Owned<glow::Sampler>);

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
            _ if settings.border.is_some() => glow::CLAMP_TO_BORDER,
            Wrap::Repeat => glow::REPEAT,
            Wrap::Mirror => glow::MIRRORED_REPEAT,
            Wrap::Clamp => glow::CLAMP_TO_EDGE,
        });
        let sampler = Owned::new(context)?;
        if let Some(border) = settings.border {
            let color = border.map(f32::from_bits);
            // SAFETY: this parameter has four values.
            unsafe { context.gl.sampler_parameter_f32_slice(sampler.name, glow::TEXTURE_BORDER_COLOR, &color) };
        }
        if settings.anisotropy > 1 {
            context.require(Feature::Anisotropy)?;
            let samples = context.limit(glow::MAX_TEXTURE_MAX_ANISOTROPY).min(settings.anisotropy.into());
            unsafe { context.gl.sampler_parameter_f32(sampler.name, glow::TEXTURE_MAX_ANISOTROPY, samples as f32) };
        }
        for (parameter, value) in [
            (glow::TEXTURE_MAG_FILTER, filter(settings.magnify, None)),
            (glow::TEXTURE_MIN_FILTER, filter(settings.minify, settings.mipmaps)),
            (glow::TEXTURE_WRAP_S, across),
            (glow::TEXTURE_WRAP_T, along),
            (glow::TEXTURE_WRAP_R, along),
            (glow::TEXTURE_COMPARE_MODE, if compares_depth { glow::COMPARE_REF_TO_TEXTURE } else { glow::NONE }),
        ] {
            unsafe { context.gl.sampler_parameter_i32(sampler.name, parameter, value as i32) };
        }
        Ok(Self(sampler))
    }
}
