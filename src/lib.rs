//! A headless offscreen renderer. It needs no display and no GPU.
//!
//! [`load`] turns a scene file, a model, a shader or a picture into a [`Plan`], and a [`Renderer`] plays it:
//!
//! ```
//! use rtt_render::{Device, Options, Renderer, Size};
//!
//! let options = Options { size: Some(Size::new(320, 240)), ..Options::default() };
//! let plan = rtt_render::load(None, &options)?; // `None` is the reference scene
//! let renderer = Renderer::new(Device::Auto)?;
//! let mut player = renderer.play(&plan)?;
//! for index in 0..3 {
//!     let pixels = player.frame(index)?.image.into_rgba8();
//!     assert_eq!(pixels.get_pixel(0, 0).0, [0, 0, 0, 255]);
//! }
//! # anyhow::Ok(())
//! ```
//!
//! # Conventions
//!
//! | | Inside a plan | In a [`Frame`] |
//! |---|---|---|
//! | Rows | bottom first, as in GL | top first |
//! | Alpha | premultiplied | straight |
//! | Colour | sRGB or linear, as each picture declares | sRGB, or linear light for floats |
//!
//! Errors are [`anyhow::Error`]s. One that holds an [`Unavailable`] means that GL is missing or lost.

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
