//! glTF files, each built in its test.

mod bad_input;
mod geometry;
mod materials;
mod motion;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytemuck::Pod;
use serde_json::{Value, json};

use super::*;

const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
const PRIMITIVE: &str = "/meshes/0/primitives/0";

#[derive(Clone)]
struct Gltf {
    json: Value,
    data: Vec<u8>,
}

impl Gltf {
    /// One node with one primitive, whose positions are accessor 0.
    fn with_positions(positions: &[f32]) -> Self {
        let json = json!({
            "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [], "bufferViews": [], "buffers": [{}],
        });
        let mut file = Self { json, data: Vec::new() };
        file.accessor("VEC3", positions);
        file
    }

    fn triangle() -> Self {
        Self::with_positions(&TRIANGLE)
    }

    /// Sets the member at a JSON pointer, whose parent exists.
    fn set(&mut self, pointer: &str, value: impl Into<Value>) -> &mut Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        self.json.pointer_mut(parent).unwrap()[key] = value.into();
        self
    }

    fn primitive(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        self.set(&format!("{PRIMITIVE}/{key}"), value)
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len()});
        self.data.extend(bytes);
        self.data.resize(self.data.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor<T: Pod>(&mut self, shape: &str, numbers: &[T]) -> usize {
        let kinds = ["i8", "u8", "i16", "u16", "i32", "u32", "f32"];
        let component = 5120 + kinds.iter().position(|kind| *kind == std::any::type_name::<T>()).unwrap();
        let width = if shape == "MAT4" { 16 } else { shape[3..].parse().unwrap_or(1) };
        let view = self.view(bytemuck::cast_slice(numbers));
        let count = numbers.len() / width;
        self.push("accessors", json!({"bufferView": view, "componentType": component, "type": shape, "count": count}))
    }

    fn attribute<T: Pod>(&mut self, name: &str, shape: &str, numbers: &[T]) -> usize {
        let accessor = self.accessor(shape, numbers);
        self.primitive(&format!("attributes/{name}"), accessor);
        accessor
    }

    fn index<T: Pod>(&mut self, indices: &[T]) -> &mut Self {
        let accessor = self.accessor("SCALAR", indices);
        self.primitive("indices", accessor)
    }

    /// Adds a clip with one channel.
    fn animate(&mut self, target: Value, interpolation: &str, times: &[f32], (shape, values): (&str, &[f32])) {
        let (input, output) = (self.accessor("SCALAR", times), self.accessor(shape, values));
        let samplers = json!([{"input": input, "output": output, "interpolation": interpolation}]);
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([]);
        }
        self.push(
            "animations",
            json!({"name": interpolation, "samplers": samplers, "channels": [{"sampler": 0, "target": target}]}),
        );
    }

    fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + text.len() + self.data.len()), word(text.len()), *b"JSON"];
        [header.as_flattened(), &text, &word(self.data.len()), b"BIN\0", &self.data].concat()
    }

    fn text(&self) -> String {
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(&self.data));
        self.clone().set("/buffers/0/uri", uri).json.to_string()
    }

    #[track_caller]
    fn load(&self) -> Loaded {
        self.select(&Selection::default()).unwrap()
    }

    fn select(&self, selection: &Selection) -> Result<Loaded, String> {
        try_load(&Sandbox::new().write("model.glb", self.glb()), selection).inspect(Loaded::assert_sound)
    }

    #[track_caller]
    fn assert_refused(&self, phrases: &[&str]) {
        assert_refused("model.glb", self.glb(), phrases);
    }

    /// A 2×1 rectangle, compressed by Google's Draco encoder.
    fn draco() -> Self {
        let mut file = Self::triangle();
        let view = file.view(&std::fs::read(crate::loader_tests::common::fixture("models/rectangle.drc")).unwrap());
        file.set("/accessors", json!([{"componentType": 5126, "type": "VEC3", "count": 4}]));
        let extension = json!({"KHR_draco_mesh_compression": {"bufferView": view, "attributes": {"POSITION": 0}}});
        file.primitive("extensions", extension);
        file
    }

    /// The triangle, compressed by meshoptimizer.
    fn meshopt(extension: &str) -> Self {
        let mut file = Self::triangle();
        let packed = meshopt::encode_vertex_buffer(TRIANGLE.as_chunks::<3>().0).unwrap();
        file.view(&packed);
        let stream = json!({
            "buffer": 0, "byteOffset": 36, "byteLength": packed.len(), "byteStride": 12, "count": 3, "mode": "ATTRIBUTES",
        });
        let fallback = file.push("buffers", json!({"byteLength": 36}));
        file.set("/bufferViews/0/buffer", fallback).set("/bufferViews/0/extensions", json!({extension: stream}));
        file
    }
}

impl Loaded {
    fn points(&self) -> Vec<DVec3> {
        self.model.parts.iter().flat_map(|part| self.corners_of(part)).collect()
    }

    #[track_caller]
    fn assert_corner(&mut self, time: f64, corner: usize, expected: [f64; 3]) {
        self.time = time;
        let actual = self.points()[corner];
        assert!(actual.abs_diff_eq(expected.into(), 1e-4), "at {time} s, {actual} is not {expected:?}");
    }
}
