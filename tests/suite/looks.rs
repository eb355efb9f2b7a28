//! `--edges`, `--wireframe` and `--clay`, against where lines must lie and what they must cover.

use std::f32::consts::TAU;

use glam::{Quat, Vec2, Vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_mentions, expect_exit, share_off};

/// Shows −2 to 2 in 128 pixels, in parallel projection.
const VIEW: &str = "--size 128 --eye 0,0,2 --target 0,0,0 --fov 90 --orthographic --tonemap none";
const EDGE_WIDTH: f32 = 1.2;
const WIRE_WIDTH: f32 = 0.72;

fn pixel_of(point: Vec2) -> Vec2 {
    Vec2::new(point.x, -point.y) * 32.0 + 64.0
}

/// How much of a pixel is dark ink, on a picture that is otherwise white.
fn ink(pixel: &Rgba<u8>) -> f32 {
    (1.0 - ((f32::from(pixel[0]) / 255.0 + 0.055) / 1.055).powf(2.4)) / 0.99
}

fn distance(point: Vec2, [start, end]: [Vec2; 2]) -> f32 {
    point.distance(start.lerp(end, ((point - start).dot(end - start) / start.distance_squared(end)).clamp(0.0, 1.0)))
}

/// Requires ink on these lines alone, and as much of it as their `width` makes.
#[track_caller]
fn assert_lines(picture: &RgbaImage, lines: &[[Vec2; 2]], width: f32) {
    let lines: Vec<_> = lines.iter().map(|line| line.map(pixel_of)).collect();
    for (x, y, _) in picture.enumerate_pixels().filter(|(.., pixel)| ink(pixel) > 0.05) {
        let centre = Vec2::new(x as f32, y as f32) + 0.5;
        assert!(lines.iter().any(|&line| distance(centre, line) < 2.0), "ink at {x},{y}");
    }
    let length: f32 = lines.iter().map(|[start, end]| start.distance(*end)).sum();
    let found = picture.pixels().map(ink).sum::<f32>() / length;
    assert!((found / width - 1.0).abs() < 0.12, "the lines are {found} pixels wide");
}

fn turn() -> Quat {
    Quat::from_rotation_x(0.5) * Quat::from_rotation_y(-0.6)
}

fn turned_cube() -> Gltf {
    Gltf::new().with(&Shape::Cube.mesh(), unlit(WHITE), json!({"rotation": turn().to_array()}))
}

/// The nine edges of the cube that do not meet at its farthest corner.
fn visible_edges() -> Vec<[Vec2; 2]> {
    let corner = |bits: u32| turn() * Vec3::from([1, 2, 4].map(|bit| if bits & bit > 0 { 1.0 } else { -1.0 }));
    let edges = (1..8).flat_map(|from| [1, 2, 4].map(|bit| [from, from | bit])).filter(|[from, to]| from != to);
    edges.map(|edge| edge.map(|bits| corner(bits).truncate())).collect()
}

fn on_white(file: &Gltf, sandbox: &Sandbox, options: &str) -> RgbaImage {
    file.snapshot(sandbox, &format!("{VIEW} --background white {options}"))
}

#[test]
fn a_cube_shows_nine_edges_however_it_is_drawn() {
    let sandbox = Sandbox::new();
    let whole = on_white(&turned_cube(), &sandbox, "--edges");
    assert_lines(&whole, &visible_edges(), EDGE_WIDTH);
    for options in ["--tile-size 24", "--cull back"] {
        assert_eq!(share_off(&whole, &on_white(&turned_cube(), &sandbox, &format!("--edges {options}")), 1), 0.0);
    }
    let line = format!("model.gltf {VIEW} --background white --edges --device cpu --out soft.png");
    expect_exit(sandbox.command(&line).env("GALLIUM_DRIVER", "softpipe"), 0);
    sandbox.run("compare snapshot.png soft.png");

    let pass = "camera = { eye = [0, 0, 8], orthographic = 4 }, clear = '#fff', draws = [{ model = 'model.gltf' }]";
    sandbox.write("scene.toml", format!("size = 128\noutput.color = 'rgba16f'\npasses = [{{ {pass} }}]"));
    assert_lines(&sandbox.snapshot("scene.toml --edges --supersample 2"), &visible_edges(), EDGE_WIDTH);
}

#[test]
fn a_sphere_has_only_its_outline_as_it_turns() {
    let sandbox = Sandbox::new();
    let point = |step| Vec2::from_angle(step as f32 * TAU / 64.0);
    let circle: Vec<_> = (0..64).map(|step| [point(step), point(step + 1)]).collect();
    for options in ["--edges", "--edges --turntable --turn-frames 7 --start 2"] {
        assert_lines(&on_white(&Gltf::of(Shape::Sphere, unlit(WHITE)), &sandbox, options), &circle, EDGE_WIDTH);
    }
}

#[test]
fn a_wireframe_has_each_edge_once_and_no_hidden_or_invisible_one() {
    let sandbox = Sandbox::new();
    let (plane, behind) = (Shape::Plane.mesh(), json!({"translation": [0, 0, -0.5], "scale": [0.5, 0.5, 0.5]}));
    let file = Gltf::of(Shape::Plane, unlit(WHITE)).with(&plane, unlit(WHITE), behind).with(
        &plane,
        unlit([1.0, 1.0, 1.0, 0.0]),
        json!({"scale": [1.5, 1.5, 1.5]}),
    );
    let pairs = plane.indices.chunks(3).flat_map(|it| [[it[0], it[1]], [it[1], it[2]], [it[2], it[0]]]);
    let pairs: std::collections::BTreeSet<_> = pairs.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    let lines: Vec<_> = pairs.iter().map(|pair| pair.map(|at| plane.positions[at as usize].truncate())).collect();
    assert_eq!(lines.len(), 5);
    assert_lines(&on_white(&file, &sandbox, "--wireframe"), &lines, WIRE_WIDTH);
}

#[test]
fn lines_follow_instances_and_animation() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::new().with(&Shape::Plane.mesh(), unlit(WHITE), json!({"scale": [0.5, 0.5, 0.5]}));
    file.node(json!({"mesh": 0, "translation": [-1, -1, 0], "scale": [-0.5, 0.5, 0.5]}));
    let (times, places) = (file.floats("SCALAR", 2, &[0.0, 2.0]), file.floats("VEC3", 2, &[0., 0., 0., 2., 2., 0.]));
    let channel = json!({"sampler": 0, "target": {"node": 0, "path": "translation"}});
    file.push("animations", json!({"samplers": [{"input": times, "output": places}], "channels": [channel]}));
    let corner =
        |centre, step| Vec2::splat(centre) + Vec2::from_angle(step as f32 * TAU / 4.0).rotate(Vec2::splat(0.5));
    let square = |centre: f32| (0..4).map(move |step| [corner(centre, step), corner(centre, step + 1)]);
    let lines: Vec<_> = square(1.0).chain(square(-1.0)).collect();
    assert_lines(&on_white(&file, &sandbox, "--edges --time 1"), &lines, EDGE_WIDTH);
}

#[test]
fn lines_are_pale_on_a_dark_model() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Plane, unlit([0.0, 0.0, 0.0, 1.0]));
    let picture = file.snapshot(&sandbox, &format!("{VIEW} --edges --background black"));
    // The border lies between two pixels, and covers 0.6 of each.
    assert_light(&picture, [32, 64], [0.45 * 0.6; 3]);
    assert_light(&picture, [64, 64], [0.0; 3]);
}

fn mapped(mut material: Value) -> Value {
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    material
}

#[test]
fn clay_is_the_same_whatever_the_material() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [1.0; 3]);
    let clay = |file: Gltf, options: &str| file.snapshot(&sandbox, &format!("{VIEW} --env env.exr --clay {options}"));
    let expected = clay(Gltf::of(Shape::Sphere, matt(0.1)), "");
    // In even light it gives back its own grey of 0.5, and a little more that its surface reflects.
    let [red, green, blue, _] = expected.get_pixel(64, 64).0;
    assert!(red == green && red == blue && (encoded(0.5)..encoded(0.55)).contains(&red.into()), "{red}");
    for material in [pbr([1.0, 0.2, 0.0, 1.0], 1.0, 0.1), glass(WHITE), unlit([0.0, 1.0, 0.0, 0.3])] {
        assert_eq!(share_off(&expected, &clay(Gltf::of(Shape::Sphere, material), ""), 0), 0.0);
    }
    let [red, green, ..] = clay(Gltf::of(Shape::Sphere, matt(0.1)), "--color red").get_pixel(64, 64).0;
    assert!(red > 245 && green < 70, "{red}, {green}");

    sandbox.write("painted.obj", "v 0 0 0 1 0 0\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3\n");
    let painted = sandbox.snapshot(&format!("painted.obj {VIEW} --env env.exr --clay"));
    assert!(painted.pixels().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]));
}

#[test]
fn clay_keeps_holes_and_reads_no_other_map() {
    let sandbox = Sandbox::new();
    let half = RgbaImage::from_fn(8, 8, |x, _| Rgba([255, 0, 0, if x < 4 { 255 } else { 0 }]));
    for mode in ["MASK", "BLEND"] {
        let mut material = mapped(matt(1.0));
        material["alphaMode"] = mode.into();
        let file = Gltf::of(Shape::Plane, material).textured(&sandbox, &half);
        let picture = square_at(file, 0.5, unlit([1.0, 1.0, 1.0, 0.0])).snapshot(&sandbox, &format!("{VIEW} --clay"));
        let [red, green, _, alpha] = picture.get_pixel(48, 64).0;
        assert!(alpha == 255 && red.abs_diff(green) < 12, "{mode}: {red}, {green}, {alpha}");
        assert_eq!(picture.get_pixel(80, 64)[3], 0, "{mode}");
    }
    Gltf::of(Shape::Plane, mapped(matt(1.0))).textured(&sandbox, &half).save(&sandbox);
    sandbox.write("map0.png", &sandbox.read("map0.png")[..40]);
    assert!(sandbox.run("model.gltf --size 16 --out a.png").stderr.contains("map0.png"));
    assert!(!sandbox.run("model.gltf --size 16 --clay --out a.png").stderr.contains("map0.png"));
}

#[test]
fn idle_looks_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.write("dots.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\n");
    turned_cube().save(&sandbox);
    let warnings = |line: &str| sandbox.run(&format!("{line} --size 32 --out a.png")).stderr;
    assert_mentions(&warnings("dots.obj --wireframe"), &["--wireframe has no effect", "no triangles"]);
    assert_mentions(&warnings("model.gltf --edges --wireframe"), &["--edges has no effect"]);
    assert!(!warnings("model.gltf --clay --color red --edges").contains("no effect"));
}
