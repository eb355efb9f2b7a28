//! Decoding and shrinking pictures, against references that are worked out here.

mod color;
mod damage;
mod jpeg;
mod tiff;

use std::io::{Cursor, Write};

use crate::format::picture::{Content, decode, is_out_of_memory, size_of};
use crate::frame::Size;
use image::{DynamicImage, GrayImage, ImageFormat, Rgb, RgbImage, Rgba, RgbaImage};

use crate::loader_tests::common::assert_mentions;

const FORMATS: [ImageFormat; 9] = {
    use ImageFormat::{Bmp, Gif, Ico, Jpeg, Png, Qoi, Tga, Tiff, WebP};
    [Png, Jpeg, WebP, Gif, Bmp, Tga, Tiff, Ico, Qoi]
};

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[track_caller]
fn within(bytes: &[u8], content: Content, side: u32) -> DynamicImage {
    decode(bytes, content, Size::square(side)).unwrap()
}

#[track_caller]
fn refusal(bytes: &[u8], side: u32) -> String {
    format!("{:#}", decode(bytes, Content::Photo, Size::square(side)).map(|image| image.color()).unwrap_err())
}

#[track_caller]
fn assert_middle(image: &DynamicImage, expected: [u8; 4], levels: u8) {
    let actual = image.to_rgba8()[(image.width() / 2, image.height() / 2)].0;
    assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= levels), "{actual:?} is not {expected:?}");
}

fn checker(side: u32, colors: [[u8; 4]; 2]) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, y| Rgba(colors[(x + y) as usize % 2]))
}

fn noise(width: u32, height: u32) -> RgbaImage {
    let mut random = fastrand::Rng::with_seed(3);
    RgbaImage::from_fn(width, height, |_, _| Rgba([(); 4].map(|()| random.u8(..))))
}

/// The mean difference from the plain average of each square of `factor` pixels.
fn error_from_area_mean(small: &DynamicImage, large: &DynamicImage, factor: u32) -> f64 {
    let (small, large) = (small.to_rgba8(), large.to_rgba8());
    assert_eq!((small.width() * factor, small.height() * factor), large.dimensions());
    let error = |(x, y, pixel): (u32, u32, &Rgba<u8>)| {
        let square = || (0..factor * factor).map(|at| large[(x * factor + at % factor, y * factor + at / factor)]);
        let mean = |channel: usize| square().map(|it| f64::from(it[channel])).sum::<f64>() / f64::from(factor * factor);
        (0..4).map(|channel| (mean(channel) - f64::from(pixel[channel])).abs()).sum::<f64>()
    };
    small.enumerate_pixels().map(error).sum::<f64>() / small.len() as f64
}

/// UASTC mip levels from 16×16 down, each of one colour.
fn ktx2(colors: &[[u8; 4]]) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let descriptor = words(&[44, 0, 2 | 40 << 16, 166 | 1 << 8 | 2 << 16, 0x0303, 16, 0, 127 << 16, 0, 0, u32::MAX]);
    let descriptor_at = 80 + 24 * colors.len() as u32;
    let header = words(&[0, 1, 16, 16, 0, 0, 1, colors.len() as u32, 0, descriptor_at, 44, 0, 0, 0, 0, 0, 0]);
    let (mut index, mut levels) = (Vec::new(), Vec::new());
    for (level, color) in colors.iter().enumerate() {
        let solid_block = 0x17 | u128::from(u32::from_le_bytes(*color)) << 5;
        let blocks = solid_block.to_le_bytes().repeat(16 >> (2 * level));
        index.extend(words(&[
            descriptor_at + 44 + levels.len() as u32,
            0,
            blocks.len() as u32,
            0,
            blocks.len() as u32,
            0,
        ]));
        levels.extend(blocks);
    }
    [b"\xabKTX 20\xbb\r\n\x1a\n".to_vec(), header, index, descriptor, levels].concat()
}

#[test]
fn every_format_is_told_by_its_content_and_keeps_its_shape() {
    for format in FORMATS {
        let bytes = encoded(RgbaImage::from_pixel(60, 40, Rgba([200, 100, 50, 255])), format);
        assert_eq!(size_of(&bytes).unwrap(), Size::new(60, 40));
        for (side, size) in [(100, Size::new(60, 40)), (21, Size::new(21, 14))] {
            let image = within(&bytes, Content::Photo, side);
            assert_eq!(Size::of(&image), size);
            assert_middle(&image, [200, 100, 50, 255], 2);
        }
    }
}

#[test]
fn data_maps_shrink_to_the_mean_of_each_area_in_every_kind_of_png() {
    let large = DynamicImage::from(noise(120, 36));
    let kinds = [large.to_rgb8().into(), large.to_luma_alpha8().into(), large.to_rgb16().into(), large];
    for large in kinds {
        for factor in [1, 2, 3, 12] {
            let small = within(&encoded(large.clone(), ImageFormat::Png), Content::Data, 120 / factor);
            assert_eq!(small.color(), large.color());
            assert!(error_from_area_mean(&small, &large, factor) <= 0.3);
        }
    }
}

#[test]
fn every_flat_level_survives_any_ratio() {
    let mut random = fastrand::Rng::with_seed(4);
    for level in 0..=255 {
        let flat =
            encoded(GrayImage::from_pixel(random.u32(1..40), random.u32(1..40), [level].into()), ImageFormat::Png);
        for content in [Content::Photo, Content::ColorMap, Content::Data] {
            assert!(within(&flat, content, random.u32(1..40)).as_bytes().iter().all(|&found| found == level));
        }
    }
}

#[test]
fn colour_is_averaged_as_light() {
    let board = checker(64, [[0, 0, 0, 255], [255; 4]]);
    for image in [DynamicImage::from(board.clone()), DynamicImage::from(board).into_rgb16().into()] {
        let bytes = encoded(image, ImageFormat::Png);
        for (content, level) in [(Content::Photo, 188), (Content::ColorMap, 188), (Content::Data, 128)] {
            assert_middle(&within(&bytes, content, 8), [level, level, level, 255], 1);
        }
    }
}

#[test]
fn hidden_colour_makes_no_fringe_but_a_colour_map_keeps_it() {
    let half = encoded(checker(64, [[255, 0, 0, 255], [0, 255, 0, 0]]), ImageFormat::Png);
    assert_middle(&within(&half, Content::Photo, 8), [255, 0, 0, 128], 1);
    assert_middle(&within(&half, Content::ColorMap, 8), [255, 0, 0, 128], 13);
    let hidden = encoded(checker(64, [[10, 200, 90, 0]; 2]), ImageFormat::Png);
    assert_middle(&within(&hidden, Content::ColorMap, 8), [10, 200, 90, 0], 0);
}

#[test]
fn deep_pictures_keep_their_precision() {
    let deep = DynamicImage::from(image::ImageBuffer::from_pixel(8, 8, Rgb([0x1234u16, 1, 0xfffe])));
    assert_eq!(within(&encoded(deep.clone(), ImageFormat::Png), Content::Photo, 8), deep);
    let bright = image::Rgb32FImage::from_fn(8, 8, |x, _| Rgb([if x % 2 == 0 { 512.0 } else { 0.0 }; 3]));
    let radiance = encoded(bright.clone(), ImageFormat::Hdr);
    let renamed = [b"#?RGBE", radiance.strip_prefix(b"#?RADIANCE").unwrap()].concat();
    for bytes in [radiance, renamed, encoded(bright.clone(), ImageFormat::OpenExr)] {
        assert_eq!(within(&bytes, Content::Photo, 8).into_rgb32f(), bright);
        assert_eq!(within(&bytes, Content::Photo, 4).into_rgb32f()[(1, 1)].0, [256.0; 3]);
    }
}

#[test]
fn ktx2_is_read_at_the_smallest_level_that_is_enough() {
    let colors = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    for (side, level) in [(16, 0), (9, 0), (8, 1), (4, 2), (1, 2)] {
        let image = within(&ktx2(&colors), Content::ColorMap, side);
        assert_eq!(image.width(), side);
        assert_middle(&image, colors[level], 0);
    }
}

#[test]
fn a_truncated_picture_is_an_error() {
    let whole = FORMATS.map(|format| encoded(noise(48, 48), format));
    for bytes in whole.into_iter().chain([ktx2(&[[255; 4]])]) {
        for (eighths, side) in [(1, 48), (4, 48), (7, 48), (4, 6), (7, 6)] {
            assert_mentions(&refusal(&bytes[..bytes.len() * eighths / 8], side), &["corrupt"]);
        }
    }
    assert_mentions(&refusal(b"plain words", 8), &["not a picture"]);
}

#[test]
fn a_huge_picture_is_refused_from_its_header() {
    let mut png = Vec::new();
    drop(png::Encoder::new(&mut png, 20_000, 20_000).write_header().unwrap());
    let mut bmp = encoded(noise(1, 1), ImageFormat::Bmp);
    bmp[18..26].copy_from_slice(&20_000u32.to_le_bytes().repeat(2));
    for bytes in [png, bmp] {
        assert_mentions(&refusal(&bytes, 256), &["20000x20000", "limit"]);
    }
}

/// An 8-bit grey PNG, interlaced by the standard's table of passes.
fn interlaced(image: &GrayImage) -> Vec<u8> {
    let mut data = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    let passes = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)];
    for (left, top, across, down) in passes.into_iter().filter(|pass| pass.0 < image.width()) {
        for y in (top..image.height()).step_by(down) {
            let row = (left..image.width()).step_by(across).map(|x| image[(x, y)][0]);
            data.write_all(&[0].into_iter().chain(row).collect::<Vec<_>>()).unwrap();
        }
    }
    let (mut bytes, mut info) = (Vec::new(), png::Info::with_size(image.width(), image.height()));
    info.interlaced = true;
    let mut writer = png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &data.finish().unwrap()).unwrap();
    drop(writer);
    bytes
}

#[test]
fn an_interlaced_png_shrinks_as_a_plain_one_does() {
    for (width, height) in [(40, 24), (33, 21), (1, 9), (9, 1), (3, 2)] {
        let image = DynamicImage::from(noise(width, height)).into_luma8();
        let (bytes, plain) = (interlaced(&image), encoded(image, ImageFormat::Png));
        for side in [2, 7, 40] {
            assert_eq!(within(&bytes, Content::Data, side), within(&plain, Content::Data, side));
        }
        assert_mentions(&refusal(&bytes[..bytes.len() - 24], 2), &["truncated"]);
    }
}

#[test]
fn a_psd_is_named_with_what_to_do() {
    assert_mentions(&refusal(b"8BPS\0\x01", 8), &["PSD is not read", "PNG of the same name"]);
}
