//! Options do what they seem to, or say that they cannot.

use std::io::Cursor;

use image::AnimationDecoder;
use image::codecs::gif::GifDecoder;
use serde_json::json;

use crate::shading_models::{Gltf, matt};
use crate::shapes::Shape;
use crate::support::{Sandbox, assert_mentions};

const PART: &str = "@models/awkward/clean.stl";

/// A cube with a clip of each name, which moves it for so many seconds.
fn mover(sandbox: &Sandbox, clips: &[(&str, f32)]) {
    let mut file = Gltf::of(Shape::Cube, matt(0.5));
    for &(name, seconds) in clips {
        let input = file.floats("SCALAR", 2, &[0.0, seconds]);
        let output = file.floats("VEC3", 2, &[0.0, 0.0, 0.0, 6.0, 0.0, 0.0]);
        let (samplers, target) =
            (json!([{"input": input, "output": output}]), json!({"node": 0, "path": "translation"}));
        file.push(
            "animations",
            json!({"name": name, "samplers": samplers, "channels": [{"sampler": 0, "target": target}]}),
        );
    }
    file.save(sandbox);
}

/// How long the GIF that a command writes plays, in milliseconds.
fn gif_length(sandbox: &Sandbox, line: &str, name: &str) -> u32 {
    sandbox.run(&format!("{line} --size 24"));
    let frames = GifDecoder::new(Cursor::new(sandbox.read(name))).unwrap().into_frames();
    frames.map(|frame| frame.unwrap().delay().numer_denom_ms().0).sum()
}

#[test]
fn an_animation_holds_one_whole_turn_or_clip() {
    let sandbox = Sandbox::new();
    mover(&sandbox, &[("Rig|Walk", 0.8), ("Rig|Run", 0.4)]);
    let length = |line: &str| gif_length(&sandbox, &format!("{line} --out a.gif"), "a.gif");
    assert_eq!(length(&format!("{PART} --turntable")), 3000);
    assert_eq!(length(&format!("{PART} --turn-frames 7 --fps 10")), 700);
    assert_eq!(length("model.gltf"), 800);
    assert_eq!(length("model.gltf --animation run"), 400);
    assert_eq!(length("model.gltf --frames 1"), 20);
    // Four plays of the clip, so that the turn loops.
    assert_eq!(length("model.gltf --turntable --fps 10"), 3200);
    assert_eq!(gif_length(&sandbox, "thumbs model.gltf --format gif --out t", "t/model.gltf.gif"), 800);

    sandbox.run(&format!("{PART} --turntable --fps 2 --size 24 --out turn/"));
    assert_eq!(sandbox.list("turn").iter().filter(|name| name.ends_with(".png")).count(), 6);
    assert_mentions(&sandbox.run(&format!("{PART} --size 24 --out a.gif")).stderr, &["one frame", "--frames"]);
}

#[test]
fn the_last_part_of_a_clips_name_must_tell_it_apart() {
    let sandbox = Sandbox::new();
    mover(&sandbox, &[("Hero|Walk", 1.0), ("Dog|Walk", 2.0)]);
    assert_mentions(&sandbox.fail("model.gltf --animation walk", 2), &["more than one", "Hero|Walk", "Dog|Walk"]);
}

#[test]
fn naming_a_default_changes_nothing() {
    let sandbox = Sandbox::new();
    mover(&sandbox, &[("Walk", 1.0)]);
    let plain = sandbox.snapshot("model.gltf --size 40");
    let defaults = "--start 0 --frames 1 --time 0 --fps 60 --fov 30 --azimuth 30 --elevation 22 --up +y --fit subject \
        --animation 0 --scene 0 --exposure 0 --env-rotation 0 --supersample 2 --tonemap neutral --motion-blur 0 \
        --shutter 180 --background transparent";
    assert_eq!(sandbox.run(&format!("model.gltf --size 40 {defaults} --quiet --out a.png")).stderr, "");
    assert!(sandbox.picture("a.png") == plain);
}

#[test]
fn an_option_that_can_have_no_effect_says_so() {
    let sandbox = Sandbox::new();
    mover(&sandbox, &[]);
    sandbox.write("a.glsl", "void mainImage(out vec4 c, vec2 p) { c = vec4(p, 0, 1); }");
    for (input, option, value) in [
        ("model.gltf", "--color", "red"),
        ("model.gltf", "--turntable", ""),
        ("model.gltf", "--no-lights", ""),
        ("model.gltf", "--texture-filter", "nearest"),
        ("model.gltf", "--time", "2"),
        ("model.gltf", "--shutter", "90"),
        ("model.gltf", "--keep-alpha", ""),
        ("model.gltf --orthographic", "--fov", "50"),
        ("model.gltf --eye 0,0,9", "--fit", "all"),
        (PART, "--animation", "walk"),
        (PART, "--variant", "red"),
        (PART, "--scene", "1"),
        ("a.glsl", "--exposure", "1"),
        ("a.glsl", "--eye", "1,2,3"),
        ("", "--ground-shadow", ""),
    ] {
        let said = sandbox.run(&format!("{input} {option} {value} --size 24 --quiet --out a.png")).stderr;
        assert!(said.starts_with(&format!("warning: {option} has no effect")) && said.lines().count() == 1, "{said}");
    }
}
