use super::*;

#[test]
fn each_fault_is_named() {
    let cases: [(&str, Value, &str); 11] = [
        ("/accessors/0/count", json!(4_000_000_000u32), "count of 4000000000"),
        ("/accessors/0/byteOffset", json!(u64::MAX), "larger than"),
        ("/bufferViews/0/byteLength", json!(400), "truncated"),
        ("/nodes/0/children", json!([0]), "cycle"),
        ("/nodes", json!([{"mesh": 0}, {"children": [2]}, {"children": [1]}]), "cycle"),
        ("/nodes/0/mesh", json!(7), "mesh 7 is out of range"),
        ("/nodes/0/scale", json!("big"), "not valid glTF"),
        ("/asset/version", json!("1.0"), "glTF 1.0"),
        ("/asset/minVersion", json!("2.1"), "glTF 2.1"),
        ("/buffers/0/uri", json!("gone.bin"), "gone.bin is missing"),
        ("/buffers/0/uri", json!("https://example.invalid/a.bin"), "never fetched"),
    ];
    for (pointer, value, cause) in cases {
        Gltf::triangle().set(pointer, value).assert_refused(&[cause]);
    }
    Gltf::triangle().index(&[0u16, 1, 3]).assert_refused(&["index 3 is out of range"]);
    motion::skinned().set("/skins/0/joints", json!([1])).assert_refused(&["joint index 1"]);
    assert_refused("old.gltf", r#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#, &["glTF 1.0"]);
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    let file = Gltf::triangle();
    for (name, whole) in [("cut.glb", file.glb()), ("cut.gltf", file.text().into_bytes())] {
        (4..whole.len()).for_each(|length| assert_refused(name, &whole[..length], &["truncated"]));
    }
}

#[test]
fn expansion_is_refused() {
    let endless = json!({"componentType": 5126, "type": "VEC3", "count": 1_000_000_000});
    Gltf::triangle().set("/accessors", json!([endless])).assert_refused(&["limit"]);
    let count = "/bufferViews/0/extensions/EXT_meshopt_compression/count";
    Gltf::meshopt("EXT_meshopt_compression").set(count, 1_000_000_000).assert_refused(&["limit"]);
    for count in [1_000_000_000, 1_100_000] {
        let mut file = Gltf::triangle();
        let moves = file.push("accessors", json!({"componentType": 5126, "type": "VEC3", "count": count}));
        let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves}}});
        file.set("/nodes/0/extensions", instancing).assert_refused(&["instances", "limit"]);
    }
    let doubling = (1..64).map(|next| json!({"children": [next, next]})).chain([json!({"mesh": 0})]);
    Gltf::triangle().set("/nodes", doubling.collect::<Vec<_>>()).assert_refused(&["limit"]);
    assert_refused("empty.gltf", format!(r#"{{"nodes": [{}{{}}]}}"#, "{},".repeat(2_000_000)), &["limit"]);
}

#[test]
fn an_unknown_extension_is_an_error_only_if_it_holds_the_geometry() {
    let mut file = Gltf::triangle();
    file.set("/extensionsUsed", json!(["ACME_zip", "ACME_fur"])).set("/extensionsRequired", json!(["ACME_zip"]));
    assert_mentions(&file.load().warnings, &["ACME_zip", "ACME_fur"]);
    file.set("/bufferViews/0/extensions", json!({"ACME_zip": {}})).assert_refused(&["ACME_zip"]);
}

#[test]
fn files_outside_the_asset_root_are_refused() {
    let (mut file, sandbox) = (Gltf::triangle(), Sandbox::new());
    sandbox.write("data.bin", &file.data);
    let path = sandbox.write("inner/model.gltf", file.set("/buffers/0/uri", "%2E%2E/data.bin").json.to_string());
    assert_mentions(&try_load(&path, &Selection::default()).err().unwrap(), &["--asset-root"]);
    let wider = Selection { asset_root: Some(sandbox.path("")), ..Selection::default() };
    assert_eq!(try_load(&path, &wider).unwrap().area(), 0.5);
}

#[test]
fn damaged_files_never_panic() {
    for file in [motion::skinned(), materials::textured(), Gltf::draco(), Gltf::meshopt("EXT_meshopt_compression")] {
        let with_json = |text: &[u8]| match serde_json::from_slice(text) {
            Ok(json) => Gltf { json, ..file.clone() }.glb(),
            Err(_) => text.to_vec(),
        };
        survive_damage("model.glb", file.json.to_string().as_bytes(), with_json);
        survive_damage("model.glb", &file.data, |data| Gltf { data: data.to_vec(), ..file.clone() }.glb());
    }
}
