use jpeg_encoder::ColorType;
use moxcms::ColorProfile;

use super::*;

fn tagged(image: impl Into<DynamicImage>, color: ColorType, icc: &[u8]) -> Vec<u8> {
    jpeg::with(&image.into(), color, |encoder| encoder.add_icc_profile(icc).unwrap())
}

fn png_with_gamma(levels: [u8; 2], gamma: f32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 32, 32);
    encoder.set_source_gamma(png::ScaledFloat::new(gamma));
    encoder.write_header().unwrap().write_image_data(&levels.repeat(512)).unwrap();
    bytes
}

#[test]
fn a_photo_follows_its_profile_and_a_map_does_not() {
    // CSS Color 4's matrices take sRGB (200, 100, 50) to this in Display P3.
    let in_p3 = RgbImage::from_pixel(32, 32, Rgb([187, 105, 62]));
    let bytes = tagged(in_p3.clone(), ColorType::Rgb, &ColorProfile::new_display_p3().encode().unwrap());
    assert_middle(&within(&bytes, Content::Photo, 8), [200, 100, 50, 255], 3);
    assert_middle(&within(&bytes, Content::ColorMap, 8), [187, 105, 62, 255], 2);
    assert_middle(&within(&tagged(in_p3, ColorType::Rgb, b"no profile"), Content::Photo, 8), [187, 105, 62, 255], 2);
    let linear = ColorProfile::new_gray_with_gamma(1.0).encode().unwrap();
    let grey = tagged(GrayImage::from_pixel(32, 32, [128].into()), ColorType::Luma, &linear);
    assert_middle(&within(&grey, Content::Photo, 8), [188, 188, 188, 255], 1);
}

#[test]
fn png_gamma_applies_before_shrinking_unless_it_means_srgb() {
    for (levels, gamma, level) in [([128; 2], 1.0, 188), ([0, 255], 1.0, 188), ([20; 2], 0.45455, 20)] {
        assert_middle(&within(&png_with_gamma(levels, gamma), Content::Photo, 8), [level, level, level, 255], 1);
    }
}
