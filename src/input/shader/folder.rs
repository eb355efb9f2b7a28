//! A project from a folder with a file for each pass, and `channels.toml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;

use super::GLSL_EXTENSIONS;
use super::options::{CHANNELS, ChannelFilter};
use super::project::{Channel, ChannelInput, Project, ShaderPass, Text};
use crate::assets::{Assets, read_error};
use crate::diagnostic::{Place, SourceFile, TomlDocument, suggest};
use crate::files::{extension_of, folder_of};
use crate::input::either::{Either, OrTable};
use crate::world::Wrap;

const CHANNELS_FILE: &str = "channels.toml";
const COMMON: &str = "common";
const CUBE: &str = "cube_a";
const IMAGE: &str = "image";
/// In the order in which they run.
const PASSES: [&str; 6] = ["buffer_a", "buffer_b", "buffer_c", "buffer_d", CUBE, IMAGE];

/// By the name of the pass, and then of the channel.
type ChannelsFile = BTreeMap<String, BTreeMap<String, OrTable<String, ChannelSpec>>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct ChannelSpec {
    source: String,
    filter: Option<ChannelFilter>,
    wrap: Option<Wrap>,
    vflip: Option<bool>,
    srgb: Option<bool>,
}

/// Whether `path` is a folder with an Image pass.
pub fn is_project(path: &Path) -> bool {
    pass_files(path).is_ok_and(|files| files.iter().any(|(role, _)| *role == IMAGE))
}

/// What a batch draws for a file: the folder for a project's Image pass, nothing for its other passes, else the file.
pub fn input_of_file(file: &Path) -> Option<&Path> {
    match role_of_file(file).filter(|_| is_project(folder_of(file))) {
        Some(role) => (role == IMAGE).then(|| folder_of(file)),
        None => Some(file),
    }
}

pub fn read(folder: &Path, assets: &Assets) -> Result<Project> {
    let mut texts = BTreeMap::new();
    for (role, path) in pass_files(folder)? {
        if let Some(other) = texts.insert(role, Text::read(&path, assets)?) {
            bail!("{} and {} are the same pass; remove one", other.path.display(), path.display());
        }
    }
    let roles: Vec<_> = PASSES.into_iter().filter(|role| texts.contains_key(role)).collect();
    let passes = roles.iter().filter_map(|role| Some((texts.remove(role)?, *role == CUBE)));
    let mut passes: Vec<_> =
        passes.map(|(text, is_cube)| ShaderPass { text, is_cube, channels: Default::default() }).collect();
    if let Some(path) = assets.locate(folder, folder, CHANNELS_FILE)? {
        let file = SourceFile::new(path.display().to_string(), &assets.text(&path)?);
        let (tables, document): (ChannelsFile, _) = TomlDocument::parse(&file)?;
        for (name, table) in tables {
            let at = document.root().key(&name);
            let pass = &mut passes[index_of(&name, &roles, at)?];
            for (key, spec) in table {
                let at = at.key(&key);
                pass.channels[channel_number(&key, at)?] = Some(channel(spec, folder, &roles, at)?);
            }
        }
    }
    Ok(Project { common: texts.remove(COMMON).into_iter().collect(), passes })
}

/// The folder's GLSL files that are named after a pass, each with that pass.
fn pass_files(folder: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
    let entries = fs::read_dir(folder).map_err(|error| read_error(folder, &error))?;
    let paths = entries.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter_map(|path| Some((role_of_file(&path)?, path))).collect();
    files.sort();
    Ok(files)
}

fn role_of_file(path: &Path) -> Option<&'static str> {
    role_of(path.file_stem()?.to_str()?).filter(|_| GLSL_EXTENSIONS.contains(&extension_of(path).as_str()))
}

/// The pass that a name such as `Buffer A`, `bufferA` or `buf-a` stands for.
fn role_of(name: &str) -> Option<&'static str> {
    let plain = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "").replace("buffer", "buf");
    PASSES.into_iter().chain([COMMON]).find(|role| plain(role) == plain(name))
}

fn index_of(name: &str, roles: &[&str], at: Place) -> Result<usize> {
    roles.iter().position(|role| Some(*role) == role_of(name)).ok_or_else(|| match role_of(name) {
        Some(COMMON) => at.error("Common has no channels of its own; give them to each pass"),
        Some(role) => at.error(format!("the folder has no {role}.glsl; add it")),
        None => at.error(format!("unknown pass `{name}`; {}", suggest(name, roles.iter().copied()))),
    })
}

fn channel_number(key: &str, at: Place) -> Result<usize> {
    let lower = key.to_lowercase();
    (0..CHANNELS)
        .find(|number| lower.strip_prefix('i').unwrap_or(&lower) == format!("channel{number}"))
        .ok_or_else(|| at.error(format!("unknown key `{key}`; write channel0, channel1, channel2 or channel3")))
}

fn channel(spec: OrTable<String, ChannelSpec>, folder: &Path, roles: &[&str], at: Place) -> Result<Channel> {
    let ChannelSpec { source, filter, wrap, vflip, srgb } = match spec {
        Either::Usual(source) => ChannelSpec { source, ..ChannelSpec::default() },
        Either::Other(spec) => spec,
    };
    let usual = Channel::new(match role_of(&source) {
        Some(IMAGE | COMMON) => return Err(at.error("only buffers can be read; move that code into a buffer")),
        Some(_) => ChannelInput::Buffer(index_of(&source, roles, at)?),
        None => ChannelInput::Given(folder.join(source.replace('\\', "/")).into()),
    });
    Ok(Channel {
        filter: filter.unwrap_or(usual.filter),
        wrap: wrap.unwrap_or(usual.wrap),
        vflip: vflip.unwrap_or(usual.vflip),
        srgb: srgb.unwrap_or(usual.srgb),
        is_cube: usual.is_cube || role_of(&source) == Some(CUBE),
        input: usual.input,
    })
}
