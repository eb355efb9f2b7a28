//! A project from Shadertoy's JSON.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::options::{CHANNELS, ChannelFilter, ChannelSource};
use super::project::{Channel, ChannelInput, Project, ShaderPass, Text};
use crate::assets::Assets;
use crate::diagnostic::SourceFile;
use crate::format::shadertoy::{self, Input, Pass};
use crate::glsl::MAX_SOURCE_BYTES;
use crate::markup::printable;
use crate::world::Wrap;

pub const MAX_BYTES: u64 = 256 << 20;
const MAX_PASSES: usize = 32;

pub fn read(path: &Path, pick: Option<&str>, assets: &Assets) -> Result<Project> {
    assets.open(path)?;
    let (name, json) = (path.display(), assets.text_within(path, MAX_BYTES, "an export")?);
    let shader = shadertoy::parse(&json, pick).with_context(|| format!("cannot draw {name}"))?;
    ensure!(shader.passes.len() <= MAX_PASSES, "{name} has more than {MAX_PASSES} passes, which the site never writes");
    let is_short = shader.passes.iter().all(|pass| pass.code.len() <= MAX_SOURCE_BYTES);
    ensure!(is_short, "{name} has a pass that is past the limit of {} MB", MAX_SOURCE_BYTES >> 20);
    let of_kind = |kind| shader.passes.iter().filter(move |pass| pass.kind == kind);
    let image = of_kind("image").next().with_context(|| format!("{name} has no Image pass; export it again"))?;
    let drawn: Vec<_> = of_kind("buffer").chain(of_kind("cubemap")).chain([image]).collect();

    let text = |pass: &Pass| {
        let label = match (&*pass.name, &*pass.kind) {
            ("", "image") => "Image",
            ("", kind) => kind,
            (label, _) => label,
        };
        Text { file: SourceFile::new(format!("{name}, {}", printable(label)), &pass.code), path: path.to_owned() }
    };
    let lower = |pass: &&Pass| {
        let mut lowered =
            ShaderPass { text: text(pass), is_cube: pass.kind == "cubemap", channels: Default::default() };
        // The site leaves a channel black if nothing is chosen for it.
        lowered.channels.fill(Some(Channel::new(ChannelInput::Given(ChannelSource::Nothing))));
        for input in &pass.inputs {
            let (label, number) = (&lowered.text.file.name, input.channel);
            ensure!(number < CHANNELS, "{label} has an input on channel {number}, but there are only 0 to 3");
            lowered.channels[number] = Some(channel(input, &drawn[..drawn.len() - 1]));
        }
        Ok(lowered)
    };
    Ok(Project {
        common: of_kind("common").map(text).collect(),
        passes: drawn.iter().map(lower).collect::<Result<_>>()?,
    })
}

fn channel(input: &Input, buffers: &[&Pass]) -> Channel {
    let usual = Channel::new(channel_input(input, buffers));
    let shadertoy::Sampler { filter, wrap, vflip, srgb } = &input.sampler;
    Channel {
        filter: match filter.as_str() {
            "nearest" => ChannelFilter::Nearest,
            "linear" => ChannelFilter::Linear,
            "mipmap" => ChannelFilter::Mipmap,
            _ => usual.filter,
        },
        wrap: match wrap.as_str() {
            "" => usual.wrap,
            "clamp" => Wrap::Clamp,
            _ => Wrap::Repeat,
        },
        vflip: vflip.parse().unwrap_or(usual.vflip),
        srgb: srgb == "true",
        is_cube: input.kind() == "cubemap",
        input: usual.input,
    }
}

fn channel_input(input: &Input, buffers: &[&Pass]) -> ChannelInput {
    let stock = |cube| ChannelInput::Stock { reference: input.file().to_owned(), cube };
    let refused = |what: &str| ChannelInput::Unsupported(format!("{what} ({})", printable(input.kind())));
    let is_source = |pass: &&Pass| pass.kind == input.kind() && pass.outputs.iter().any(|output| output.id == input.id);
    if let Some(index) = buffers.iter().position(is_source) {
        return ChannelInput::Buffer(index);
    }
    match input.kind() {
        "buffer" => ChannelInput::Given(ChannelSource::Nothing),
        "keyboard" => ChannelInput::Given(ChannelSource::Keyboard),
        "texture" => stock(false),
        "cubemap" if input.file().contains("previz/cubemap") => ChannelInput::Given(ChannelSource::Nothing),
        "cubemap" => stock(true),
        "music" | "musicstream" => refused("an audio input"),
        "mic" => refused("an audio input from a microphone"),
        "video" => refused("a video input"),
        "webcam" => ChannelInput::Unsupported("a webcam input".to_owned()),
        "volume" => refused("a 3D texture"),
        _ => refused("an unknown kind of input"),
    }
}
