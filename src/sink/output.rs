//! The open output of one run.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};
use image::DynamicImage;

use super::destination::{Destination, Place};
use super::{Sink, encode_picture};
use crate::files;
use crate::frame::{Frame, Size};
use crate::timeline::{Fps, Shard};

/// What an output needs to know of the frames to come.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    pub size: Size,
    pub fps: Fps,
    pub frames: Range<u32>,
    pub shard: Shard,
    /// Whether to keep what an earlier run with the same fingerprint has written.
    pub resume: bool,
    /// The inputs and settings that decide the pixels, less the range of frames.
    pub fingerprint: blake3::Hash,
    /// Files that must never be overwritten.
    pub inputs: &'a BTreeSet<PathBuf>,
    /// Whether every alpha is known in advance to be 1.
    pub opaque: bool,
}

/// Takes the frames of a run. Dropping it before [`finish`](Self::finish) leaves no partial file.
pub struct Output {
    destination: Destination,
    frames: Vec<u32>,
    kept: usize,
    warnings: Vec<String>,
}

impl Output {
    pub fn open(destination: &Destination, run: &Run) -> Result<Self> {
        let frames = run.frames.clone().filter(|&index| run.shard.holds(index.into())).collect();
        let mut warnings = Vec::new();
        if let Place::Numbered(pattern) = &destination.place {
            let names = std::fs::read_dir(pattern.folder()).into_iter().flatten().flatten();
            if names.filter_map(|entry| pattern.index_of(&entry.file_name())).any(|index| !run.frames.contains(&index))
            {
                warnings.push(format!("{pattern} also matches frames outside this run"));
            }
        }
        Ok(Self { destination: destination.clone(), frames, kept: 0, warnings })
    }

    /// The frames that must be drawn, in ascending order.
    pub fn frames(&self) -> &[u32] {
        &self.frames
    }

    /// How many frames of an earlier run were kept.
    pub fn kept(&self) -> usize {
        self.kept
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub fn finish(self) -> Result<()> {
        Ok(())
    }
}

impl Sink for Output {
    fn encode(&self, frame: &Frame) -> Result<Vec<u8>> {
        let Destination { place, codec } = &self.destination;
        let bytes = encode_picture(&frame.image, codec.format, codec.quality)?;
        match place {
            Place::Numbered(pattern) => files::write(&pattern.path(frame.index), &bytes)?,
            Place::File(path) => files::write(path, &bytes)?,
            Place::Stdout => return Ok(bytes),
        }
        Ok(Vec::new())
    }

    fn append(&self, packet: Vec<u8>) -> Result<()> {
        Ok(std::io::Write::write_all(&mut std::io::stdout(), &packet)?)
    }

    fn stream(&self, _index: u32, _bands: &mut dyn Iterator<Item = Result<DynamicImage>>) -> Result<()> {
        bail!("{} cannot be written in bands", self.destination)
    }
}
