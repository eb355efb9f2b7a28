//! An engine's own shaders in scene files, against colours worked out by hand.

mod compute;
mod pictures;
mod sources;
mod state;
mod uniforms;
mod vertices;

use image::RgbaImage;

use crate::support::{Sandbox, assert_mentions, assert_pixel};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const CLEAR: [u8; 4] = [0; 4];
const MIDDLE: (u32, u32) = (8, 8);

/// A folder with the 16×16 scene `s.toml`, and these other files.
fn folder(scene: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!("size = 16\n{scene}"));
    files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    sandbox
}

#[track_caller]
fn render(scene: &str, files: &[(&str, &str)]) -> RgbaImage {
    folder(scene, files).snapshot("s.toml")
}

#[track_caller]
fn assert_color(scene: &str, files: &[(&str, &str)], expected: [u8; 4]) {
    assert_pixel(&render(scene, files), MIDDLE, expected);
}

#[track_caller]
fn assert_refused(scene: &str, files: &[(&str, &str)], phrases: &[&str]) {
    assert_mentions(&folder(scene, files).fail("s.toml", 2), phrases);
}

/// Returns the picture that is drawn all the same.
#[track_caller]
fn assert_warned(scene: &str, files: &[(&str, &str)], phrases: &[&str]) -> RgbaImage {
    let sandbox = folder(scene, files);
    assert_mentions(&sandbox.run("s.toml").stderr, &[&["warning"], phrases].concat());
    sandbox.picture("snapshot.png")
}

/// A GLSL 330 fragment shader with these declarations, whose colour is `expression`.
fn fragment(declarations: &str, expression: &str) -> String {
    format!("#version 330\n{declarations}\nout vec4 c;\nvoid main() {{ c = {expression}; }}\n")
}

/// The same for a vertex shader, with this body.
fn vertex(declarations: &str, body: &str) -> String {
    format!("#version 330\n{declarations}\nvoid main() {{ {body} }}\n")
}

/// An opaque colour from shares of full brightness.
fn rgb(channels: [f64; 3]) -> [u8; 4] {
    let [red, green, blue] = channels.map(|channel| (channel * 255.0).round() as u8);
    [red, green, blue, 255]
}

/// Whether the driver has GL 4.3. If not, a render that needs it must say so.
fn has_compute() -> bool {
    let doctor = Sandbox::new().run("doctor").text();
    let version = doctor.lines().find_map(|line| line.strip_prefix("OpenGL")).unwrap().trim();
    version >= "4.3"
}
