//! The output formats, fed with made-up frames and read back by other people's decoders.

use std::collections::BTreeSet;
use std::io::Cursor;
use std::process::Command;

use anyhow::{Result, anyhow};
use fastrand::Rng;
use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::{AnimationDecoder, ColorType, DynamicImage, ImageBuffer, Rgba, RgbaImage, imageops};
use rtt_render::frame::{Frame, Size};
use rtt_render::sink::{Destination, Encoding, Format, Output, Run, Sink, encode_picture};
use rtt_render::timeline::Shard;

use crate::support::{Sandbox, assert_mentions, expect_exit, share_off};

fn open(sandbox: &Sandbox, name: &str, like: &DynamicImage, count: usize, fps: &str) -> Result<Output> {
    let bit_depth = (like.color() == ColorType::Rgba16).then_some(16);
    let encoding = Encoding { bit_depth, ..Encoding::default() };
    let run = Run {
        size: Size::of(like),
        fps: fps.parse()?,
        frames: 0..count as u32,
        shard: Shard::WHOLE,
        resume: false,
        fingerprint: blake3::hash(b""),
        inputs: &BTreeSet::new(),
        opaque: false,
    };
    Ok(Output::open(&Destination::new(Some(&sandbox.path(name)), &encoding, count as u32)?, &run)?)
}

fn write(sandbox: &Sandbox, name: &str, frames: &[RgbaImage], fps: &str) -> Cursor<Vec<u8>> {
    let output = open(sandbox, name, &frames[0].clone().into(), frames.len(), fps).unwrap();
    for &index in output.frames() {
        let frame = Frame { index, image: frames[index as usize].clone().into() };
        output.append(output.encode(&frame).unwrap()).unwrap();
    }
    output.finish().unwrap();
    Cursor::new(sandbox.read(name))
}

fn bands(image: &DynamicImage, rows: u32) -> impl Iterator<Item = Result<DynamicImage>> {
    (0..image.height()).step_by(rows as usize).map(move |top| Ok(image.crop_imm(0, top, image.width(), rows)))
}

/// The pictures of an animation, and how many milliseconds each is shown.
fn play<'a>(decoder: impl AnimationDecoder<'a>) -> (Vec<RgbaImage>, Vec<f64>) {
    let split = |frame: image::Frame| {
        let (numerator, denominator) = frame.delay().numer_denom_ms();
        (frame.into_buffer(), f64::from(numerator) / f64::from(denominator))
    };
    decoder.into_frames().map(|frame| split(frame.unwrap())).unzip()
}

/// Rectangles of flat colour, ramps and noise on a flat ground.
fn patchwork(rng: &mut Rng, width: u32, height: u32, opaque: bool) -> DynamicImage {
    let color = |rng: &mut Rng| {
        let alpha = if opaque || rng.bool() { u16::MAX } else { rng.u16(..) * rng.u16(0..2) };
        Rgba([rng.u16(..), rng.u16(..), rng.u16(..), alpha])
    };
    let mut image = ImageBuffer::from_pixel(width, height, color(rng));
    for _ in 0..rng.u32(0..6) {
        let (kind, base) = (rng.u32(0..3), color(rng));
        let patch = ImageBuffer::from_fn(rng.u32(1..=width), rng.u32(1..=height), |x, y| match kind {
            0 => base,
            1 => Rgba([(x * 300) as u16, (y * 700) as u16, base[2], base[3]]),
            _ => color(rng),
        });
        imageops::replace(&mut image, &patch, rng.i64(-3..width.into()), rng.i64(-3..height.into()));
    }
    image.into()
}

/// Decodes with every checksum checked.
fn decode_png(bytes: &[u8]) -> DynamicImage {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.ignore_checksums(false);
    let mut reader = decoder.read_info().unwrap();
    reader.next_frame(&mut vec![0; reader.output_buffer_size().unwrap()]).unwrap();
    reader.finish().unwrap();
    image::load_from_memory(bytes).unwrap()
}

#[test]
fn png_is_lossless_for_every_layout_and_width() {
    let mut rng = Rng::with_seed(1);
    for width in (1..70).chain([255, 256, 1000]) {
        let (height, opaque) = (rng.u32(1..24), rng.bool());
        let source = patchwork(&mut rng, width, height, opaque);
        let layouts: [DynamicImage; 8] = [
            source.to_luma8().into(),
            source.to_luma16().into(),
            source.to_luma_alpha8().into(),
            source.to_luma_alpha16().into(),
            source.to_rgb8().into(),
            source.to_rgb16().into(),
            source.to_rgba8().into(),
            source,
        ];
        for image in layouts {
            let decoded = decode_png(&encode_picture(&image, Format::Png, None).unwrap());
            assert!(decoded.to_rgba16() == image.to_rgba16(), "{width}x{height} {:?}", image.color());
        }
    }
}

#[test]
fn png_is_lossless_over_many_blocks_and_long_runs() {
    let mut rng = Rng::with_seed(2);
    // Each size of value is half as common as the one before, which asks for the deepest Huffman tree.
    let mut skewed = || rng.u32(1..).trailing_zeros() as u8 * 7;
    let pictures = [
        RgbaImage::from_fn(700, 300, |_, _| Rgba([skewed(), skewed(), skewed(), 255])),
        RgbaImage::from_fn(500, 300, |_, _| Rgba(rng.u32(..).to_le_bytes())),
        RgbaImage::new(65_535, 20),
    ];
    for picture in pictures {
        assert!(decode_png(&encode_picture(&picture.clone().into(), Format::Png, None).unwrap()).to_rgba8() == picture);
    }
}

#[test]
fn png_has_alpha_only_if_some_pixel_needs_it() {
    let opaque = RgbaImage::from_pixel(37, 3, Rgba([9, 8, 7, 255]));
    let round_trip = |image: &RgbaImage| decode_png(&encode_picture(&image.clone().into(), Format::Png, None).unwrap());
    assert_eq!(round_trip(&opaque).color(), ColorType::Rgb8);
    for (x, y, _) in opaque.enumerate_pixels() {
        let mut image = opaque.clone();
        image[(x, y)][3] = 254;
        assert!(round_trip(&image).as_rgba8() == Some(&image), "at {x},{y}");
    }
}

#[test]
fn bands_give_the_same_file_as_whole_frames() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(3));
    let mut source = patchwork(&mut rng, 83, 45, false).into_rgba16();
    source[(0, 0)][3] = 0;
    let source = DynamicImage::from(source);
    let eight = ["png", "jpg", "webp", "apng", "gif", "y4m", "rgba"].map(|name| (name, source.to_rgba8().into()));
    for (extension, image) in eight.into_iter().chain([("exr", source.to_rgba32f().into()), ("png", source)]) {
        let names = [format!("whole.{extension}"), format!("bands.{extension}")];
        let [whole, banded] = names.each_ref().map(|name| open(&sandbox, name, &image, 1, "25").unwrap());
        banded.stream(0, &mut bands(&image, 7)).unwrap();
        whole.append(whole.encode(&Frame { index: 0, image }).unwrap()).unwrap();
        whole.finish().and(banded.finish()).unwrap();
        assert!(sandbox.read(&names[0]) == sandbox.read(&names[1]), "{extension}");
    }
}

#[test]
fn a_failed_or_unfinished_output_leaves_no_file() {
    let sandbox = Sandbox::new();
    for name in ["a.png", "a.jpg", "a.exr", "a.apng", "a.gif", "a.y4m", "a.mp4"] {
        let image = DynamicImage::new(32, 40, if name == "a.exr" { ColorType::Rgba32F } else { ColorType::Rgba8 });
        let output = open(&sandbox, name, &image, 1, "25").unwrap();
        let error = output.stream(0, &mut bands(&image, 16).take(1).chain([Err(anyhow!("lost"))])).unwrap_err();
        assert_eq!(error.to_string(), "lost", "{name}");
        assert_mentions(&output.finish().unwrap_err().to_string(), &["after 0 of its 1 frames"]);
    }
    assert!(sandbox.list(".").is_empty());
}

#[test]
fn exr_and_webp_are_lossless() {
    let mut rng = Rng::with_seed(4);
    let eight: DynamicImage = patchwork(&mut rng, 50, 37, false).into_rgba8().into();
    let ramp = ImageBuffer::from_fn(50, 37, |x, y| Rgba([x as f32 * 40.0, -0.25, y as f32 / 7.0, 0.5]));
    let noise = ImageBuffer::from_fn(3, 1, |_, _| Rgba([rng.f32(), rng.f32(), rng.f32(), rng.f32()]));
    let stored = |image: &DynamicImage, format| image::load_from_memory(&encode_picture(image, format, None).unwrap());
    assert!(stored(&eight, Format::Webp).unwrap() == eight);
    for mut image in [ramp, noise] {
        let found = stored(&image.clone().into(), Format::Exr).unwrap().into_rgba32f();
        image.pixels_mut().for_each(|Rgba([color @ .., alpha])| *color = color.map(|channel| channel * *alpha));
        assert!(found == image);
    }
}

#[test]
fn jpeg_is_laid_on_white() {
    let image = RgbaImage::from_fn(24, 8, |x, _| Rgba([200, 0, 100, [255, 128, 0][x as usize / 8]]));
    let expected = [[200, 0, 100, 255], [227, 127, 177, 255], [255; 4]];
    let decoded = image::load_from_memory(&encode_picture(&image.into(), Format::Jpeg, None).unwrap()).unwrap();
    let expected = RgbaImage::from_fn(24, 8, |x, _| Rgba(expected[x as usize / 8]));
    assert_eq!(share_off(&decoded.to_rgba8(), &expected, 2), 0.0);
}

/// A square that moves over `ground`.
fn moving_square(count: u32, ground: impl Fn(u32, u32) -> [u8; 4]) -> Vec<RgbaImage> {
    let pixel = |frame: u32, x: u32, y: u32| match (x.wrapping_sub(frame), y) {
        (0..8, 0..8) => [255, frame as u8 * 4, 0, 255],
        _ => ground(x, y),
    };
    (0..count).map(|frame| RgbaImage::from_fn(96, 64, |x, y| Rgba(pixel(frame, x, y)))).collect()
}

#[test]
fn apng_is_lossless_and_keeps_time() {
    let frames = moving_square(7, |x, y| [x as u8, y as u8, 9, x as u8]);
    for (fps, milliseconds) in [("30000/1001", 233.567), ("23.976024", 291.958)] {
        let file = write(&Sandbox::new(), "a.apng", &frames, fps);
        let plays = png::Decoder::new(file.clone()).read_info().unwrap().info().animation_control.unwrap().num_plays;
        let (pictures, delays) = play(PngDecoder::new(file).unwrap().apng().unwrap());
        assert!(pictures == frames && plays == 0);
        assert!((delays.iter().sum::<f64>() - milliseconds).abs() < 0.02, "{delays:?}");
    }
}

#[test]
fn gif_keeps_few_colors_exactly_and_leaves_no_trail() {
    for ground in [[0; 4], [10, 20, 30, 255]] {
        let mut frames = moving_square(4, |_, _| ground);
        frames.insert(2, RgbaImage::new(96, 64));
        let (pictures, _) = play(GifDecoder::new(write(&Sandbox::new(), "a.gif", &frames, "25")).unwrap());
        assert!(pictures == frames, "on {ground:?}");
    }
}

#[test]
fn gif_keeps_its_duration_with_delays_that_browsers_obey() {
    let frames = moving_square(30, |_, _| [0; 4]);
    for (fps, shown, milliseconds) in [("24", 30, 1250.0), ("30", 30, 1000.0), ("50", 30, 600.0), ("60", 25, 500.0)] {
        let (_, delays) = play(GifDecoder::new(write(&Sandbox::new(), "a.gif", &frames, fps)).unwrap());
        assert_eq!((delays.len(), delays.iter().sum::<f64>()), (shown, milliseconds), "at {fps}");
        assert!(delays.iter().all(|&delay| delay >= 20.0));
    }
}

#[test]
fn gif_dithers_ramps_keeps_flat_areas_and_holds_still() {
    const FLAT: [u8; 4] = [77, 131, 99, 255];
    let frames = moving_square(3, |x, y| if y >= 56 { FLAT } else { [x as u8 * 2, y as u8 * 4, 90, 255] });
    let (pictures, _) = play(GifDecoder::new(write(&Sandbox::new(), "a.gif", &frames, "25")).unwrap());
    let below_square = |image: &RgbaImage| imageops::crop_imm(image, 0, 8, 96, 56).to_image();
    assert!(pictures.iter().all(|picture| below_square(picture) == below_square(&pictures[0])));
    assert!(pictures[0].enumerate_pixels().all(|(_, y, pixel)| y < 56 || pixel.0 == FLAT));
    // Mapping to the nearest colour would leave neighbours equal, in bands some four pixels wide.
    let row: Vec<_> = pictures[0].rows().nth(30).unwrap().collect();
    assert!(row.windows(2).filter(|pair| pair[0] != pair[1]).count() > 48);
    // At its edges a ramp runs past the palette.
    let from_afar = |image: &RgbaImage| imageops::crop_imm(&imageops::blur(image, 2.0), 8, 12, 80, 36).to_image();
    assert!(share_off(&from_afar(&pictures[0]), &from_afar(&frames[0]), 2) < 0.01);
}

#[test]
fn video_colors_survive_ffmpeg_at_odd_sizes() {
    let bars =
        [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255; 4], [51, 51, 102, 255], [200, 100, 40, 128]];
    let mut expected = bars;
    expected[5] = [100, 50, 20, 255];
    let frame = RgbaImage::from_fn(191, 33, |x, _| Rgba(bars[x as usize / 32]));
    let sandbox = Sandbox::new();
    for (name, size) in [("a.y4m", (191, 33)), ("a.mp4", (192, 34)), ("a.webm", (191, 33))] {
        write(&sandbox, name, &[frame.clone(), frame.clone()], "25");
        let mut ffmpeg = Command::new("ffmpeg");
        ffmpeg.current_dir(sandbox.path(".")).args(["-v", "error", "-y", "-i", name, "%d.png"]);
        expect_exit(&mut ffmpeg, 0);
        let decoded = sandbox.picture("2.png");
        assert_eq!(decoded.dimensions(), size);
        for (x, y) in [16, 48, 80, 112, 144, size.0 - 1].into_iter().flat_map(|x| [(x, 0), (x, size.1 - 1)]) {
            let (got, wanted) = (decoded[(x, y)].0, expected[x as usize / 32]);
            assert!(
                got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(wanted) <= 3),
                "{name}: {got:?}, {wanted:?}"
            );
        }
    }
}
