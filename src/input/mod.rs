//! Lowers each kind of input to a plan.

mod either;
mod idle;
mod loader;
pub mod model;
mod options;
mod picture;
pub mod scene;
pub mod shader;
mod texture;

use std::path::Path;

use anyhow::{Result, bail};

pub(crate) use idle::idle_options;
pub(crate) use loader::Input;
pub use loader::Loader;
pub use options::{Background, Options};
pub(crate) use texture::read_picture;

use crate::Cause;
use crate::assets::Assets;
use crate::effect::{self, Effects, Picture};
use crate::error::{Because, with_cause};
use crate::files::{MemoryFile, extension_of};
use crate::format;
use crate::frame::Size;
use crate::glsl::Stage;
use crate::plan::{Builder, Plan, optimize};

const DEFAULT_SIZE: Size = Size::square(512);
const SHADER_EXTENSIONS: &[&str] = &["glsl", "frag", "fs", "json"];

/// The kinds of input, told apart by their extensions. A folder of pass files is a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A scene file.
    Scene,
    /// A 3D model.
    Model,
    /// A fragment shader, a folder of passes or a Shadertoy export.
    Shader,
    /// A still picture.
    Picture,
}

impl Kind {
    /// `None` if the path is no kind of input.
    pub fn of(path: &Path) -> Option<Self> {
        if shader::is_project(path) { Some(Self::Shader) } else { Self::by_extension(path) }
    }

    /// The kind of a file, from its name alone.
    pub(crate) fn by_extension(path: &Path) -> Option<Self> {
        match extension_of(path).as_str() {
            "toml" => Some(Self::Scene),
            extension if format::model_extensions().any(|known| known == extension) => Some(Self::Model),
            extension if SHADER_EXTENSIONS.contains(&extension) => Some(Self::Shader),
            extension if format::picture::EXTENSIONS.contains(&extension) => Some(Self::Picture),
            _ => None,
        }
    }
}

/// An input's own passes, before the effects.
pub(crate) struct Lowered {
    builder: Builder,
    picture: Picture,
    /// The options' effects, with the input's defaults.
    effects: Effects,
}

/// Reads an input and plans how to draw it. `None` is the reference scene. It needs no GL.
pub fn load(path: Option<&Path>, options: &Options) -> crate::Result<Plan> {
    load_through(Assets::default(), path, options)
}

/// As [`load`], for a file that is in memory. It stands at `path`, which gives its format and where it finds other files.
pub fn load_bytes(bytes: &[u8], path: &Path, options: &Options) -> crate::Result<Plan> {
    with_cause(Cause::Input, || {
        let file = MemoryFile::of(bytes)?;
        Ok(load_through(Assets::aliasing(path.to_owned(), file.path()), Some(path), options)?)
    })
}

/// As [`load`], reading every file through `assets`.
pub fn load_through(assets: Assets, path: Option<&Path>, options: &Options) -> crate::Result<Plan> {
    with_cause(Cause::Input, || {
        options.validate()?;
        lower(path, options, &assets)?.finish(options, &assets)
    })
}

impl Lowered {
    fn finish(self, options: &Options, assets: &Assets) -> Result<Plan> {
        self.unoptimized(options, assets).and_then(optimize)
    }

    pub(crate) fn unoptimized(self, options: &Options, assets: &Assets) -> Result<Plan> {
        let Self { mut builder, picture, effects } = self;
        if let Some(cull) = options.cull {
            builder.override_cull(cull);
        }
        for (name, value) in &options.uniforms {
            builder.override_uniform(name, value).because(Cause::Usage)?;
        }
        let backdrop = options.background.and_then(Background::color);
        let output = effect::finish(&mut builder, picture, &effects, backdrop, options.precision)?;
        builder.build(output, options.timeline, options.tile_size, assets.so_far())
    }
}

pub(crate) fn lower(path: Option<&Path>, options: &Options, assets: &Assets) -> Result<Lowered> {
    let Some(path) = path else { return scene::lower(None, options, assets) };
    let kind = Kind::of(path);
    if options.texture.is_some() && !matches!(kind, Some(Kind::Scene | Kind::Model)) {
        bail!("--texture is for a scene file or a model, and {} is neither; leave it out", path.display());
    }
    match kind {
        Some(Kind::Scene) => scene::lower(Some(path), options, assets),

        Some(Kind::Model) => model::Loaded::open(path, options, assets)?.lower(options, assets),

        Some(Kind::Shader) => shader::lower(path, options, assets),

        Some(Kind::Picture) => picture::lower(path, options, assets),

        _ if path.is_dir() => {
            bail!("{} is a folder with no image.glsl; give a file in it, or use `rtt-render thumbs`", path.display())
        }
        _ if shader::stage_of(path).is_some_and(|stage| stage != Stage::Fragment) => {
            bail!("{} is not a fragment shader, so it cannot be drawn alone; name it in a scene file", path.display())
        }
        _ => {
            assets.open(path)?;
            format::unsupported(path).map_or(Ok(()), Err)?;
            bail!(
                "cannot tell what {} is from its extension; name its format with --input-format, or give a scene file \
                 (toml), a model ({}), a shader ({}) or a picture ({})",
                path.display(),
                format::model_extensions().collect::<Vec<_>>().join(", "),
                SHADER_EXTENSIONS.join(", "),
                format::picture::EXTENSIONS.join(", ")
            )
        }
    }
}
