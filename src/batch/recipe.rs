//! What is made of each input, and the names that it gets.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::input::Kind;
use crate::sink::{Destination, Encoding, Format};
use crate::{Device, Options, Size};

/// The most files that one input may give.
const MOST_SHOTS: usize = 10_000;

/// Everything beside the input that decides its outputs.
#[derive(Clone, Debug)]
pub struct Recipe {
    /// All but the size.
    pub options: Options,
    pub sizes: Vec<Size>,
    /// Its format is PNG unless it says otherwise.
    pub encoding: Encoding,
    pub frames: Range<u32>,
    pub device: Device,
}

/// One output file of pixels.
#[derive(Clone, Debug)]
pub(super) struct Shot {
    pub size: Size,
    pub frames: Range<u32>,
    pub format: Format,
    /// What follows the input's name.
    pub ending: String,
}

impl Shot {
    pub fn name_for(&self, input: &Path) -> PathBuf {
        let mut name = input.as_os_str().to_owned();
        name.push(&self.ending);
        name.into()
    }
}

impl Recipe {
    /// Refuses what would fail every input.
    pub fn validate(&self) -> Result<()> {
        self.options.validate()?;
        Destination::file(Path::new(""), &self.encoding)?;
        self.sizes.iter().try_for_each(|&size| self.format().check_frame(size))?;
        ensure!(
            self.sizes.len() * self.frames.len() <= MOST_SHOTS,
            "each input can give at most {MOST_SHOTS} pictures; ask for fewer sizes, views or frames"
        );
        self.options.files().iter().try_for_each(|file| crate::assets::Assets::default().open(file).map(drop))
    }

    /// How many pictures are drawn of a model.
    pub fn pictures(&self) -> usize {
        self.shots(Kind::Model).iter().map(|shot| shot.frames.len()).sum()
    }

    fn format(&self) -> Format {
        self.encoding.format.unwrap_or(Format::Png)
    }

    /// An input's files. Their names say only what differs between them.
    pub(super) fn shots(&self, kind: Kind) -> Vec<Shot> {
        let is_still = self.format().is_still();
        let (format, clips) = match kind {
            Kind::Picture => (if is_still { self.format() } else { Format::Png }, Vec::from_iter([0..1])),
            _ if is_still => (self.format(), self.frames.clone().map(|frame| frame..frame + 1).collect()),
            _ => (self.format(), vec![self.frames.clone()]),
        };
        let tag = |count: usize, text: String| if count > 1 { format!(".{text}") } else { String::new() };
        let mut shots = Vec::new();
        for &size in &self.sizes {
            let sides = if size.width == size.height { size.width.to_string() } else { size.to_string() };
            let size_tag = tag(self.sizes.len(), sides);
            for frames in &clips {
                let frame_tag = tag(clips.len(), format!("frame{:04}", frames.start));
                shots.push(Shot {
                    size,
                    frames: frames.clone(),
                    format,
                    ending: format!("{size_tag}{frame_tag}.{format}"),
                });
            }
        }
        shots
    }

    pub(super) fn outputs(&self, input: &Path, kind: Kind) -> Vec<PathBuf> {
        self.shots(kind).iter().map(|shot| shot.name_for(input)).collect()
    }

    /// Covers the program too. Its length tells builds of one version apart, and is the same on every machine.
    pub(super) fn digest(&self) -> blake3::Hasher {
        let length = Path::new("/proc/self/exe").metadata().map_or(0, |program| program.len());
        let mut hasher = blake3::Hasher::new();
        hasher.update(format!("{} {length} {self:?}", env!("CARGO_PKG_VERSION")).as_bytes());
        hasher
    }
}
