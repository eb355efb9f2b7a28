//! Lowers a project's passes to a plan's.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use glam::Vec4;

use super::options::{CHANNELS, ChannelSource};
use super::program::{self, Finish};
use super::project::{CUBE_SIDE, Channel, Feed, Project, ShaderPass};
use super::textures;
use super::uniforms::{Known, channel_named, is_size_of_channel};
use crate::assets::Assets;
use crate::effect::{Picture, Tonemap};
use crate::files::folder_of;
use crate::frame::{Precision, Size};
use crate::glsl::{Defines, Shader, Stage};
use crate::input::{DEFAULT_SIZE, Lowered, Options};
use crate::plan::{
    Attachment, AttachmentId, Binding, Builder, Draw, Extent, Format, Image, Load, Pass, Phase, Sampler, Texture,
    TextureId,
};

/// A pass that the picture depends on.
struct Prepared<'a> {
    source: &'a ShaderPass,
    shader: Shader,
    /// The words that its `main` leads to.
    used: BTreeSet<String>,
    /// The samplers among them, each with its channel.
    samplers: Vec<(String, usize)>,
    /// For each channel that is a texture, its index among the textures.
    textures: [Option<usize>; CHANNELS],
}

/// Reads what a project's passes need.
struct Loader<'a> {
    project: &'a Project,
    media: &'a Path,
    assets: &'a Assets,
    textures: Vec<(&'a Channel, Arc<Texture>)>,
}

struct Lowering<'a> {
    options: &'a Options,
    assets: &'a Assets,
    builder: Builder,
    /// One for each of the project's passes.
    targets: Vec<AttachmentId>,
    textures: Vec<(TextureId, Size)>,
}

pub fn lower(project: &Project, path: &Path, options: &Options, assets: &Assets) -> Result<Lowered> {
    let (format, shown) = (shown_format(options), project.passes.len() - 1);
    let defines = Defines::default()
        .flag("SHOWN", true)
        .flag("KEEP_ALPHA", options.shader.keep_alpha)
        .flag("UNCLAMPED", format == Format::Rgba32f);
    let media = options.shader.media.as_deref().unwrap_or(folder_of(path));
    let mut loader = Loader { project, media, assets, textures: Vec::new() };
    let prepared = loader.prepare_all(Finish { defines, scale: options.effects.supersample })?;

    let mut builder = Builder::new(options.size.or_else(|| loader.filtered_size(options)).unwrap_or(DEFAULT_SIZE));
    let target = |(index, pass): (usize, &ShaderPass)| {
        let (extent, format) = match pass.is_cube {
            true => (Extent::Cube(CUBE_SIDE), Format::Rgba16f),
            false if index == shown => (Extent::Times(options.effects.scale()), format),
            false => (Extent::OUTPUT, Format::Rgba32f),
        };
        builder.add_attachment(Attachment::new(&pass.text.file.name, extent, format))
    };
    let targets = project.passes.iter().enumerate().map(target).collect();
    let textures = loader.textures.iter().map(|(_, texture)| (builder.add_texture(texture.clone()), texture.size));
    let mut lowering = Lowering { options, assets, targets, textures: textures.collect(), builder };
    for (index, pass) in prepared.iter().enumerate() {
        match pass {
            Some(pass) if index == shown => lowering.image(index, pass),
            Some(pass) => lowering.buffer(index, pass),
            None => {}
        }
    }
    let opaque = !options.shader.keep_alpha;
    let picture = Picture { color: lowering.targets[shown], linear: false, opaque, depth: None };
    Ok(Lowered { builder: lowering.builder, picture, effects: options.effects.clone() })
}

/// The format of the pass that is seen. It holds sRGB values, whichever it is.
fn shown_format(options: &Options) -> Format {
    match options.precision {
        _ if options.effects.tonemap.is_some_and(|curve| curve != Tonemap::None) => Format::Rgba32f,
        // Premultiplying would round faint colours away in eight bits.
        Precision::Eight if options.shader.keep_alpha => Format::Rgba16,
        precision => precision.into(),
    }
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

    fn discards(&self) -> bool {
        self.used.contains("discard")
    }
}

impl<'a> Loader<'a> {
    /// Prepares the last pass and the buffers that it leads to. The rest are `None`.
    fn prepare_all(&mut self, shown: Finish) -> Result<Vec<Option<Prepared<'a>>>> {
        let passes = &self.project.passes;
        let mut prepared: Vec<_> = passes.iter().map(|_| None).collect();
        let mut pending = vec![(passes.len() - 1, shown)];
        while let Some((index, finish)) = pending.pop() {
            if prepared[index].is_none() {
                let pass = self.prepare(&passes[index], finish)?;
                pending.extend(pass.sampled().filter_map(|(_, channel)| match channel.feed {
                    Feed::Buffer(buffer) => Some((buffer, Finish::default())),
                    _ => None,
                }));
                prepared[index] = Some(pass);
            }
        }
        Ok(prepared)
    }

    fn prepare(&mut self, source: &'a ShaderPass, finish: Finish) -> Result<Prepared<'a>> {
        let code = program::assemble(&self.project.common, source, finish, self.assets)?;
        let used = code.words_in_use();
        let shader = Shader::from_user(Stage::Fragment, code)?;
        let samplers = samplers_in_use(&shader, &used).with_context(|| source.text.file.name.clone())?;
        let mut pass = Prepared { source, shader, used, samplers, textures: [None; CHANNELS] };
        for (number, channel) in source.channels.iter().enumerate() {
            let is_used = pass.samples(number) || pass.used.iter().any(|name| is_size_of_channel(name, number));
            let (name, flag) = (&source.text.file.name, format!("--channel{number}"));
            match channel.as_ref().map(|channel| (channel, &channel.feed)) {
                None if pass.samples(number) => bail!(
                    "{name} reads channel {number}, which has no picture; pass {flag} FILE, or {flag} none for black \
                     (a folder's channels.toml can set it too)"
                ),
                Some((_, Feed::Refused(what))) => bail!(
                    "{name}: iChannel{number} is {what}, which is not supported; pass {flag} FILE to use a picture \
                     in its place, or {flag} none"
                ),
                None | Some((_, Feed::Buffer(_))) => {}
                // Exports often keep a stock picture that the code no longer reads.
                Some((_, Feed::Stock { .. })) if !is_used => {}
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
        let key = |channel: &'a Channel| (&channel.feed, channel.is_cube, channel.vflip, channel.srgb);
        if let Some(index) = self.textures.iter().position(|(known, _)| key(known) == key(channel)) {
            return Ok(index);
        }
        self.textures.push((channel, textures::load(channel, number, self.media, self.assets)?.into()));
        Ok(self.textures.len() - 1)
    }

    /// The size of the picture that the user gave as channel 0, which a filter keeps.
    fn filtered_size(&self, options: &Options) -> Option<Size> {
        let given = options.shader.channels[0].as_ref().filter(|given| matches!(given, ChannelSource::Picture(_)))?;
        let feed = Feed::Given(given.clone());
        self.textures.iter().find(|(channel, _)| channel.feed == feed).map(|(_, texture)| texture.size)
    }
}

impl Lowering<'_> {
    /// Buffers step once a frame, however many samples the shutter takes.
    fn buffer(&mut self, index: usize, pass: &Prepared) {
        let (target, mut draw) = (self.targets[index], self.draw(index, pass));
        if pass.discards() {
            // The site draws into two pictures by turns, and a discarded pixel keeps what was there.
            // Asking for the previous frame gives this buffer two as well.
            draw = draw.with("rtt_previous", Binding::new(Image::Previous(target), Sampler::default()));
        }
        self.builder
            .add_pass(Pass { phase: Phase::Frame, ..Pass::covering(&pass.source.text.file.name, target, draw) });
    }

    fn image(&mut self, index: usize, pass: &Prepared) {
        let (label, target) = (&pass.source.text.file.name, self.targets[index]);
        let mut lowered = Pass::covering(label, target, self.draw(index, pass));
        if pass.discards() {
            let clear = Load::Clear(if self.options.shader.keep_alpha { Vec4::ZERO } else { Vec4::W });
            lowered.color = clear;
            // The site never clears its canvas, while hosts of plain GLSL do.
            if !pass.used.contains(program::OWN_MAIN) {
                self.builder.add_pass(Pass { phase: Phase::Once, color: clear, ..Pass::new(label, target) });
                lowered.color = Load::Keep;
            }
        }
        self.builder.add_pass(lowered);
    }

    fn draw(&mut self, index: usize, pass: &Prepared) -> Draw {
        let (label, frame) = (&pass.source.text.file.name, self.builder.size());
        let size_if = |is_cube| if is_cube { Size::square(CUBE_SIDE) } else { frame };
        let mut draw = self.builder.full_screen(label, pass.shader.clone());
        let mut known = Known {
            options: &self.options.shader,
            size: size_if(pass.source.is_cube),
            channel_sizes: [None; CHANNELS],
        };
        for (number, channel) in pass.source.channels.iter().enumerate() {
            let Some(channel) = channel else { continue };
            let size = size_if(channel.is_cube);
            let (image, size) = match (&channel.feed, pass.textures[number].map(|texture| self.textures[texture])) {
                (&Feed::Buffer(earlier), _) if earlier < index => (Image::Current(self.targets[earlier]), size),
                (&Feed::Buffer(later), _) => (Image::Previous(self.targets[later]), size),
                (_, Some((texture, size))) => (Image::Texture(texture), size),
                (_, None) => continue,
            };
            known.channel_sizes[number] = (channel.feed != Feed::Given(ChannelSource::Nothing)).then_some(size);
            for (name, _) in pass.samplers.iter().filter(|(_, channel)| *channel == number) {
                draw = draw.with(name.clone(), Binding::new(image, channel.sampler()));
            }
        }
        for uniform in pass.shader.declared_uniforms().iter().filter(|uniform| !uniform.is_sampler) {
            let name = &uniform.name;
            let has_value = uniform.has_initializer || self.options.uniforms.iter().any(|(given, _)| given == name);
            match known.source(uniform) {
                Some(source) => draw = draw.with(name.clone(), source),
                None if has_value || !pass.used.contains(name) => {}
                None => self.assets.warn(format!(
                    "{label}: the uniform `{name}` has no value, so it is zero; pass --set {name}=VALUE"
                )),
            }
        }
        draw
    }
}
