#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

pub mod assets;
pub mod exec;
pub mod frame;
pub mod golden;
pub mod input;
pub mod sink;
pub mod timeline;

mod batch;
mod cli;
mod color;
mod diagnostic;
mod effect;
mod error;
mod files;
mod format;
mod gl;
mod glsl;
mod guess;
mod job;
mod json;
#[cfg(test)]
#[path = "../tests/loaders/mod.rs"]
mod loader_tests;
mod markup;
mod memory;
mod plan;
mod pool;
mod progress;
mod sync;
mod world;

pub use cli::main as command_line;
pub use effect::{Effects, Tonemap};
pub use error::{Cause, Error, Result};
pub use exec::{Player, Renderer};
pub use format::{Clip, Selection};
pub use frame::{Frame, Precision, Size};
pub use gl::{Device, Driver, Unavailable};
pub use glsl::CompilerFlags;
pub use guess::Guess;
pub use input::{Background, Options, load, load_bytes};
pub use job::{Bytes, Job, JobLimits, Outcome, Seconds, run};
pub use plan::{Cull, Plan, Value};
pub use world::{Animated, Camera, Filter, Lens, Wrap};
// Their types are in the interface, so callers need the same versions.
pub use {glam, image};
