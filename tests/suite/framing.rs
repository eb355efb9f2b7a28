//! The camera that is fitted to a model, and the flags that move it.

use std::fs;

use glam::{Quat, Vec3};
use image::RgbaImage;
use serde_json::json;

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_mentions, expect_exit, fixture, share_off};

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];

/// The clear margins on the left, top, right and bottom of all these pictures, in pixels.
pub fn margins<'a>(pictures: impl IntoIterator<Item = &'a RgbaImage>) -> [u32; 4] {
    let mut least = [u32::MAX; 4];
    for picture in pictures {
        for (x, y, _) in picture.enumerate_pixels().filter(|(.., pixel)| pixel[3] > 0) {
            let own = [x, y, picture.width() - 1 - x, picture.height() - 1 - y];
            least = std::array::from_fn(|side| least[side].min(own[side]));
        }
    }
    least
}

/// Requires pictures that are centred, and span 90% of their width or height.
#[track_caller]
fn assert_fitted(pictures: &[RgbaImage]) {
    let (found @ [left, top, right, bottom], (width, height)) = (margins(pictures), pictures[0].dimensions());
    let spans = [(left + right, width), (top + bottom, height)].map(|(clear, side)| 1.0 - clear as f32 / side as f32);
    let is_centred = left.abs_diff(right) <= 3 && top.abs_diff(bottom) <= 3;
    assert!(is_centred && (0.86..=0.93).contains(&spans[0].max(spans[1])), "{found:?} in {width}x{height}");
}

fn frames(sandbox: &Sandbox, options: &str) -> Vec<RgbaImage> {
    _ = fs::remove_dir_all(sandbox.path("frames"));
    sandbox.run(&format!("model.gltf --size 100 --out frames/ {options}"));
    sandbox
        .list("frames")
        .iter()
        .filter(|name| name.ends_with(".png"))
        .map(|name| sandbox.picture(&format!("frames/{name}")))
        .collect()
}

#[test]
fn any_box_at_any_scale_and_distance_spans_nine_tenths() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    for (power, lens) in
        [(-9, ""), (-3, "--fov 80"), (0, "--orthographic"), (4, "--fov 5"), (12, "--azimuth -70 --elevation -20")]
    {
        let (mut vector, unit) = (|| Vec3::new(random.f32(), random.f32(), random.f32()), 10_f32.powi(power));
        let turn = Quat::from_scaled_axis(vector() * 3.0).to_array();
        let (scale, place) = (((vector() + 0.3) * unit).to_array(), (vector() * unit * 1e6).to_array());
        let file = Gltf::new().with(
            &Shape::Cube.mesh(),
            matt(0.5),
            json!({"rotation": turn, "scale": scale, "translation": place}),
        );
        let size = format!("--size {}x{}", random.u32(100..200), random.u32(100..200));
        assert_fitted(&[file.snapshot(&sandbox, &format!("{size} {lens}"))]);
    }
}

#[test]
fn a_wide_lens_or_a_rod_seen_end_on_still_fills_the_frame() {
    let sandbox = Sandbox::new();
    for (shape, depth, lens) in [
        (Shape::Cube, 1, "--fov 140"),
        (Shape::Cube, 1, "--fov 179"),
        (Shape::Sphere, 1, "--fov 160"),
        (Shape::Torus, 1, "--fov 170"),
        (Shape::Cube, 500, "--view front"),
    ] {
        let file = Gltf::new().with(&shape.mesh(), matt(0.5), json!({"scale": [1, 1, depth]}));
        assert_fitted(&[file.snapshot(&sandbox, &format!("--size 100 {lens}"))]);
    }
}

#[test]
fn an_fbx_is_seen_from_the_front_that_it_names() {
    let (sandbox, flag) = (Sandbox::new(), fs::read_to_string(fixture("models/flag.fbx")).unwrap());
    let axis = |name: &str, value: i32| format!(r#""{name}", "int", "Integer", "",{value}"#);
    let turned = [("FrontAxis", 1, 0), ("FrontAxisSign", -1, 1), ("CoordAxis", 0, 1)];
    let turned =
        turned.iter().fold(flag.clone(), |text, &(name, from, to)| text.replace(&axis(name, from), &axis(name, to)));
    sandbox.write("y.fbx", flag);
    sandbox.write("x.fbx", turned);
    let [from_x, its_front] = ["y.fbx --azimuth 120", "x.fbx --azimuth 30"]
        .map(|line| sandbox.snapshot(&format!("{line} --elevation 20 --size 60")));
    assert!(share_off(&from_x, &its_front, 4) < 0.01);
}

#[test]
fn a_turntable_holds_one_fit_and_its_parts_match_the_whole() {
    let sandbox = Sandbox::new();
    Gltf::new().with(&Shape::Cube.mesh(), matt(0.5), json!({"scale": [3, 1, 0.5]})).save(&sandbox);
    let whole = frames(&sandbox, "--turntable --frames 24");
    assert_fitted(&whole);
    assert!(share_off(&whole[0], &whole[12], 8) < 0.01, "half a turn looks the same");
    assert!(share_off(&whole[0], &whole[6], 8) > 0.1);
    assert!(frames(&sandbox, "--turntable --start 22 --frames 2") == whole[22..]);
    assert!(frames(&sandbox, "--turntable --turn-frames 24 --start 3 --frames 1") == whole[3..4]);
}

#[test]
fn an_animation_holds_one_fit_and_a_snapshot_fits_its_pose() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::of(Shape::Cube, matt(0.5));
    let input = file.floats("SCALAR", 3, &[0.0, 1.0, 2.0]);
    let output = file.floats("VEC3", 3, &[0.0, 0.0, 0.0, 6.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    file.push("animations", json!({"samplers": [{"input": input, "output": output}], "channels": [channel]}));
    assert_fitted(&[file.snapshot(&sandbox, "--size 100")]);
    let whole = frames(&sandbox, "--fps 2 --frames 4");
    assert_fitted(&whole);
    assert!(frames(&sandbox, "--fps 2 --start 1 --frames 1") == whole[1..2]);
    assert!(file.snapshot(&sandbox, "--size 100 --start 0") == file.snapshot(&sandbox, "--size 100"));
}

#[test]
fn named_views_and_up_show_the_right_side() {
    let sandbox = Sandbox::new();
    let marker = json!({"translation": [1, 1, 1], "scale": [0.3, 0.3, 0.3]});
    let file = Gltf::of(Shape::Sphere, unlit([0.0, 0.0, 1.0, 1.0])).with(&Shape::Cube.mesh(), unlit(RED), marker);
    for (view, x, y) in [
        ("--view front", 33, 6),
        ("--view back", 6, 6),
        ("--view right", 6, 6),
        ("--azimuth -90 --elevation 0", 33, 6),
        ("--view top", 33, 33),
        ("--view front --up -y", 6, 33),
        ("--view top --up z", 33, 6),
    ] {
        let picture = file.snapshot(&sandbox, &format!("--size 40 --orthographic --tonemap none {view}"));
        assert_eq!(picture.get_pixel(x, y).0, [255, 0, 0, 255], "{view}");
    }
}

#[test]
fn a_given_camera_is_exact() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::new().with(&Shape::Plane.mesh(), unlit(RED), json!({"translation": [-10, 0, 0]}));
    // At 90 degrees and a distance of 4, the square spans a quarter of the height.
    let by_flags = file.snapshot(&sandbox, "--size 120x80 --eye -9,0,4 --target -9,0,0 --fov 90");
    assert_eq!(margins([&by_flags]), [40, 30, 60, 30]);
    let lens = json!({"yfov": std::f64::consts::FRAC_PI_2, "znear": 0.1});
    file.push("cameras", json!({"name": "hero", "type": "perspective", "perspective": lens}));
    file.node(json!({"camera": 0, "translation": [-9, 0, 4]}));
    assert!(file.snapshot(&sandbox, "--size 120x80 --camera hero") == by_flags);
    assert_mentions(&sandbox.fail("model.gltf --camera villain", 2), &["villain", "hero"]);
    assert_mentions(&sandbox.fail("model.gltf --eye 1,2,3 --target 1,2,3", 2), &["same point"]);
}

#[test]
fn a_flat_model_is_seen_from_its_front() {
    let sandbox = Sandbox::new();
    for normal in [
        Vec3::Y,
        Vec3::NEG_Y,
        Vec3::X,
        Vec3::NEG_X,
        Vec3::NEG_Z,
        Vec3::new(0.87, 0.0, -0.5),
        Vec3::new(0.0, -0.93, 0.37),
    ] {
        let turn = Quat::from_rotation_arc(Vec3::Z, normal.normalize()).to_array();
        let picture =
            Gltf::new().with(&Shape::Disc.mesh(), matt(0.5), json!({"rotation": turn})).snapshot(&sandbox, "--size 40");
        assert!(picture.pixels().filter(|pixel| pixel[3] > 0).count() > 500, "{normal}");
    }
}

#[test]
fn strays_of_every_kind_leave_the_fit_alone() {
    let sandbox = Sandbox::new();
    let body = "v 100 100 100\nv 101 100 100\nv 100 101 100\nv 100 100 101\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
    sandbox.write("clean.obj", body);
    let clean = margins([&sandbox.snapshot("clean.obj --size 60")]);
    let far = "v 1e4 0 -1e4\nv 1e4 1 -1e4\nv 1e4 0 -10001\nv 1e4 1 -10001\n";
    for (copies, strays) in [
        (1, format!("{far}f -1 -2 -3")),
        (9, format!("{far}f -1 -2 -3\nf -3 -2 -1")),
        (9, format!("{far}f -1 -2 -3\nf -2 -4 -3")),
        (9, "v 0 0 0\nf -1 -1 -1\nf -1 -1 -1".to_owned()),
    ] {
        sandbox.write("stray.obj", body.repeat(copies) + &strays);
        assert_eq!(margins([&sandbox.snapshot("stray.obj --size 60")]), clean, "{strays}");
    }
}

#[test]
fn a_texture_past_the_limit_is_an_error() {
    let sandbox = Sandbox::new();
    let mut picture = png::Encoder::new(fs::File::create(sandbox.path("huge.png")).unwrap(), 30_000, 30_000);
    picture.set_depth(png::BitDepth::One);
    picture.write_header().unwrap().write_chunk(png::chunk::IDAT, &[0x78, 0x01]).unwrap();
    sandbox.write("a.mtl", "newmtl m\nmap_Kd huge.png");
    sandbox.write("a.obj", "mtllib a.mtl\nusemtl m\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1");
    assert_mentions(&sandbox.fail("a.obj", 2), &["huge.png", "30000x30000", "limits"]);
}

#[test]
fn a_small_far_part_is_no_stray() {
    let far = json!({"translation": [30, 0, 0], "scale": [0.3, 0.3, 0.3]});
    let file = Gltf::of(Shape::Sphere, matt(0.5)).with(&Shape::Plane.mesh(), unlit(RED), far);
    let picture = file.snapshot(&Sandbox::new(), "--size 300x100 --view front --tonemap none");
    assert!(picture.pixels().any(|pixel| pixel.0 == [255, 0, 0, 255]));
}

#[test]
fn a_blank_picture_is_an_error_and_is_not_written() {
    let sandbox = Sandbox::new();
    Gltf::of(Shape::Cube, unlit([1.0, 1.0, 1.0, 0.0])).save(&sandbox);
    sandbox.write("flat.obj", "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n");
    for input in ["model.gltf", "model.gltf --background white", "flat.obj"] {
        assert_mentions(&sandbox.fail(&format!("{input} --size 40 --out shot.png"), 2), &["nothing of"]);
        assert!(!sandbox.path("shot.png").exists());
    }
}

#[test]
fn a_camera_that_sees_nothing_is_an_error_but_a_wall_that_fills_the_picture_is_not() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::of(Shape::Plane, unlit(RED));
    file.push("cameras", json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}));
    file.node(json!({"camera": 0, "translation": [9, 0, 4]}));
    file.save(&sandbox);
    let away = "--eye 0,0,4 --target 0,0,9";
    for options in [
        format!("{away} --out a.png"),
        format!("{away} --background '#336699' --out a.png"),
        format!("{away} --background '#336699' --out a.exr"),
        format!("{away} --background env --out a.png"),
        "--camera 0 --out a.png".into(),
        "--view back --out a.png".into(),
        "--eye 0,9,4 --target 0,9,0 --turntable --frames 5 --out a.gif".into(),
    ] {
        assert_mentions(&sandbox.fail(&format!("model.gltf --size 20 {options}"), 2), &["nothing of", "camera"]);
    }
    assert_eq!(sandbox.list(".").iter().filter(|name| name.starts_with("a.")).count(), 0);
    for background in ["transparent", "white", "env"] {
        let wall = file.snapshot(&sandbox, &format!("--size 20 --eye 0,0,1 --tonemap none --background {background}"));
        assert!(wall.pixels().all(|pixel| pixel.0 == [255, 0, 0, 255]));
    }
}

#[test]
fn frames_may_be_empty_if_the_model_shows_at_another_time() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::of(Shape::Cube, matt(0.5));
    let input = file.floats("SCALAR", 2, &[0.0, 2.0]);
    let output = file.floats("VEC3", 2, &[-130.0, 0.0, 0.0, 70.0, 0.0, 0.0]);
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    file.push("animations", json!({"samplers": [{"input": input, "output": output}], "channels": [channel]}));
    file.save(&sandbox);
    let shown = |options: &str| -> Vec<_> {
        let pictures = frames(&sandbox, &format!("--eye 0,0,9 --target 0,0,0 --fps 10 {options}"));
        pictures.iter().map(|picture| picture.pixels().any(|pixel| pixel[3] > 0)).collect()
    };
    assert_eq!(shown("--start 12 --frames 3"), [false, true, false]);
    assert_eq!(shown("--frames 2"), [false; 2]);
    assert_mentions(&sandbox.fail("model.gltf --size 20 --eye 0,9,9 --target 0,9,0 --frames 3", 2), &["nothing of"]);
}

#[test]
fn a_large_shuffled_cloud_keeps_each_colour_in_its_place() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(5));
    let mut file = b"ply\nformat binary_little_endian 1.0\nelement vertex 210000\nproperty float x\nproperty float y\n\
        property uchar red\nproperty uchar green\nproperty uchar blue\nend_header\n"
        .to_vec();
    for _ in 0..210_000 {
        let point = [random.f32() - 0.5, random.f32() - 0.5];
        file.extend(point.map(f32::to_le_bytes).as_flattened());
        file.extend(if point[0] < 0.0 { [255, 0, 0] } else { [0, 0, 255] });
    }
    sandbox.write("a.ply", file);
    let picture = sandbox.snapshot("a.ply --size 100 --orthographic --view front");
    for (x, y) in (6..48).chain(52..94).flat_map(|x| (6..94).map(move |y| (x, y))) {
        let [red, _, blue, alpha] = picture.get_pixel(x, y).0;
        assert!(alpha == 255 && (red > blue) == (x < 50), "({x}, {y})");
    }
}

#[test]
fn every_awkward_file_gives_its_expected_picture() {
    let (sandbox, folder) = (Sandbox::new(), fixture("models/awkward"));
    for row in fs::read_to_string(folder.join("expected.tsv")).unwrap().lines() {
        let (name, expected) = row.split_once('\t').unwrap();
        let mut command = sandbox.command("--size 100 --out");
        let said = expect_exit(
            command.arg(format!("{name}.png")).arg(folder.join(name)),
            if expected == "error" { 2 } else { 0 },
        );
        assert_eq!(said.stderr.contains("--fit all"), name.starts_with("stray"), "{name}");
        if let Some(clean) = expected.strip_prefix("as ") {
            let [own, clean] = [name, clean].map(|name| sandbox.picture(&format!("{name}.png")));
            assert!(share_off(&own, &clean, 12) < 0.005, "{name}");
        }
    }
}
