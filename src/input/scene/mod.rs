//! Scene files: TOML that describes targets and the passes that draw them.

mod adjacency;
mod attributes;
mod buffers;
mod compute;
mod draws;
mod loads;
mod meshes;
mod models;
mod motion;
mod names;
mod parts;
mod passes;
mod placing;
mod programs;
mod repeat;
mod sampling;
mod state;
mod syntax;
mod targets;
mod textures;
mod track;
mod uniforms;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Result, ensure};

use self::attributes::Needs;
use self::meshes::OwnMesh;
use self::models::SceneModel;
use self::motion::{SceneCamera, lower_camera, lower_faces};
use self::passes::Current;
use self::programs::ProgramKey;
pub(super) use self::programs::plain_program;
use self::syntax::{PassSpec, Scene};
use self::targets::{OUTPUT, OutputDefaults, SceneTarget, lower_targets};
use self::textures::SceneTexture;
use self::track::Track;
use self::uniforms::{Leaf, unknown_uniform};
use super::{Background, DEFAULT_SIZE, Lowered, Options};
use crate::assets::{Assets, decode_text};
use crate::diagnostic::{Place, SourceFile, TomlDocument};
use crate::effect::{Depth, Effects, Picture};
use crate::frame::{Precision, Size};
use crate::input::either::Either;
use crate::plan::{AttachmentId, BufferId, Builder, Format, MeshId, Part, Phase, ProgramId, TextureId, VertexSource};
use crate::world::Shape;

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
    let mut schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Scene>().into();
    repeat::extend_schema(&mut schema);
    schema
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
    /// By the address of their model, and their number in it.
    model_maps: HashMap<(usize, usize), TextureId>,
    buffers: BTreeMap<&'a str, BufferId>,
    supplied_shapes: Vec<((Shape, Needs), MeshId)>,
    /// What has been read from a place in the file, by its address.
    own_meshes: HashMap<(usize, Needs), OwnMesh>,
    vertex_sources: HashMap<usize, VertexSource>,
    leaves: HashMap<usize, Rc<[Leaf<'a>]>>,
    /// The aspect of the first pass to use each named camera.
    camera_aspects: BTreeMap<&'a str, f64>,
    programs: BTreeMap<ProgramKey<'a>, ProgramId>,
    /// The attachments that each phase has drawn so far, and those known to be opaque.
    drawn: BTreeSet<(Phase, AttachmentId, Part)>,
    opaque: BTreeSet<AttachmentId>,
    shown_plainly: BTreeSet<&'a str>,
    output_camera: Option<SceneCamera>,
    current: Current<'a>,
    pass_count: usize,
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
    let written = TomlDocument::new(&file)?;
    let document = written.with_root(repeat::expand(written.root())?);
    let (root, scene) = (document.root(), document.root().read::<Scene>()?);
    let is_known = scene.version.is_none_or(|version| version == VERSION);
    root.key("version").require(is_known, format!("this release reads version {VERSION}; upgrade rtt-render"))?;

    let effects = options.effects.clone().or(own_effects(&scene, root.key("effects"))?);
    let mut builder = Builder::new(options.size.map_or_else(|| own_size(&scene, root.key("size")), Ok)?);
    // Never a float, which would stop blending and feedback from clamping, and so change what is drawn.
    let format = if options.precision == Precision::Eight { Format::Rgba8 } else { Format::Rgba16 };
    let defaults = OutputDefaults { format, scale: effects.scale() };
    for (name, spec) in &scene.cameras {
        let at = root.key("cameras").key(name);
        // One that is not aimed may be for a cube map.
        if spec.is_aimed() { lower_camera(spec, None, at).map(drop) } else { lower_faces(spec, at).map(drop) }?;
    }
    let mut buffers = BTreeMap::new();
    for (name, spec) in &scene.buffers {
        let at = root.key("buffers").key(name);
        let is_taken = scene.textures.contains_key(name) || scene.targets.contains_key(name);
        at.require(!is_taken, format!("`{name}` also names a texture or a target; rename one"))?;
        buffers.insert(name.as_str(), builder.add_buffer(spec.lower(at)?));
    }
    let mut lowering = Lowering {
        scene: &scene,
        root,
        path,
        options,
        assets,
        targets: lower_targets(&scene, root, &defaults, &mut builder)?,
        current: Current::new(None, builder.size()),
        builder,
        textures: BTreeMap::new(),
        models: BTreeMap::new(),
        model_maps: HashMap::new(),
        buffers,
        supplied_shapes: Vec::new(),
        own_meshes: HashMap::new(),
        vertex_sources: HashMap::new(),
        leaves: HashMap::new(),
        camera_aspects: BTreeMap::new(),
        programs: BTreeMap::new(),
        drawn: BTreeSet::new(),
        opaque: BTreeSet::new(),
        shown_plainly: scene.passes.iter().flat_map(PassSpec::shown_plainly).collect(),
        output_camera: None,
        pass_count: 0,
    };
    lowering.read_textures()?;
    for (item, (pass, number, index)) in repeat::numbered(&scene.passes, |pass| pass.repeat).enumerate() {
        lowering.pass(number + 1, index, pass, root.key("passes").item(item))?;
    }
    lowering.check_shared_names()?;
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

    /// Refuses the scene's own `uniforms` and `attributes` that no shader has.
    fn check_shared_names(&self) -> Result<()> {
        let programs = || self.programs.values().map(|&id| self.builder.program(id));
        if let Some(name) = self.scene.uniforms.names().find(|name| !programs().any(|it| it.declares(name))) {
            return Err(unknown_uniform(programs(), name, self.root.key("uniforms").key(name)));
        }
        self.check_attributes(&self.scene.attributes, programs(), self.root)
    }

    fn picture(&mut self) -> Result<Picture> {
        let output = &self.targets[OUTPUT].target;
        let color = output.color[0];
        let is_drawn = self.drawn.iter().any(|drawn| drawn.1 == color);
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
            opaque: self.opaque.contains(&color) || self.builder.attachment(color).format.channels() < 4,
            depth,
        })
    }
}
