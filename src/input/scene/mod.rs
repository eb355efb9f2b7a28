//! Scene files: TOML that describes targets and the passes that draw them.

mod draws;
mod models;
mod motion;
mod names;
mod passes;
mod programs;
mod state;
mod syntax;
mod targets;
mod track;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use self::models::SceneModel;
use self::motion::{SceneCamera, lower_camera};
use self::names::SceneTexture;
use self::programs::ProgramKey;
pub(super) use self::programs::plain_program;
use self::syntax::{PassSpec, Scene};
use self::targets::{OUTPUT, OutputDefaults, SceneTarget, lower_targets};
use self::track::Track;
use super::texture::{MAX_TEXTURE, is_opaque, read_picture};
use super::{Background, DEFAULT_SIZE, Lowered, Options};
use crate::assets::{Assets, decode_text};
use crate::diagnostic::{Place, SourceFile, TomlDocument};
use crate::effect::{Depth, Effects, Picture};
use crate::format::picture::{self, Content};
use crate::frame::{Precision, Size};
use crate::input::either::Either;
use crate::plan::{AttachmentId, Builder, Format, Phase, ProgramId};

const VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 << 20;

/// The files of the reference scene: the scene file, then its picture.
pub const REFERENCE_FILES: [(&str, &[u8]); 2] = [
    ("scene.toml", include_bytes!("../../../fixtures/reference/scene.toml")),
    ("texture.png", include_bytes!("../../../fixtures/reference/texture.png")),
];

/// The JSON Schema of scene files.
pub fn schema() -> serde_json::Value {
    // Draft 7 is what TOML editors read.
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Scene>().into()
}

/// What is known while a scene's passes are lowered, one after another.
struct Lowering<'a> {
    scene: &'a Scene,
    root: Place<'a>,
    /// `None` for the reference scene.
    path: Option<&'a Path>,
    options: &'a Options,
    assets: &'a Assets,
    builder: Builder,
    targets: BTreeMap<&'a str, SceneTarget>,
    textures: BTreeMap<&'a str, SceneTexture<'a>>,
    models: BTreeMap<&'a str, SceneModel>,
    cameras: BTreeMap<&'a str, SceneCamera>,
    /// The aspect of the first pass to use each named camera.
    camera_aspects: BTreeMap<&'a str, f64>,
    programs: BTreeMap<ProgramKey<'a>, ProgramId>,
    /// The attachments that each phase has drawn so far, and those known to be opaque.
    drawn: BTreeSet<(Phase, AttachmentId)>,
    opaque: BTreeSet<AttachmentId>,
    shown_plainly: BTreeSet<&'a str>,
    output_camera: Option<SceneCamera>,
}

pub(super) fn lower(path: Option<&Path>, options: &Options, assets: &Assets) -> Result<Lowered> {
    ensure!(options.background != Some(Background::Environment), "only models have an environment; give a colour");
    let file = match path {
        Some(path) => {
            assets.open(path)?;
            SourceFile::new(path.display().to_string(), &assets.text_within(path, MAX_FILE_BYTES, "a scene file")?)
        }
        None => SourceFile::new("the reference scene", &decode_text(REFERENCE_FILES[0].1)),
    };
    let (scene, document): (Scene, _) = TomlDocument::parse(&file)?;
    let root = document.root();
    let is_known = scene.version.is_none_or(|version| version == VERSION);
    root.key("version").require(is_known, format!("this release reads version {VERSION}; upgrade rtt-render"))?;

    let effects = options.effects.clone().or(own_effects(&scene, root.key("effects"))?);
    let mut builder = Builder::new(options.size.map_or_else(|| own_size(&scene, root.key("size")), Ok)?);
    // Never a float, which would stop blending and feedback from clamping, and so change what is drawn.
    let format = if options.precision == Precision::Eight { Format::Rgba8 } else { Format::Rgba16 };
    let defaults = OutputDefaults { format, scale: effects.scale() };
    let camera = |(name, spec): (&'_ String, _)| lower_camera(spec, None, root.key("cameras").key(name));
    let cameras = scene.cameras.iter().map(|entry| Ok((entry.0.as_str(), camera(entry)?))).collect::<Result<_>>()?;
    let mut lowering = Lowering {
        scene: &scene,
        root,
        path,
        options,
        assets,
        targets: lower_targets(&scene, root, &defaults, &mut builder)?,
        builder,
        textures: BTreeMap::new(),
        models: BTreeMap::new(),
        cameras,
        camera_aspects: BTreeMap::new(),
        programs: BTreeMap::new(),
        drawn: BTreeSet::new(),
        opaque: BTreeSet::new(),
        shown_plainly: scene.passes.iter().flat_map(PassSpec::shown_plainly).collect(),
        output_camera: None,
    };
    lowering.read_textures()?;
    for (index, pass) in scene.passes.iter().enumerate() {
        lowering.pass(index + 1, pass, root.key("passes").item(index))?;
    }
    Ok(Lowered { picture: lowering.picture()?, builder: lowering.builder, effects })
}

fn own_size(scene: &Scene, at: Place) -> Result<Size> {
    at.blame(match scene.size {
        Some(Either::Usual(side)) => Size::square(side).validated(),
        Some(Either::Other([width, height])) => Size::new(width, height).validated(),
        None => Ok(DEFAULT_SIZE),
    })
}

fn own_effects(scene: &Scene, at: Place) -> Result<Effects> {
    let &syntax::EffectsSpec { motion_blur, shutter, supersample, tonemap, ref focus, ref aperture } = &scene.effects;
    let scalar = |track: &Option<Track>, key| track.as_ref().map(|track| track.scalar(at.key(key))).transpose();
    let (focus, aperture) = (scalar(focus, "focus")?, scalar(aperture, "aperture")?);
    let effects = Effects { motion_blur, shutter, focus, aperture, supersample, tonemap };
    at.blame(effects.validate())?;
    Ok(effects)
}

impl Lowering<'_> {
    /// A path in the scene file, which is relative to it and may have Windows' slashes.
    fn path_of(&self, file: &str) -> PathBuf {
        self.path.and_then(Path::parent).unwrap_or(Path::new("")).join(file.replace('\\', "/"))
    }

    fn read_textures(&mut self) -> Result<()> {
        let count = self.scene.textures.len();
        let is_clear = self.options.texture.is_none() || count == 1;
        ensure!(is_clear, "--texture replaces a scene's only texture, and this one has {count}; edit the scene file");
        for (name, spec) in &self.scene.textures {
            let at = self.root.key("textures").key(name);
            at.require(!self.targets.contains_key(name.as_str()), format!("`{name}` also names a target; rename one"))?;
            let image = match (&self.options.texture, self.path) {
                (Some(path), _) => read_picture(path, MAX_TEXTURE, self.assets)?,
                (None, None) => picture::decode(REFERENCE_FILES[1].1, Content::Photo, MAX_TEXTURE)?,
                (None, _) => at.key("file").blame(read_picture(&self.path_of(&spec.file), MAX_TEXTURE, self.assets))?,
            };
            self.textures
                .insert(name, SceneTexture { spec, opaque: is_opaque(&image), image, uploaded: BTreeMap::new() });
        }
        Ok(())
    }

    fn picture(&mut self) -> Result<Picture> {
        let output = &self.targets[OUTPUT].target;
        let color = output.color[0];
        let is_drawn = self.scene.passes.iter().any(|pass| pass.target.as_deref().is_none_or(|name| name == OUTPUT));
        self.root.key("passes").require(is_drawn, "no pass draws the output; add a [[passes]] with no `target`")?;
        let depth = output.depth.zip(self.output_camera.take());
        let depth = depth.map(|(attachment, SceneCamera { camera, subject_distance })| Depth {
            attachment,
            camera,
            subject_distance,
            coverage: None,
            silhouettes: None,
        });
        Ok(Picture {
            color,
            linear: self.builder.attachment(color).format.is_linear(),
            opaque: self.opaque.contains(&color),
            depth,
        })
    }
}
