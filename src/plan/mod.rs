//! The plan: what to draw, as validated and immutable data. Every input lowers to one.

mod blank;
mod builder;
mod flow;
mod format;
mod kernel;
mod optimize;
mod pass;
mod program;
mod resource;
mod state;
mod uniform;
mod vertex;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use glam::Vec4;

pub use blank::{BlankRule, Coverage};
pub use builder::Builder;
pub use flow::{Part, Usage, parts};
pub use format::{Format, Scalar};
pub use kernel::{Kernel, KernelFn};
pub use optimize::optimize;
pub use pass::*;
pub use program::Program;
pub use resource::*;
pub use state::*;
pub use uniform::*;
pub use vertex::*;

use crate::assets::Record;
use crate::frame::{Precision, Size};
use crate::timeline::Timeline;
use crate::world::{Animated, Mesh};

/// Everything needed to draw any frame of one input. Threads can share it, and a clone is cheap.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) size: Size,
    pub(crate) timeline: Timeline,
    /// The longest side of a tile, where the user wants tiles.
    pub(crate) tile_size: Option<u32>,
    pub(crate) resources: Arc<Resources>,
    /// In the order in which they run.
    pub(crate) passes: Arc<Vec<Pass>>,
    /// What the passes do with each attachment.
    pub(crate) usage: Vec<Usage>,
    pub(crate) shutter: Option<Shutter>,
    pub(crate) output: Output,
    pub(crate) blank_rule: Option<Arc<BlankRule>>,
    pub(crate) record: Record,
}

/// What passes refer to by id.
#[derive(Debug, Default)]
pub struct Resources {
    pub attachments: Vec<Attachment>,
    pub textures: Vec<Arc<Texture>>,
    pub meshes: Vec<Animated<Arc<Mesh>>>,
    pub programs: Vec<Program>,
    pub buffers: Vec<Buffer>,
}

/// The attachment that is read back. It holds the pixels of a [`Frame`](crate::frame::Frame), bottom row first.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub attachment: AttachmentId,
    pub precision: Precision,
    /// Whether every alpha is known to be 1.
    pub opaque: bool,
    /// The attachment that the last pass converts, if that changes none of its pixels.
    pub copy_of: Option<AttachmentId>,
    /// A depth attachment that is above a half wherever the frame differs from this colour.
    pub coverage: Option<(AttachmentId, Vec4)>,
}

/// Samples of time within each frame. The frame is the mean of what the output holds after each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shutter {
    pub samples: u32,
    /// How long it is open, where 360 is a whole frame.
    pub degrees: f64,
}

impl Shutter {
    /// How far into the frame a sample lies, as a share of it.
    pub fn offset(self, sample: u32) -> f64 {
        (f64::from(sample) + 0.5) / f64::from(self.samples) * self.degrees / 360.0
    }
}

impl Plan {
    pub(crate) fn attachment(&self, id: AttachmentId) -> &Attachment {
        &self.resources.attachments[id.0]
    }

    pub(crate) fn frame_bytes(&self) -> u64 {
        self.size.pixels() * Format::from(self.output.precision).bytes_per_pixel()
    }

    pub(crate) fn samples(&self) -> u32 {
        self.shutter.map_or(1, |shutter| shutter.samples)
    }

    /// The size of its frames.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Whether every pixel is known to be opaque.
    pub fn is_opaque(&self) -> bool {
        self.output.opaque
    }

    /// Whether a frame depends on the one before, so that earlier frames must be replayed to reach it.
    pub fn has_feedback(&self) -> bool {
        self.usage.iter().any(Usage::persists) || self.has_changing_buffers()
    }

    /// Whether frames write to storage buffers, which keep what they are given.
    pub(crate) fn has_changing_buffers(&self) -> bool {
        !self.resources.buffers.is_empty()
            && self.passes.iter().any(|pass| pass.phase != Phase::Once && pass.writes_buffers())
    }

    /// Every file that loading read, or looked for and did not find.
    pub fn files(&self) -> &BTreeSet<PathBuf> {
        &self.record.files
    }

    /// What the user should know about the input, such as a missing texture.
    pub fn warnings(&self) -> &[String] {
        &self.record.warnings
    }
}
