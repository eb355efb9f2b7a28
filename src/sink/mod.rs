//! Where frames go: picture files, animations and video streams.

mod destination;
mod encoder;
mod exr;
mod format;
mod gif;
mod jpeg;
mod output;
mod part;
mod pattern;
mod picture;
mod png;
mod resume;
mod run;
mod target;
mod video;

use std::fmt;

use anyhow::Result;
use image::DynamicImage;

pub use self::destination::Destination;
pub use self::format::{Encoding, Format};
pub use self::output::Output;
pub(crate) use self::part::Part;
pub(crate) use self::picture::encode_decoded;
pub use self::picture::encode_picture;
pub use self::run::Run;
pub(crate) use self::run::fingerprint;
pub(crate) use self::target::widen_pipe;
use crate::frame::Frame;

/// Takes the frames of one run.
pub trait Sink: Sync {
    /// Does the heavy work on a frame. Any thread calls it, in any order.
    ///
    /// It returns what is left for [`append`](Self::append): nothing, if each frame is a file of its own.
    fn encode(&self, frame: &Frame) -> Result<Vec<u8>>;

    /// Takes what [`encode`](Self::encode) returned, one call at a time, in the order of the frames.
    fn append(&self, packet: Vec<u8>) -> Result<()>;

    /// Takes a frame that is too large to hold, as full-width bands of rows from the top.
    ///
    /// It stands for both calls above, and frames come to it one at a time, in order.
    fn stream(&self, index: u32, bands: &mut dyn Iterator<Item = Result<DynamicImage>>) -> Result<()>;
}

/// The program that was reading the output has stopped, which is no fault.
#[derive(Clone, Copy, Debug)]
pub struct ClosedPipe;

impl fmt::Display for ClosedPipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the reader of the output closed the pipe")
    }
}

impl std::error::Error for ClosedPipe {}
