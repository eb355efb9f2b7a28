//! Shadertoy's JSON.

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use super::main_image;
use crate::support::{Sandbox, assert_mentions, assert_pixel};

fn shader(name: &str, passes: Value) -> Value {
    json!({ "ver": "0.1", "info": { "id": format!("id{name}"), "name": name }, "renderpass": passes })
}

fn image_only(name: &str, body: &str, inputs: Value) -> Value {
    shader(name, json!([{ "type": "image", "name": "Image", "code": main_image(body), "inputs": inputs }]))
}

/// The first buffer counts frames. The second copies it, and the first also copies the second.
/// Their names are the wrong way round, because only ids and order count.
pub fn with_buffers(kind_key: &str, [first, second]: [Value; 2]) -> Value {
    let inputs = json!([
        { "id": first, kind_key: "buffer", "channel": 0, "sampler": { "filter": "nearest", "vflip": "true" } },
        { "id": second, kind_key: "buffer", "channel": 1, "sampler": { "filter": "linear", "wrap": "clamp" } },
    ]);
    let buffer = |name, id: &Value, body| json!({ "type": "buffer", "name": name, "inputs": inputs, "outputs": [{ "id": id }], "code": main_image(body) });
    let image = main_image("c = vec4(AT(iChannel0).xy, AT(iChannel1).x, 0) / 1e3;");
    let passes = json!([
        { "type": "image", "name": "Image", "inputs": inputs, "code": image },
        buffer("Buffer B", &first, "c.xy = vec2(AT(iChannel0).x + 200., AT(iChannel1).x);"),
        { "type": "sound", "name": "Sound", "code": "vec2 mainSound(int at, float time) { return vec2(0); }" },
        buffer("Buffer A", &second, "c = AT(iChannel0);"),
        { "type": "common", "name": "Common", "code": "#define AT(channel) texture(channel, p / iResolution.xy)" },
    ]);
    shader("buffers", passes)
}

fn with_export(export: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.json", export.to_string());
    sandbox
}

#[test]
fn every_shape_runs_its_buffers_in_order() {
    let from_api = with_buffers("ctype", [json!(257), json!(258)]);
    let from_site = with_buffers("type", [json!("4dXGR8"), json!("XsXGR8")]);
    for export in [json!({ "Shader": from_api }), json!([from_site]), json!({ "shaders": [from_site] }), from_site] {
        assert_pixel(&with_export(&export).snapshot("a.json --size 2 --start 2"), (1, 1), [153, 102, 153, 255]);
    }
}

#[test]
fn one_of_several_shaders_must_be_picked() {
    let shaders = [image_only("Red", "c.r = 1.;", json!([])), image_only("Blue", "c.b = 1.;", json!([]))];
    let sandbox = with_export(&json!({ "shaders": shaders }));
    assert_mentions(&sandbox.fail("a.json", 2), &["--shader", "0  idRed", "\"Blue\""]);
    for pick in ["1", "idBlue", "blue"] {
        assert_pixel(&sandbox.snapshot(&format!("a.json --size 1 --shader {pick}")), (0, 0), [0, 0, 255, 255]);
    }
    assert_mentions(&sandbox.fail("a.json --shader green", 2), &["green", "Red"]);
}

#[test]
fn stock_textures_come_from_a_folder() {
    let inputs = json!([{ "ctype": "texture", "src": "/media/a/0a1b.png", "channel": 3 }]);
    let sandbox = with_export(&image_only("Wood", "c = texture(iChannel3, p);", inputs));
    assert_mentions(&sandbox.fail("a.json", 2), &["/media/a/0a1b.png", "--media"]);
    for (folder, file) in [("flat", "flat/0a1b.png"), ("site", "site/media/a/0a1b.png")] {
        RgbImage::from_pixel(1, 1, Rgb([9, 90, 200])).save(sandbox.write(file, "")).unwrap();
        assert_pixel(&sandbox.snapshot(&format!("a.json --size 1 --media {folder}")), (0, 0), [9, 90, 200, 255]);
    }
}

#[test]
fn live_inputs_are_refused_by_name() {
    for (kind, name) in [("musicstream", "audio"), ("mic", "microphone"), ("video", "video"), ("webcam", "webcam")] {
        let inputs = json!([{ "ctype": kind, "channel": 1 }]);
        let sandbox = with_export(&image_only("Live", "c = 1. - texture(iChannel1, p);", inputs));
        assert_mentions(&sandbox.fail("a.json", 2), &[name, "iChannel1", "--channel1"]);
        assert_pixel(&sandbox.snapshot("a.json --size 1 --channel1 none"), (0, 0), [255; 4]);
    }
}

#[test]
fn a_compile_error_shows_its_pass_and_line() {
    let mut export = with_buffers("ctype", [json!(257), json!(258)]);
    export["renderpass"][3]["code"] = json!(format!("/* one\r\ntwo */\r\n{}", main_image("c = AT(oops);")));
    assert_mentions(&with_export(&export).fail("a.json", 2), &["a.json, Buffer A:3", "c = AT(oops);"]);
    export["renderpass"][4]["code"] = json!("\n#if 1");
    assert_mentions(&with_export(&export).fail("a.json", 2), &["a.json, Common:2", "#endif"]);
}
