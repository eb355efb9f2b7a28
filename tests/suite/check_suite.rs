//! `check` with a suite file.

use fastrand::Rng;
use serde_json::json;

use crate::check::accept;
use crate::compare::square;
use crate::support::{Sandbox, assert_mentions, expect_exit};

const SUITE: &str = r#"
golden = "gold"

[defaults]
size = [64, 48]
exact = true

[cases.spin]
frames = 2
fps = "30000/1001"
time = -1.5
motion_blur = 2

[cases."skins/square one"]
texture = "art/square.png"
size = 40
limit = { tone = 4 }
ignore = [[0, 0, 4, 4], "9,9,1,1"]

[cases."skins/flat.png"]
input = "art/square.png"
exact = false
"#;
const CHECK: &str = "check --suite tests/suite.toml";

fn with_suite() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tests/suite.toml", SUITE);
    sandbox.write("tests/art/square.png", square(200));
    sandbox
}

#[test]
fn a_cases_keys_mean_what_a_renders_options_do() {
    let sandbox = with_suite();
    assert_mentions(&sandbox.run(&format!("{CHECK} --update")).text(), &["4 updated"]);
    for (options, golden) in [
        ("--size 64x48 --start 1 --fps 30000/1001 --time -1.5 --motion-blur 2", "spin/frame_0001.png"),
        ("--size 40 --texture tests/art/square.png", "skins/square one/frame_0000.png"),
        ("tests/art/square.png --size 64x48", "skins/flat.png/frame_0000.png"),
    ] {
        assert_eq!(sandbox.snapshot(options), sandbox.picture(&format!("tests/gold/{golden}")), "{golden}");
    }
    assert_mentions(&sandbox.run(&format!("{CHECK} --jobs 1")).text(), &["4 passed"]);

    sandbox.write("tests/art/square.png", square(201));
    sandbox.run(CHECK);
    let text = expect_exit(&mut sandbox.command(&format!("{CHECK} --exact")), 1).text();
    assert_mentions(&text, &["2 different, 2 passed"]);
    accept(&sandbox, &text);
    assert_mentions(&expect_exit(&mut sandbox.command(&format!("{CHECK} --exact")), 1).text(), &["1 different"]);
}

#[test]
fn the_printed_command_accepts_one_frame_of_a_case() {
    let sandbox = with_suite();
    accept(&sandbox, &expect_exit(&mut sandbox.command(&format!("{CHECK} --case spin")), 1).text());
    assert_eq!(sandbox.list("tests/gold"), ["spin"]);
    assert_eq!(sandbox.list("tests/gold/spin"), ["frame_0000.png"]);
    sandbox.fail(&format!("{CHECK} --picture spin/frame_0000.png --prune"), 2);
}

#[test]
fn filters_and_shards_choose_cases() {
    let sandbox = with_suite();
    for (choice, names) in [
        ("", "skins/flat.png\nskins/square one\nspin\n"),
        ("--filter square --case spin", "skins/square one\nspin\n"),
        ("--filter 's*n'", "spin\n"),
        ("--shard 0/2", "skins/flat.png\nspin\n"),
        ("--shard 1/2", "skins/square one\n"),
    ] {
        assert_eq!(sandbox.run(&format!("{CHECK} --list {choice}")).text(), names);
    }
    for (choice, cause) in [("--filter zzz", "nothing was"), ("--shard 3/4", "nothing was"), ("--case spni", "`spin`?")]
    {
        assert_mentions(&sandbox.fail(&format!("{CHECK} {choice}"), 2), &[cause]);
    }
    sandbox.run(&format!("{CHECK} --shard 0/2 --update"));
    assert!(!sandbox.run(&format!("{CHECK} --shard 1/2 --update")).text().contains("orphan"));
    sandbox.run(CHECK);
}

#[test]
fn a_removed_case_is_pruned_only_by_a_whole_run() {
    let sandbox = with_suite();
    sandbox.run(&format!("{CHECK} --update"));
    sandbox.write("tests/suite.toml", &SUITE[..SUITE.find("[cases.\"skins").unwrap()]);
    assert_mentions(&sandbox.run(CHECK).text(), &["orphan: tests/gold/skins/square one/frame_0000.png"]);
    for partial in ["--filter spin", "--case spin", "--frames 1"] {
        sandbox.fail(&format!("{CHECK} --prune {partial}"), 2);
    }
    assert_eq!(sandbox.list("tests/gold"), ["skins", "spin"]);
    sandbox.run(&format!("{CHECK} --prune --golden tests/art/../gold"));
    assert_eq!((sandbox.list("tests/gold"), sandbox.list("tests/gold/spin").len()), (vec!["spin".to_owned()], 2));
}

#[test]
fn a_case_that_cannot_render_stops_no_other() {
    let sandbox = with_suite();
    sandbox.write("tests/suite.toml", format!("{SUITE}[cases.a-lost-one]\ninput = 'absent.toml'\n"));
    let outcome = expect_exit(&mut sandbox.command(&format!("{CHECK} --update --report report")), 1);
    assert_mentions(&outcome.stderr, &["unrendered: a-lost-one", "tests/absent.toml"]);
    assert_mentions(&outcome.text(), &["1 unrendered, 4 updated"]);
    assert_mentions(&String::from_utf8_lossy(&sandbox.read("report/junit.xml")), &["<error type=\"unrendered\""]);
}

#[test]
fn a_case_is_drawn_the_same_whatever_came_before_it() {
    let sandbox = Sandbox::new();
    sandbox.write("triangle.bin", [0_f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).concat());
    for (name, transmission) in [("a-glass", 1), ("b-solid", 0)] {
        let model = json!({
            "asset": { "version": "2.0" },
            "buffers": [{ "uri": "triangle.bin", "byteLength": 36 }],
            "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
            "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
            "materials": [{
                "pbrMetallicRoughness": { "metallicFactor": 0 },
                "extensions": { "KHR_materials_transmission": { "transmissionFactor": transmission } },
            }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
            "nodes": [{ "mesh": 0 }],
            "scenes": [{ "nodes": [0] }],
        });
        sandbox.write(format!("{name}.gltf"), model.to_string());
    }
    let cases = "[cases.a]\ninput = 'a-glass.gltf'\n[cases.b]\ninput = 'b-solid.gltf'\neye = [1, 1, 3]\n";
    sandbox.write("s.toml", format!("[defaults]\nsize = 32\n{cases}"));
    sandbox.run("check --suite s.toml --jobs 1 --update");
    assert_eq!(sandbox.snapshot("b-solid.gltf --size 32 --eye 1,1,3"), sandbox.picture("goldens/b/frame_0000.png"));
}

#[test]
fn a_suite_saved_on_windows_gives_the_same_pictures() {
    let sandbox = with_suite();
    sandbox.run(&format!("{CHECK} --update"));
    let text = format!("\u{feff}{}", SUITE.replace('\n', "\r\n").replace("\"art/square.png\"", r"'art\square.png'"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        sandbox.write("tests/suite.toml", bytes);
        assert_mentions(&sandbox.run(&format!("{CHECK} --exact")).text(), &["4 passed"]);
    }
}

#[test]
fn mistakes_point_at_their_line() {
    let sandbox = Sandbox::new();
    for (text, line, cause) in [
        ("[cases.a]\nsize = 8\nfarmes = 2", 3, "did you mean `frames`?"),
        ("[cases.a]\nsize = 'big'\nframes = 2", 2, "WIDTHxHEIGHT"),
        ("[defaults]\ncull = 'sideways'\n[cases.a]", 2, "none, back, front"),
        ("[cases.a]\nframes = 0", 2, "nonzero"),
        ("[cases.a]\nexact = 'yes'", 2, "true or false"),
        ("[cases.a]\nexact = true\ntolerance = 2", 3, "cannot be used with"),
        ("[cases.a]\nupdate = true", 2, "unknown key"),
        ("[cases.a]\nmotion_blur = 2\nmotion-blur = 3", 2, "twice"),
        ("[cases.a]\n[cases.'../b']", 2, "its folder's"),
        ("[cases.A]\n[cases.a]", 2, "letter case"),
        ("[cases.a]\n[cases.b]\nframes = 2\ngolden = 'b.png'", 2, "holds one frame"),
        ("[defaults]\ngolden = 'g'\n[cases.a]", 2, "of its own"),
        ("\n[case.a]", 2, "did you mean `cases`?"),
        ("golden = 'g'", 1, "no cases"),
    ] {
        sandbox.write("s.toml", text);
        assert_mentions(&sandbox.fail("check --suite s.toml --update", 2), &[&format!("s.toml:{line}:"), cause]);
    }
    assert_eq!(sandbox.list(""), ["s.toml"]);
}

#[test]
fn damaged_suites_are_read_or_refused_without_a_crash() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(7));
    let mut read = 0;
    for _ in 0..600 {
        let mut bytes = SUITE.as_bytes().to_vec();
        for _ in 0..rng.u8(1..3) {
            let (place, from) = (rng.usize(..bytes.len()), rng.usize(..bytes.len()));
            match rng.u8(..3) {
                0 => bytes[place] = rng.u8(..),
                1 => bytes.insert(place, bytes[from]),
                _ => drop(bytes.drain(place..bytes.len().min(place + 9))),
            }
        }
        sandbox.write("s.toml", bytes);
        let code = sandbox.command("check --suite s.toml --list").output().unwrap().status.code();
        assert!(matches!(code, Some(0 | 2)), "{}", String::from_utf8_lossy(&sandbox.read("s.toml")));
        read += usize::from(code == Some(0));
    }
    assert!(read > 50);
}

#[test]
fn cases_that_share_a_model_give_the_pictures_that_they_do_alone() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(3));
    let noise = image::RgbImage::from_fn(512, 512, |_, _| image::Rgb([rng.u8(..), rng.u8(..), rng.u8(..)]));
    sandbox.write("noise.png", crate::compare::encoded(noise, image::ImageFormat::Png));
    sandbox.write("paint.mtl", "newmtl paint\nmap_Kd noise.png\nmap_Ke absent.png");
    let corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1";
    sandbox.write("part.obj", format!("mtllib paint.mtl\nusemtl paint\n{corners}\nf 1/1 2/2 3/3"));
    sandbox.write("suite.toml", "defaults.input = 'part.obj'\ncases.large.size = 200\ncases.small.size = 24");
    for name in ["large", "small"] {
        sandbox.run(&format!("check --suite suite.toml --case {name} --update"));
    }
    let outcome = sandbox.run("check --suite suite.toml --exact --jobs 1");
    assert_mentions(&outcome.text(), &["2 passed"]);
    assert_eq!(outcome.stderr.matches("absent.png").count(), 2, "{}", outcome.stderr);
}
