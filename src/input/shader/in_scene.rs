//! A `mainImage` shader as a pass of a scene file.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::options::{CHANNELS, ShaderOptions};
use super::program::{Epilogue, assemble};
use super::project::{ShaderPass, Text};
use super::uniforms::BuiltinUniforms;
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::frame::Size;
use crate::glsl::{Code, CompilerFlags, Defines};
use crate::plan::{Program, Uniform};

/// What a scene decides about such a shader's code.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ToyVariant {
    /// Whether its alpha is ignored, as that of an Image pass is.
    pub is_opaque: bool,
    /// The sampler type of each channel that is bound.
    pub samplers: [Option<String>; CHANNELS],
}

impl ToyVariant {
    pub fn code(&self, file: &Arc<SourceFile>, path: &Path, flags: &CompilerFlags, assets: &Assets) -> Result<Code> {
        let text = Text { file: file.clone(), path: path.to_owned() };
        let defines = Defines::default().flag("SHOWN", self.is_opaque);
        let pass = ShaderPass { text, is_cube: false, channels: Default::default() };
        assemble(&[], &pass, Epilogue { defines, scale: None, samplers: self.samplers.clone() }, flags, assets)
    }
}

pub fn is_toy(program: &Program) -> bool {
    program.uses("rtt_shade")
}

/// `iTime` and the like, for a viewport of this `size`.
pub fn toy_uniforms(program: &Program, size: Size, channel_sizes: [Option<Size>; CHANNELS]) -> Vec<Uniform> {
    let known = BuiltinUniforms { options: &ShaderOptions::default(), size, channel_sizes };
    program.declared_uniforms().filter_map(|it| Some(Uniform::new(it.name.clone(), known.source(it)?))).collect()
}
