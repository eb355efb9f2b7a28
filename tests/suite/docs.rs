//! The commands and scenes in the docs work as they are written.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Sandbox, expect_exit, fixture};

/// The text of the README and of each page.
fn pages() -> Vec<(String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([root.join("README.md")]).filter(|path| path.extension().is_some_and(|end| end == "md"));
    paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())).collect()
}

fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// A folder with a small stand-in for every file that the docs name.
fn readers_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    let part = fs::read(fixture("models/awkward/clean.stl")).unwrap();
    for name in ["part.stl", "models/part.stl", "uploads/part.stl"] {
        sandbox.write(name, &part);
    }
    sandbox.write("chair.glb", triangle_glb());
    sandbox.write("studio.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 2\n\x80\x80\x80\x81\x80\x80\x80\x81");
    let waves = "void mainImage(out vec4 c, vec2 p) { c = vec4(sin(p.x + iTime)); }";
    sandbox.write("waves.glsl", waves);
    sandbox.write("sharpen.glsl", "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy); }");
    let pass = format!(r#"{{"type": "image", "name": "Image", "code": "{waves}", "inputs": [], "outputs": []}}"#);
    let info = r#"{"id": "abc123", "name": "Rainy window"}"#;
    sandbox.write("export.json", format!(r#"{{"shaders": [{{"info": {info}, "renderpass": [{pass}]}}]}}"#));
    sandbox.write("jobs.jsonl", r#"{"input": "part.stl", "out": "part.png"}"#);
    fs::create_dir(sandbox.path("textures")).unwrap();
    std::os::unix::fs::symlink(fixture(""), sandbox.path("fixtures")).unwrap();
    sandbox.write("scene.toml", "size = 8\npasses = [{ clear = '#336699' }]");
    sandbox.write("rtt-tests.toml", "[cases.scene]\ninput = 'scene.toml'");
    sandbox.run("check --suite rtt-tests.toml --update");
    sandbox.run("check scene.toml --frames 3 --golden goldens/ --update");
    for name in ["expected.png", "actual.png", "expected/a.png", "actual/a.png", "photo.jpg"] {
        sandbox.run(&format!("scene.toml --out {name}"));
    }
    sandbox
}

fn triangle_glb() -> Vec<u8> {
    let json = r#"{"asset":{"version":"2.0"},"nodes":[{"mesh":0}],"meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}],
        "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3"}],
        "bufferViews":[{"buffer":0,"byteLength":36}],"buffers":[{"byteLength":36}]}"#;
    let json = format!("{json:<width$}", width = json.len().next_multiple_of(4));
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let word = |value: usize| (value as u32).to_le_bytes();
    let chunks = [&word(json.len())[..], b"JSON", json.as_bytes(), &word(corners.len()), b"BIN\0", &corners].concat();
    [&b"glTF"[..], &word(2), &word(12 + chunks.len()), &chunks].concat()
}

#[test]
fn every_documented_command_succeeds() {
    let search_path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (_, page) in pages() {
        let lines = blocks(&page, "sh").flat_map(str::lines);
        let ours: Vec<_> =
            lines.filter(|line| line.starts_with("rtt-render ") || line.contains("| rtt-render ")).collect();
        let Some(sandbox) = (!ours.is_empty()).then(readers_folder) else { continue };
        for line in ours {
            // Long runs are drawn small, to keep the test quick.
            let is_long = line.contains("--frames") && !line.contains("--size") && !line.contains(" check ");
            let line = if is_long { line.replacen("--frames", "--size 16 --frames", 1) } else { line.to_owned() };
            let line = line.replace("1280x720", "16x10");
            let mut shell = Command::new("bash");
            shell.args(["-o", "pipefail", "-c", &line]).current_dir(sandbox.path(".")).env("PATH", &search_path);
            expect_exit(&mut shell, 0);
            count += 1;
        }
    }
    assert!(count > 30, "{count}");
}

#[test]
fn the_documented_scene_draws_its_cube() {
    let (_, page) = pages().into_iter().find(|(name, _)| name.ends_with("scenes.md")).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("scene.toml", blocks(&page, "toml").next().unwrap());
    let picture = sandbox.snapshot("scene.toml");
    let [red, _, blue, _] = picture.get_pixel(256, 256).0;
    assert!(picture.get_pixel(0, 0).0 == [0x33, 0x33, 0x66, 255] && red > 2 * blue);
}

#[test]
fn every_link_between_files_leads_somewhere() {
    for (name, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(Path::new(&name).parent().unwrap().join(target).exists(), "{name} links to {target}");
        }
    }
}
