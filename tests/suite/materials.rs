//! glTF's materials, lights and samplers, as its specification has them.

use std::f32::consts::PI;

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_mentions, assert_pixel, expect_exit, share_off};

const FRONT: &str = "--size 40 --view front --orthographic";
const MIDDLE: [u32; 2] = [20, 20];
const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];

fn mapped(mut material: Value) -> Value {
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    material
}

/// Upright stripes of red and blue, each one texel wide.
fn stripes(side: u32) -> RgbaImage {
    RgbaImage::from_fn(side, side, |x, _| Rgba(if x % 2 == 0 { RED } else { BLUE }))
}

fn with_light(mut file: Gltf, light: Value, mut node: Value) -> Gltf {
    file.0["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    node["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    file.node(node);
    file
}

fn sun(lux: f32) -> Value {
    json!({"type": "directional", "intensity": lux})
}

/// A sandbox whose `env.exr` is black, and the options that use it.
fn in_the_dark() -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    write_environment(&sandbox, |_| [0.0; 3]);
    (sandbox, format!("{FLAT} --env env.exr"))
}

/// Gives the file a clip of four seconds that takes one property between two values.
fn driven(mut file: Gltf, pointer: &str, shape: &str, values: &[f32]) -> Gltf {
    let (input, output) = (file.floats("SCALAR", 2, &[0.0, 4.0]), file.floats(shape, 2, values));
    let target = json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    let channels = json!([{"sampler": 0, "target": target}]);
    file.push("animations", json!({"samplers": [{"input": input, "output": output}], "channels": channels}));
    file
}

#[test]
fn unlit_colours_take_no_tone_curve_while_lit_ones_beside_them_do() {
    let (sandbox, color) = (Sandbox::new(), [1.0, 0.014, 0.2]);
    let mut glowing = matt(0.0);
    glowing["emissiveFactor"] = json!([0.24, 0.24, 0.24]);
    let beside = |file: Gltf| file.with(&Shape::Plane.mesh(), glowing.clone(), json!({"translation": [2, 0, 0]}));
    let file = beside(Gltf::of(Shape::Plane, unlit([1.0, 0.014, 0.2, 1.0])));
    for options in ["", "--tonemap neutral", "--motion-blur 3", "--focus 5 --aperture 0.2", "--background env"] {
        let picture = file.snapshot(&sandbox, &format!("--size 40 --view front {options}"));
        assert_light(&picture, [10, 20], color);
        // Below its knee, the neutral curve takes away 0.04.
        assert_light(&picture, [30, 20], [0.2; 3]);
    }
    sandbox.write("scene.toml", "[[passes]]\ncamera = { eye = [0, 0, 5] }\n[[passes.draws]]\nmodel = 'model.gltf'\n");
    assert_light(&sandbox.snapshot("scene.toml --size 40"), MIDDLE, color);
    let blended = square_at(Gltf::of(Shape::Plane, unlit([1.0, 0.028, 0.0, 0.5])), -1.0, unlit([1.0, 0.0, 0.4, 1.0]));
    assert_light(&blended.snapshot(&sandbox, FRONT), MIDDLE, color);
}

#[test]
fn points_and_lines_with_no_normals_show_their_colour_plus_their_emission() {
    let mut material = pbr([1.0, 0.25, 0.0, 1.0], 1.0, 1.0);
    material["emissiveFactor"] = json!([0, 0.25, 0]);
    for mode in [0, 1] {
        let mut file = Gltf::of(Shape::Cube, material.clone());
        file.0["meshes"][0]["primitives"][0] = json!({"attributes": {"POSITION": 0}, "material": 0, "mode": mode});
        let picture = file.snapshot(&Sandbox::new(), "--size 40");
        let (x, y, _) = picture.enumerate_pixels().max_by_key(|(.., pixel)| pixel[3]).unwrap();
        assert_light(&picture, [x, y], [1.0, 0.5, 0.0]);
    }
}

#[test]
fn lights_in_physical_units_are_exposed_for_and_ordinary_ones_are_left() {
    let (sandbox, options) = in_the_dark();
    let lit_by = |light| with_light(Gltf::of(Shape::Plane, matt(1.0)), light, json!({"translation": [0, 0, 20]}));
    for light in [sun(683.0), sun(1e5), json!({"type": "point", "intensity": 54_351})] {
        assert_light(&lit_by(light).snapshot(&sandbox, &options), MIDDLE, [1.5 / PI; 3]);
        assert_mentions(&sandbox.run("model.gltf --size 8 --out a.png").stderr, &["lux", "--no-guess exposure"]);
        assert_light(&sandbox.snapshot(&format!("model.gltf {options} --no-guess exposure")), MIDDLE, [1.0; 3]);
        assert_light(&sandbox.snapshot(&format!("model.gltf {options} --no-lights")), MIDDLE, [0.0; 3]);
    }
    for light in [sun(3.0), json!({"type": "point", "intensity": 1200})] {
        assert_light(&lit_by(light).snapshot(&sandbox, &options), MIDDLE, [3.0 / PI; 3]);
    }
    let lamp = json!({"type": "point", "intensity": 160});
    let close = with_light(Gltf::of(Shape::Plane, matt(0.01)), lamp, json!({"translation": [0, 0, 2]}));
    assert_light(&close.snapshot(&sandbox, &options), MIDDLE, [0.4 / PI; 3]);
}

#[test]
fn an_occlusion_map_does_not_dim_punctual_light() {
    let (sandbox, options) = in_the_dark();
    let mut material = matt(1.0);
    material["occlusionTexture"] = json!({"index": 0});
    let file = Gltf::of(Shape::Plane, material).textured(&sandbox, &RgbaImage::from_pixel(1, 1, Rgba([0, 0, 0, 255])));
    assert_light(&with_light(file, sun(1.0), json!({})).snapshot(&sandbox, &options), MIDDLE, [1.0 / PI; 3]);
}

#[test]
fn diffuse_transmission_moves_its_share_of_light_to_the_other_side() {
    let (sandbox, options) = in_the_dark();
    let factors = json!({"diffuseTransmissionFactor": 0.25, "diffuseTransmissionColorFactor": [1, 0.5, 0]});
    let leaf = || Gltf::of(Shape::Plane, extended(matt(0.8), "diffuse_transmission", factors.clone()));
    for (node, light) in [(json!({}), [0.6; 3]), (json!({"rotation": [0, 1, 0, 0]}), [0.25, 0.125, 0.0])] {
        assert_light(&with_light(leaf(), sun(PI), node).snapshot(&sandbox, &options), MIDDLE, light);
    }
    write_environment(&sandbox, |_| [1.0; 3]);
    assert_light(&leaf().snapshot(&sandbox, &options), MIDDLE, [0.85, 0.725, 0.6]);
}

#[test]
fn dispersion_bends_each_channel_as_its_own_index_would() {
    let (sandbox, options) = in_the_dark();
    let ramp = RgbaImage::from_fn(256, 1, |x, _| Rgba([x as u8, x as u8, x as u8, 255]));
    let through = |ior: f32, dispersion: f32| {
        let volume =
            extended(extended(glass(WHITE), "volume", json!({"thicknessFactor": 2})), "ior", json!({"ior": ior}));
        let prism = extended(
            extended(volume, "specular", json!({"specularFactor": 0})),
            "dispersion",
            json!({"dispersion": dispersion}),
        );
        let file = Gltf::new().with(&Shape::Plane.mesh(), prism, json!({"rotation": [0, 0.5, 0, 0.866]}));
        let file = file.with(
            &Shape::Plane.mesh(),
            mapped(unlit(WHITE)),
            json!({"translation": [0, 0, -3], "scale": [2, 2, 1]}),
        );
        file.textured(&sandbox, &ramp).snapshot(&sandbox, &options).get_pixel(20, 20).0
    };
    // An Abbe number of 1 spreads an index of 1.5 over 0.5.
    let (found, each) = (through(1.5, 20.0), [1.25, 1.5, 1.75].map(|ior| through(ior, 0.0)[1]));
    assert!(each[0].abs_diff(each[2]) > 15, "{each:?}");
    assert!((0..3).all(|channel| found[channel].abs_diff(each[channel]) <= 1), "{found:?} is not {each:?}");
}

#[test]
fn fully_clear_texels_do_not_upset_the_order_behind_them() {
    let sandbox = Sandbox::new();
    let cards = |file, z: u8| square_at(file, z.into(), mapped(unlit([1.0, 1.0, 1.0, 0.9])));
    let turned = |sine: f32| json!({"rotation": [0, sine, 0, (1.0 - sine * sine).sqrt()]});
    let file = (1..7).fold(Gltf::new(), cards).textured(&sandbox, &RgbaImage::new(2, 2));
    let file = file.with(&Shape::Plane.mesh(), unlit([1.0, 0.0, 0.0, 0.5]), turned(0.1));
    let file = file.with(&Shape::Plane.mesh(), unlit([0.0, 0.0, 1.0, 0.5]), turned(-0.1));
    let picture = file.snapshot(&sandbox, &format!("{FLAT} --background black"));
    assert_light(&picture, [10, 20], [0.5, 0.0, 0.25]);
    assert_light(&picture, [30, 20], [0.25, 0.0, 0.5]);
}

#[test]
fn of_two_faces_back_to_back_the_front_one_shows() {
    let sandbox = Sandbox::new();
    sandbox.write("card.mtl", "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n");
    let corners = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n";
    sandbox.write("card.obj", format!("mtllib card.mtl\n{corners}usemtl blue\nf 4 3 2 1\nusemtl red\nf 1 2 3 4\n"));
    for (driver, azimuth, shown) in [("llvmpipe", 40, 0), ("llvmpipe", 200, 2), ("softpipe", 40, 0)] {
        let line = format!("card.obj --size 48 --device cpu --elevation 25 --azimuth {azimuth} --out a.png");
        expect_exit(sandbox.command(&line).env("GALLIUM_DRIVER", driver), 0);
        assert!(
            sandbox
                .picture("a.png")
                .pixels()
                .all(|pixel| pixel[3] == 0 || pixel[shown] > pixel[2 - shown].saturating_add(60))
        );
    }
}

#[test]
fn nearest_filters_keep_texels_apart_and_the_option_overrules_the_file() {
    let sandbox = Sandbox::new();
    let is_pure = |file: &Gltf, options: &str| {
        let picture = file.snapshot(&sandbox, &format!("{FRONT} --supersample 1 {options}"));
        picture.pixels().all(|pixel| pixel[3] == 0 || [RED, BLUE].contains(&pixel.0))
    };
    for side in [4, 512] {
        let mut file = Gltf::of(Shape::Plane, mapped(unlit(WHITE))).textured(&sandbox, &stripes(side));
        assert!(!is_pure(&file, "") && is_pure(&file, "--texture-filter nearest"));
        file.0["textures"][0]["sampler"] = file.push("samplers", json!({"magFilter": 9728, "minFilter": 9728})).into();
        assert!(is_pure(&file, "") && !is_pure(&file, "--texture-filter linear"));
    }
}

#[test]
fn a_map_is_as_fine_as_the_pose_that_is_drawn_needs() {
    let sandbox = Sandbox::new();
    let file = Gltf::of(Shape::Plane, mapped(unlit(WHITE))).textured(&sandbox, &stripes(128));
    let file = driven(file, "/nodes/0/scale", "VEC3", &[[0.001; 3], [1.0; 3]].concat());
    let picture = file.snapshot(&sandbox, "--size 400 --view front --time 3");
    assert!((100..300).any(|x| picture.get_pixel(x, 200)[2] < 130), "blurred stripes have a blue of 188");
}

#[test]
fn a_missing_map_and_an_unreadable_one_leave_a_plain_grey_dielectric() {
    let sandbox = Sandbox::new();
    let plain = Gltf::of(Shape::Sphere, pbr([0.5, 0.5, 0.5, 1.0], 0.0, 0.5)).textured(&sandbox, &stripes(2));
    let plain = plain.snapshot(&sandbox, "--size 32");
    let map = json!({"index": 0});
    let maps = json!({"baseColorTexture": map, "metallicRoughnessTexture": map});
    let material = json!({"pbrMetallicRoughness": maps, "emissiveTexture": map, "emissiveFactor": [1, 1, 1]});
    let mut file = Gltf::of(Shape::Sphere, material).textured(&sandbox, &stripes(2));
    sandbox.write("damaged.png", "not a picture");
    for name in ["damaged.png", "gone.png"] {
        file.0["images"][0]["uri"] = name.into();
        assert!(share_off(&file.snapshot(&sandbox, "--size 32"), &plain, 3) < 0.01, "{name}");
    }
}

#[test]
fn pointers_drive_factors_texture_transforms_and_lights() {
    let (sandbox, options) = in_the_dark();
    let at = |file: &Gltf, time: f32| file.snapshot(&sandbox, &format!("{options} --time {time}"));
    let color = "/materials/0/pbrMetallicRoughness/baseColorFactor";
    let fading = driven(Gltf::of(Shape::Plane, unlit(WHITE)), color, "VEC4", &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    assert_light(&at(&fading, 1.0), MIDDLE, [0.75, 0.0, 0.25]);
    let plane = || Gltf::of(Shape::Plane, matt(1.0));
    let glowing = driven(plane(), "/materials/0/emissiveFactor", "VEC3", &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    assert_light(&at(&glowing, 6.0), MIDDLE, [0.0, 0.5, 0.0]);
    let intensity = "/extensions/KHR_lights_punctual/lights/0/intensity";
    let dawn = driven(with_light(plane(), sun(9.0), json!({})), intensity, "SCALAR", &[0.0, PI]);
    assert_light(&at(&dawn, 1.0), MIDDLE, [0.25; 3]);

    let offset = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset";
    let striped = Gltf::of(Shape::Plane, mapped(unlit(WHITE))).textured(&sandbox, &stripes(2));
    driven(striped, offset, "VEC2", &[0.0, 0.0, 1.0, 0.0]).save(&sandbox);
    for (time, color) in [(0, RED), (2, BLUE)] {
        assert_pixel(
            &sandbox.snapshot(&format!("model.gltf {FLAT} --texture-filter nearest --time {time}")),
            (10, 20),
            color,
        );
    }
}

#[test]
fn a_pointer_shows_a_node_and_its_children() {
    let sandbox = Sandbox::new();
    let mut file = square_at(Gltf::of(Shape::Plane, unlit([1.0, 0.0, 0.0, 1.0])), 1.0, unlit([0.0, 0.0, 1.0, 1.0]));
    file.push("nodes", json!({"children": [1], "extensions": {"KHR_node_visibility": {"visible": false}}}));
    file.0["scenes"][0]["nodes"] = json!([0, 2]);
    let mut file = driven(file, "/nodes/2/extensions/KHR_node_visibility/visible", "SCALAR", &[1.0, 0.0]);
    let times = file.floats("SCALAR", 2, &[0.0, 2.0]);
    let samplers = file.0["animations"][0]["samplers"].as_array_mut().unwrap();
    samplers.insert(0, json!({"input": times, "output": samplers[0]["output"], "interpolation": "STEP"}));
    // A channel with no target makes the clip outlast the step.
    file.0["animations"][0]["channels"].as_array_mut().unwrap().push(json!({"sampler": 1, "target": {}}));
    for (options, color) in [("--time 1", BLUE), ("--time 3", RED), ("--animation none", RED)] {
        assert_pixel(&file.snapshot(&sandbox, &format!("{FLAT} {options}")), (20, 20), color);
    }
}

#[test]
fn morph_targets_move_colours_and_texture_coordinates() {
    let sandbox = Sandbox::new();
    let morphed = |mut file: Gltf, name: &str, shape: &str, [rest, by]: [&[f32]; 2]| {
        let count = Shape::Plane.mesh().indices.len();
        let [rest, by] = [rest, by].map(|value| file.floats(shape, count, &value.repeat(count)));
        let mesh = &mut file.0["meshes"][0];
        mesh["weights"] = json!([0.5]);
        mesh["primitives"][0]["attributes"][name] = rest.into();
        mesh["primitives"][0]["targets"] = json!([{name: by}]);
        file.snapshot(&sandbox, FLAT)
    };
    let painted =
        morphed(Gltf::of(Shape::Plane, unlit(WHITE)), "COLOR_0", "VEC3", [&[1.0, 0.0, 0.0], &[-1.0, 0.5, -1.0]]);
    assert_light(&painted, MIDDLE, [0.5, 0.25, 0.0]);
    let striped = Gltf::of(Shape::Plane, mapped(unlit(WHITE))).textured(&sandbox, &stripes(2));
    assert_pixel(&morphed(striped, "TEXCOORD_0", "VEC2", [&[0.25, 0.5], &[1.0, 0.0]]), (20, 20), BLUE);
}

#[test]
fn cameras_count_as_the_file_lists_them_and_work_on_hidden_nodes() {
    let sandbox = Sandbox::new();
    let mut file = Gltf::of(Shape::Plane, unlit(WHITE));
    let cameras = [9, 2, 4].map(|half| json!({"orthographic": {"xmag": half, "ymag": half, "znear": 1, "zfar": 9}}));
    file.0["cameras"] = json!(cameras);
    file.node(
        json!({"camera": 2, "translation": [0, 0, 5], "extensions": {"KHR_node_visibility": {"visible": false}}}),
    );
    file.node(json!({"camera": 1, "translation": [0, 0, 5]}));
    for (camera, side) in [(1, 20), (2, 10)] {
        let picture = file.snapshot(&sandbox, &format!("--size 40 --camera {camera}"));
        assert_eq!(picture.pixels().filter(|pixel| pixel[3] > 127).count(), side * side);
    }
}

#[test]
fn only_extensions_that_could_change_the_picture_are_warned_of() {
    let (sandbox, mut file) = (Sandbox::new(), Gltf::of(Shape::Cube, matt(0.5)));
    file.0["extensionsUsed"] =
        json!(["KHR_xmp_json_ld", "EXT_mesh_features", "OMI_physics_body", "ACME_materials_fur"]);
    file.save(&sandbox);
    let printed = sandbox.run("model.gltf --size 16 --out a.png").stderr;
    assert!(printed.contains("ACME_materials_fur") && printed.matches("extension").count() == 1, "{printed}");
}

#[test]
fn a_number_that_json_does_not_allow_counts_as_left_out_or_is_named() {
    let sandbox = Sandbox::new();
    let material = extended(json!({"name": "a\", inf, \"b"}), "ior", json!({"ior": "IOR"}));
    let text = Gltf::new().with(&Shape::Cube.mesh(), material, json!({"scale": [1, 1, "SCALE"]})).0.to_string();
    let write = |ior, scale| sandbox.write("model.gltf", text.replace("\"IOR\"", ior).replace("\"SCALE\"", scale));
    for word in ["inf", "-Infinity", "NaN", "1e999"] {
        write(word, "1");
        assert_mentions(&sandbox.run("model.gltf --size 16 --out a.png").stderr, &[word, "left out"]);
    }
    write("1.5", "NaN");
    assert_mentions(&sandbox.fail("model.gltf --size 16 --out a.png", 2), &["model.gltf", "NaN", "export it again"]);
}
