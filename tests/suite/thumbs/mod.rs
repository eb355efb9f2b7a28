//! `rtt-render thumbs`.

mod cache;
mod dataset;
mod gallery;
mod inputs;
mod outputs;
mod sharing;
mod workers;

use std::collections::BTreeMap;
use std::fs;
use std::io::Cursor;

use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::Value;

use crate::support::{Sandbox, fixture};

const RED: [u8; 4] = [255, 0, 0, 255];
const BLUE: [u8; 4] = [0, 0, 255, 255];
const SHADER: &str = "void mainImage(out vec4 color, in vec2 at) { color = vec4(0, 0, 1, 1); }";
/// A square that faces +Z, with the material `paint` of `paint.mtl`.
const PAINTED_SQUARE: &str = "mtllib paint.mtl\nusemtl paint\nv -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0.5 0.5\n\
    f 1/1 2/1 3/1 4/1\n";

fn encoded(image: &RgbaImage) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, ImageFormat::Png).unwrap();
    file.into_inner()
}

fn png(color: [u8; 4]) -> Vec<u8> {
    encoded(&RgbaImage::from_pixel(8, 4, Rgba(color)))
}

fn bracket() -> Vec<u8> {
    fs::read(fixture("models/awkward/clean.stl")).unwrap()
}

/// A scene file that shows the picture at `path`.
fn scene_showing(path: &str) -> String {
    format!(
        "[textures.face]\nfile = '{path}'\n[[passes]]\ncamera = {{ eye = [0, 0, 2] }}\n\
         [[passes.draws]]\nmesh = 'plane'\ntexture = 'face'\n"
    )
}

fn centre(image: &RgbaImage) -> [u8; 4] {
    image.get_pixel(image.width() / 2, image.height() / 2).0
}

/// The manifest in `folder`, by input. Every line must be whole, and its outputs must be there.
#[track_caller]
fn manifest(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Value> {
    let text = String::from_utf8(sandbox.read(&format!("{folder}/manifest.jsonl"))).unwrap();
    let mut entries = BTreeMap::new();
    for line in text.lines() {
        let entry: Value = serde_json::from_str(line).unwrap();
        let is_failed = entry["status"] == "failed" || entry["status"] == "skipped";
        assert_eq!((entry["error"].is_string(), entry["output"].is_null()), (is_failed, is_failed), "{line}");
        assert!(entry["warnings"].is_array(), "{line}");
        for output in entry["outputs"].as_array().unwrap().iter().filter(|_| entry["percent_encoded"].is_null()) {
            assert!(sandbox.path(folder).join(output.as_str().unwrap()).is_file(), "{line}");
        }
        assert!(entries.insert(entry["input"].as_str().unwrap().to_owned(), entry).is_none(), "twice: {line}");
    }
    entries
}

/// The manifest in short, as in `a.png ok, b.stl failed`.
#[track_caller]
fn statuses(sandbox: &Sandbox, folder: &str) -> String {
    let short = |(input, entry): (String, Value)| format!("{input} {}", entry["status"].as_str().unwrap());
    manifest(sandbox, folder).into_iter().map(short).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn error_of(sandbox: &Sandbox, input: &str) -> String {
    manifest(sandbox, "out")[input]["error"].as_str().unwrap().to_owned()
}

/// Fills `in` with `count` small pictures, whose red is their number.
fn many_pictures(sandbox: &Sandbox, count: usize) {
    for number in 0..count {
        sandbox.write(format!("in/{}/{number:04}.png", number % 3), png([number as u8, 0, 0, 255]));
    }
}
