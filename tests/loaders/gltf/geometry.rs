use crate::world::{Lens, LightKind};

use super::*;

#[test]
fn every_container_gives_the_same_triangle() {
    let (file, sandbox) = (Gltf::triangle(), Sandbox::new());
    let external = |uri: &str| file.clone().set("/buffers/0/uri", uri).json.to_string().into_bytes();
    sandbox.write("My Data/é.bin", &file.data);
    sandbox.write("50%25.bin", &file.data);
    let loose = file.clone().set("/nodes/0/mesh", 0.0).set("/nodes/0/name", Value::Null).text();
    let utf16 = format!("\u{feff}{}", file.text()).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [file.text(), format!("\u{feff}{}\r\n", file.text()), loose].map(String::into_bytes);
    let externals = ["My%20Data/%C3%A9.bin", "My Data/é.bin", "my data\\É.BIN", "50%25.bin"].map(external);
    for contents in texts.into_iter().chain(externals).chain([utf16, file.glb()]) {
        assert_eq!(load_path(&sandbox.write("model.gltf", contents)).bounds(), [[0.0; 3], [1.0, 1.0, 0.0]]);
    }
}

#[test]
fn every_mode_becomes_a_list() {
    let square = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 1.0, 0.0];
    let in_mode = |mode: u32| Gltf::with_positions(&square).primitive("mode", mode).clone();
    assert_eq!(in_mode(0).load().corners(Topology::Points).len(), 4);
    for (mode, length) in [(1, 2.0), (2, 4.0), (3, 3.0)] {
        let ends = in_mode(mode).load().corners(Topology::Lines);
        assert_eq!(ends.chunks(2).map(|line| line[0].distance(line[1])).sum::<f64>(), length);
    }
    assert_eq!(in_mode(4).load().facings(), [DVec3::Z / 2.0]);
    assert_eq!(in_mode(5).index(&[0u8, 1, 3, 2]).load().facings(), [DVec3::Z / 2.0; 2]);
    assert_eq!(in_mode(6).load().facings(), [DVec3::Z / 2.0; 2]);
}

#[test]
fn quantised_interleaved_and_sparse_accessors() {
    let mut file = Gltf::triangle();
    let positions = file.attribute("POSITION", "VEC4", &[-32768i16, 0, 0, 99, 32767, 0, 0, 99, 0, 0, 0, 99]);
    let (indices, values) = (file.view(&[2]), file.view(bytemuck::cast_slice(&[0i16, 32767, 0])));
    let sparse = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let at = |key| format!("/accessors/{positions}/{key}");
    file.set(&at("type"), "VEC3").set(&at("sparse"), sparse).set("/bufferViews/1/byteStride", 8);
    assert_eq!(file.load().bounds(), [[-32768.0, 0.0, 0.0], [32767.0, 32767.0, 0.0]]);
    assert_eq!(file.set(&at("normalized"), true).load().bounds(), [[-1.0, 0.0, 0.0], [1.0, 1.0, 0.0]]);
    assert_eq!(file.set(&at("bufferView"), Value::Null).load().bounds(), [[0.0; 3], [0.0, 1.0, 0.0]]);
}

#[test]
fn vertex_colours_of_any_type() {
    let (mut bytes, mut floats) = (Gltf::triangle(), Gltf::triangle());
    bytes.attribute("COLOR_0", "VEC4", &[255u8, 0, 0, 255].repeat(3));
    floats.attribute("COLOR_0", "VEC3", &[1f32, 0.0, 0.0].repeat(3));
    assert_eq!([bytes, floats].map(|file| file.load().area_in(RED)), [0.5; 2]);
}

#[test]
fn primitives_keep_only_their_own_vertices_of_a_large_shared_accessor() {
    let mut random = fastrand::Rng::with_seed(1);
    let positions: Vec<f32> = (0..300_000).map(|_| random.f32()).collect();
    let mut file = Gltf::with_positions(&positions);
    let indices: Vec<u32> = (0..1500).map(|_| random.u32(..100_000)).collect();
    let primitive = |three| json!({"attributes": {"POSITION": 0}, "indices": file.accessor("SCALAR", three)});
    let primitives: Vec<_> = indices.chunks(3).map(primitive).collect();
    let loaded = file.set("/meshes/0/primitives", primitives).load();
    let expected = indices.iter().map(|&index| glam::Vec3::from_slice(&positions[3 * index as usize..]).as_dvec3());
    assert!(loaded.points().into_iter().eq(expected));
    assert!(loaded.model.parts.iter().all(|part| part.mesh.at(0.0).positions.len() <= 3));
}

#[test]
fn compressed_meshes() {
    let rectangle = Gltf::draco().load();
    assert_close(rectangle.area(), 2.0);
    assert!(rectangle.facings().iter().all(|facing| facing.z > 0.0));
    for extension in ["EXT_meshopt_compression", "KHR_meshopt_compression"] {
        assert_eq!(Gltf::meshopt(extension).load().points(), Gltf::triangle().load().points());
    }
}

#[test]
fn instances_share_their_mesh_and_lie_inside_their_node() {
    let mut file = Gltf::triangle();
    let moves = file.accessor("VEC3", &[0f32, 0.0, 0.0, 5.0, 0.0, 0.0]);
    let turns = file.accessor("VEC4", &[0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves, "ROTATION": turns}}});
    let mut loaded = file.set("/nodes/0/extensions", instancing).set("/nodes/0/scale", json!([2, 2, 2])).load();
    loaded.assert_corner(0.0, 4, [8.0, 0.0, 0.0]);
    let [first, second] = [0, 1].map(|part| loaded.model.parts[part].mesh.at(0.0));
    assert!(std::sync::Arc::ptr_eq(&first, &second));
}

#[test]
fn the_scene_decides_what_is_drawn() {
    let mut file = Gltf::triangle();
    let hidden = json!({"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": false}}});
    file.set("/nodes", json!([{"mesh": 0}, {"mesh": 0, "translation": [0, 0, 3]}, hidden]));
    file.set("/scenes", json!([{"name": "near", "nodes": [0]}, {"nodes": [1, 2]}])).set("/scene", 1);
    let depths = |loaded: Loaded| loaded.bounds().map(|corner| corner[2]);
    let named = |name: &str| file.select(&Selection { scene: Some(name.into()), ..Selection::default() });
    assert_eq!(depths(file.load()), [3.0; 2]);
    assert_eq!(depths(named("near").unwrap()), [0.0; 2]);
    assert_mentions(&named("far").err().unwrap(), &["far", "near"]);
    assert_eq!(depths(file.set("/scenes", Value::Null).load()), [0.0, 3.0]);
    assert_eq!(depths(file.set("/nodes", Value::Null).load()), [0.0; 2]);
}

#[test]
fn cameras_and_lights_are_placed() {
    let mut file = Gltf::triangle();
    let light = json!({"type": "spot", "color": [1, 0.5, 0], "intensity": 4, "spot": {"outerConeAngle": 0.5}});
    file.set("/extensions", json!({"KHR_lights_punctual": {"lights": [light]}}))
        .set(
            "/cameras",
            json!([{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 2, "znear": 1, "zfar": 9}}]),
        )
        .set("/nodes/0/extensions", json!({"KHR_lights_punctual": {"light": 0}}))
        .set("/nodes/0/matrix", json!([1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 7, 8, 9, 1]));
    let Model { cameras, lights, .. } = file.set("/nodes/0/camera", 0).load().model;
    assert_eq!(cameras[0].lens, Lens::Orthographic { height: 4.0, near: 1.0, far: 9.0 });
    assert_eq!(cameras[0].transform.at(0.0).w_axis.to_array(), [7.0, 8.0, 9.0, 1.0]);
    assert_eq!(lights[0].kind, LightKind::Spot { inner: 0.0, outer: 0.5 });
    assert_eq!(lights[0].intensity.at(0.0).to_array(), [4.0, 2.0, 0.0]);
}
