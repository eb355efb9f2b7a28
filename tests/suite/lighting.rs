//! Shadows, bounced light, mirrors and glass, against values worked out by hand.

use std::f32::consts::{FRAC_1_SQRT_2, PI, TAU};

use glam::{Vec2, Vec3};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, expect_exit, share_off};

const SHADOWED: [&str; 2] = ["--lighting shadows", "--lighting global"];
/// Looks down -Z at the square from -5 to 5, with ten pixels to a unit.
const ABOVE: &str = "--size 100 --eye 0,0,20 --target 0,0,0 --fov 28.0725 --orthographic --tonemap none --env env.exr";

fn pixel_at(x: f32, y: f32) -> [u32; 2] {
    [(50.0 + 10.0 * x) as u32, (50.0 - 10.0 * y) as u32]
}

fn light_at(picture: &RgbaImage, [x, y]: [u32; 2]) -> f32 {
    let level = f32::from(picture.get_pixel(x, y)[1]) / 255.0;
    if level < 0.04045 { level / 12.92 } else { ((level + 0.055) / 1.055).powf(2.4) }
}

#[track_caller]
fn assert_near(found: f32, expected: f32, slack: f32, what: &str) {
    assert!((found - expected).abs() <= slack, "{what}: {found}, expected {expected}");
}

fn floor(material: Value) -> Gltf {
    Gltf::new().with(&Shape::Plane.mesh(), material, json!({"scale": [5, 5, 1]}))
}

fn with_light(mut file: Gltf, light: Value, mut node: Value) -> Gltf {
    file.0["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    node["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    file.node(node);
    file
}

/// From 45° towards +X, so that a white floor reflects 0.5, and a shadow falls as far to -X as its caster is high.
fn in_slanting_light(file: Gltf) -> Gltf {
    let (sine, cosine) = (PI / 8.0).sin_cos();
    let light = json!({"type": "directional", "intensity": 0.5 * PI / FRAC_1_SQRT_2});
    with_light(file, light, json!({"rotation": [0, sine, 0, cosine]}))
}

fn ball_over_floor() -> Gltf {
    floor(matt(1.0)).with(&Shape::Sphere.mesh(), matt(0.0), json!({"translation": [3, 0, 3]}))
}

fn in_the_dark() -> Sandbox {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [0.0; 3]);
    sandbox
}

/// The direction at a place of an environment.
fn direction(place: Vec2) -> Vec3 {
    let (around, (ring, y)) = (Vec2::from_angle((place.x - 0.5) * TAU), (place.y * PI).sin_cos());
    Vec3::new(around.x * ring, y, around.y * ring)
}

fn glowing(mut material: Value, color: [f32; 3], strength: f32) -> Value {
    material["emissiveFactor"] = json!(color);
    extended(material, "emissive_strength", json!({"emissiveStrength": strength}))
}

#[test]
fn a_sphere_casts_an_ellipse_under_a_distant_light() {
    let (sandbox, file) = (in_the_dark(), in_slanting_light(ball_over_floor()));
    for mode in SHADOWED {
        let picture = file.snapshot(&sandbox, &format!("{ABOVE} {mode}"));
        for (x, y) in (1..68).flat_map(|x| (1..99).map(move |y| (x, y))) {
            let place = (Vec2::new(x as f32, y as f32) - 49.5) / 10.0;
            match (place * Vec2::new(FRAC_1_SQRT_2, 1.0)).length() {
                ..0.7 => assert_near(light_at(&picture, [x, y]), 0.0, 0.01, mode),
                1.3.. => assert_near(light_at(&picture, [x, y]), 0.5, 0.02, mode),
                _ => {}
            }
        }
        let lost: f32 =
            (1..68).flat_map(|x| (30..70).map(move |y| [x, y])).map(|at| 1.0 - 2.0 * light_at(&picture, at)).sum();
        assert_near(lost / 100.0, PI / FRAC_1_SQRT_2, 0.35, "the shadow's area");
    }
    assert!(light_at(&file.snapshot(&sandbox, &format!("{ABOVE} --lighting direct")), pixel_at(0.0, 0.0)) > 0.45);
}

#[test]
fn a_wide_ground_or_a_dense_mesh_leaves_the_shadow_as_it_is() {
    let (sandbox, sphere) = (in_the_dark(), Shape::Sphere.mesh());
    let usual = in_slanting_light(ball_over_floor()).snapshot(&sandbox, ABOVE);
    let wide = Gltf::new().with(&Shape::Plane.mesh(), matt(1.0), json!({"scale": [2000, 2000, 1]}));
    let wide = wide.with(&sphere, matt(0.0), json!({"translation": [3, 0, 3]}));
    let mut dense = Shape::Sphere.mesh();
    while dense.indices.len() < 150_000 {
        for triangle in std::mem::take(&mut dense.indices).chunks(3) {
            let first = dense.positions.len() as u32;
            for corner in 0..3 {
                let middle = (dense.positions[triangle[corner] as usize]
                    + dense.positions[triangle[(corner + 1) % 3] as usize])
                    / 2.0;
                dense.positions.push(middle);
                dense.normals.push(middle.normalize());
                dense.uvs[0].push(Vec2::ZERO);
                dense.indices.extend([triangle[corner], first + corner as u32, first + (corner as u32 + 2) % 3]);
            }
            dense.indices.extend([first, first + 1, first + 2]);
        }
    }
    for file in [wide, floor(matt(1.0)).with(&dense, matt(0.0), json!({"translation": [3, 0, 3]}))] {
        let picture = in_slanting_light(file).snapshot(&sandbox, &format!("{ABOVE} --up +z"));
        assert!(share_off(&usual, &picture, 50) < 0.004);
    }
}

#[test]
fn a_sun_in_the_environment_casts_a_penumbra_and_leaves_the_sky() {
    let (sandbox, sun) = (Sandbox::new(), Vec3::new(1.0, 0.0, 1.0).normalize());
    let is_sun = |place| direction(place).dot(sun) > 0.12f32.cos();
    write_environment(&sandbox, |place| [if is_sun(place) { 50.0 } else { 0.1 }; 3]);
    let texels =
        (0..128 * 64).map(|at| (Vec2::new((at % 128) as f32, (at / 128) as f32) + 0.5) / Vec2::new(128.0, 64.0));
    let sunlit =
        0.1 + 50.0 * texels.filter(|&place| is_sun(place)).count() as f32 * (PI / 64.0).powi(2) * FRAC_1_SQRT_2 / PI;
    for mode in SHADOWED {
        let picture = ball_over_floor().snapshot(&sandbox, &format!("{ABOVE} {mode}"));
        let at = |y| light_at(&picture, pixel_at(0.0, y));
        assert_near(at(4.0), sunlit, 0.06, mode);
        assert_near(at(0.0), 0.1, 0.03, mode);
        // The sun's radius is half a unit at the ball's distance.
        assert_near(at(1.0), (at(0.0) + at(4.0)) / 2.0, 0.1, mode);
        assert!(at(0.75) > at(0.0) + 0.02 && at(1.25) < at(4.0) - 0.02, "{mode}: the edge is hard");
    }
}

#[test]
fn a_convex_surface_does_not_shade_itself() {
    let (sandbox, mut random) = (in_the_dark(), fastrand::Rng::with_seed(3));
    for _ in 0..6 {
        let place = [random.f32() * 8.0 - 4.0, random.f32() * 8.0 - 4.0, 0.4 + random.f32().powi(3) * 30.0];
        let light = json!({"type": "point", "intensity": 2.0 * place[2]});
        let file = with_light(floor(matt(1.0)), light, json!({"translation": place}));
        let [direct, shadows, global] = ["--lighting direct", SHADOWED[0], SHADOWED[1]]
            .map(|mode| file.snapshot(&sandbox, &format!("{ABOVE} {mode}")));
        assert!(share_off(&direct, &shadows, 2) == 0.0 && share_off(&direct, &global, 2) == 0.0, "{place:?}");
    }
}

#[test]
fn a_lamp_does_not_shine_through_a_table_but_does_through_its_bulb() {
    let sandbox = in_the_dark();
    let (table, bulb) = (
        json!({"translation": [2, 0, 1.5], "scale": [0.5, 1, 0.02]}),
        json!({"translation": [4, 0, 3], "scale": [0.5, 0.5, 0.5]}),
    );
    let file = floor(matt(1.0)).with(&Shape::Cube.mesh(), matt(0.0), table);
    let file = file.with(&Shape::Sphere.mesh(), glowing(matt(0.0), [1.0, 0.0, 0.0], 1.0), bulb);
    let file = with_light(file, json!({"type": "point", "intensity": 60}), json!({"translation": [4, 0, 3]}));
    for mode in SHADOWED {
        let picture = file.snapshot(&sandbox, &format!("{ABOVE} {mode}"));
        assert_near(light_at(&picture, pixel_at(0.0, 0.0)), 0.0, 0.01, mode);
        assert_near(light_at(&picture, pixel_at(0.0, 3.0)), 60.0 * 3.0 / 34f32.powf(1.5) / PI, 0.02, mode);
    }
}

#[test]
fn a_cut_out_casts_its_shape_and_a_veil_or_glass_a_weak_shadow() {
    let sandbox = in_the_dark();
    let mut masked = matt(0.0);
    (masked["pbrMetallicRoughness"]["baseColorTexture"], masked["alphaMode"]) = (json!({"index": 0}), "MASK".into());
    let halves = RgbaImage::from_fn(64, 64, |_, y| Rgba([0, 0, 0, if y < 32 { 255 } else { 0 }]));
    for (material, through) in [(masked, [0.0, 1.0]), (unlit([0.0, 0.0, 0.0, 0.5]), [0.5; 2]), (glass(WHITE), [0.8; 2])]
    {
        let file = floor(matt(1.0)).with(&Shape::Plane.mesh(), material, json!({"translation": [3, 0, 3]}));
        let file = in_slanting_light(file.textured(&sandbox, &halves));
        for mode in SHADOWED {
            let picture = file.snapshot(&sandbox, &format!("{ABOVE} {mode}"));
            assert_near(light_at(&picture, pixel_at(0.0, 0.5)), 0.5 * through[0], 0.03, mode);
            assert_near(light_at(&picture, pixel_at(0.0, -0.5)), 0.5 * through[1], 0.03, mode);
        }
    }
}

#[test]
fn see_through_surfaces_and_models_in_scene_files_take_shadows() {
    let sandbox = in_the_dark();
    let mut blended = matt(1.0);
    blended["alphaMode"] = "BLEND".into();
    let ball = |material| floor(material).with(&Shape::Sphere.mesh(), matt(0.0), json!({"translation": [3, 0, 3]}));
    sandbox.write(
        "scene.toml",
        "size = 100\n[[passes]]\ncamera = { eye = [0, 0, 20], fov = 28.0725 }\ndraws = [{ model = 'model.gltf' }]",
    );
    for (material, mode) in [matt(1.0), blended].into_iter().flat_map(|it| SHADOWED.map(|mode| (it.clone(), mode))) {
        let alone = in_slanting_light(ball(material)).snapshot(&sandbox, &format!("{ABOVE} {mode}"));
        let in_scene = sandbox.snapshot(&format!("scene.toml --env env.exr {mode}"));
        // A scene's models are under the neutral curve, which takes 0.04 off.
        for (picture, lit) in [(alone, 0.5), (in_scene, 0.46)] {
            assert_near(light_at(&picture, pixel_at(0.0, 0.0)), 0.0, 0.01, mode);
            assert_near(light_at(&picture, pixel_at(0.0, 3.0)), lit, 0.02, mode);
        }
    }
}

#[test]
fn a_shadow_follows_an_animation_and_no_frame_depends_on_the_workers() {
    let (sandbox, mut file) = (in_the_dark(), in_slanting_light(ball_over_floor()));
    let (input, output) =
        (file.floats("SCALAR", 2, &[0.0, 4.0]), file.floats("VEC3", 2, &[3.0, -3.0, 3.0, 3.0, 5.0, 3.0]));
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": "translation"}});
    file.push("animations", json!({"channels": [channel], "samplers": [{"input": input, "output": output}]}));
    file.save(&sandbox);
    for mode in SHADOWED {
        let run = |more: &str| sandbox.run(&format!("model.gltf {ABOVE} {mode} --fps 1 --frames 4 {more}"));
        for more in ["--jobs 1 --out one/", "--jobs 2 --out two/", "--shard 1/2 --out shard/"] {
            run(more);
        }
        for (frame, name) in (0u8..).zip(sandbox.list("one")) {
            let (picture, y) = (sandbox.picture(&format!("one/{name}")), 2.0 * f32::from(frame) - 3.0);
            assert_near(light_at(&picture, pixel_at(0.0, y)), 0.0, 0.01, mode);
            assert_near(light_at(&picture, pixel_at(0.0, -y)), 0.5, 0.02, mode);
            assert_eq!(sandbox.read(&format!("one/{name}")), sandbox.read(&format!("two/{name}")));
        }
        for name in sandbox.list("shard") {
            assert_eq!(sandbox.read(&format!("one/{name}")), sandbox.read(&format!("shard/{name}")));
        }
    }
}

#[test]
fn a_closed_furnace_holds_the_sum_of_all_bounces_and_lets_nothing_in() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |place| [if place.y < 0.1 { 500.0 } else { 5.0 }; 3]);
    for (albedo, emitted) in [(0.5, 0.2), (0.8, 0.1), (0.9, 0.0)] {
        let mut material = glowing(matt(albedo), [1.0; 3], emitted);
        material["doubleSided"] = true.into();
        let options =
            "--size 32 --eye 0.2,0.1,0.5 --target 0,0,-1 --fov 100 --tonemap none --env env.exr --lighting global";
        let picture = Gltf::of(Shape::Cube, material).snapshot(&sandbox, options);
        let lights: Vec<_> = picture.enumerate_pixels().map(|(x, y, _)| light_at(&picture, [x, y])).collect();
        let expected = emitted / (1.0 - albedo);
        assert_near(lights.iter().sum::<f32>() / 1024.0, expected, 0.05 * expected + 1e-3, "the mean");
        lights.iter().for_each(|&light| assert_near(light, expected, 0.15 * expected + 1e-3, "a pixel"));
    }
}

#[test]
fn white_surfaces_that_face_each_other_vanish_in_an_even_light() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [0.5; 3]);
    let file = floor(matt(1.0)).with(&Shape::Cube.mesh(), matt(1.0), json!({"translation": [0, 0, 1]}));
    let file = file.with(&Shape::Sphere.mesh(), pbr(WHITE, 1.0, 0.3), json!({"translation": [2.2, 0, 1]}));
    let picture = file.snapshot(&sandbox, "--size 64 --env env.exr --background env --tonemap none --lighting global");
    let errors: Vec<_> = picture.enumerate_pixels().map(|(x, y, _)| light_at(&picture, [x, y]) - 0.5).collect();
    assert_near(errors.iter().sum::<f32>() / 4096.0, 0.0, 0.004, "the mean error");
    let noisy = errors.iter().filter(|error| error.abs() > 0.04).count();
    assert!(noisy < 20, "{noisy} pixels stand out");
}

#[test]
fn an_emitter_lights_a_floor_by_its_form_factor() {
    let sandbox = in_the_dark();
    let ball = json!({"translation": [0, 0, 2], "scale": [0.2, 0.2, 0.2]});
    let file = floor(matt(1.0)).with(&Shape::Sphere.mesh(), glowing(matt(0.0), [1.0; 3], 80.0), ball);
    let picture = file.snapshot(&sandbox, &format!("{ABOVE} --lighting global"));
    for x in [1.0f32, 2.0, 4.0] {
        let expected = 80.0 * 0.04 * 2.0 / ((x + 0.05).powi(2) + 4.0).powf(1.5);
        assert_near(light_at(&picture, pixel_at(x, 0.0)), expected, 0.08 * expected, "the floor");
    }
}

#[test]
fn a_mirror_shows_what_stands_before_it() {
    let sandbox = in_the_dark();
    // It leans 45°, so it sends the camera's rays along +X, to a ball that is a unit up.
    let (sine, cosine) = (PI / 8.0).sin_cos();
    let mirror = json!({"rotation": [0, sine, 0, cosine], "scale": [3, 3, 1]});
    let file = Gltf::new().with(&Shape::Plane.mesh(), pbr([1.0, 0.5, 1.0, 1.0], 1.0, 0.0), mirror);
    let file = file.with(&Shape::Sphere.mesh(), unlit([0.0, 0.8, 0.2, 1.0]), json!({"translation": [4, 1, 0]}));
    let picture = file.snapshot(&sandbox, &format!("{ABOVE} --lighting global"));
    for (x, y, is_ball) in [(0.0, 1.0, true), (0.7, 1.0, true), (0.0, 0.3, true), (1.4, 1.0, false), (0.0, -0.5, false)]
    {
        assert_light(&picture, pixel_at(x, y), if is_ball { [0.0, 0.4, 0.2] } else { [0.0; 3] });
    }
}

#[test]
fn a_thick_slab_shifts_and_absorbs_by_snells_and_beers_laws() {
    let sandbox = in_the_dark();
    let volume = json!({"thicknessFactor": 0.1, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 1]});
    let (sine, cosine) = (PI / 8.0).sin_cos();
    let slab = json!({"rotation": [0, sine, 0, cosine], "scale": [5, 3, 1]});
    let file = Gltf::new().with(&Shape::Cube.mesh(), extended(glass(WHITE), "volume", volume), slab);
    let file =
        file.with(&Shape::Plane.mesh(), unlit(WHITE), json!({"translation": [-2.5, 0, -8], "scale": [2.5, 5, 1]}));
    let picture = file.snapshot(&sandbox, &format!("{ABOVE} --lighting global --samples 64"));
    let inside = (FRAC_1_SQRT_2 / 1.5).asin();
    let (length, shift) = (2.0 / inside.cos(), 2.0 * (PI / 4.0 - inside).sin() / inside.cos());
    assert_near(
        light_at(&picture, pixel_at(shift - 0.3, 0.0)),
        0.95 * 0.5f32.powf(length / 2.0),
        0.04,
        "the white side",
    );
    assert_near(light_at(&picture, pixel_at(shift + 0.3, 0.0)), 0.0, 0.02, "the dark side");
}

#[test]
fn a_golden_passes_on_softpipe_and_in_tiles() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Cube, pbr([0.8, 0.3, 0.1, 1.0], 0.0, 0.5));
    file.with(&Shape::Sphere.mesh(), pbr(WHITE, 1.0, 0.2), json!({"translation": [-2, 0, 1]})).save(&sandbox);
    for mode in SHADOWED {
        let check = format!("check model.gltf --size 48 --ground-shadow --device cpu {mode} --golden golden.png");
        sandbox.run(&format!("{check} --update"));
        expect_exit(sandbox.command(&check).env("GALLIUM_DRIVER", "softpipe"), 0);
        sandbox.run(&format!("{check} --tile-size 20"));
    }
}

#[test]
fn the_floor_takes_the_true_shadow_of_an_environment() {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [1.0; 3]);
    for mode in SHADOWED {
        let picture =
            Gltf::of(Shape::Sphere, matt(0.0)).snapshot(&sandbox, &format!("{ABOVE} --up +z --ground-shadow {mode}"));
        // A ball hides (r / d)³ of an even sky from the plane that it rests on.
        for x in [1.25f32, 2.05] {
            let [column, row] = pixel_at(x, 0.0);
            assert_near(f32::from(picture.get_pixel(column, row)[3]) / 255.0, (x * x + 1.0).powf(-1.5), 0.04, mode);
        }
    }
}

#[test]
fn the_studios_floor_shadow_ends_inside_the_picture() {
    let sandbox = Sandbox::new();
    for scale in [[1.0, 1.0, 1.0], [0.2, 3.0, 0.2], [3.0, 0.3, 3.0]] {
        let file = Gltf::new().with(&Shape::Cube.mesh(), matt(0.5), json!({"scale": scale}));
        let picture = file.snapshot(&sandbox, "--size 96 --ground-shadow");
        assert!(picture.enumerate_pixels().all(|(x, y, pixel)| x % 95 != 0 && y % 95 != 0 || pixel[3] == 0));
        assert!(picture.pixels().filter(|pixel| pixel[0] == 0 && pixel[3] > 40).count() > 20, "{scale:?}");
    }
}

#[test]
fn in_the_studio_a_face_towards_the_camera_has_its_own_colour() {
    let sandbox = Sandbox::new();
    sandbox.write("square.obj", "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n");
    for color in [[0x20, 0x20, 0x20], [0x33, 0x66, 0x99], [0xc0, 0x80, 0x40]] {
        let name: String = color.iter().map(|level| format!("{level:02x}")).collect();
        let picture = sandbox.snapshot(&format!("square.obj --size 32 --view front --color '#{name}'"));
        let found = picture.get_pixel(16, 16);
        assert!((0..3).all(|channel| found[channel].abs_diff(color[channel]) <= 6), "{found:?} for {name}");
    }
    let ball = Gltf::of(Shape::Sphere, pbr(WHITE, 0.0, 0.5)).snapshot(&sandbox, "--size 64");
    assert!(ball.pixels().all(|pixel| pixel[3] < 255 || pixel[0] < 250), "white is lost on a white page");
}
