//! Lowers a project's passes to a plan's.

use std::path::Path;

use anyhow::Result;
use glam::Vec4;

use super::options::{CHANNELS, ChannelSource};
use super::prepare::{Loader, Prepared};
use super::program::{self, Epilogue};
use super::project::{CUBE_SIDE, ChannelInput, Project, ShaderPass};
use super::uniforms::BuiltinUniforms;
use crate::assets::Assets;
use crate::effect::{Picture, Tonemap};
use crate::files::folder_of;
use crate::frame::{Precision, Size};
use crate::glsl::Defines;
use crate::input::{DEFAULT_SIZE, Lowered, Options};
use crate::plan::{
    Attachment, AttachmentId, Binding, Builder, Dimension, Draw, Extent, Format, Image, Load, Pass, Phase, Sampler,
    TextureId,
};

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
    let mut loader = Loader { project, media, flags: &options.compiler, assets, textures: Vec::new() };
    let prepared =
        loader.prepare_all(Epilogue { defines, scale: options.effects.supersample, ..Epilogue::default() })?;

    let mut builder = Builder::new(options.size.or_else(|| loader.filtered_size(options)).unwrap_or(DEFAULT_SIZE));
    let target = |(index, pass): (usize, &ShaderPass)| {
        let (extent, format) = match pass.is_cube {
            true => (Extent::Fixed(Size::square(CUBE_SIDE)), Format::Rgba16f),
            false if index == shown => (Extent::Times(options.effects.scale()), format),
            false => (Extent::OUTPUT, Format::Rgba32f),
        };
        let dimension = if pass.is_cube { Dimension::Cube } else { Dimension::Flat };
        builder.add_attachment(Attachment { dimension, ..Attachment::new(&pass.text.file.name, extent, format) })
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

impl Lowering<'_> {
    /// Buffers step once a frame, however many samples the shutter takes.
    fn buffer(&mut self, index: usize, pass: &Prepared) {
        let (target, mut draw) = (self.targets[index], self.draw(index, pass));
        if pass.discards() {
            // The site draws into two pictures by turns, and a discarded pixel keeps what was there.
            // Asking for the previous frame gives this buffer two as well.
            draw = draw.with("rtt_previous", Binding::new(Image::Previous(target), Sampler::default()));
        }
        for face in 0..self.builder.attachment(target).dimension.layers(0) {
            let lowered = Pass::covering(&pass.source.text.file.name, target, draw.clone().with("rtt_face", face));
            self.builder.add_pass(Pass { phase: Phase::Frame, layer: Some(face), ..lowered });
        }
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
        let mut known = BuiltinUniforms {
            options: &self.options.shader,
            size: size_if(pass.source.is_cube),
            channel_sizes: [None; CHANNELS],
        };
        for (number, channel) in pass.source.channels.iter().enumerate() {
            let Some(channel) = channel else { continue };
            let size = size_if(channel.is_cube);
            let (image, size) = match (&channel.input, pass.textures[number].map(|texture| self.textures[texture])) {
                (&ChannelInput::Buffer(earlier), _) if earlier < index => (Image::Current(self.targets[earlier]), size),
                (&ChannelInput::Buffer(later), _) => (Image::Previous(self.targets[later]), size),
                (_, Some((texture, size))) => (Image::Texture(texture), size),
                (_, None) => continue,
            };
            known.channel_sizes[number] =
                (channel.input != ChannelInput::Given(ChannelSource::Nothing)).then_some(size);
            for (name, _) in pass.samplers.iter().filter(|(_, channel)| *channel == number) {
                draw = draw.with(name.clone(), Binding::new(image, channel.sampler()));
            }
        }
        for uniform in pass
            .shader
            .declared_uniforms()
            .iter()
            .filter(|uniform| uniform.takes_numbers() && uniform.name != "rtt_face")
        {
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
