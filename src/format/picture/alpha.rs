//! Straight and premultiplied alpha. A decoded picture of integers has the first, and one of floats the second.

use image::{DynamicImage, Rgba, Rgba32FImage};

/// Gives a picture, as its file stores it, the alpha that its type of pixel should have.
pub(super) fn normalize_alpha(image: &mut DynamicImage, is_premultiplied: bool) {
    match image {
        DynamicImage::ImageRgba8(pixels) if is_premultiplied => straighten_integers(pixels, u8::MAX),
        DynamicImage::ImageRgba16(pixels) if is_premultiplied => straighten_integers(pixels, u16::MAX),
        DynamicImage::ImageRgba32F(pixels) if !is_premultiplied => premultiply(pixels),
        _ => {}
    }
}

fn premultiply(image: &mut Rgba32FImage) {
    for Rgba([color @ .., alpha]) in image.pixels_mut() {
        *color = if *alpha == 0.0 { [0.0; 3] } else { color.map(|channel| channel * *alpha) };
    }
}

/// A picture with straight alpha, such as a frame, as a decoded one would be.
pub fn premultiplied(mut image: DynamicImage) -> DynamicImage {
    normalize_alpha(&mut image, false);
    image
}

/// Colour under zero alpha is kept as it is.
pub(crate) fn straight(pixel @ [red, green, blue, alpha]: [f32; 4]) -> [f32; 4] {
    if alpha > 0.0 { [red / alpha, green / alpha, blue / alpha, alpha] } else { pixel }
}

/// A decoded picture with straight alpha, whatever its type of pixel.
pub fn straightened(mut image: DynamicImage) -> DynamicImage {
    if let Some(floats) = image.as_mut_rgba32f() {
        floats.pixels_mut().for_each(|pixel| pixel.0 = straight(pixel.0));
    }
    image
}

fn straighten_integers<T: Copy + Into<u32> + TryFrom<u32>>(samples: &mut [T], most: T) {
    for [colors @ .., alpha] in samples.as_chunks_mut::<4>().0 {
        let alpha: u32 = (*alpha).into().max(1);
        *colors = colors.map(|level| T::try_from((level.into() * most.into() + alpha / 2) / alpha).unwrap_or(most));
    }
}
