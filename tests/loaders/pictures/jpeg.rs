use jpeg_encoder::{ColorType, Encoder, SamplingFactor};

use super::*;

pub fn with(image: &DynamicImage, color: ColorType, choose: impl FnOnce(&mut Encoder<&mut Vec<u8>>)) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = Encoder::new(&mut bytes, 92);
    choose(&mut encoder);
    encoder.encode(image.as_bytes(), image.width() as u16, image.height() as u16, color).unwrap();
    bytes
}

/// Waves of colour under grain, in each sampling, sequential and progressive, with and without restarts.
pub fn every_kind(width: u32, height: u32) -> Vec<Vec<u8>> {
    let grain = noise(width, height);
    let wave = |x: u32, y: u32, period: f32| (110.0 + 90.0 * ((x + 2 * y) as f32 / period).sin()) as u8;
    let image =
        RgbImage::from_fn(width, height, |x, y| Rgb([31.0, 40.0, 53.0].map(|p| wave(x, y, p) + grain[(x, y)][0] / 8)));
    let image = DynamicImage::from(image);
    let mut all = vec![with(&image.to_luma8().into(), ColorType::Luma, |_| ())];
    for sampling in [SamplingFactor::F_1_1, SamplingFactor::F_2_1, SamplingFactor::F_1_2, SamplingFactor::F_2_2] {
        for (progressive, restarts) in [(false, 0), (false, 3), (true, 0), (true, 5)] {
            all.push(with(&image, ColorType::Rgb, |encoder| {
                encoder.set_sampling_factor(sampling);
                encoder.set_progressive(progressive);
                encoder.set_restart_interval(restarts);
            }));
        }
    }
    all
}

#[test]
fn a_reduced_picture_matches_the_whole_one_averaged() {
    for (kind, bytes) in every_kind(168, 120).iter().enumerate() {
        let whole = image::load_from_memory(bytes).unwrap();
        for factor in [2, 4, 8] {
            let error = error_from_area_mean(&within(bytes, Content::Data, 168 / factor), &whole, factor);
            assert!(error < 1.2, "kind {kind} at 1/{factor} is off by {error}");
        }
    }
}

#[test]
fn fine_detail_keeps_its_brightness_in_a_photo_of_two_megapixels() {
    let board = DynamicImage::from(checker(1440, [[0, 0, 0, 255], [255; 4]]));
    let bytes = with(&board.into_luma8().into(), ColorType::Luma, |_| ());
    assert_middle(&within(&bytes, Content::Photo, 64), [188, 188, 188, 255], 4);
}

#[test]
fn missing_data_is_an_error_at_every_scale_even_with_an_end_marker() {
    for bytes in every_kind(168, 120) {
        let cut = &bytes[..bytes.len() * 3 / 4];
        for side in [168, 84, 42, 21] {
            assert!(decode(cut, Content::ColorMap, Size::square(side)).is_err());
        }
    }
    let sequential = &every_kind(168, 120)[1];
    let ended = [&sequential[..sequential.len() / 2], &[0xff, 0xd9]].concat();
    assert!([168, 21].iter().all(|&side| decode(&ended, Content::ColorMap, Size::square(side)).is_err()));
}

#[test]
fn padding_between_segments_and_data_after_the_end_change_nothing() {
    let clean = &every_kind(48, 32)[1];
    let first_end = 4 + usize::from(clean[5]);
    let padded = [&clean[..first_end], &[0; 9], &clean[first_end..], b"\xff\xd8 a phone's video"].concat();
    for side in [48, 6] {
        assert_eq!(within(&padded, Content::ColorMap, side), within(clean, Content::ColorMap, side));
    }
}

#[test]
fn a_photo_is_turned_before_it_is_fitted_and_a_map_is_not() {
    let stored = RgbImage::from_fn(64, 32, |x, y| Rgb([if x < 32 && y < 16 { 255 } else { 0 }; 3])).into();
    // Where EXIF's table puts the stored top left corner: right or not, and bottom or not.
    let corners = [(0, 0), (1, 0), (1, 1), (0, 1), (0, 0), (1, 0), (1, 1), (0, 1)];
    for (orientation, (right, bottom)) in (1..).zip(corners) {
        let exif = [b"Exif\0\0II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0", &[orientation, 0, 0, 0, 0, 0, 0, 0][..]]
            .concat();
        let bytes = with(&stored, ColorType::Rgb, |encoder| encoder.add_app_segment(1, exif).unwrap());
        let photo = decode(&bytes, Content::Photo, Size::new(16, 32)).unwrap().into_luma8();
        assert_eq!(photo.dimensions(), if orientation > 4 { (16, 32) } else { (16, 8) });
        assert!(photo[(right * (photo.width() - 1), bottom * (photo.height() - 1))][0] > 240);
        assert_eq!(Size::of(&within(&bytes, Content::ColorMap, 64)), Size::new(64, 32));
    }
}

#[test]
fn inks_become_colours() {
    let inks = RgbaImage::from_pixel(32, 32, Rgba([255, 0, 128, 51])).into();
    for color in [ColorType::Cmyk, ColorType::CmykAsYcck] {
        assert_middle(&within(&with(&inks, color, |_| ()), Content::Photo, 8), [0, 204, 102, 255], 3);
    }
}
