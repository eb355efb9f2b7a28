//! Shaders as inputs.

mod channels;
mod complexity;
mod exports;
mod language;
mod loops;

use image::RgbaImage;

use crate::support::{Sandbox, assert_mentions, assert_pixel, share_off};

const GREEN: [u8; 4] = [0, 255, 0, 255];

/// A `mainImage` with this body, whose parameters are `c` and `p`.
fn main_image(body: &str) -> String {
    format!("void mainImage(out vec4 c, in vec2 p) {{ {body} }}\n")
}

/// A sandbox with `source` as `a.glsl`.
fn with_shader(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.glsl", source);
    sandbox
}

#[track_caller]
fn render(source: &str, options: &str) -> RgbaImage {
    with_shader(source).snapshot(&format!("a.glsl {options}"))
}

#[test]
fn pixels_count_from_the_lower_left_and_are_opaque() {
    let sandbox = with_shader(&main_image("c = vec4(p / iResolution.xy, iResolution.z, 0);"));
    assert_eq!(sandbox.run("a.glsl --size 5x3 --quiet --out a.png").stderr, "");
    assert_pixel(&sandbox.picture("a.png"), (0, 2), [26, 43, 255, 255]);
    assert_pixel(&sandbox.picture("a.png"), (4, 0), [230, 213, 255, 255]);
}

#[test]
fn time_mouse_and_date_come_from_flags() {
    let source = main_image(
        "c.g = float(iTime == 2.5 && iFrame == 2 && iTimeDelta == .25 && iFrameRate == 4. && iSampleRate == 44100.
            && iMouse == vec4(3, 1, 3, -1) && iDate == vec4(2024, 2, 31, 3725.5) && iChannelTime[3] == 0.);",
    );
    let options = "--size 1 --time 2 --fps 4 --start 2 --mouse 3,1 --date 2024-03-31T01:02:03";
    assert_pixel(&render(&source, options), (0, 0), GREEN);
    let source = main_image("c.g = float(iMouse == vec4(0) && iDate == vec4(2000, 0, 1, 0));");
    assert_pixel(&render(&source, "--size 1"), (0, 0), GREEN);
}

#[test]
fn plain_shaders_get_the_uniforms_of_glsl_viewer() {
    let uniforms = "uniform float u_time, u_frame; uniform vec2 u_resolution, u_mouse; uniform float gain;";
    let color = "vec3(u_time / u_frame, gl_FragCoord.x / u_resolution.x, u_mouse.y * gain)";
    for source in [
        format!(
            "#ifdef GL_ES\nprecision lowp float;\n#endif\n{uniforms} void main() {{ gl_FragColor.rgb = {color}; }}"
        ),
        format!("#version 330 core\n{uniforms} layout(location = 0) out vec3 c; void main() {{ c = {color}; }}"),
        format!("#version 300 es\n{uniforms} out vec4 c; void main() {{ c += vec4({color}, 1); return; }}"),
    ] {
        let picture = render(&source, "--size 5x1 --fps 5 --start 3 --mouse 0,2 --set gain=0.2");
        assert_pixel(&picture, (1, 0), [51, 77, 102, 255]);
    }
    let unset = with_shader(
        "uniform float gain; varying vec2 v_texcoord; void main() { gl_FragColor = v_texcoord.xyxy * gain; }",
    );
    assert_mentions(&unset.run("a.glsl --size 1").stderr, &["`gain`", "--set"]);
}

#[test]
fn alpha_is_kept_on_request() {
    let source = main_image("c = vec4(1, .2, 0, .4);");
    assert_pixel(&render(&source, "--size 1 --keep-alpha"), (0, 0), [255, 51, 0, 102]);
    assert_pixel(&render(&source, "--size 1 --background white"), (0, 0), [255, 51, 0, 255]);
}

#[test]
fn supersampling_keeps_the_coordinates() {
    // Half of the pixel is white, which is 188 in sRGB.
    let source = main_image("c = vec4(p.x > 1.5, gl_FragCoord.x > 1.5, iResolution.x == 3., 1);");
    assert_pixel(&render(&source, "--size 3x1 --supersample 2"), (1, 0), [188, 188, 255, 255]);
}

#[test]
fn deep_outputs_keep_their_precision() {
    let sandbox = with_shader(&main_image("c = vec4(.3001, 2, sqrt(iTime - 1.), 0);"));
    sandbox.run("a.glsl --size 1 --bit-depth 16 --out a.png");
    let deep = image::open(sandbox.path("a.png")).unwrap().into_rgba16();
    assert_eq!(deep.get_pixel(0, 0).0, [19_667, 65_535, 0, 65_535]);
    sandbox.run("a.glsl --size 1 --out a.exr");
    let light = image::open(sandbox.path("a.exr")).unwrap().into_rgba32f().get_pixel(0, 0).0;
    assert!(light.iter().zip([0.0733, 4.954, 0.0, 1.0]).all(|(got, wanted)| (got - wanted).abs() < 0.01), "{light:?}");
}

#[test]
fn tiles_do_not_show() {
    let sandbox = with_shader(&main_image("c = vec4(p / iResolution.xy, fract(gl_FragCoord.x / 7.), 1);"));
    let whole = sandbox.snapshot("a.glsl --size 50x37");
    assert_eq!(share_off(&whole, &sandbox.snapshot("a.glsl --size 50x37 --tile-size 16"), 0), 0.0);
}

#[test]
fn discarded_pixels_keep_the_frame_before() {
    let picture = render(&main_image("if (int(p.x) != iFrame) discard; c.g = 1.;"), "--size 3x1 --start 1");
    assert_eq!(picture.into_raw(), [GREEN, GREEN, [0, 0, 0, 255]].concat());
}

#[test]
fn feedback_is_the_same_from_any_start() {
    let sandbox = Sandbox::new();
    let run = |options: &str| sandbox.run(&format!("@shaders/trail --size 32 --fps 10 {options}"));
    run("--frames 6 --out whole/");
    run("--frames 6 --shard 1/2 --out parts/");
    run("--frames 6 --resume --out parts/");
    run("--start 5 --out last.png");
    assert_eq!(sandbox.list("whole").iter().filter(|name| name.ends_with(".png")).count(), 6);
    for name in (0..6).map(|index| format!("frame_{index:04}.png")) {
        assert_eq!(sandbox.picture(&format!("whole/{name}")), sandbox.picture(&format!("parts/{name}")));
    }
    assert_eq!(sandbox.picture("whole/frame_0005.png"), sandbox.picture("last.png"));
    // The lamp was here in frame 0, and has faded five times: the square roots of .98⁵, .95⁵ and .9⁵.
    assert_pixel(&sandbox.picture("last.png"), (25, 16), [242, 224, 196, 255]);
}

#[test]
fn other_files_are_told_from_shaders() {
    let sandbox = with_shader(&main_image(""));
    sandbox.write("library.glsl", "// For mainImage to call.\nfloat half_of(float x) { return x / 2.; }");
    sandbox.write("package.json", r#"{"name": "shaders"}"#);
    sandbox.write("export.json", r#"{"renderpass": []}"#);
    let is_shader = |name| rtt_render::input::shader::is_shader(&sandbox.path(name), &Default::default());
    assert_eq!(["a.glsl", "export.json", "library.glsl", "package.json"].map(is_shader), [true, true, false, false]);
    assert_mentions(&sandbox.fail("library.glsl", 2), &["library.glsl", "mainImage"]);
    assert_mentions(&sandbox.fail("package.json", 2), &["package.json", "not a Shadertoy export"]);
}
