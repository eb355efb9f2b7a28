//! What is made of each input, and the names that it gets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::assets::read_error;
use crate::input::model::{Layer, Loaded, View};
use crate::input::{Background, Kind};
use crate::sink::{Destination, Format, Output, Run, fingerprint};
use crate::timeline::{Fps, Shard};
use crate::{Job, Options, Precision, Size};

/// The most pictures that one input may give.
const MAX_PICTURES: u64 = 100_000;
/// A turn in three seconds.
const TURN_FRAMES: u32 = 60;
const ANIMATION_FPS: u64 = 20;
pub(super) const CAMERAS: &str = ".cameras.json";

/// Everything beside the input that decides its outputs.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recipe {
    /// With no input, output or size. It has a format and a frame rate.
    pub(super) job: Job,
    sizes: Vec<Size>,
    /// Of models. With none, the options say where the camera is.
    views: Vec<Viewpoint>,
    /// What is drawn of each view beside its colour. With any, the cameras are written too.
    layers: Vec<Layer>,
}

/// One of several directions to look at a model from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Viewpoint {
    Named(String, View),
    /// The `index`th of `count`, evenly around it.
    Around {
        index: u32,
        count: u32,
    },
}

impl Viewpoint {
    fn tag(&self) -> String {
        match self {
            Self::Named(name, _) => name.clone(),
            Self::Around { index, count } => {
                format!("view{index:0digits$}", digits = (count - 1).to_string().len().max(2))
            }
        }
    }
}

/// One output file of pixels.
#[derive(Clone, Debug)]
pub(super) struct Shot {
    pub size: Size,
    pub view: Option<Viewpoint>,
    pub layer: Layer,
    /// The layer that is drawn for it. A mask is the alpha of any but colour, so it rarely needs a draw of its own.
    pub drawn: Layer,
    pub frames: Range<u32>,
    pub format: Format,
    /// What follows the input's name.
    pub ending: String,
}

impl Shot {
    pub fn shares_view_with(&self, other: &Self) -> bool {
        (self.size, &self.view) == (other.size, &other.view)
    }

    pub fn shares_plan_with(&self, other: &Self) -> bool {
        self.shares_view_with(other) && self.drawn == other.drawn
    }
}

/// The name of one of an input's outputs.
pub(super) fn with_ending(input: &Path, ending: &str) -> PathBuf {
    let mut name = input.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

impl Recipe {
    /// Takes from `job` only what decides the pictures.
    pub fn new(job: &Job, sizes: Vec<Size>, views: Vec<Viewpoint>, layers: Vec<Layer>) -> Result<Self> {
        let mut job =
            Job { input: None, out: None, resume: false, shard: None, limits: Default::default(), ..job.clone() };
        (job.options.size, job.options.model.selection.asset_root) = (None, None);
        job.frames = job.frames.or(job.options.model.framing.turntable).or(job.turntable.then_some(TURN_FRAMES));
        let usual = if job.frames > Some(1) && layers.is_empty() { Format::Gif } else { Format::Png };
        let is_animation = !job.encoding.format.get_or_insert(usual).is_still() || job.turns();
        job.fps.get_or_insert(if is_animation { Fps::new(ANIMATION_FPS, 1)? } else { Fps::default() });
        let recipe = Self { job, sizes, views, layers };
        recipe.validate().map(|()| recipe)
    }

    /// The same, but that an animation with no number of frames holds one play of this model's clip.
    pub(super) fn for_model(&self, model: Option<&Loaded>) -> Result<Self> {
        /// A stranger's clip may be of any length.
        const MAX_LOOP_FRAMES: u32 = 1200;
        let mut recipe = self.clone();
        if let Some(model) = model.filter(|_| self.job.frames.is_none() && !self.format().is_still()) {
            let frames = model.loop_frames(self.job.fps.unwrap_or_default(), false);
            ensure!(
                frames <= MAX_LOOP_FRAMES,
                "its clip has {frames} frames, and over {MAX_LOOP_FRAMES} need --frames"
            );
            recipe.job.frames = Some(frames);
        }
        Ok(recipe)
    }

    /// For every kind of input and size.
    pub(super) fn options(&self) -> Options {
        let precision = self.job.destination().map(|destination| destination.precision());
        self.job.options_at(Fps::default(), precision.unwrap_or_default()).unwrap_or_default()
    }

    pub(super) fn frames(&self) -> Range<u32> {
        self.job.range().unwrap_or_default()
    }

    /// Refuses what would fail every input.
    fn validate(&self) -> Result<()> {
        self.job.validate()?;
        let format = self.format();
        ensure!(
            self.pictures() <= MAX_PICTURES,
            "each input can give at most {MAX_PICTURES} pictures; ask for fewer sizes, views or frames"
        );
        ensure!(
            self.layers.is_empty() || format.is_still(),
            "{format} is an animation, and depth, normals and masks are stills; use --format png for a file a frame"
        );
        // A trial run finds a size that the format cannot hold, or a missing ffmpeg.
        let nowhere = Destination::new(Some(Path::new("/dev/null")), &self.job.encoding, 1)?;
        self.sizes.iter().try_for_each(|&size| Output::open(&nowhere, &self.run(size, &BTreeSet::new())).map(drop))?;
        self.job
            .named_files()
            .iter()
            .try_for_each(|file| file.metadata().map(drop).map_err(|error| read_error(file, &error)))
    }

    pub(super) fn run<'a>(&self, size: Size, inputs: &'a BTreeSet<PathBuf>) -> Run<'a> {
        let (fps, frames, fingerprint) =
            (self.job.fps.unwrap_or_default(), self.frames(), fingerprint(self, None).finalize());
        Run { size, fps, frames, shard: Shard::WHOLE, resume: false, fingerprint, inputs, opaque: false }
    }

    /// How many pictures are drawn of a model.
    fn pictures(&self) -> u64 {
        let counts = [self.sizes.len(), self.views.len().max(1), 1 + self.layers.len(), self.frames().len()];
        counts.into_iter().fold(1, |total, count| total.saturating_mul(count as u64))
    }

    pub(super) fn format(&self) -> Format {
        self.job.encoding.format.unwrap_or(Format::Png)
    }

    /// An input's files of pixels. Their names say only what differs between them.
    pub(super) fn shots(&self, kind: Kind) -> Vec<Shot> {
        let tag = |count: usize, text: String| if count > 1 { format!(".{text}") } else { String::new() };
        let (views, layers) =
            if kind == Kind::Model { (&self.views[..], &self.layers[..]) } else { Default::default() };
        let (clips, with_mask) = (self.clips(kind), layers.iter().copied().find(|&layer| layer != Layer::Mask));
        let mut shots = Vec::new();
        for (&size, view) in
            self.sizes.iter().flat_map(|size| (0..views.len().max(1)).map(move |n| (size, views.get(n))))
        {
            let sides = if size.width == size.height { size.width.to_string() } else { size.to_string() };
            let start = tag(self.sizes.len(), sides) + &tag(views.len(), view.map(Viewpoint::tag).unwrap_or_default());
            for &layer in [Layer::Color].iter().chain(layers) {
                let (layer_tag, format) = match layer {
                    Layer::Color if kind == Kind::Picture && !self.format().is_still() => (String::new(), Format::Png),
                    Layer::Color => (String::new(), self.format()),
                    _ => (
                        format!(".{}", layer_name(layer)),
                        if layer == Layer::Mask { Format::Png } else { Format::Exr },
                    ),
                };
                let drawn = with_mask.filter(|_| layer == Layer::Mask).unwrap_or(layer);
                shots.extend(clips.iter().map(|frames| {
                    let frame_tag = tag(clips.len(), format!("frame{:04}", frames.start));
                    let ending = format!("{start}{frame_tag}{layer_tag}.{format}");
                    Shot { size, view: view.cloned(), layer, drawn, frames: frames.clone(), format, ending }
                }));
            }
        }
        shots
    }

    /// The frames in each file.
    fn clips(&self, kind: Kind) -> Vec<Range<u32>> {
        if kind != Kind::Picture && self.format().is_still() {
            return self.frames().map(|frame| frame..frame + 1).collect();
        }
        vec![self.frames()]
    }

    pub(super) fn has_cameras(&self, kind: Kind) -> bool {
        kind == Kind::Model && !self.layers.is_empty()
    }

    pub(super) fn outputs(&self, input: &Path, kind: Kind) -> Vec<PathBuf> {
        let shots = self.shots(kind);
        let endings = shots.iter().map(|shot| &*shot.ending).chain(self.has_cameras(kind).then_some(CAMERAS));
        endings.map(|ending| with_ending(input, ending)).collect()
    }

    /// The options for one shot, less those that do not apply to its kind of input.
    pub(super) fn options_for(&self, kind: Kind, shot: &Shot, asset_root: &Path) -> Options {
        let mut options = Options { size: Some(shot.size), ..self.options() };
        options.texture.take_if(|_| !matches!(kind, Kind::Scene | Kind::Model));
        options.background.take_if(|background| *background == Background::Environment && kind != Kind::Model);
        options.uniforms.retain(|_| kind != Kind::Model);
        options.model.selection.asset_root = Some(asset_root.to_owned());
        options.model.layer = shot.drawn;
        if shot.layer != Layer::Color {
            (options.precision, options.background) = (Precision::Float, None);
        }
        let framing = &mut options.model.framing;
        match shot.view {
            Some(Viewpoint::Named(_, view)) => framing.view = Some(view),
            Some(Viewpoint::Around { index, count }) => {
                let first = framing.azimuth.or(framing.view.map(|view| view.azimuth)).unwrap_or(0.0);
                framing.azimuth = Some(first + 360.0 * f64::from(index) / f64::from(count));
            }
            None => {}
        }
        options
    }
}

pub fn layer_name(layer: Layer) -> &'static str {
    match layer {
        Layer::Color => "color",
        Layer::Depth => "depth",
        Layer::Normal => "normal",
        Layer::Mask => "mask",
    }
}
