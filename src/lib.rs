#![doc = include_str!("../docs/library.md")]

pub mod assets;

pub mod batch;

pub mod color;

pub mod diagnostic;

pub mod effect;

pub mod exec;

pub mod files;

pub mod fingerprint;

pub mod format;

pub mod frame;

mod gl;

pub mod glsl;

pub mod golden;

pub mod input;

pub mod plan;

pub mod markup;

mod memory;

pub mod sink;

pub mod timeline;

pub mod world;

pub use exec::{Player, Renderer};
pub use frame::{Frame, Precision, Size};
pub use gl::{Device, Driver, Unavailable};
pub use input::{Options, load};
pub use plan::Plan;
