//! Depth, normals, masks and cameras, against rays cast at a known box.

use glam::{DMat4, DVec3, dvec3};
use image::Rgba32FImage;

use super::*;

const LOW: DVec3 = dvec3(10.0, -3.0, 5.0);
const HIGH: DVec3 = dvec3(14.0, -1.0, 8.0);

fn corners() -> [DVec3; 8] {
    std::array::from_fn(|bits| LOW + (HIGH - LOW) * DVec3::from([0, 1, 2].map(|axis| (bits >> axis & 1) as f64)))
}

fn box_obj() -> String {
    let vertices: String = corners().iter().map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)).collect();
    vertices + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n"
}

/// How far along a ray the box is, and its normal there.
fn cast(origin: DVec3, direction: DVec3) -> Option<(f64, DVec3)> {
    let [to_low, to_high] = [LOW, HIGH].map(|corner| (corner - origin) / direction);
    let (enter, leave) = (to_low.min(to_high), to_low.max(to_high));
    let axis = enter.max_position();
    (enter[axis] < leave.min_element()).then(|| (enter[axis], DVec3::AXES[axis] * -direction[axis].signum()))
}

fn matrix(rows: &Value) -> DMat4 {
    DMat4::from_cols_array_2d(&serde_json::from_value(rows.clone()).unwrap()).transpose()
}

/// Casts a ray through each pixel by the view's own numbers, and compares every layer with what it hits.
fn check_view(sandbox: &Sandbox, view: &Value) {
    let file = |layer: &str| sandbox.read(&format!("out/{}", view[layer].as_str().unwrap()));
    let floats = |layer| image::load_from_memory(&file(layer)).unwrap().into_rgba32f();
    let [color, depth, normal, mask]: [Rgba32FImage; 4] = ["color", "depth", "normal", "mask"].map(floats);
    let [fx, fy, cx, cy] = ["fx", "fy", "cx", "cy"].map(|key| view[key].as_f64().unwrap());
    let to_world = matrix(&view["camera_to_world"]);
    let hit = |x: f64, y: f64| {
        let across = dvec3((x - cx) / fx, (cy - y) / fy, 0.0);
        let (origin, direction) =
            if view["lens"] == "perspective" { (DVec3::ZERO, across - DVec3::Z) } else { (across, -DVec3::Z) };
        cast(to_world.transform_point3(origin), to_world.transform_vector3(direction))
    };
    let mut covered = 0;
    for (x, y, Rgba([mask, ..])) in mask.enumerate_pixels() {
        let near = |reach: f64| {
            let offsets = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)];
            offsets
                .map(|(dx, dy)| hit(f64::from(x) + 0.5 + dx * reach, f64::from(y) + 0.5 + dy * reach).map(|hit| hit.1))
        };
        assert!(*mask == 0.0 || *mask == 1.0);
        // Drivers round vertices to a grid within the pixel, so a ray this near an edge can go either way.
        if near(0.07).windows(2).any(|pair| pair[0] != pair[1]) {
            continue;
        }
        let expected = hit(f64::from(x) + 0.5, f64::from(y) + 0.5);
        let (distance, direction) = expected.unwrap_or_default();
        let [depth, normal] = [&depth, &normal].map(|layer| glam::Vec3::from_slice(&layer[(x, y)].0).as_dvec3());
        assert_eq!(*mask == 1.0, expected.is_some(), "the mask at {x}, {y}");
        assert!((depth.x - distance).abs() < 0.02, "the depth at {x}, {y} is {depth}, not {distance}");
        assert!(normal.distance(direction) < 0.01, "the normal at {x}, {y} is {normal}, not {direction}");
        if near(1.0).iter().all(Option::is_some) {
            assert_eq!(color[(x, y)][3], 1.0);
            covered += 1;
        }
    }
    assert!(covered > 400, "{covered}");

    let (to_camera, projection) = (matrix(&view["world_to_camera"]), matrix(&view["projection"]));
    for corner in corners() {
        let seen = (projection * to_camera).project_point3(corner);
        assert!(seen.abs().max_element() < 1.0, "{corner} is out of view at {seen}");
        let inside = (projection * to_camera).project_point3(corner.lerp(LOW.midpoint(HIGH), 0.15));
        assert_eq!(mask[(((inside.x + 1.0) * cx) as u32, ((1.0 - inside.y) * cy) as u32)][0], 1.0);
    }
}

#[test]
fn layers_and_cameras_agree_with_the_geometry() {
    let sandbox = Sandbox::new();
    sandbox.write("in/box.obj", box_obj());
    sandbox.write("in/a.png", png(RED));
    let cases = [
        ("--views 3 --azimuth 20 --size 96x64,80", 6),
        ("--view iso --orthographic --size 64x96 --background white", 1),
        ("--turntable --frames 2 --up +z --size 96", 2),
    ];
    for (flags, count) in cases {
        sandbox.run(&format!("thumbs in --out out --dataset {flags}"));
        let cameras: Value = serde_json::from_slice(&sandbox.read("out/box.obj.cameras.json")).unwrap();
        let views = cameras["views"].as_array().unwrap();
        assert_eq!(views.len(), count);
        views.iter().for_each(|view| check_view(&sandbox, view));
        assert_eq!(manifest(&sandbox, "out")["box.obj"]["outputs"].as_array().unwrap().len(), 4 * count + 1);
    }
    sandbox.run("thumbs in --out some --layers mask --size 32");
    let files = ["a.png.png", "box.obj.cameras.json", "box.obj.mask.png", "box.obj.png", "manifest.jsonl"];
    assert_eq!(sandbox.list("some")[1..], files);
}
