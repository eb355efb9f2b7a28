//! What a second run skips, and what it notices.

use std::fs::File;
use std::io::Write;
use std::process::Command;

use super::*;
use crate::support::{BINARY, assert_mentions, expect_exit};

/// Runs the batch, and returns the inputs that were made anew.
#[track_caller]
fn remade(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    sandbox.run(&format!("thumbs in --out out --size 32 {flags}"));
    manifest(sandbox, "out")
        .into_iter()
        .filter(|(_, entry)| entry["status"] != "cached")
        .map(|(name, _)| name)
        .collect()
}

#[test]
fn a_changed_or_newly_present_file_remakes_what_uses_it() {
    let sandbox = Sandbox::new();
    let triangle = |size: f32| bytemuck::cast_slice(&[0.0, 0.0, 0.0, size, 0.0, 0.0, 0.0, size, 0.0]).to_vec();
    sandbox.write("in/mesh.bin", triangle(1.0));
    sandbox.write(
        "in/mesh.gltf",
        r#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
            "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
            "bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "mesh.bin", "byteLength": 36}]}"#,
    );
    sandbox.write("in/square.obj", PAINTED_SQUARE);
    sandbox.write("in/paint.mtl", "newmtl paint\nmap_Kd maps/paint.png");
    sandbox.write("in/tint.glsl", format!("#include \"tint.h\"\n{}", SHADER.replace("vec4(0, 0, 1, 1)", "TINT")));
    sandbox.write("in/tint.h", "#define TINT vec4(0, 0, 1, 1)");
    sandbox.write("in/passes/image.glsl", SHADER);
    let remade = || remade(&sandbox, "--exclude maps");
    assert_eq!(remade().len(), 4);
    assert_eq!(remade(), [""; 0]);
    assert_mentions(&manifest(&sandbox, "out")["square.obj"]["warnings"].to_string(), &["maps/paint.png is missing"]);

    let changes = [
        ("mesh.bin", triangle(2.0), "mesh.gltf"),
        ("Maps/PAINT.png", png(RED), "square.obj"),
        ("Maps/PAINT.png", png(BLUE), "square.obj"),
        ("tint.h", "#define TINT vec4(1, 0, 0, 1)".into(), "tint.glsl"),
        ("passes/Buffer A.glsl", SHADER.into(), "passes/image.glsl"),
    ];
    for (file, contents, user) in changes {
        sandbox.write(format!("in/{file}"), contents);
        assert_eq!(remade(), [user], "{file}");
    }
    let [red, _, blue, _] = centre(&sandbox.picture("out/square.obj.png"));
    assert!(blue > 150 && red < 100, "{red} {blue}");
    assert_eq!(centre(&sandbox.picture("out/tint.glsl.png")), RED);
    assert_eq!(remade(), [""; 0]);
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_noticed() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("in/a.glsl", SHADER);
    let modified = path.metadata().unwrap().modified().unwrap();
    remade(&sandbox, "");
    sandbox.write("in/a.glsl", SHADER.replace("0, 0, 1,", "1, 0, 0,"));
    File::open(path).unwrap().set_modified(modified).unwrap();
    assert_eq!(remade(&sandbox, ""), ["a.glsl"]);
}

#[test]
fn options_the_program_and_the_outputs_count() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    remade(&sandbox, "");
    assert_eq!(remade(&sandbox, "--jobs 1 --timeout 9 --gallery --resume"), [""; 0]);
    for flags in ["--force", "--background red", "--format webp", ""] {
        assert_eq!(remade(&sandbox, flags), ["a.png"], "{flags}");
    }
    fs::remove_file(sandbox.path("out/a.png.png")).unwrap();
    assert_eq!(remade(&sandbox, ""), ["a.png"]);
    sandbox.write("out/a.png.png", "");
    assert_eq!(remade(&sandbox, ""), ["a.png"]);

    // Another process writes the copy, or a parallel test's fork could hold it open and keep it from running.
    let mut other_build = Command::new("sh");
    let script = r#"cp "$0" other && echo >>other && ./other thumbs in --out out --size 32"#;
    expect_exit(other_build.args(["-c", script, BINARY]).current_dir(sandbox.path("")), 0);
    assert_eq!(statuses(&sandbox, "out"), "a.png ok");
}

#[test]
fn the_manifest_vouches_for_nothing_stale() {
    let sandbox = Sandbox::new();
    for name in ["breaks", "changes", "goes", "stays"] {
        sandbox.write(format!("in/{name}.png"), png(RED));
    }
    sandbox.run("thumbs in --out out");
    sandbox.write("in/breaks.png", "no longer a picture");
    sandbox.write("in/changes.png", png(BLUE));
    fs::remove_file(sandbox.path("in/goes.png")).unwrap();
    sandbox.fail("thumbs in/breaks.png --out out", 1);
    assert_eq!(statuses(&sandbox, "out"), "breaks.png failed, stays.png ok");

    sandbox.write("in/breaks.png", png(BLUE));
    File::options().append(true).open(sandbox.path("out/manifest.jsonl")).unwrap().write_all(b"{\"input\":").unwrap();
    sandbox.run("thumbs in --out out");
    assert_eq!(statuses(&sandbox, "out"), "breaks.png ok, changes.png ok, stays.png cached");
}

#[test]
fn a_damaged_manifest_costs_only_work() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 4);
    sandbox.run("thumbs in --out out");
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..20 {
        let mut bytes = sandbox.read("out/manifest.jsonl");
        let (from, to) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
        bytes[to] = if random.bool() { bytes[from] } else { random.u8(..) };
        sandbox.write("out/manifest.jsonl", bytes);
        assert_mentions(&sandbox.run("thumbs in --out out").text(), &["4 inputs", "0 failed"]);
    }
}
