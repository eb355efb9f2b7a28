//! What an output is told of a run before its first frame.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use blake3::{Hash, Hasher};
use serde::Serialize;

use crate::Cause;
use crate::assets::read_error;
use crate::error::Because;
use crate::timeline::{Fps, Shard};
use crate::{Driver, Options, Plan, Size};

/// What an output needs to know of the frames to come.
#[derive(Clone, Debug)]
pub struct Run<'a> {
    /// The size of each frame.
    pub size: Size,
    /// The rate that an animation plays at.
    pub fps: Fps,
    /// The numbers of the frames, in all shards.
    pub frames: Range<u32>,
    /// The part of them that this run draws.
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
    pub fn new(plan: &'a Plan, options: &Options, driver: &Driver, frames: Range<u32>) -> crate::Result<Self> {
        Ok(Self {
            size: plan.size(),
            fps: options.timeline.fps,
            frames,
            shard: Shard::WHOLE,
            resume: false,
            fingerprint: with_contents(fingerprint(options, Some(&driver.description())), plan)
                .because(Cause::Input)?,
            inputs: plan.files(),
            opaque: plan.is_opaque(),
        })
    }
}

/// All that decides a file's bytes but its inputs: this build, the `settings`, and the driver if one is used.
pub(crate) fn fingerprint(settings: &impl Serialize, driver: Option<&str>) -> Hasher {
    /// An executable's first page holds its build id and the sizes of its segments.
    static BUILD: LazyLock<Hash> = LazyLock::new(|| {
        let mut hasher = Hasher::new();
        _ = File::open("/proc/self/exe").and_then(|program| {
            hasher.update(&program.metadata()?.len().to_le_bytes()).update_reader(program.take(4096)).map(drop)
        });
        hasher.update(env!("CARGO_PKG_VERSION").as_bytes()).finalize()
    });
    let mut hasher = Hasher::new();
    hasher.update(BUILD.as_bytes()).update(&serde_json::to_vec(&(settings, driver)).expect("settings are plain data"));
    hasher
}

/// Adds the contents of every file that the plan was loaded from.
fn with_contents(mut hasher: Hasher, plan: &Plan) -> Result<Hash> {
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
