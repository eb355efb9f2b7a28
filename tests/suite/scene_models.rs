//! A model in a scene file, against the same model rendered alone.

use image::{Rgba, RgbaImage};
use serde_json::json;

use crate::shading_models::*;
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_pixel, share_off};

const PASS: &str = "camera = { eye = [0, 0, 8] }, draws = [{ model = 'model.gltf' }]";

/// Its targets hold linear light, so that they blend as a render of the model does.
fn in_scene(sandbox: &Sandbox, passes: &str, options: &str) -> RgbaImage {
    sandbox.write(
        "scene.toml",
        format!("size = 64\noutput.color = 'rgba16f'\ntargets.baked.color = 'rgba16f'\npasses = [{passes}]"),
    );
    sandbox.snapshot(&format!("scene.toml {options}"))
}

#[test]
fn materials_look_as_they_do_in_a_render_of_the_model() {
    let sandbox = Sandbox::new();
    let volume = json!({"thicknessFactor": 1, "attenuationColor": [0.9, 0.4, 0.2], "attenuationDistance": 1});
    let materials = [
        extended(pbr([0.8, 0.1, 0.1, 1.0], 1.0, 0.4), "clearcoat", json!({"clearcoatFactor": 1})),
        glass([0.2, 0.9, 0.4, 1.0]),
        extended(glass(WHITE), "volume", volume),
    ];
    for material in materials {
        // Two unlit halves fill the picture behind, so that glass has an edge to bend.
        let half = |x: i32| json!({"translation": [x, 0, -30], "scale": [20, 20, 1]});
        let file = Gltf::of(Shape::Sphere, material.clone())
            .with(&Shape::Plane.mesh(), unlit([0.8, 0.8, 0.8, 1.0]), half(-21))
            .with(&Shape::Plane.mesh(), unlit([0.1, 0.2, 0.6, 1.0]), half(19));
        let alone = file.snapshot(&sandbox, "--size 64 --eye 0,0,8 --target 0,0,0 --supersample 1");
        let baked = format!("{{ target = 'baked', once = true, {PASS} }}, {{ texture = 'baked' }}");
        for (passes, options) in [(format!("{{ {PASS} }}"), "--tile-size 40"), (baked, "")] {
            let off = share_off(&alone, &in_scene(&sandbox, &passes, options), 8);
            assert!(off < 0.02, "{off} of {material} in {passes}");
        }
    }
}

#[test]
fn maps_are_fine_enough_for_a_camera_that_comes_closer() {
    let sandbox = Sandbox::new();
    let stripes = RgbaImage::from_fn(1024, 1024, |x, _| Rgba([if x % 2 == 0 { 255 } else { 0 }, 0, 0, 255]));
    let mut material = unlit(WHITE);
    material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    Gltf::of(Shape::Plane, material).textured(&sandbox, &stripes).save(&sandbox);
    // By then, a texel is a pixel.
    let scale = "{ keys = [{ time = 0, value = 1 }, { time = 30, value = 16 }] }";
    let draw = format!("{{ model = 'model.gltf', transform = [{{ scale = {scale} }}] }}");
    let pass = format!("{{ camera = {{ eye = [0, 0, 8], orthographic = 2 }}, draws = [{draw}] }}");
    let picture = in_scene(&sandbox, &pass, "--time 30");
    assert_pixel(&picture, (32, 32), [255, 0, 0, 255]);
    assert_pixel(&picture, (33, 32), [0, 0, 0, 255]);
}
