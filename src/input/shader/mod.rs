//! Shaders as inputs: Shadertoy's, as a file, a folder or JSON, and plain GLSL with its own `main`.

mod export;
mod folder;
mod in_scene;
mod options;
mod passes;
mod prepare;
mod program;
mod project;
mod textures;
mod uniforms;

use std::path::Path;

use anyhow::{Result, ensure};

pub(crate) use self::folder::input_of_file;
pub(super) use self::folder::is_project;
pub(super) use self::in_scene::{ToyVariant, is_toy, toy_uniforms};
pub use self::options::{ChannelFilter, ChannelSource, Date, Mouse, ShaderOptions};
use self::project::Project;
use super::{Background, Lowered, Options};
use crate::assets::Assets;
use crate::files::extension_of;
use crate::glsl::{Stage, has_any_word, read_source};

const GLSL_EXTENSIONS: &[&str] = &["glsl", "frag", "fs"];

/// Whether an input of [`Kind::Shader`](super::Kind::Shader) is something to draw, rather than other JSON, a vertex
/// shader, or GLSL that is only included. One that cannot be read counts, so that loading it gives the reason.
pub fn is_shader(path: &Path, assets: &Assets) -> bool {
    if path.is_dir() {
        is_project(path)
    } else if is_export(path) {
        let is_small = path.metadata().is_ok_and(|metadata| metadata.len() <= export::MAX_BYTES);
        is_small && assets.text(path).map_or(true, |json| json.contains("\"renderpass\""))
    } else {
        read_source(path, assets).map_or(true, |file| {
            let has = |word| has_any_word(&file, &[word]);
            // F# has `.fs` files and a `main` too.
            (has("mainImage") || has("main") && has("void")) && !has("gl_Position")
        })
    }
}

/// The stage that a file's extension stands for.
pub(super) fn stage_of(path: &Path) -> Option<Stage> {
    Some(match extension_of(path).as_str() {
        "vert" | "vs" | "vsh" => Stage::Vertex,
        "tesc" | "tcs" => Stage::TessControl,
        "tese" | "tes" => Stage::TessEvaluation,
        "geom" | "gs" => Stage::Geometry,
        "frag" | "fs" | "fsh" => Stage::Fragment,
        "comp" | "cs" => Stage::Compute,
        _ => return None,
    })
}

fn is_export(path: &Path) -> bool {
    extension_of(path) == "json"
}

pub(super) fn lower(path: &Path, options: &Options, assets: &Assets) -> Result<Lowered> {
    ensure!(options.background != Some(Background::Environment), "only models have an environment; give a colour");
    let mut project = if is_project(path) {
        folder::read(path, assets)?
    } else if is_export(path) {
        export::read(path, options.shader.pick.as_deref(), assets)?
    } else {
        Project::of_file(path, assets)?
    };
    project.rebind(&options.shader)?;
    passes::lower(&project, path, options, assets)
}
