//! A headless offscreen renderer.

pub mod assets;

pub mod color;

pub mod files;

pub mod format;

pub mod frame;

pub mod golden;

pub mod markup;

mod memory;

pub mod sink;

pub mod timeline;

pub mod world;
