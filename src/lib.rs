#![doc = include_str!("../docs/library.md")]

pub mod assets;
pub mod exec;
pub mod frame;
pub mod golden;
pub mod input;
pub mod sink;
pub mod timeline;

// Public only because the binary or the tests use them.
#[doc(hidden)]
pub mod color;
#[doc(hidden)]
pub mod effect;
#[doc(hidden)]
pub mod format;
#[doc(hidden)]
pub mod guess;
#[doc(hidden)]
pub mod world;

mod batch;
mod cli;
mod diagnostic;
mod error;
mod files;
mod gl;
mod glsl;
mod job;
mod json;
mod markup;
mod memory;
mod plan;
mod pool;
mod progress;
mod sync;

pub use cli::main as command_line;
#[doc(inline)]
pub use effect::{Effects, Tonemap};
pub use error::{Cause, Error, Result};
pub use exec::{Player, Renderer};
#[doc(inline)]
pub use format::{Clip, Selection};
pub use frame::{Frame, Precision, Size};
pub use gl::{Device, Driver, Unavailable};
#[doc(inline)]
pub use guess::Guess;
pub use input::{Background, Options, load, load_bytes};
pub use job::{Bytes, Job, JobLimits, Outcome, Seconds, run};
pub use plan::{Cull, Plan, Value};
#[doc(inline)]
pub use world::{Animated, Camera, Filter, Lens, Wrap};
// Their types are in the interface, so callers need the same versions.
pub use {glam, image};
