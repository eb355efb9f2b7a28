//! The pictures themselves: sizes, formats, views and animations.

use std::process::Command;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageEncoder, Rgb, RgbImage};

use super::*;
use crate::support::{BINARY, assert_mentions, expect_exit, share_off};

#[test]
fn pictures_are_upright_keep_their_shape_and_are_scaled_in_linear_light() {
    let sandbox = Sandbox::new();
    let checks =
        |odd, even| encoded(&RgbaImage::from_fn(600, 300, |x, y| Rgba(if (x + y) % 2 == 1 { odd } else { even })));
    sandbox.write("in/checks.png", checks([255; 4], [0, 0, 0, 255]));
    sandbox.write("in/holes.png", checks(RED, [0, 255, 0, 0]));
    sandbox.write("in/small.png", png(RED));
    // Orientation 6: the stored left side is the top.
    let (mut file, exif) = (Vec::new(), b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0");
    let mut encoder = JpegEncoder::new(&mut file);
    encoder.set_exif_metadata(exif.into()).unwrap();
    RgbImage::from_fn(400, 200, |x, _| Rgb([if x < 200 { 255 } else { 0 }; 3])).write_with_encoder(encoder).unwrap();
    sandbox.write("in/turned.jpg", file);

    sandbox.run("thumbs in --out out --size 60");
    let [checks, holes, small, turned] =
        ["checks.png", "holes.png", "small.png", "turned.jpg"].map(|name| sandbox.picture(&format!("out/{name}.png")));
    assert_eq!([&checks, &small, &turned].map(RgbaImage::dimensions), [(60, 30), (8, 4), (30, 60)]);
    // Half the light is 187.5 in sRGB.
    assert!(matches!(centre(&checks), [187 | 188, 187 | 188, 187 | 188, 255]), "{:?}", centre(&checks));
    assert!(matches!(centre(&holes), [255, 0, 0, 127 | 128]), "{:?}", centre(&holes));
    assert!(turned.get_pixel(15, 10)[0] > 250 && turned.get_pixel(15, 50)[0] < 5);

    sandbox.run("thumbs in/holes.png --out out --size 60 --background blue");
    let on_blue = centre(&sandbox.picture("out/holes.png.png"));
    assert!(matches!(on_blue, [187 | 188, 0, 187 | 188, 255]), "{on_blue:?}");
}

#[test]
fn a_tone_curve_applies_only_to_pictures_of_linear_light() {
    let sandbox = Sandbox::new();
    sandbox.write("in/photo.png", png(RED));
    image::Rgb32FImage::from_pixel(64, 32, Rgb([1.0; 3])).save(sandbox.path("in/light.hdr")).unwrap();
    // Khronos's neutral curve takes 1 to 0.869.
    for (flags, level) in [("", 255), ("--tonemap neutral", 240)] {
        sandbox.run(&format!("thumbs in --out out --size 16 {flags}"));
        let light = sandbox.picture("out/light.hdr.png");
        assert_eq!((light.dimensions(), centre(&light)), ((16, 8), [level, level, level, 255]));
        assert_eq!(centre(&sandbox.picture("out/photo.png.png")), RED);
    }
}

#[test]
fn several_sizes_come_in_any_still_format() {
    let sandbox = Sandbox::new();
    sandbox.write("in/part.stl", bracket());
    sandbox.write("in/wide.png", encoded(&RgbaImage::from_pixel(200, 100, Rgba(RED))));
    for (extension, format) in [("png", ImageFormat::Png), ("jpg", ImageFormat::Jpeg), ("webp", ImageFormat::WebP)] {
        sandbox.run(&format!("thumbs in --out out --size 32,80x20 --size 32 --format {extension}"));
        let files = [
            ("part.stl.32", (32, 32)),
            ("part.stl.80x20", (80, 20)),
            ("wide.png.32", (32, 16)),
            ("wide.png.80x20", (40, 20)),
        ];
        for (name, size) in files.map(|(stem, size)| (format!("out/{stem}.{extension}"), size)) {
            assert_eq!(image::guess_format(&sandbox.read(&name)).unwrap(), format);
            assert_eq!(sandbox.picture(&name).dimensions(), size, "{name}");
        }
        assert_eq!(manifest(&sandbox, "out")["part.stl"]["output"], format!("part.stl.32.{extension}"));
    }
    assert_eq!(sandbox.picture("out/part.stl.32.png"), sandbox.snapshot("in/part.stl --size 32"));
    assert_mentions(&sandbox.fail("thumbs in --quality 50", 2), &["png has no quality setting"]);
}

#[test]
fn views_are_those_of_single_renders() {
    let sandbox = Sandbox::new();
    sandbox.write("in/part.stl", bracket());
    sandbox.write("in/a.png", png(RED));
    sandbox.run("thumbs in --out out --size 48 --views top,left");
    sandbox.run("thumbs in --out out --size 48 --views 3 --azimuth 10");
    for (tag, flags) in [("top", "--view top"), ("left", "--view left"), ("view02", "--azimuth 250")] {
        let single = sandbox.snapshot(&format!("in/part.stl --size 48 {flags}"));
        assert_eq!(sandbox.picture(&format!("out/part.stl.{tag}.png")), single, "{tag}");
    }
    assert_eq!(manifest(&sandbox, "out")["a.png"]["outputs"], serde_json::json!(["a.png.png"]));
}

#[test]
fn a_turntable_is_one_animation() {
    let sandbox = Sandbox::new();
    sandbox.write("in/100%d.stl", bracket());
    sandbox.write("in/a.png", png(RED));
    sandbox.run("thumbs in --out out --size 32 --turntable");
    assert_eq!(sandbox.list("out"), [".rtt-thumbs", "100%d.stl.gif", "a.png.png", "manifest.jsonl"]);
    let gif = GifDecoder::new(Cursor::new(sandbox.read("out/100%d.stl.gif"))).unwrap();
    let frames = gif.into_frames().collect_frames().unwrap();
    assert_eq!((frames.len(), frames[0].delay().numer_denom_ms()), (60, (50, 1)));
    assert!(share_off(frames[0].buffer(), frames[15].buffer(), 32) > 0.05);

    let without_ffmpeg = expect_exit(sandbox.command("thumbs in --turntable --format mp4").env("PATH", ""), 2);
    assert_mentions(&without_ffmpeg.stderr, &["ffmpeg"]);
}

#[test]
fn a_blank_model_fails_but_one_blank_view_does_not() {
    let sandbox = Sandbox::new();
    sandbox.write("in/square.obj", PAINTED_SQUARE);
    sandbox.write("in/paint.mtl", "newmtl paint\nKd 1 0 0");
    let away = "--eye 0,0,5 --target 0,0,9";
    for flags in ["", "--background white", "--background env", "--frames 3"].map(|flags| format!("{away} {flags}")) {
        sandbox.fail(&format!("thumbs in --out out --size 32 {flags}"), 1);
        assert_eq!(manifest(&sandbox, "out")["square.obj"]["cause"], "blank", "{flags}");
        assert_eq!(sandbox.list("out"), [".rtt-thumbs", "manifest.jsonl"]);
    }
    sandbox.run("thumbs in --out out --size 32 --views left,front --orthographic");
    assert_eq!(
        ["left", "front"].map(|view| centre(&sandbox.picture(&format!("out/square.obj.{view}.png")))[3]),
        [0, 255]
    );
}

#[test]
fn the_file_managers_entry_makes_a_png() {
    let sandbox = Sandbox::new();
    let input = sandbox.write("a part's name.stl", bracket());
    let entry = include_str!("../../../packaging/rtt-render.thumbnailer");
    let exec = entry.lines().find_map(|line| line.strip_prefix("Exec=rtt-render ")).unwrap();
    // Some file managers make the output first, under a name with no extension.
    let output = sandbox.write("no-extension", "");
    let filled = exec.split(' ').map(|word| match word {
        "%i" => input.clone(),
        "%o" => output.clone(),
        "%s" => "128".into(),
        word => word.into(),
    });
    let outcome = expect_exit(Command::new(BINARY).args(filled).env_clear(), 0);
    assert_eq!(outcome.stderr, "");
    assert!(sandbox.read("no-extension").starts_with(b"\x89PNG"));
    let picture = sandbox.picture("no-extension");
    assert_eq!(picture.dimensions(), (128, 128));
    assert!(picture.pixels().filter(|pixel| pixel[3] == 255).count() > 1000);
}

#[test]
fn a_still_shows_the_instant_that_a_render_does() {
    let sandbox = Sandbox::new();
    sandbox.run("init in");
    sandbox.run("thumbs in/scene.toml --out out --size 48 --start 30");
    assert_eq!(sandbox.picture("out/scene.toml.png"), sandbox.snapshot("in/scene.toml --size 48 --start 30"));
}
