//! What the camera's fit takes for the subject, and what it leaves whole.

use std::fmt::Write;

use glam::Vec3;
use image::RgbaImage;
use serde_json::{Value, json};

use crate::framing::margins;
use crate::shading_models::*;
use crate::shapes::{Mesh, Shape};
use crate::support::{Sandbox, assert_mentions};

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const FLAT: [f32; 4] = [-std::f32::consts::FRAC_1_SQRT_2, 0.0, 0.0, std::f32::consts::FRAC_1_SQRT_2];

fn at(translation: [f32; 3], scale: [f32; 3]) -> Value {
    json!({"translation": translation, "scale": scale})
}

fn ground(size: f32) -> Value {
    json!({"translation": [0, -1, 0], "rotation": FLAT, "scale": [size, size, 1]})
}

fn inside_out(mut mesh: Mesh) -> Mesh {
    mesh.indices.reverse();
    mesh
}

/// The margins of what is red.
fn red_margins(picture: &RgbaImage) -> [u32; 4] {
    let mut red = picture.clone();
    red.pixels_mut().for_each(|pixel| pixel[3] = u8::from(pixel[0] > 200 && pixel[1] < 60));
    margins([&red])
}

/// Requires the red subject of `input` to be where it is in `alone`, with a warning.
#[track_caller]
fn assert_framed(sandbox: &Sandbox, input: &str, alone: [u32; 4]) {
    assert_mentions(&sandbox.run(&format!("{input} --size 60 --out a.png")).stderr, &["warning", "--fit all"]);
    let found = red_margins(&sandbox.picture("a.png"));
    assert!(found.iter().zip(alone).all(|(found, alone)| found.abs_diff(alone) <= 2), "{found:?}, not {alone:?}");
}

#[track_caller]
fn assert_whole(sandbox: &Sandbox, file: &Gltf) {
    file.save(sandbox);
    assert_eq!(sandbox.run("model.gltf --size 60 --view iso --quiet --out a.png").stderr, "");
    assert!(sandbox.picture("a.png") == sandbox.snapshot("model.gltf --size 60 --view iso --fit all"));
}

#[test]
fn a_ground_a_sky_an_invisible_box_and_a_speck_leave_the_fit_alone() {
    let sandbox = Sandbox::new();
    let (cube, sphere, plane) = (Shape::Cube.mesh(), Shape::Sphere.mesh(), Shape::Plane.mesh());
    for subject in [Shape::Cube, Shape::Torus] {
        let alone = || Gltf::of(subject, unlit(RED));
        let expected = red_margins(&alone().snapshot(&sandbox, "--size 60"));
        let speck = |file: Gltf| file.with(&sphere, matt(0.5), at([900.0, 0.0, 40.0], [0.05; 3]));
        let sky = |file: Gltf| file.with(&inside_out(sphere.clone()), matt(0.5), at([0.0; 3], [500.0; 3]));
        for file in [
            alone().with(&plane, matt(0.5), ground(12.0)),
            alone().with(&cube, matt(0.5), at([30.0, -1.5, 0.0], [100.0, 0.5, 100.0])),
            alone().with(&cube, unlit([1.0, 1.0, 1.0, 0.0]), at([0.0; 3], [3.0; 3])),
            sky(alone()),
            sky(alone().with(&plane, matt(0.5), ground(40.0))),
            speck(alone()),
            speck(alone().with(&plane, matt(0.5), ground(40.0))),
        ] {
            file.save(&sandbox);
            assert_framed(&sandbox, "model.gltf", expected);
        }
    }
}

#[test]
fn a_ground_is_still_drawn_and_fit_all_frames_it() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Cube, unlit(RED)).with(&Shape::Plane.mesh(), matt(0.5), ground(500.0));
    assert!(file.snapshot(&sandbox, "--size 60").pixels().all(|pixel| pixel[3] == 255));
    let all = file.snapshot(&sandbox, "--size 60 --fit all");
    assert!(margins([&all]).iter().all(|&margin| margin >= 2) && red_margins(&all)[0] > 25);
}

#[test]
fn a_ground_is_found_in_the_subjects_own_mesh() {
    let (sandbox, cube) = (Sandbox::new(), Shape::Cube.mesh());
    let mut body = String::new();
    cube.positions.iter().for_each(|at| writeln!(body, "v {} {} {} 1 0 0", at.x, at.y, at.z).unwrap());
    cube.indices.chunks(3).for_each(|at| writeln!(body, "f {} {} {}", at[0] + 1, at[1] + 1, at[2] + 1).unwrap());
    sandbox.write("alone.obj", &body);
    let floor = [(-90, -90), (-90, 90), (90, 90), (90, -90)].map(|(x, z)| format!("v {x} -1 {z} 0 0 1\n")).concat();
    sandbox.write("a.obj", format!("{body}{floor}f -4 -3 -2 -1\n"));
    let blue = sandbox.snapshot("a.obj --size 60");
    let mut rest = blue.clone();
    rest.pixels_mut().for_each(|pixel| pixel[3] = u8::from(pixel[0] > pixel[2]));
    let (found, alone) = (margins([&rest]), margins([&sandbox.snapshot("alone.obj --size 60")]));
    assert!(found.iter().zip(alone).all(|(found, alone)| found.abs_diff(alone) <= 1), "{found:?}, not {alone:?}");
}

#[test]
fn a_scans_outliers_leave_the_fit_alone() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    for (count, outliers, reach) in [(500, 5, 20.0), (4000, 200, 100.0), (30_000, 6000, 1e4)] {
        let mut text = String::new();
        for number in 0..count + outliers {
            let vector = Vec3::new(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0;
            let is_outlier = number * outliers % (count + outliers) < outliers;
            let point = vector.normalize() * if is_outlier { 4.0 + reach * random.f32() } else { 1.0 };
            writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
        }
        sandbox.write("scan.obj", text);
        assert_mentions(&sandbox.run("scan.obj --size 60 --out a.png").stderr, &["specks", "--fit all"]);
        let covered = sandbox.picture("a.png").pixels().filter(|pixel| pixel[3] > 0).count();
        // A disc that spans nine tenths of the picture covers 2290 pixels.
        assert!((1700..2900).contains(&covered), "{covered} pixels for {count} points");
    }
}

#[test]
fn a_city_a_chess_set_a_plate_and_a_laid_table_stay_whole() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(7));
    let (cube, sphere) = (Shape::Cube.mesh(), Shape::Sphere.mesh());
    let floor = || Gltf::new().with(&Shape::Plane.mesh(), matt(0.5), ground(100.0));
    for (count, on_a_floor) in [(3, true), (32, true), (150, true), (4, false), (40, false)] {
        let mut file = if on_a_floor { floor() } else { Gltf::new() };
        for number in 0..count {
            let (angle, size) = (number as f32 * 2.4, 2.0 + 4.0 * random.f32());
            let place = Vec3::new(angle.cos(), 0.0, angle.sin()) * (40.0 + 50.0 * random.f32());
            file = file.with(&cube, matt(0.8), at(place.with_y(size - 1.0).into(), [size; 3]));
        }
        assert_whole(&sandbox, &file);
    }
    let leg = |file: Gltf, x: f32| file.with(&cube, matt(0.5), at([x, -16.0, 0.0], [1.0, 15.0, 15.0]));
    let table = leg(leg(Gltf::new().with(&cube, matt(0.5), at([0.0, -1.2, 0.0], [30.0, 0.2, 20.0])), -25.0), 25.0);
    assert_whole(&sandbox, &table.with(&sphere, unlit(RED), json!({})));
    // A sign with a bolt, and a crate with a pivot in it.
    assert_whole(&sandbox, &Gltf::of(Shape::Plane, matt(0.5)).with(&sphere, matt(0.9), at([0.0; 3], [0.07; 3])));
    assert_whole(&sandbox, &Gltf::of(Shape::Cube, matt(0.5)).with(&sphere, matt(0.9), at([0.0; 3], [0.07; 3])));
}

#[test]
fn a_table_is_seen_from_the_usual_side_and_a_rug_from_above() {
    let (sandbox, cube) = (Sandbox::new(), Shape::Cube.mesh());
    let rug = || Gltf::new().with(&cube, matt(0.5), at([0.0; 3], [1.0, 0.02, 1.0]));
    let table = rug().with(&cube, matt(0.5), at([0.0, -0.3, 0.0], [0.03, 0.3, 0.03]));
    let usual = "--size 60 --azimuth 30 --elevation 22";
    assert!(table.snapshot(&sandbox, "--size 60") == table.snapshot(&sandbox, usual));
    assert!(rug().snapshot(&sandbox, "--size 60 --no-guess view") == rug().snapshot(&sandbox, usual));
    assert_mentions(&sandbox.run("model.gltf --size 60 --out a.png").stderr, &["elevation 55", "--no-guess view"]);
}

#[test]
fn a_triangle_with_no_area_is_no_subject() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", "v -9 0 9\nv 9 0 9\nv 0 0 -9\nv 0 0 0\nv 0.1 0 0\nv 0.2 0 0\nf 1 2 3\nf 4 5 6\n");
    assert!(sandbox.snapshot("a.obj --size 64") == sandbox.snapshot("a.obj --size 64 --fit all"));
}

#[test]
fn a_helpers_square_inside_a_ball_is_no_subject() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Sphere, unlit(RED)).with(&Shape::Plane.mesh(), unlit(WHITE), at([0.0; 3], [0.01; 3]));
    assert!(file.snapshot(&sandbox, "--size 64") == sandbox.snapshot("model.gltf --size 64 --fit all"));
}
