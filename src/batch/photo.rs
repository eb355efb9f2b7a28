//! Thumbnails of pictures, which need GL only for tone mapping.

use glam::Vec3;
use image::{DynamicImage, Rgba};

use crate::color::{is_linear, linear_to_srgb, srgb_to_linear};
use crate::effect::{Effects, Tonemap};
use crate::format::picture::alpha::straightened;
use crate::{Options, Precision, Size};

/// The options that draw a picture of linear light at this size, if the user has asked for a tone curve.
pub(super) fn tone_mapping(image: &DynamicImage, options: &Options) -> Option<Options> {
    let tonemap = options.effects.tonemap.filter(|&curve| curve != Tonemap::None && is_linear(image))?;
    Some(Options {
        size: Some(Size::of(image)),
        precision: options.precision,
        background: options.background.filter(|background| background.color().is_some()),
        effects: Effects { tonemap: Some(tonemap), ..Effects::default() },
        ..Options::default()
    })
}

/// A decoded picture on the background, and at the precision, that the options ask for. Its alpha is straight.
pub(super) fn finish(mut image: DynamicImage, options: &Options) -> DynamicImage {
    let is_linear = is_linear(&image);
    let backdrop = options.background.and_then(|background| background.color()).filter(|_| image.color().has_alpha());
    // On a background, light under zero alpha still shows.
    if backdrop.is_none() {
        image = straightened(image);
    }
    let wants_linear = options.precision == Precision::Float;
    if is_linear != wants_linear || backdrop.is_some() {
        let mut floats = image.into_rgba32f();
        for Rgba([color @ .., alpha]) in floats.pixels_mut() {
            let mut light = Vec3::from(if is_linear { *color } else { color.map(srgb_to_linear) });
            if let Some(backdrop) = backdrop {
                let cover = std::mem::replace(alpha, 1.0);
                light = light * if is_linear { 1.0 } else { cover } + backdrop.map(srgb_to_linear) * (1.0 - cover);
            }
            *color = if wants_linear { light } else { light.map(linear_to_srgb) }.into();
        }
        image = floats.into();
    }
    match options.precision {
        Precision::Eight if image.color().bytes_per_pixel() == image.color().channel_count() => image,
        Precision::Eight => image.into_rgba8().into(),
        Precision::Sixteen => image.into_rgba16().into(),
        Precision::Float => image,
    }
}
