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
pub mod format;
#[doc(hidden)]
pub mod guess;
#[doc(hidden)]
pub mod markup;
#[doc(hidden)]
pub mod memory;
#[doc(hidden)]
pub mod world;

mod gl;
mod glsl;
mod plan;
mod sync;

#[doc(inline)]
pub use effect::{Effects, Tonemap};
pub use exec::{Player, Renderer};
#[doc(inline)]
pub use format::{Clip, Selection};
pub use frame::{Frame, Precision, Size};
pub use gl::{Device, Driver, Unavailable};
#[doc(inline)]
pub use guess::Guess;
pub use input::{Background, Options, load};
pub use plan::{Cull, Plan, Value};
#[doc(inline)]
pub use world::{Animated, Camera, Filter, Lens, Wrap};
// Their types are in the interface, so callers need the same versions.
pub use {glam, image};
