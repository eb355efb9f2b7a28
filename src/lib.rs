#![doc = include_str!("../docs/library.md")]

pub mod exec;
pub mod format;
pub mod frame;
pub mod golden;
pub mod input;
pub mod sink;
pub mod timeline;
pub mod world;

// Public only because the binary or the tests use them.
#[doc(hidden)]
pub mod assets;
#[doc(hidden)]
pub mod batch;
#[doc(hidden)]
pub mod color;
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod effect;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod fingerprint;
#[doc(hidden)]
pub mod markup;
#[doc(hidden)]
pub mod memory;

mod gl;
mod glsl;
mod plan;
mod sync;

pub use effect::{Effects, Tonemap};
pub use exec::{Player, Renderer};
pub use frame::{Frame, Precision, Size};
pub use gl::{Device, Driver, Unavailable};
pub use input::{Background, Options, load};
pub use plan::{Cull, Plan, Value};
