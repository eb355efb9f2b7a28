//! The open output of one run.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Context, Result, bail, ensure};
use image::DynamicImage;

use super::destination::{Destination, Place};
use super::encoder::{self, Bands, Clip, Encoder};
use super::part::{self, Gatherer, Part};
use super::pattern::Pattern;
use super::resume::Recipe;
use super::target::Target;
use super::{Format, Run, Sink, gif};
use crate::Cause;
use crate::error::{Because, with_cause};
use crate::files::{self, Guard};
use crate::frame::{Frame, Size};
use crate::progress;
use crate::sync::Mutex;

/// Takes the frames of a run. Dropping it before [`finish`](Self::finish) leaves no partial file.
pub struct Output {
    writer: Writer,
    frames: Vec<u32>,
    kept: Vec<u32>,
    warnings: Vec<String>,
}

enum Writer {
    Numbered(Numbered),
    /// With other parts, whose frames it gathers.
    Single(Arc<OpenFile>, Option<Gatherer>),
    /// A later part of one file, which sends its packets to the first.
    Piped(Box<dyn Encoder>, File),
    /// The one file of the run is there already.
    Kept,
}

impl Output {
    /// Works out which frames are wanted, and fails now if they could not be written.
    pub fn open(destination: &Destination, run: &Run) -> crate::Result<Self> {
        Self::open_part(destination, run, Guard::default(), Part::default()).because(Cause::Output)
    }

    /// The same for one part of the run. `guard` has any inputs beside the run's.
    pub(crate) fn open_part(destination: &Destination, run: &Run, guard: Guard, part: Part) -> Result<Self> {
        let (Destination { place, codec }, guard) = (destination, guard.and(run.inputs));
        codec.format.check_frame(run.size)?;
        let clip = Clip { codec: *codec, size: run.size, fps: run.fps, frame_count: 1, opaque: run.opaque };
        match place {
            Place::Numbered(pattern) => {
                let numbered = Numbered { pattern: pattern.clone(), clip, fingerprint: run.fingerprint, guard };
                Self::open_numbered(numbered, run, &part)
            }
            _ if run.shard.count() > 1 => {
                let remedy = "give --out a folder or a pattern, and join the frames afterwards";
                let message = format!("shards cannot share {destination}, which is written in one piece; {remedy}");
                bail!(crate::Error::new(Cause::Usage, message))
            }
            _ => Self::open_single(place, Clip { frame_count: run.frames.len() as u32, ..clip }, run, &guard, part),
        }
    }

    fn open_numbered(numbered: Numbered, run: &Run, part: &Part) -> Result<Self> {
        let pattern = &numbered.pattern;
        let is_ours = |index: &u32| run.shard.holds((*index).into());
        let (present, strays): (BTreeSet<_>, _) = pattern.present().partition(|index| run.frames.contains(index));
        present.iter().try_for_each(|&index| numbered.guard.check(&pattern.path(index)))?;
        let is_kept = |index: &u32| run.resume && numbered.recipe(*index).made(&pattern.path(*index));
        let (kept, frames): (Vec<_>, Vec<_>) = part
            .share
            .pick(run.frames.clone().filter(is_ours))
            .partition(|index| present.contains(index) && is_kept(index));
        if run.resume {
            files::remove_abandoned(kept.iter().chain(&frames).map(|&index| pattern.path(index)));
        }
        if let Some(&first) = frames.first() {
            Target::file(&pattern.path(first), &numbered.guard)?;
        }
        let warnings = stray_warning(pattern, &strays).into_iter().collect();
        Ok(Self { writer: Writer::Numbered(numbered), frames, kept, warnings })
    }

    fn open_single(place: &Place, mut clip: Clip, run: &Run, guard: &Guard, mut part: Part) -> Result<Self> {
        let is_shown = |index: &u32| clip.codec.format != Format::Gif || gif::shows(run.fps, index - run.frames.start);
        let frames: Vec<_> = run.frames.clone().filter(is_shown).collect();
        let mut warnings = Vec::new();
        if frames.len() < run.frames.len() {
            warnings.push(format!(
                "a GIF plays at most {fastest} frames a second, so {} of {} frames are left out to keep its duration; \
                 use --fps {fastest} or less, or write apng or mp4",
                run.frames.len() - frames.len(),
                run.frames.len(),
                fastest = gif::FASTEST_FPS
            ));
        }
        clip.frame_count = frames.len() as u32;
        let recipe = Recipe::new(&run.fingerprint, &clip, run.frames.clone());
        let frames: Vec<_> = part.share.pick(frames.into_iter()).collect();
        if part.share.index() > 0 {
            let pipe = part.pipes.pop().context("a part of one file needs a pipe to the first")?;
            return Ok(Self {
                writer: Writer::Piped(encoder::for_packets(clip)?, pipe),
                frames,
                kept: Vec::new(),
                warnings,
            });
        }
        let target = match place {
            Place::File(path) => {
                // A link is written through, as a shell would.
                let path = &if path.is_symlink() { path.canonicalize().unwrap_or(path.clone()) } else { path.clone() };
                if run.resume {
                    files::remove_abandoned([path.clone()]);
                    if recipe.made(path) {
                        let kept = run.frames.clone().collect();
                        return Ok(Self { writer: Writer::Kept, frames: Vec::new(), kept, warnings });
                    }
                }
                Target::file(path, guard)?
            }
            Place::Device(path) => Target::stream(Some(path))?,
            _ => Target::stream(None)?,
        };
        let file = Arc::new(OpenFile::start(clip, target, recipe, run.resume)?);
        let gatherer =
            (part.share.count() > 1).then(|| Gatherer::start(file.clone(), clip.frame_count as usize, part.pipes));
        Ok(Self { writer: Writer::Single(file, gatherer), frames, kept: Vec::new(), warnings })
    }

    /// The frames that must be drawn, in ascending order.
    pub fn frames(&self) -> &[u32] {
        &self.frames
    }

    /// How many frames of an earlier run were kept.
    pub fn kept(&self) -> usize {
        self.kept.len()
    }

    /// The file that holds this frame alone, if it was kept.
    pub(crate) fn kept_file(&self, index: u32) -> Option<PathBuf> {
        let Writer::Numbered(files) = &self.writer else { return None };
        self.kept.binary_search(&index).ok().map(|_| files.pattern.path(index))
    }

    /// What the user should know, such as that the folder holds other frames.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Ends the output, once it has had all of its [`frames`](Self::frames).
    pub fn finish(self) -> crate::Result<()> {
        with_cause(Cause::Output, || {
            let Writer::Single(file, gatherer) = self.writer else { return Ok(()) };
            progress::waiting(|| {
                gatherer.iter().try_for_each(Gatherer::wait)?;
                Arc::into_inner(file).context("the output is still in use")?.finish()
            })
        })
    }
}

impl Sink for Output {
    fn encode(&self, frame: &Frame) -> Result<Vec<u8>> {
        match &self.writer {
            Writer::Single(file, _) => return file.encode(&frame.image),
            Writer::Piped(encoder, _) => return encoder.encode(&frame.image),
            Writer::Numbered(files) => files.write(frame.index, |file| file.append(file.encode(&frame.image)?))?,
            Writer::Kept => {}
        }
        Ok(Vec::new())
    }

    fn append(&self, packet: Vec<u8>) -> Result<()> {
        match &self.writer {
            Writer::Single(file, None) => file.append(packet),
            Writer::Single(_, Some(gatherer)) => gatherer.append(packet),
            Writer::Piped(_, pipe) => part::send(pipe, &packet),
            _ => Ok(()),
        }
    }

    fn stream(&self, index: u32, bands: &mut dyn Iterator<Item = Result<DynamicImage>>) -> Result<()> {
        let bands = &mut bands.map(|band| band.map(Cow::Owned));
        match &self.writer {
            Writer::Single(file, None) => file.stream(bands),
            Writer::Single(..) | Writer::Piped(..) => bail!("frames in bands cannot be drawn in parts"),
            Writer::Numbered(files) => files.write(index, |file| file.stream(bands)),
            Writer::Kept => Ok(()),
        }
    }
}

/// A file for each frame.
struct Numbered {
    pattern: Pattern,
    clip: Clip,
    fingerprint: blake3::Hash,
    guard: Guard,
}

impl Numbered {
    fn recipe(&self, index: u32) -> Recipe {
        Recipe::new(&self.fingerprint, &self.clip, index..index + 1)
    }

    fn write(&self, index: u32, add_frame: impl FnOnce(&OpenFile) -> Result<()>) -> Result<()> {
        let file = OpenFile::start(
            self.clip,
            Target::file(&self.pattern.path(index), &self.guard)?,
            self.recipe(index),
            true,
        )?;
        add_frame(&file)?;
        file.finish()
    }
}

/// One file or stream on its way out.
pub(super) struct OpenFile {
    clip: Clip,
    encoder: Box<dyn Encoder>,
    target: Mutex<Target>,
    written: AtomicU32,
    recipe: Recipe,
    /// Whether its stamp is worth a hidden file, where it cannot be an attribute.
    sidecar: bool,
}

impl OpenFile {
    fn start(clip: Clip, mut target: Target, recipe: Recipe, sidecar: bool) -> Result<Self> {
        let encoder = target.with(|out| encoder::start(clip, out))?;
        Ok(Self { clip, encoder, target: Mutex::new(target), written: AtomicU32::new(0), recipe, sidecar })
    }

    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        self.check(image, self.clip.size.height)?;
        self.encoder.encode(image)
    }

    pub fn append(&self, packet: Vec<u8>) -> Result<()> {
        self.add_frame(|out| self.encoder.append(packet, out))
    }

    fn stream(&self, bands: Bands) -> Result<()> {
        let mut rows = 0;
        let mut checked = bands.map(|band| {
            let band = band?;
            rows += band.height();
            self.check(&band, band.height()).map(|()| band)
        });
        self.add_frame(|out| self.encoder.stream(&mut checked, out))?;
        ensure!(rows == self.clip.size.height, "a frame of {} came with {rows} rows", self.clip.size);
        Ok(())
    }

    fn add_frame(&self, write: impl FnOnce(&mut Target) -> Result<()>) -> Result<()> {
        self.target.lock().with(write)?;
        self.written.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Headers are written ahead of the pixels, so anything else would make a corrupt file.
    fn check(&self, image: &DynamicImage, height: u32) -> Result<()> {
        let given = (Size::of(image), image.color());
        let wanted = (Size::new(self.clip.size.width, height), self.clip.color());
        ensure!(given == wanted, "the output takes {} {:?} pixels, not {} {:?}", wanted.0, wanted.1, given.0, given.1);
        Ok(())
    }

    fn finish(self) -> Result<()> {
        let (written, wanted) = (self.written.into_inner(), self.clip.frame_count);
        ensure!(written == wanted, "the output was ended after {written} of its {wanted} frames");
        let mut target = self.target.into_inner();
        target.with(|out| self.encoder.finish(out))?;
        target.commit(&self.recipe, self.sidecar)
    }
}

fn stray_warning(pattern: &Pattern, strays: &BTreeSet<u32>) -> Option<String> {
    let (first, last) = (pattern.path(*strays.first()?), pattern.path(*strays.last()?));
    let which = match strays.len() {
        1 => format!("1 frame outside this run's range is in the folder ({})", first.display()),
        count => format!(
            "{count} frames outside this run's range are in the folder ({} to {})",
            first.display(),
            last.display()
        ),
    };
    Some(format!("{which}; nothing was deleted, so a video encoder would pick up more than this run"))
}
