//! Writes the small models and environments that the shading and framing tests draw, and reads their light.

use base64::prelude::{BASE64_STANDARD, Engine};
use glam::{Vec2, Vec3};
use image::{Rgb, Rgb32FImage, RgbaImage};
use serde_json::{Value, json};

use crate::shapes::{Mesh, Shape};
use crate::support::Sandbox;

/// Sees the square from −1 to 1 head-on, with no tone curve.
pub const FLAT: &str = "--size 40 --view front --orthographic --tonemap none";
pub const WHITE: [f32; 4] = [1.0; 4];

pub fn encoded(light: f32) -> f32 {
    255.0 * if light < 0.003_130_8 { 12.92 * light } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

#[track_caller]
pub fn assert_light(picture: &RgbaImage, [x, y]: [u32; 2], light: [f32; 3]) {
    let (found, expected) = (picture.get_pixel(x, y).0, light.map(encoded));
    let is_near = found.iter().zip(expected).all(|(&found, expected)| (f32::from(found) - expected).abs() <= 2.5);
    assert!(is_near, "at {x},{y}: {found:?}, expected {expected:?}");
}

pub fn square_at(file: Gltf, z: f32, material: Value) -> Gltf {
    file.with(&Shape::Plane.mesh(), material, json!({"translation": [0, 0, z]}))
}

pub fn glass(color: [f32; 4]) -> Value {
    extended(pbr(color, 0.0, 0.0), "transmission", json!({"transmissionFactor": 1}))
}

/// A glTF file with a node, a mesh and a material for each part.
pub struct Gltf(pub Value);

impl Gltf {
    pub fn new() -> Self {
        Self(json!({"asset": {"version": "2.0"}, "scenes": [{"nodes": []}]}))
    }

    pub fn of(shape: Shape, material: Value) -> Self {
        Self::new().with(&shape.mesh(), material, json!({}))
    }

    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let items = self.0.as_object_mut().unwrap().entry(list).or_insert(json!([])).as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub fn floats(&mut self, shape: &str, count: usize, numbers: &[f32]) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(numbers);
        let uri = format!("data:application/octet-stream;base64,{}", BASE64_STANDARD.encode(bytes));
        let buffer = self.push("buffers", json!({"uri": uri, "byteLength": bytes.len()}));
        let view = self.push("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
        self.push("accessors", json!({"bufferView": view, "componentType": 5126, "type": shape, "count": count}))
    }

    pub fn node(&mut self, node: Value) {
        let node = self.push("nodes", node);
        self.0["scenes"][0]["nodes"].as_array_mut().unwrap().push(node.into());
    }

    pub fn with(mut self, mesh: &Mesh, material: Value, mut node: Value) -> Self {
        let corners = || mesh.indices.iter().map(|&index| index as usize);
        let mut triples = |values: &[Vec3]| {
            self.floats("VEC3", mesh.indices.len(), &corners().flat_map(|at| values[at].to_array()).collect::<Vec<_>>())
        };
        let (positions, normals) = (triples(&mesh.positions), triples(&mesh.normals));
        let uvs: Vec<_> = corners().map(|at| mesh.uvs[0][at]).flat_map(|Vec2 { x, y }| [x, 1.0 - y]).collect();
        let uvs = self.floats("VEC2", mesh.indices.len(), &uvs);
        let attributes = json!({"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": uvs});
        let material = self.push("materials", material);
        node["mesh"] =
            self.push("meshes", json!({"primitives": [{"attributes": attributes, "material": material}]})).into();
        self.node(node);
        self
    }

    /// Makes this picture the next texture.
    pub fn textured(mut self, sandbox: &Sandbox, picture: &RgbaImage) -> Self {
        let name = format!("map{}.png", self.0["images"].as_array().map_or(0, Vec::len));
        picture.save(sandbox.path(&name)).unwrap();
        let source = self.push("images", json!({"uri": name}));
        self.push("textures", json!({"source": source}));
        self
    }

    pub fn save(&self, sandbox: &Sandbox) {
        sandbox.write("model.gltf", self.0.to_string());
    }

    pub fn snapshot(&self, sandbox: &Sandbox, options: &str) -> RgbaImage {
        self.save(sandbox);
        sandbox.snapshot(&format!("model.gltf {options}"))
    }
}

pub fn pbr(color: [f32; 4], metallic: f32, roughness: f32) -> Value {
    let factors = json!({"baseColorFactor": color, "metallicFactor": metallic, "roughnessFactor": roughness});
    json!({"pbrMetallicRoughness": factors, "alphaMode": if color[3] < 1.0 { "BLEND" } else { "OPAQUE" }})
}

pub fn extended(mut material: Value, extension: &str, factors: Value) -> Value {
    material["extensions"][format!("KHR_materials_{extension}")] = factors;
    material
}

pub fn unlit(color: [f32; 4]) -> Value {
    extended(pbr(color, 0.0, 1.0), "unlit", json!({}))
}

/// A surface with no specular reflection.
pub fn matt(grey: f32) -> Value {
    extended(pbr([grey, grey, grey, 1.0], 0.0, 1.0), "specular", json!({"specularFactor": 0}))
}

/// Writes `env.exr`, given its light at each place from the top left.
pub fn write_environment(sandbox: &Sandbox, light: impl Fn(Vec2) -> [f32; 3]) {
    let place = |x, y| Vec2::new(x as f32 + 0.5, y as f32 + 0.5) / Vec2::new(128.0, 64.0);
    Rgb32FImage::from_fn(128, 64, |x, y| Rgb(light(place(x, y)))).save(sandbox.path("env.exr")).unwrap();
}
