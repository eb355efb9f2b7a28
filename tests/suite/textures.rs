//! Finding a model's textures, and reading DDS files and UDIM sets.

use std::ffi::OsStr;
use std::fs;
use std::io::Cursor;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use image::{ImageFormat, Rgb, RgbImage, RgbaImage};

use crate::common::dds;
use crate::support::{Sandbox, assert_mentions, assert_pixel};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const FRONT: &str = "--view front --size 32";

fn png(color: [u8; 3], side: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    RgbImage::from_pixel(side, side, Rgb(color)).write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

/// Writes a square whose UVs run from 0 to `tiles`, and its library.
fn square(sandbox: &Sandbox, model: &str, texture: impl AsRef<[u8]>, tiles: u32) {
    let uvs = format!("vt 0 0\nvt {tiles} 0\nvt {tiles} {tiles}\nvt 0 {tiles}\n");
    let corners = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\n";
    let path = sandbox.write(model, format!("mtllib paint.mtl\nusemtl paint\n{corners}{uvs}f 1/1 2/2 3/3 4/4\n"));
    sandbox.write(path.with_file_name("paint.mtl"), [b"newmtl paint\nKd 1 1 1\nmap_Kd ", texture.as_ref()].concat());
}

/// The primary colour at a pixel, if it has one.
fn hue(picture: &RgbaImage, x: u32, y: u32) -> Option<[u8; 3]> {
    let pixel = picture[(x, y)].0.map(i32::from);
    let leads = |at: usize| (1..3).all(|step| pixel[at] > pixel[(at + step) % 3] + 100);
    (0..3).find(|&at| leads(at)).map(|at| [RED, GREEN, BLUE][at])
}

/// The colour in the middle of a render, and its warnings.
fn draw(sandbox: &Sandbox, line: &str) -> (Option<[u8; 3]>, String) {
    let stderr = sandbox.run(&format!("{line} {FRONT} --quiet --out /dev/null --format png")).stderr;
    (hue(&sandbox.snapshot(&format!("{line} {FRONT}")), 16, 16), stderr)
}

/// Requires the first of `files` to be taken for `reference` by `pack/meshes/m.obj`. Returns the warnings.
#[track_caller]
fn takes_first(reference: impl AsRef<[u8]>, files: &[&str]) -> String {
    let sandbox = Sandbox::new();
    square(&sandbox, "pack/meshes/m.obj", reference, 1);
    for (number, file) in files.iter().enumerate() {
        sandbox.write(file, png(if number == 0 { RED } else { GREEN }, 2));
    }
    let (color, warnings) = draw(&sandbox, "pack/meshes/m.obj --asset-root .");
    assert_eq!(color, Some(RED), "{files:?}: {warnings}");
    warnings
}

#[test]
fn a_certain_match_is_silent() {
    let cases: [(&str, &[&str]); 8] = [
        ("wood.png", &["pack/materials/textures/wood.png", "other/materials/textures/wood.png"]),
        ("C:\\Users\\me\\Desktop\\WOOD.png", &["pack/Textures/wood.PNG"]),
        ("/home/me/old.fbm/wood.png", &["pack/meshes/m.fbm/wood.png", "pack/meshes/n.fbm/wood.png"]),
        ("C:/art/oak/wood.png", &["pack/meshes/all/oak/wood.png", "pack/meshes/all/ash/wood.png"]),
        ("model://other/textures/wood.png", &["other/textures/wood.png"]),
        ("../../../../textures/wood.png", &["pack/textures/wood.png", "other/textures/wood.png"]),
        ("gru\u{308}n.png", &["pack/meshes/GR\u{dc}N.png"]),
        ("wood.png", &["pack/textures/wood.png", "pack/meshes/wood.jpg"]),
    ];
    for (reference, files) in cases {
        assert_eq!(takes_first(reference, files), "", "{reference}");
    }
}

#[test]
fn a_doubtful_match_names_both_paths() {
    let cases: [(&str, &[&str], &str); 6] = [
        ("oak/wood.png", &["pack/meshes/wood.png"], "wood.png is used"),
        ("wood.png", &["pack/a/b/wood.png", "far/wood.png"], "../a/b/wood.png"),
        ("wood.png", &["pack/maps/wood.png", "pack/textures/wood.png"], "../textures/wood.png fits too"),
        ("wood.tga", &["pack/textures/wood.png"], "../textures/wood.png"),
        ("../hd/wood.png", &["other/hd/wood.png"], "../../other/hd/wood.png"),
        ("wood.png", &["x/y/wood.png", "pack/.git/wood.png", "pack/t/wood.png", "pack/t/.rtt-thumbs/lock"], "x/y/"),
    ];
    for (reference, files, used) in cases {
        assert_mentions(
            &takes_first(reference, files),
            &[&format!("texture {reference}"), used, "--no-guess textures"],
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_gives_way_to_a_picture_of_its_name() {
    let sandbox = Sandbox::new();
    square(&sandbox, "m.obj", "wood.psd", 1);
    sandbox.write("wood.psd", "8BPS and so on");
    sandbox.write("wood.png", png(RED, 2));
    assert_eq!(draw(&sandbox, "m.obj").0, Some(RED));
    assert_eq!(draw(&sandbox, "m.obj --no-guess textures").0, None);
}

#[test]
fn one_file_for_two_textures_is_doubtful() {
    let sandbox = Sandbox::new();
    square(&sandbox, "m.obj", "C:/oak/color.png\nmap_Ke C:/ash/color.png", 1);
    sandbox.write("color.png", png(RED, 2));
    assert_mentions(&draw(&sandbox, "m.obj").1, &["color.png is used in place of the texture C:/ash/color.png"]);
}

#[test]
fn a_buffer_is_found_by_its_tail_and_never_by_its_name_alone() {
    let sandbox = Sandbox::new();
    let file = r#"{"asset": {"version": "2.0"}, "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "C:/me/data/a.bin", "byteLength": 36}]}"#;
    sandbox.write("m.gltf", file);
    sandbox.write("other/a.bin", [0_f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).concat());
    assert_mentions(&sandbox.fail("m.gltf --out a.png", 2), &["a.bin is missing"]);
    fs::rename(sandbox.path("other"), sandbox.path("data")).unwrap();
    sandbox.snapshot(&format!("m.gltf {FRONT}"));
}

#[test]
fn legacy_encodings_match_the_names_that_exist() {
    takes_first(b"\xc4\xbe\xce\xc6.png", &["pack/textures/木纹.png"]);
    takes_first(b"gr\xfcn.png", &["pack/meshes/grün.png"]);
    // Its second byte is a backslash.
    takes_first(b"tex\\\x95\x5c.png", &["pack/meshes/tex/表.png"]);
    let sandbox = Sandbox::new();
    square(&sandbox, "m.obj", b"gr\xfcn.png", 1);
    assert_mentions(&draw(&sandbox, "m.obj").1, &["not UTF-8", "--asset-root"]);
    square(&sandbox, "m.obj", "grün.png", 1);
    sandbox.write(OsStr::from_bytes(b"textures/gr\xfcn.png"), png(RED, 2));
    assert_eq!(draw(&sandbox, "m.obj").0, Some(RED));
}

#[test]
fn each_scan_gets_its_own_texture_and_the_cache_sees_one_arrive() {
    let sandbox = Sandbox::new();
    ["a", "b", "c"].iter().for_each(|scan| square(&sandbox, &format!("in/{scan}/meshes/model.obj"), "texture.png", 1));
    sandbox.write("in/a/materials/textures/texture.png", png(RED, 2));
    sandbox.write("in/b/materials/textures/texture.png", png(GREEN, 2));
    let run = |summary: &str| {
        assert_mentions(&sandbox.run(&format!("thumbs in --include '*.obj' --out out {FRONT}")).text(), &[summary]);
        ["a", "b", "c"].map(|scan| hue(&sandbox.picture(&format!("out/{scan}/meshes/model.obj.png")), 16, 16))
    };
    assert_eq!(run("3 ok"), [Some(RED), Some(GREEN), None]);
    assert_mentions(&String::from_utf8_lossy(&sandbox.read("out/manifest.jsonl")), &["another model's"]);
    run("3 cached");
    sandbox.write("in/c/some/where/texture.png", png(BLUE, 2));
    assert_eq!(run("1 ok, 2 cached"), [Some(RED), Some(GREEN), Some(BLUE)]);
}

#[test]
fn one_process_sees_a_texture_arrive() {
    let sandbox = Sandbox::new();
    square(&sandbox, "m.obj", "wood.png", 1);
    sandbox.write("a/b/other.png", png(RED, 2));
    let load = || rtt_render::load(Some(&sandbox.path("m.obj")), &Default::default()).unwrap();
    let is_missing = || load().warnings().iter().any(|warning| warning.contains("wood.png is missing"));
    assert!(is_missing());
    sandbox.write("a/b/wood.png", png(RED, 2));
    std::thread::sleep(std::time::Duration::from_millis(5));
    assert!(!is_missing());
}

#[test]
fn no_result_tells_whether_a_path_outside_the_root_exists() {
    let sandbox = Sandbox::new();
    let private = sandbox.path("private/wood.png");
    square(&sandbox, "in/climbs/m.obj", "../../private/wood.png", 1);
    square(&sandbox, "in/returns/m.obj", "../../private/../in/returns/own.png", 1);
    sandbox.write("in/returns/own.png", png(GREEN, 2));
    square(&sandbox, "in/linked/m.obj", "wood.png", 1);
    symlink(&private, sandbox.path("in/linked/wood.png")).unwrap();
    symlink("../private", sandbox.path("in/door")).unwrap();
    sandbox.write(
        "in/s.toml",
        "[textures.a]\nfile = 'door/wood.png'\n[[passes]]\n[[passes.draws]]\nmesh = 'plane'\ntexture = 'a'",
    );
    let run = || {
        let stderr = sandbox.fail(&format!("thumbs in --out out --force --jobs 1 --no-guess textures {FRONT}"), 1);
        let manifest = String::from_utf8(sandbox.read("out/manifest.jsonl")).unwrap();
        let lines: Vec<_> = manifest.lines().map(|line| line.split("\"cache\"").next().unwrap()).collect();
        stderr + &lines.join("\n")
    };
    let without = run();
    sandbox.write(&private, png(RED, 2));
    assert_eq!(run(), without);
    assert!(!without.contains(sandbox.path("").to_str().unwrap()), "{without}");
    for model in ["in/climbs/m.obj", "in/linked/m.obj"] {
        let (color, warnings) = draw(&sandbox, &format!("{model} --asset-root in"));
        assert_eq!(color, None);
        assert_mentions(&warnings, &["outside the asset root", "--asset-root"]);
    }
}

#[test]
fn a_library_is_found_as_a_texture_is() {
    let sandbox = Sandbox::new();
    square(&sandbox, "meshes/m.obj", "wood.png", 1);
    sandbox.write("materials/wood.png", png(RED, 2));
    fs::rename(sandbox.path("meshes/paint.mtl"), sandbox.path("materials/paint.mtl")).unwrap();
    assert_eq!(draw(&sandbox, "meshes/m.obj --asset-root ."), (Some(RED), String::new()));
}

#[test]
fn each_udim_tile_shows_on_its_own_part_of_a_triangle() {
    let udim = ["1001", "1002", "1011", "1012"];
    let cases =
        [("<UDIM>", udim), ("%(UDIM)d", udim), ("1001", udim), ("<UVTILE>", ["u1_v1", "u2_v1", "u1_v2", "u2_v2"])];
    for (token, numbers) in cases {
        let sandbox = Sandbox::new();
        square(&sandbox, "m.obj", format!("skin.{token}.png"), 2);
        for (number, (color, side)) in numbers.iter().zip([(RED, 8), (GREEN, 16), (BLUE, 8), (RED, 4)]) {
            sandbox.write(format!("textures/skin.{number}.png"), png(color, side));
        }
        let picture = sandbox.snapshot(&format!("m.obj {FRONT}"));
        let found = [(10, 22), (22, 22), (10, 10), (22, 10)].map(|(x, y)| hue(&picture, x, y));
        assert_eq!(found, [RED, GREEN, BLUE, RED].map(Some), "{token}");
        assert_eq!(draw(&sandbox, "m.obj").1.is_empty(), token != "1001");
        fs::remove_file(sandbox.path(format!("textures/skin.{}.png", numbers[3]))).unwrap();
        assert_mentions(&draw(&sandbox, "m.obj").1, &[&format!("lacks skin.{}.png", numbers[3])]);
    }
}

#[test]
fn the_first_of_a_numbered_series_still_repeats() {
    let sandbox = Sandbox::new();
    square(&sandbox, "m.obj", "frame.1001.png", 4);
    sandbox.write("frame.1001.png", png(RED, 2));
    sandbox.write("frame.1002.png", png(GREEN, 2));
    assert_eq!(draw(&sandbox, "m.obj"), (Some(RED), String::new()));
}

/// A BC1 block of one 5:6:5 colour.
fn bc1(color: u16) -> [u8; 8] {
    u64::from(color).to_le_bytes()
}

#[test]
fn dds_formats_decode_to_their_values() {
    let level = |level: u8| [level, 0, 0, 0, 0, 0, 0, 0];
    // Mode 6: both ends of red and of alpha are 127 with a last bit of 1, which green and blue share.
    let bc7 = (1_u128 << 6 | 0x3fff << 7 | 0x3fff << 49 | 3 << 63).to_le_bytes();
    let cases = [
        (dds(4, 1, b"DXT1", None, &bc1(0xf800)), [255, 0, 0, 255]),
        (dds(4, 1, b"DXT5", None, &[level(128), bc1(0x07e0)].concat()), [0, 255, 0, 128]),
        (dds(4, 1, b"ATI1", None, &level(77)), [77, 77, 77, 255]),
        // X is 0.6 and Y is 0, so Z is 0.8.
        (dds(4, 1, b"ATI2", None, &[level(204), level(128)].concat()), [204, 128, 229, 255]),
        (dds(4, 1, b"DX10", Some(98), &bc7), [255, 1, 1, 255]),
        (dds(4, 1, b"DX10", Some(87), &[10, 20, 30, 255].repeat(16)), [30, 20, 10, 255]),
    ];
    let sandbox = Sandbox::new();
    for (file, expected) in cases {
        sandbox.write("a.dds", &file);
        assert_pixel(&sandbox.snapshot("a.dds"), (1, 1), expected);
        sandbox.write("a.dds", &file[..file.len() - 1]);
        assert_mentions(&sandbox.fail("a.dds --out a.png", 2), &["a.dds", "truncated"]);
    }
}

#[test]
fn dds_is_read_at_the_smallest_level_that_will_do() {
    let sandbox = Sandbox::new();
    sandbox.write("a.dds", dds(8, 2, b"DXT1", None, &[bc1(0xf800).repeat(4), bc1(0x001f).into()].concat()));
    assert_pixel(&sandbox.snapshot("a.dds --size 5"), (1, 1), [255, 0, 0, 255]);
    assert_pixel(&sandbox.snapshot("a.dds --size 4"), (1, 1), [0, 0, 255, 255]);
    square(&sandbox, "m.obj", "a.dds", 1);
    assert_eq!(draw(&sandbox, "m.obj").0, Some(RED));
}

#[test]
fn a_small_picture_does_not_keep_a_huge_map_whole() {
    // BC1 blocks of one colour: the top level is red, and the next is blue.
    let level = |color: u16, side: usize| [&color.to_le_bytes()[..], &[0; 6]].concat().repeat(side * side / 16);
    let sandbox = Sandbox::new();
    sandbox.write("a.dds", dds(4608, 2, b"DXT1", None, &[level(0xf800, 4608), level(0x001f, 2304)].concat()));
    square(&sandbox, "m.obj", "a.dds", 1);
    assert_eq!(hue(&sandbox.snapshot(&format!("m.obj {FRONT} --texture-filter nearest")), 16, 16), Some(BLUE));
    sandbox.write("s.toml", "[[passes]]\ncamera = { eye = [0, 0, 3] }\ndraws = [{ model = 'm.obj' }]");
    assert_eq!(hue(&sandbox.snapshot("s.toml --size 32"), 16, 16), Some(BLUE));
}

#[test]
fn a_png_needs_its_pixels_but_not_its_closing_chunk() {
    let (sandbox, whole) = (Sandbox::new(), png(RED, 8));
    for (cut, size) in [(12, 8), (12, 4), (3, 8)] {
        sandbox.write("a.png", &whole[..whole.len() - cut]);
        assert_pixel(&sandbox.snapshot(&format!("a.png --size {size}")), (1, 1), [255, 0, 0, 255]);
    }
    sandbox.write("a.png", &whole[..whole.len() - 24]);
    assert_mentions(&sandbox.fail("a.png --out b.png", 2), &["truncated"]);
}

#[test]
fn running_out_of_memory_is_not_called_corruption() {
    let sandbox = Sandbox::new();
    // Each is padded to a length that could hold 16000×16000 pixels.
    let mut progressive = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut progressive, 90);
    encoder.set_progressive(true);
    encoder.encode(&[7; 3 * 64], 8, 8, jpeg_encoder::ColorType::Rgb).unwrap();
    let height = memchr::memmem::find(&progressive, b"\xff\xc2").unwrap() + 5;
    progressive[height..height + 4].copy_from_slice(&16_000_u16.to_be_bytes().repeat(2));
    let mut qoi = crate::compare::encoded(RgbImage::new(1, 1), ImageFormat::Qoi);
    qoi[4..12].copy_from_slice(&16_000_u32.to_be_bytes().repeat(2));
    for (name, mut bytes) in [("a.jpg", progressive), ("a.qoi", qoi)] {
        bytes.resize(5 << 20, 0);
        let path = sandbox.write(name, bytes);
        let mut limited = std::process::Command::new("sh");
        limited.args(["-c", "ulimit -d 600000 && exec \"$@\"", "sh", crate::support::BINARY]);
        limited.arg(path).args(["--out", "/dev/null", "--format", "png"]).env("LP_NUM_THREADS", "0");
        assert_mentions(&crate::support::expect_exit(&mut limited, 2).stderr, &[name, "not enough memory"]);
    }
}
