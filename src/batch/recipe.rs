//! What is made of each input, and the names that it gets.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::assets::read_error;
use crate::input::model::{Layer, View};
use crate::input::{Background, Kind};
use crate::sink::{Destination, Encoding, Format, Output, Run};
use crate::timeline::Shard;
use crate::{Device, Options, Precision, Size};

/// The most pictures that one input may give.
const MOST_PICTURES: u64 = 100_000;
pub(super) const CAMERAS: &str = ".cameras.json";

/// Everything beside the input that decides its outputs.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// All but the size.
    pub options: Options,
    pub sizes: Vec<Size>,
    /// Its format is PNG unless it says otherwise.
    pub encoding: Encoding,
    pub frames: Range<u32>,
    /// Of models. With none, the options say where the camera is.
    pub views: Vec<Viewpoint>,
    /// What is drawn of each view beside its colour. With any, the cameras are written too.
    pub layers: Vec<Layer>,
    pub device: Device,
}

/// One of several directions to look at a model from.
#[derive(Clone, Debug, PartialEq)]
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
    /// Refuses what would fail every input.
    pub fn validate(&self) -> Result<()> {
        self.options.validate()?;
        let format = self.format();
        ensure!(
            self.pictures() <= MOST_PICTURES,
            "each input can give at most {MOST_PICTURES} pictures; ask for fewer sizes, views or frames"
        );
        ensure!(
            self.layers.is_empty() || format.is_still(),
            "{format} is an animation, and depth, normals and masks are stills; use --format png for a file a frame"
        );
        // A trial run finds a size that the format cannot hold, or a missing ffmpeg.
        let nowhere =
            Destination::new(Some(Path::new("/dev/null")), &Encoding { format: Some(format), ..self.encoding }, 1)?;
        self.sizes.iter().try_for_each(|&size| Output::open(&nowhere, &self.run(size, &BTreeSet::new())).map(drop))?;
        self.options
            .files()
            .iter()
            .try_for_each(|file| file.metadata().map(drop).map_err(|error| read_error(file, &error)))
    }

    pub(super) fn run<'a>(&self, size: Size, inputs: &'a BTreeSet<PathBuf>) -> Run<'a> {
        let (fps, frames, fingerprint) = (self.options.timeline.fps, self.frames.clone(), self.digest().finalize());
        Run { size, fps, frames, shard: Shard::WHOLE, resume: false, fingerprint, inputs, opaque: false }
    }

    /// How many pictures are drawn of a model.
    pub fn pictures(&self) -> u64 {
        let counts = [self.sizes.len(), self.views.len().max(1), 1 + self.layers.len(), self.frames.len()];
        counts.into_iter().fold(1, |total, count| total.saturating_mul(count as u64))
    }

    pub(super) fn format(&self) -> Format {
        self.encoding.format.unwrap_or(Format::Png)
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
            return self.frames.clone().map(|frame| frame..frame + 1).collect();
        }
        vec![self.frames.clone()]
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
        let mut options = Options { size: Some(shot.size), ..self.options.clone() };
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

    /// Covers the program too. Its length tells builds of one version apart, and is the same on every machine.
    pub(super) fn digest(&self) -> blake3::Hasher {
        let length = Path::new("/proc/self/exe").metadata().map_or(0, |program| program.len());
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{} {length} {self:?}", env!("CARGO_PKG_VERSION")).as_bytes());
        hasher
    }
}

pub(super) fn layer_name(layer: Layer) -> &'static str {
    match layer {
        Layer::Color => "color",
        Layer::Depth => "depth",
        Layer::Normal => "normal",
        Layer::Mask => "mask",
    }
}
