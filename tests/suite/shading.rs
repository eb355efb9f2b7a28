//! Materials and light, against values worked out by hand.

use std::f32::consts::PI;

use image::{Rgba, RgbaImage};
use serde_json::json;

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, expect_exit, share_off};

/// One sphere of each kind of material that absorbs nothing, close enough to shade one another.
fn white_spheres() -> Gltf {
    let plastic = || pbr(WHITE, 0.0, 0.5);
    let materials = [
        pbr(WHITE, 1.0, 0.0),
        pbr(WHITE, 1.0, 1.0),
        plastic(),
        extended(plastic(), "clearcoat", json!({"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.2})),
        extended(plastic(), "sheen", json!({"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.5})),
        extended(plastic(), "ior", json!({"ior": 2.4})),
        extended(pbr(WHITE, 1.0, 0.3), "anisotropy", json!({"anisotropyStrength": 0.8})),
        glass(WHITE),
        extended(glass(WHITE), "volume", json!({"thicknessFactor": 1})),
    ];
    let add = |file: Gltf, (at, material)| {
        file.with(&Shape::Sphere.mesh(), material, json!({"translation": [at % 3 * 2, at / 3 * 2, 0]}))
    };
    (0..).zip(materials).fold(Gltf::new(), add)
}

#[test]
fn what_absorbs_nothing_vanishes_in_a_white_furnace() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [0.5; 3]);
    let picture = white_spheres().snapshot(&sandbox, "--size 96 --env env.exr --background env --tonemap none");
    picture.enumerate_pixels().for_each(|(x, y, _)| assert_light(&picture, [x, y], [0.5; 3]));
}

#[test]
fn softpipe_draws_the_same() {
    let sandbox = Sandbox::new();
    let picture = white_spheres().snapshot(&sandbox, "--size 48 --device cpu");
    expect_exit(
        sandbox.command("model.gltf --size 48 --device cpu --out soft.png").env("GALLIUM_DRIVER", "softpipe"),
        0,
    );
    assert!(share_off(&picture, &sandbox.picture("soft.png"), 12) < 0.02);
}

#[test]
fn tiles_leave_no_seams() {
    let (sandbox, file) = (Sandbox::new(), white_spheres());
    let [whole, tiled] =
        ["", "--tile-size 40"].map(|tiles| file.snapshot(&sandbox, &format!("--size 100 --ground-shadow {tiles}")));
    assert!(share_off(&whole, &tiled, 8) < 0.005);
}

#[test]
fn unlit_and_emissive_colours_are_exact_and_exposure_counts_stops() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Plane, unlit([0.8, 0.2, 0.05, 1.0]));
    assert_light(&file.snapshot(&sandbox, FLAT), [20, 20], [0.8, 0.2, 0.05]);
    assert_light(&file.snapshot(&sandbox, &format!("{FLAT} --exposure -1")), [20, 20], [0.4, 0.1, 0.025]);
    let mut glowing = extended(matt(0.0), "emissive_strength", json!({"emissiveStrength": 4}));
    glowing["emissiveFactor"] = json!([0.1, 0.2, 0.0]);
    assert_light(&Gltf::of(Shape::Plane, glowing).snapshot(&sandbox, FLAT), [20, 20], [0.4, 0.8, 0.0]);
}

#[test]
fn an_environment_has_its_top_up_and_its_middle_at_plus_x() {
    let sandbox = Sandbox::new();
    let lit = |on| f32::from(u8::from(on)) * 0.8;
    write_environment(&sandbox, |place| [lit((place.x - 0.5).abs() < 0.25), lit(place.y < 0.5), lit(place.x > 0.5)]);
    // A matt face gets all of the half that it faces, and half of each other one.
    let file = Gltf::of(Shape::Cube, matt(1.0));
    for (view, light) in [("right", [0.8, 0.4, 0.4]), ("top", [0.4, 0.8, 0.4]), ("front", [0.4, 0.4, 0.8])] {
        let picture = file.snapshot(&sandbox, &format!("--size 40 --tonemap none --env env.exr --view {view}"));
        assert_light(&picture, [20, 20], light);
    }
}

#[test]
fn punctual_lights_follow_the_inverse_square_law() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [0.0; 3]);
    let spot = json!({"type": "spot", "intensity": 25, "spot": {"innerConeAngle": 0.05, "outerConeAngle": 0.1}});
    for (light, at_edge) in [
        (json!({"type": "directional", "intensity": 1}), 1.0),
        (json!({"type": "point", "intensity": 25}), (25.0_f32 / 25.74).powf(1.5)),
        (spot, 0.0),
    ] {
        let mut file = Gltf::of(Shape::Plane, matt(1.0));
        file.0["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
        file.node(json!({"translation": [0, 0, 5], "extensions": {"KHR_lights_punctual": {"light": 0}}}));
        let picture = file.snapshot(&sandbox, &format!("{FLAT} --env env.exr"));
        assert_light(&picture, [20, 20], [1.0 / PI; 3]);
        assert_light(&picture, [35, 20], [at_edge / PI; 3]);
    }
}

#[test]
fn blending_is_back_to_front_even_where_surfaces_cross() {
    let sandbox = Sandbox::new();
    let turned = |sine: f32| json!({"rotation": [0, sine, 0, (1.0 - sine * sine).sqrt()]});
    let file = square_at(Gltf::new(), 2.0, unlit([0.0, 1.0, 0.0, 0.5]))
        .with(&Shape::Plane.mesh(), unlit([1.0, 0.0, 0.0, 0.5]), turned(0.1))
        .with(&Shape::Plane.mesh(), unlit([0.0, 0.0, 1.0, 0.5]), turned(-0.1));
    let picture = file.snapshot(&sandbox, &format!("{FLAT} --background black"));
    assert_light(&picture, [10, 20], [0.25, 0.5, 0.125]);
    assert_light(&picture, [30, 20], [0.125, 0.5, 0.25]);
}

#[test]
fn many_layers_blend_in_order_and_hide_behind_what_is_opaque() {
    let sandbox = Sandbox::new();
    let layer = |file, z: u8| square_at(file, z.into(), unlit([f32::from(z % 2), 0.0, 0.0, 0.25]));
    let file = square_at([3, 7, 0, 5, 2, 6, 4].into_iter().fold(Gltf::new(), layer), 1.0, unlit([0.0, 0.0, 1.0, 1.0]));
    let red = 0.25 * (1.0 + 0.75_f32.powi(2) + 0.75_f32.powi(4));
    assert_light(&file.snapshot(&sandbox, FLAT), [20, 20], [red, 0.0, 0.75_f32.powi(6)]);
}

#[test]
fn edges_are_smooth_with_no_dark_fringe() {
    let picture = Gltf::of(Shape::Disc, unlit(WHITE)).snapshot(&Sandbox::new(), FLAT);
    assert!(picture.pixels().filter(|pixel| (1..255).contains(&pixel[3])).count() > 30);
    assert!(picture.pixels().all(|pixel| pixel[3] == 0 || pixel[0] == 255));
}

#[test]
fn glass_tints_what_is_behind_and_lets_the_page_through() {
    let sandbox = Sandbox::new();
    let clear = Gltf::of(Shape::Plane, glass(WHITE)).snapshot(&sandbox, FLAT);
    assert!(clear.get_pixel(20, 20)[3].abs_diff(10) <= 1, "only the 4% that is reflected covers the page");
    write_environment(&sandbox, |_| [0.0; 3]);
    let volume = json!({"thicknessFactor": 2, "attenuationDistance": 1, "attenuationColor": [1, 0.5, 1]});
    for (material, through) in
        [(glass([1.0, 0.5, 0.0, 1.0]), [1.0, 0.5, 0.0]), (extended(glass(WHITE), "volume", volume), [1.0, 0.25, 1.0])]
    {
        let file = square_at(Gltf::of(Shape::Plane, material), -3.0, unlit(WHITE));
        assert_light(
            &file.snapshot(&sandbox, &format!("{FLAT} --env env.exr")),
            [20, 20],
            through.map(|share| share * 0.96),
        );
    }
}

#[test]
fn maps_are_upright_masked_and_averaged_in_linear_light() {
    let sandbox = Sandbox::new();
    let texel = |x: u32, y: u32| match (x < 256, y < 256) {
        (true, true) => Rgba([255, 0, 0, 255]),
        (false, true) => Rgba([0, 255, 0, 100]),
        _ => Rgba([0, 0, 255 * ((x + y) % 2) as u8, 255]),
    };
    let mut material = unlit(WHITE);
    (material["pbrMetallicRoughness"]["baseColorTexture"], material["alphaMode"]) =
        (json!({"index": 0}), "MASK".into());
    let picture = Gltf::of(Shape::Plane, material)
        .textured(&sandbox, &RgbaImage::from_fn(512, 512, texel))
        .snapshot(&sandbox, FLAT);
    assert_light(&picture, [10, 10], [1.0, 0.0, 0.0]);
    assert_eq!(picture.get_pixel(30, 10)[3], 0);
    assert_light(&picture, [20, 30], [0.0, 0.0, 0.5]);
}

#[test]
fn a_normal_map_tilts_up_with_green_from_either_side_and_when_mirrored() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |place| [f32::from(u8::from(place.y < 0.5)); 3]);
    let mut material = matt(1.0);
    (material["normalTexture"], material["doubleSided"]) = (json!({"index": 0}), true.into());
    // The normal is (0, 0.6, 0.8), and a back face reverses all of it.
    for (node, up) in [(json!({}), 0.6), (json!({"scale": [-1, 1, 1]}), 0.6), (json!({"rotation": [0, 1, 0, 0]}), -0.6)]
    {
        let file = Gltf::new().with(&Shape::Plane.mesh(), material.clone(), node);
        let file = file.textured(&sandbox, &RgbaImage::from_pixel(2, 2, Rgba([128, 204, 230, 255])));
        assert_light(&file.snapshot(&sandbox, &format!("{FLAT} --env env.exr")), [20, 20], [(1.0 + up) / 2.0; 3]);
    }
}

#[test]
fn a_corner_is_darker_than_open_floor_and_a_ground_shadow_is_black() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [1.0; 3]);
    let file = Gltf::new().with(&Shape::Plane.mesh(), matt(0.2), json!({"scale": [4, 4, 1]}));
    let file = file.with(&Shape::Cube.mesh(), matt(0.2), json!({"scale": [1, 1, 0.5], "translation": [0, 0, 0.5]}));
    let picture = file.snapshot(&sandbox, "--size 100 --view front --orthographic --tonemap none --env env.exr");
    assert_light(&picture, [8, 8], [0.2; 3]);
    assert!(
        (encoded(0.09)..encoded(0.16)).contains(&picture.get_pixel(63, 50)[0].into()),
        "{:?}",
        picture.get_pixel(63, 50)
    );

    let picture = Gltf::of(Shape::Sphere, unlit(WHITE)).snapshot(&sandbox, "--size 64 --ground-shadow");
    assert!(picture.pixels().filter(|pixel| pixel[0] == 0 && pixel[3] > 20).count() > 100);
}

/// A cube at `x`, with faces that count back from its own last vertex.
fn box_obj(x: f32, is_inside_out: bool) -> String {
    let mut mesh = Shape::Cube.mesh();
    if is_inside_out {
        mesh.indices.reverse();
    }
    let vertices = mesh.positions.iter().map(|at| format!("v {} {} {}\n", at.x + x, at.y + 0.0, at.z + 0.0));
    let back = |index: u32| mesh.positions.len() as u32 - index;
    let faces =
        mesh.indices.chunks(3).map(|face| format!("f -{} -{} -{}\n", back(face[0]), back(face[1]), back(face[2])));
    vertices.chain(faces).collect()
}

#[test]
fn back_faces_are_drawn_wherever_they_can_be_seen() {
    let sandbox = Sandbox::new();
    let open: String =
        box_obj(0.0, false).lines().filter(|line| !line.starts_with("f -21")).map(|line| format!("{line}\n")).collect();
    for (model, camera) in [
        (box_obj(0.0, false) + &box_obj(3.0, false), ""),
        (box_obj(0.0, false) + &box_obj(3.0, true), ""),
        (box_obj(0.0, false), "--eye 0,0,0.5"),
        (open, ""),
    ] {
        sandbox.write("box.obj", model);
        let [usual, all] =
            ["", "--cull none"].map(|cull| sandbox.snapshot(&format!("box.obj --size 64 {camera} {cull}")));
        assert!(share_off(&usual, &all, 4) < 0.002);
    }
}

#[test]
fn lines_are_solid_and_show_on_the_face_that_they_lie_in() {
    let sandbox = Sandbox::new();
    let vertices =
        "v -1 -1 0 0 0 1\nv 1 -1 0 0 0 1\nv 1 1 0 0 0 1\nv -1 1 0 0 0 1\nv -1 0.025 0 1 0 0\nv 1 0.025 0 1 0 0\n";
    sandbox.write("ruled.obj", format!("{vertices}f 1 2 3 4\nl 5 6\n"));
    let picture = sandbox.snapshot(&format!("ruled.obj {FLAT}"));
    assert!((5..35).map(|x| picture.get_pixel(x, 19)).all(|pixel| pixel[0] > 200 && pixel[2] < 80));
}

#[test]
fn the_three_faces_of_a_bare_box_differ_and_show_on_any_page() {
    let sandbox = Sandbox::new();
    sandbox.write("box.obj", box_obj(0.0, false));
    let picture = sandbox.snapshot("box.obj --size 100");
    let [top, front, side] = [(50, 18), (35, 55), (80, 55)].map(|(x, y)| picture.get_pixel(x, y)[1]);
    assert!(top < 200 && top > front + 12 && front > side + 30 && side > 70, "{top} {front} {side}");
}

#[test]
fn a_point_cloud_closes_into_a_shaded_surface() {
    let sandbox = Sandbox::new();
    let point = |index: u16| {
        let (y, angle) = (1.0 - (f32::from(index) + 0.5) / 2000.0, f32::from(index) * 2.399_963);
        format!("{} {y} {}\n", (1.0 - y * y).sqrt() * angle.cos(), (1.0 - y * y).sqrt() * angle.sin())
    };
    let header = "ply\nformat ascii 1.0\nelement vertex 4000\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    sandbox.write("ball.ply", header.to_owned() + &(0..4000).map(point).collect::<String>());
    let picture = sandbox.snapshot("ball.ply --size 200");
    assert!((45..155).all(|x| (45..155).all(|y| picture.get_pixel(x, y)[3] == 255)));
    assert!(picture.get_pixel(65, 60)[1] > picture.get_pixel(150, 150)[1] + 40);
}
