//! What an output is told of a run before its first frame.

use std::collections::BTreeSet;
use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use blake3::{Hash, Hasher};

use crate::assets::read_error;
use crate::timeline::{Fps, Shard};
use crate::{Driver, Options, Plan, Size};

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
    pub fingerprint: Hash,
    /// Files that must never be overwritten.
    pub inputs: &'a BTreeSet<PathBuf>,
    /// Whether every alpha is known in advance to be 1.
    pub opaque: bool,
}

impl<'a> Run<'a> {
    /// All of these frames of a plan that was loaded with `options`, drawn afresh on `driver`.
    pub fn new(plan: &'a Plan, options: &Options, driver: &Driver, frames: Range<u32>) -> Result<Self> {
        Ok(Self {
            size: plan.size(),
            fps: options.timeline.fps,
            frames,
            shard: Shard::WHOLE,
            resume: false,
            fingerprint: fingerprint(plan, options, driver)?,
            inputs: plan.files(),
            opaque: plan.is_opaque(),
        })
    }
}

/// Covers this release, the driver, the options and the contents of every file that the plan was loaded from.
fn fingerprint(plan: &Plan, options: &Options, driver: &Driver) -> Result<Hash> {
    let mut hasher = Hasher::new();
    hasher.update(format!("{} {} {options:?}", env!("CARGO_PKG_VERSION"), driver.renderer).as_bytes());
    // Names count but folders do not, so that a run can be resumed from another one.
    let mut files = Vec::new();
    for path in plan.files().iter().filter(|path| path.is_file()) {
        let mut one = Hasher::new();
        one.update(path.file_name().unwrap_or_default().as_encoded_bytes()).update(&[0]);
        match File::open(path).and_then(|file| one.update_reader(file)) {
            // Loading went on without it.
            Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
            read => files.push(*read.map_err(|error| read_error(path, &error))?.finalize().as_bytes()),
        }
    }
    Ok(hasher.update(files.as_flattened()).finalize())
}
