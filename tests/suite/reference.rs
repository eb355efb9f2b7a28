//! The reference scene, against pictures that WebGL drew.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use image::{ImageFormat, Rgba, RgbaImage, imageops};

use crate::support::{Sandbox, assert_mentions, expect_exit, fixture, share_off};

#[test]
fn matches_webgl_on_both_drivers() {
    let sandbox = Sandbox::new();
    let cases = ["512x512_t0", "512x512_t0.5", "512x512_t1.5", "512x512_t5", "333x217_t1", "1920x1080_t11"];
    for name in cases.into_iter().chain(["512x512_t1.5_cull", "512x512_t5_cull"]) {
        let expected = image::open(fixture(&format!("goldens/webgl/{name}.png"))).unwrap().into_rgba8();
        let options = name.replace("_t", " --time ").replace("_cull", " --cull back");
        for driver in ["llvmpipe", "softpipe"] {
            let mut command = sandbox.command(&format!("--device cpu --size {options}"));
            expect_exit(command.env("GALLIUM_DRIVER", driver), 0);
            let share = share_off(&expected, &sandbox.picture("snapshot.png"), 8);
            assert!(share < 0.0015, "{name} on {driver}: {share}");
        }
    }
}

#[test]
fn a_frame_is_the_same_bytes_however_it_is_reached() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 97x61 --frames 12 --jobs 1 --out one/");
    sandbox.run("--size 97x61 --frames 12 --jobs 5 --out five/");
    sandbox.run("--size 97x61 --start 7 --out seven.png");
    sandbox.run("--size 97x61 --start 7 --fps 14 --time 1 --out later.png");
    sandbox.run("--size 97x61 --time 1.5 --out snapshot.png");
    let names: Vec<_> = (0..12).map(|index| format!("frame_{index:04}.png")).collect();
    assert_eq!(sandbox.list("one"), names);
    for name in names {
        assert_eq!(sandbox.read(&format!("one/{name}")), sandbox.read(&format!("five/{name}")));
    }
    assert_eq!(sandbox.read("seven.png"), sandbox.read("one/frame_0007.png"));
    assert_ne!(sandbox.read("seven.png"), sandbox.read("one/frame_0008.png"));
    assert_eq!(sandbox.read("later.png"), sandbox.read("snapshot.png"));
}

#[test]
fn overlapped_read_back_gives_the_same_frames_in_order() {
    let sandbox = Sandbox::new();
    for input in ["--size 97x61", "@examples/trails.toml --size 33x17"] {
        let command = || sandbox.command(&format!("{input} --device cpu --frames 11 --format rgba --out -"));
        let direct = expect_exit(&mut command(), 0).stdout;
        // Without this extension Mesa is read as a GPU is, through pack buffers.
        assert!(direct == expect_exit(command().env("MESA_EXTENSION_OVERRIDE", "-GL_MESA_pack_invert"), 0).stdout);
    }
}

#[test]
fn files_have_ordinary_permissions() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 8");
    let mode = |path| fs::metadata(path).unwrap().permissions().mode();
    assert_eq!(mode(sandbox.path("snapshot.png")), mode(sandbox.write("ordinary", "")));
}

#[test]
fn init_writes_the_same_scene_and_keeps_edits() {
    let sandbox = Sandbox::new();
    sandbox.run("init mine");
    assert_eq!(sandbox.snapshot("mine/scene.toml --time 1"), sandbox.snapshot("--time 1"));
    sandbox.write("mine/scene.toml", "# edited");
    assert_mentions(&sandbox.fail("init mine", 2), &["scene.toml", "already exists"]);
    assert_eq!(sandbox.read("mine/scene.toml"), b"# edited");
}

/// Red above blue, at an odd width.
fn two_tone() -> RgbaImage {
    RgbaImage::from_fn(33, 18, |_, y| Rgba(if y < 9 { [255, 0, 0, 255] } else { [0, 0, 255, 255] }))
}

#[track_caller]
fn assert_red_above_blue(picture: &RgbaImage) {
    let (above, below) = (picture.get_pixel(256, 262), picture.get_pixel(256, 330));
    assert!(above[0] > 230 && above[2] < 25 && below[0] < 25 && below[2] > 230, "{above:?} {below:?}");
}

#[test]
fn a_users_texture_is_upright_in_each_format() {
    let sandbox = Sandbox::new();
    for name in ["flag.png", "flag.JPG", "flag.webp"] {
        let format = ImageFormat::from_path(name).unwrap();
        image::DynamicImage::from(two_tone()).into_rgb8().save_with_format(sandbox.path(name), format).unwrap();
        assert_red_above_blue(&sandbox.snapshot(&format!("--texture {name}")));
    }
}

#[test]
fn a_users_texture_follows_its_exif_orientation() {
    let sandbox = Sandbox::new();
    image::DynamicImage::from(imageops::rotate270(&two_tone())).into_rgb8().save(sandbox.path("turned.jpg")).unwrap();
    let turn_clockwise = b"\xff\xe1\0\x22Exif\0\0MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    let plain = sandbox.read("turned.jpg");
    sandbox.write("turned.jpg", [&plain[..2], turn_clockwise, &plain[2..]].concat());
    assert_red_above_blue(&sandbox.snapshot("--texture turned.jpg"));
}

#[test]
fn a_texture_past_the_drivers_limit_is_shrunk() {
    let sandbox = Sandbox::new();
    imageops::resize(&two_tone(), 20_001, 18, imageops::Nearest).save(sandbox.path("wide.png")).unwrap();
    assert_red_above_blue(&sandbox.snapshot("--texture wide.png"));
}

#[test]
fn a_picture_as_input_comes_back_unchanged_or_fitted() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let noise = RgbaImage::from_fn(31, 17, |_, _| Rgba([random.u8(..), random.u8(..), random.u8(..), random.u8(8..)]));
    noise.save(sandbox.path("noise.png")).unwrap();
    assert_eq!(sandbox.snapshot("noise.png"), noise);

    two_tone().save(sandbox.path("flag.png")).unwrap();
    let fitted = sandbox.snapshot("flag.png --size 66");
    let column = [5, 20, 45, 60].map(|y| fitted.get_pixel(33, y).0);
    assert_eq!(column, [[0; 4], [255, 0, 0, 255], [0, 0, 255, 255], [0; 4]]);
}

#[test]
fn softpipe_matches_llvmpipe_at_4k() {
    let sandbox = Sandbox::new();
    for driver in ["llvmpipe", "softpipe"] {
        let mut command = sandbox.command(&format!("--device cpu --size 3840x2160 --time 4.9 --out {driver}.png"));
        expect_exit(command.env("GALLIUM_DRIVER", driver), 0);
    }
    sandbox.run("compare llvmpipe.png softpipe.png");
}
