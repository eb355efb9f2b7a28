//! Finds the passes that the picture depends on, and reads their code and textures.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::options::{CHANNELS, ChannelSource};
use super::program::{self, Epilogue};
use super::project::{Channel, ChannelInput, Project, ShaderPass};
use super::textures;
use super::uniforms::{channel_named, is_size_of_channel};
use crate::assets::Assets;
use crate::frame::Size;
use crate::glsl::{CompilerFlags, Shader, Stage};
use crate::input::Options;
use crate::plan::Texture;

/// A pass that the picture depends on.
pub struct Prepared<'a> {
    pub source: &'a ShaderPass,
    pub shader: Shader,
    /// The words that its `main` leads to.
    pub used: BTreeSet<String>,
    /// The samplers among them, each with its channel.
    pub samplers: Vec<(String, usize)>,
    /// For each channel that is a texture, its index among the textures.
    pub textures: [Option<usize>; CHANNELS],
}

/// Reads what a project's passes need.
pub struct Loader<'a> {
    pub project: &'a Project,
    pub media: &'a Path,
    pub flags: &'a CompilerFlags,
    pub assets: &'a Assets,
    pub textures: Vec<(&'a Channel, Arc<Texture>)>,
}

/// A sampler with a name of its own reads channel 0, as one that is never set does in GL.
fn samplers_in_use(shader: &Shader, used: &BTreeSet<String>) -> Result<Vec<(String, usize)>> {
    let samplers =
        shader.declared_uniforms().iter().filter(|uniform| uniform.is_sampler && used.contains(&uniform.name));
    let names: Vec<_> = samplers.map(|uniform| uniform.name.clone()).collect();
    if let [first, second, ..] = names.iter().filter(|name| channel_named(name).is_none()).collect::<Vec<_>>()[..] {
        bail!("cannot tell which channels `{first}` and `{second}` read; name them u_tex0 to u_tex3");
    }
    Ok(names.into_iter().map(|name| (name.clone(), channel_named(&name).unwrap_or(0))).collect())
}

impl Prepared<'_> {
    fn samples(&self, number: usize) -> bool {
        self.samplers.iter().any(|(_, channel)| *channel == number)
    }

    /// The channels that it samples, with their numbers.
    fn sampled(&self) -> impl Iterator<Item = (usize, &Channel)> {
        let sampled = self.source.channels.iter().enumerate().filter(|(number, _)| self.samples(*number));
        sampled.filter_map(|(number, channel)| Some((number, channel.as_ref()?)))
    }

    pub fn discards(&self) -> bool {
        self.used.contains("discard")
    }
}

impl<'a> Loader<'a> {
    /// Prepares the last pass and the buffers that it leads to. The rest are `None`.
    pub fn prepare_all(&mut self, shown: Epilogue) -> Result<Vec<Option<Prepared<'a>>>> {
        let passes = &self.project.passes;
        let mut prepared: Vec<_> = passes.iter().map(|_| None).collect();
        let mut pending = vec![(passes.len() - 1, shown)];
        while let Some((index, epilogue)) = pending.pop() {
            if prepared[index].is_none() {
                let pass = self.prepare(&passes[index], epilogue)?;
                pending.extend(pass.sampled().filter_map(|(_, channel)| match channel.input {
                    ChannelInput::Buffer(buffer) => Some((buffer, Epilogue::default())),
                    _ => None,
                }));
                prepared[index] = Some(pass);
            }
        }
        Ok(prepared)
    }

    fn prepare(&mut self, source: &'a ShaderPass, epilogue: Epilogue) -> Result<Prepared<'a>> {
        let code = program::assemble(&self.project.common, source, epilogue, self.flags, self.assets)?;
        let used = code.words_in_use();
        let shader = Shader::from_user(Stage::Fragment, code)?;
        let samplers = samplers_in_use(&shader, &used).with_context(|| source.text.file.name.clone())?;
        let mut pass = Prepared { source, shader, used, samplers, textures: [None; CHANNELS] };
        for (number, channel) in source.channels.iter().enumerate() {
            let is_used = pass.samples(number) || pass.used.iter().any(|name| is_size_of_channel(name, number));
            let (name, flag) = (&source.text.file.name, format!("--channel{number}"));
            match channel.as_ref().map(|channel| (channel, &channel.input)) {
                None if pass.samples(number) => bail!(
                    "{name} reads channel {number}, which has no picture; pass {flag} FILE, or {flag} none for black \
                     (a folder's channels.toml can set it too)"
                ),
                Some((_, ChannelInput::Unsupported(what))) => bail!(
                    "{name}: iChannel{number} is {what}, which is not supported; pass {flag} FILE to use a picture \
                     in its place, or {flag} none"
                ),
                None | Some((_, ChannelInput::Buffer(_))) => {}
                // Exports often keep a stock picture that the code no longer reads.
                Some((_, ChannelInput::Stock { .. })) if !is_used => {}
                Some((channel, _)) => {
                    let texture = self.texture(channel, number);
                    pass.textures[number] =
                        Some(texture.with_context(|| format!("{name}: iChannel{number} ({flag})"))?);
                }
            }
        }
        Ok(pass)
    }

    fn texture(&mut self, channel: &'a Channel, number: usize) -> Result<usize> {
        let key = |channel: &'a Channel| (&channel.input, channel.is_cube, channel.vflip, channel.srgb);
        if let Some(index) = self.textures.iter().position(|(known, _)| key(known) == key(channel)) {
            return Ok(index);
        }
        self.textures.push((channel, textures::load(channel, number, self.media, self.assets)?.into()));
        Ok(self.textures.len() - 1)
    }

    /// The size of the picture that the user gave as channel 0, which a filter keeps.
    pub fn filtered_size(&self, options: &Options) -> Option<Size> {
        let given = options.shader.channels[0].as_ref().filter(|given| matches!(given, ChannelSource::Picture(_)))?;
        let input = ChannelInput::Given(given.clone());
        self.textures.iter().find(|(channel, _)| channel.input == input).map(|(_, texture)| texture.size)
    }
}
