//! `compare`, on files and folders.

use std::ffi::OsStr;
use std::io::Cursor;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use fastrand::Rng;
use image::{DynamicImage, ImageFormat, Rgb, RgbImage};
use rtt_render::golden::{Tolerance, compare};
use serde_json::{Value, json};

use crate::check::accept;
use crate::support::{Sandbox, assert_mentions, expect_exit};

pub fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.into().write_to(&mut file, format).unwrap();
    file.into_inner()
}

/// A grey PNG file of 64×48 pixels, with a square of 10×10 at 20,30 at this level.
pub fn square(level: u8) -> Vec<u8> {
    let inside = |x, y| (20..30).contains(&x) && (30..40).contains(&y);
    encoded(RgbImage::from_fn(64, 48, |x, y| Rgb([if inside(x, y) { level } else { 100 }; 3])), ImageFormat::Png)
}

fn with_squares() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, level) in [("plain.png", 100), ("noisy.png", 101), ("marked.png", 200)] {
        sandbox.write(name, square(level));
    }
    sandbox
}

#[test]
fn a_failure_says_which_rule_how_much_and_where_and_draws_it() {
    let sandbox = with_squares();
    let mut command = sandbox.command("compare plain.png marked.png --diff heat.png");
    // No GL is needed.
    let text = expect_exit(command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json"), 1).text();
    assert_mentions(&text, &["structure: 100 connected pixels", "(limit 8)", "10x10 pixels at 20,30", "heat.png"]);
    let heat = sandbox.picture("heat.png");
    assert!(heat[(25, 35)][0] > 240 && heat[(5, 5)][0] < 40);
    sandbox.run("compare plain.png noisy.png --diff unneeded.png");
    assert!(!sandbox.path("unneeded.png").exists());
}

#[test]
fn options_tighten_and_loosen_the_verdict() {
    let sandbox = with_squares();
    for (options, code) in [
        ("noisy.png", 0),
        ("noisy.png --exact", 1),
        ("noisy.png --limit tone=0.5", 1),
        ("noisy.png --tolerance 1", 0),
        ("marked.png --tolerance 99", 1),
        ("marked.png --max-pixels 100", 0),
        ("marked.png --max-pixels 3.2%", 1),
        ("marked.png --max-pixels 3.3%", 0),
        ("marked.png --exact --ignore 20,30,10,5 --ignore 20,35,10,5", 0),
        ("marked.png --ignore 0,0,64,30 --ignore 0,30,99,99", 2),
        ("marked.png --exact --tolerance 3", 2),
        ("marked.png --tolerance nan", 2),
        ("marked.png --limit colour=3", 2),
        ("marked.png --diff plain.png", 2),
    ] {
        sandbox.fail(&format!("compare plain.png {options}"), code);
    }
    assert_eq!(sandbox.read("plain.png"), square(100));
}

#[test]
fn another_size_fails() {
    let sandbox = with_squares();
    sandbox.write("wide.png", encoded(RgbImage::from_pixel(65, 48, Rgb([100; 3])), ImageFormat::Png));
    let text = expect_exit(&mut sandbox.command("compare plain.png wide.png --max-pixels 100% --report r"), 1).text();
    assert_mentions(&text, &["expected 64x48", "65x48"]);
}

#[test]
fn a_broken_file_never_matches_even_itself() {
    let sandbox = with_squares();
    sandbox.write("empty.png", "");
    sandbox.write("lfs.png", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n");
    sandbox.write("cut.png", &square(100)[..80]);
    sandbox.write("text.png", "hello");
    symlink("nowhere", sandbox.path("link.png")).unwrap();
    let causes = [("empty", "empty"), ("lfs", "Git LFS"), ("cut", "truncated"), ("text", "picture")];
    for (name, cause) in causes.into_iter().chain([("link", "cannot read"), ("absent", "cannot read")]) {
        for pair in ["plain.png X.png", "X.png plain.png", "X.png X.png"] {
            let message = sandbox.fail(&format!("compare {}", pair.replace('X', name)), 2);
            assert_mentions(&message, &[&format!("{name}.png"), cause]);
        }
    }
}

const PASSED: i32 = 0;
const UNREADABLE: i32 = 2;

fn status(sandbox: &Sandbox, first: &str, second: &str) -> i32 {
    sandbox.command(&format!("compare {first} {second} --exact")).output().unwrap().status.code().unwrap()
}

fn speckled(rng: &mut Rng, width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |_, _| Rgb([rng.u8(..), rng.u8(..4), 7])).into()
}

#[test]
fn every_format_is_refused_when_cut_short_and_survives_damage() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(5));
    let picture = speckled(&mut rng, 24, 20);
    for extension in ["png", "jpg", "webp", "gif", "bmp", "tga", "hdr", "exr", "tiff", "qoi"] {
        let source = if ["hdr", "exr"].contains(&extension) { picture.to_rgb32f().into() } else { picture.clone() };
        let (whole, name) =
            (encoded(source, ImageFormat::from_extension(extension).unwrap()), format!("x.{extension}"));
        let verdict = |bytes: &[u8]| (sandbox.write(&name, bytes), status(&sandbox, &name, &name)).1;
        assert_eq!(verdict(&whole), PASSED, "{name}");
        for length in (0..30).map(|_| rng.usize(..whole.len() - 1)).chain([whole.len() - 2]) {
            assert_eq!(verdict(&whole[..length]), UNREADABLE, "{name}, {length} of {} bytes", whole.len());
        }
        for _ in 0..30 {
            let mut damaged = whole.clone();
            damaged[rng.usize(..whole.len())] ^= 1 << rng.u8(..8);
            let verdict = verdict(&damaged);
            assert!(verdict == UNREADABLE || (verdict == PASSED && extension != "png"), "{name}");
        }
    }
}

fn png_chunk(name: &[u8], contents: &[u8]) -> Vec<u8> {
    let body = [name, contents].concat();
    [&(contents.len() as u32).to_be_bytes(), &body[..], &crc32fast::hash(&body).to_be_bytes()].concat()
}

/// A PNG file of random rows, each with a random filter, split into chunks at random.
fn random_png(rng: &mut Rng, damaged: bool) -> Vec<u8> {
    let (width, height, (colour, channels)) = (rng.u32(1..300), rng.u32(1..70), [(2, 3), (6, 4)][rng.usize(..2)]);
    let (filters, most) = ([&[0, 1, 2, 3, 4][..], &[4], &[0, 2]][rng.usize(..3)], [1, 3, 255][rng.usize(..3)]);
    let row = 1 + width * channels;
    let byte =
        |index: u32| if index.is_multiple_of(row) { filters[rng.usize(..filters.len())] } else { rng.u8(..=most) };
    let mut deflater = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::new(width % 4));
    std::io::Write::write_all(&mut deflater, &(0..row * height).map(byte).collect::<Vec<_>>()).unwrap();
    let mut data = deflater.finish().unwrap();
    if damaged {
        let place = rng.usize(..data.len());
        data[place] = rng.u8(..);
    }
    let header = [&width.to_be_bytes()[..], &height.to_be_bytes(), &[8, colour, 0, 0, 0]].concat();
    let chunks: Vec<_> = data.chunks(rng.usize(1..3000)).flat_map(|part| png_chunk(b"IDAT", part)).collect();
    [b"\x89PNG\r\n\x1a\n".to_vec(), png_chunk(b"IHDR", &header), chunks, png_chunk(b"IEND", b"")].concat()
}

#[test]
fn png_files_decode_as_the_png_crate_decodes_them() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(6));
    for round in 0..200 {
        let file = random_png(&mut rng, round % 2 == 1);
        sandbox.write("x.png", &file);
        if let Ok(reference) = image::load_from_memory(&file) {
            sandbox.write("x.bmp", encoded(reference, ImageFormat::Bmp));
            assert_eq!(status(&sandbox, "x.png", "x.bmp"), PASSED, "round {round}");
        } else {
            assert_eq!(status(&sandbox, "x.png", "x.png"), UNREADABLE, "round {round}");
        }
    }
}

#[test]
fn a_palette_does_not_matter_and_an_animation_is_refused() {
    let sandbox = with_squares();
    for (name, frames) in [("palette.png", 1), ("animation.png", 2)] {
        let mut encoder = png::Encoder::new(std::fs::File::create(sandbox.path(name)).unwrap(), 64, 48);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(&[100, 100, 100][..]);
        if frames > 1 {
            encoder.set_animated(frames, 0).unwrap();
        }
        let mut writer = encoder.write_header().unwrap();
        (0..frames).for_each(|_| writer.write_image_data(&[0; 64 * 48]).unwrap());
    }
    sandbox.run("compare plain.png palette.png --exact");
    assert_mentions(&sandbox.fail("compare plain.png animation.png", 2), &["animation.png", "is an animation"]);
}

#[test]
fn folders_pair_by_path_and_nothing_slips_through() {
    let sandbox = Sandbox::new();
    sandbox.write("old/notes.txt", "not a picture");
    sandbox.write("new/._resource-fork.png", "not a picture");
    assert_mentions(&sandbox.fail("compare old new", 2), &["nothing was compared"]);
    for name in [&b"a.png"[..], b"deep/er/B.PNG", b"caf\xe9.png"] {
        for (folder, level) in [("old", 100), ("new", 101)] {
            sandbox.write(sandbox.path(folder).join(OsStr::from_bytes(name)), square(level));
        }
    }
    assert_mentions(&sandbox.run("compare old new").text(), &["3 passed"]);

    sandbox.write("new/deep/er/B.PNG", square(200));
    sandbox.write("old/lost.png", square(100));
    sandbox.write("new/extra.png", square(100));
    let text = expect_exit(&mut sandbox.command("compare old new --diff heat"), 1).text();
    assert_mentions(&text, &["new/lost.png does not", "old/extra.png does not", "1 different, 2 missing, 2 passed"]);
    assert_eq!(sandbox.list("heat/deep/er"), ["B.diff.png"]);

    sandbox.write("old/a.png", "");
    assert_mentions(&expect_exit(&mut sandbox.command("compare old new"), 2).text(), &["1 error, 1 different"]);
    for line in ["old new/a.png", "old absent", "old new --diff new/heat", "old new --diff one.png"] {
        assert_eq!(expect_exit(&mut sandbox.command(&format!("compare {line}")), 2).text(), "");
    }
}

#[test]
fn nan_and_infinity_in_a_file_equal_only_themselves() {
    let sandbox = Sandbox::new();
    for (name, light) in [("nan", f32::NAN), ("black", 0.0), ("infinite", f32::INFINITY), ("bright", 65_504.0)] {
        let picture = image::Rgb32FImage::from_pixel(16, 16, Rgb([light; 3]));
        sandbox.write(format!("{name}.exr"), encoded(picture, ImageFormat::OpenExr));
    }
    sandbox.run("compare nan.exr nan.exr --exact");
    sandbox.fail("compare nan.exr black.exr", 1);
    sandbox.fail("compare infinite.exr bright.exr", 1);
}

#[test]
fn update_replaces_only_failing_goldens_and_removes_none() {
    let sandbox = Sandbox::new();
    let goldens = ["old/changed.png", "old/noisy.png", "old/dropped.png", "old/broken.png"];
    goldens.iter().for_each(|name| _ = sandbox.write(name, square(100)));
    for (name, level) in [("changed", 200), ("noisy", 101), ("deep/added", 50)] {
        sandbox.write(format!("new/{name}.png"), square(level));
    }
    sandbox.write("new/broken.png", &square(200)[..60]);
    let text = expect_exit(&mut sandbox.command("compare old new --update"), 2).text();
    assert_mentions(&text, &["1 error, 1 missing, 2 updated, 1 passed"]);
    assert_eq!(goldens.map(|name| sandbox.read(name)), [200, 100, 100, 100].map(square));
    assert_eq!(sandbox.read("old/deep/added.png"), square(50));

    sandbox.run("compare first.png new/noisy.png --update");
    assert_eq!(sandbox.read("first.png"), square(101));
    sandbox.write("other.bmp", encoded(image::load_from_memory(&square(7)).unwrap(), ImageFormat::Bmp));
    accept(&sandbox, &expect_exit(&mut sandbox.command("compare old/noisy.png other.bmp"), 1).text());
    assert!(sandbox.read("old/noisy.png").starts_with(b"\x89PNG"));
    assert_eq!(sandbox.picture("old/noisy.png"), sandbox.picture("other.bmp"));
}

#[test]
fn large_files_compared_as_they_are_read_give_what_whole_pictures_do() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(5));
    // Heights that end just before, at and just past a window's last row.
    for (height, marks) in [(383, 0), (384, 40), (386, 40)] {
        let expected = RgbImage::from_fn(2800, height, |x, y| Rgb([(x / 9) as u8, y as u8, 90]));
        let mut actual = DynamicImage::from(expected.clone()).into_rgba8();
        actual[(5, height - 1)][2] = 0;
        for _ in 0..marks {
            let (x, y) = (rng.u32(..2790), (128 * rng.u32(1..4) - rng.u32(..6)).min(height - 4));
            (0..12).for_each(|index| actual[(x + index % 3, y + index / 3)][2] = 250);
        }
        let whole = compare(&expected.clone().into(), &actual.clone().into(), &Tolerance::default()).unwrap();
        sandbox.write("a.png", encoded(expected, ImageFormat::Png));
        sandbox.write("b.png", encoded(actual, ImageFormat::Png));
        let printed = expect_exit(&mut sandbox.command("compare a.png b.png --json"), i32::from(marks > 0)).stdout;
        let result = &serde_json::from_slice::<Value>(&printed).unwrap()["results"][0];
        assert_eq!(
            (&result["details"], &result["comparison"]["regions"]),
            (&json!(whole.explain()), &json!(whole.regions))
        );
    }
}
