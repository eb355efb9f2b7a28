//! Finished pictures and their sizes.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result, anyhow, ensure};
use image::DynamicImage;

/// A width and a height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
}

impl Size {
    /// The longest side of an output.
    pub const MAX_SIDE: u32 = 65_535;
    /// The most pixels in an output: 32768×32768.
    pub const MAX_PIXELS: u64 = 1 << 30;

    /// A size, which is not checked until [`validated`](Self::validated).
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// A size with equal sides.
    pub const fn square(side: u32) -> Self {
        Self::new(side, side)
    }

    /// A picture's size.
    pub fn of(image: &DynamicImage) -> Self {
        Self::new(image.width(), image.height())
    }

    /// The width times the height.
    pub fn pixels(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    /// The greater of the width and the height.
    pub fn longest_side(self) -> u32 {
        self.width.max(self.height)
    }

    /// The width divided by the height.
    pub fn aspect(self) -> f64 {
        f64::from(self.width) / f64::from(self.height)
    }

    /// Both sides times `factor`, rounded, and at least one pixel.
    pub fn scaled(self, factor: f64) -> Self {
        let side = |side: u32| ((f64::from(side) * factor).round() as u32).max(1);
        Self::new(side(self.width), side(self.height))
    }

    /// The largest size of the same shape inside `bounds`. It never grows.
    pub fn shrunk_into(self, bounds: Size) -> Self {
        let ratio = |bound: u32, side: u32| f64::from(bound) / f64::from(side);
        self.scaled(ratio(bounds.width, self.width).min(ratio(bounds.height, self.height)).min(1.0))
    }

    /// Refuses an empty size, or one past the limits.
    pub fn validated(self) -> Result<Self> {
        ensure!(self.pixels() > 0, "the size {self} is empty; each side must be at least 1 pixel");
        ensure!(
            self.longest_side() <= Self::MAX_SIDE && self.pixels() <= Self::MAX_PIXELS,
            "the size {self} is too large; the limits are {} pixels a side and 32768x32768 in all",
            Self::MAX_SIDE
        );
        Ok(self)
    }
}

crate::json::as_text!(Size);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    /// Reads `WxH`, or `N` for a square.
    fn from_str(text: &str) -> Result<Self> {
        let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
        let side = |side: &str| {
            side.trim().parse().map_err(|_| {
                anyhow!("write a size as WIDTHxHEIGHT or one number, from 1 to {}, such as 1920x1080", Self::MAX_SIDE)
            })
        };
        Self::new(side(width)?, side(height)?).validated()
    }
}

/// How finely a frame's channels are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub enum Precision {
    /// [`DynamicImage::ImageRgba8`], in sRGB.
    #[default]
    Eight,
    /// [`DynamicImage::ImageRgba16`], in sRGB.
    Sixteen,
    /// [`DynamicImage::ImageRgba32F`], in linear light and unclamped.
    Float,
}

/// One finished picture: RGBA with straight alpha, top row first.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The frame's number on its timeline.
    pub index: u32,
    /// Its pixels, in the form that [`Precision`] names.
    pub image: DynamicImage,
}
