//! Which files are inputs, and what they may read.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use super::*;
use crate::support::{assert_mentions, expect_exit};

#[test]
fn every_kind_is_mirrored_and_other_files_are_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a/part.STL", bracket());
    sandbox.write("in/a/part.png", png(RED));
    sandbox.write("in/.hidden/view.toml", scene_showing("../a/part.png"));
    sandbox.write("in/blue.glsl", SHADER);
    sandbox.write("in/passes/image.glsl", SHADER.replace("vec4(0, 0, 1, 1)", "TINT"));
    sandbox.write("in/passes/common.glsl", "#define TINT vec4(1, 0, 0, 1)");
    sandbox.write("in/passes/buffer_a.glsl", SHADER);
    let others = [
        ("Cargo.toml", "[package]\nname = 'passes'"),
        ("package.json", "{}"),
        ("noise.glsl", "float noise() { return 0.5; }"),
        ("notes.txt", "hello"),
        ("a/._part.STL", "left by macOS"),
        (".git/logo.png", ""),
    ];
    others.iter().for_each(|(name, text)| _ = sandbox.write(format!("in/{name}"), text));

    assert_mentions(
        &sandbox.run("thumbs in --out out").text(),
        &["5 inputs", "5 ok, 0 cached, 0 failed", "6 files skipped"],
    );
    assert_eq!(
        statuses(&sandbox, "out"),
        ".hidden/view.toml ok, a/part.STL ok, a/part.png ok, blue.glsl ok, passes/image.glsl ok"
    );
    assert_eq!(manifest(&sandbox, "out")["a/part.STL"]["output"], "a/part.STL.png");
    assert_eq!(sandbox.picture("out/a/part.STL.png"), sandbox.snapshot("in/a/part.STL --size 256"));
    for (name, color) in [(".hidden/view.toml", RED), ("blue.glsl", BLUE), ("passes/image.glsl", RED)] {
        assert_eq!(centre(&sandbox.picture(&format!("out/{name}.png"))), color, "{name}");
    }
}

#[test]
fn a_3d_format_that_is_not_read_is_listed_and_fails_only_if_named() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    for name in ["in/source/a.blend", "in/b.STEP", "in/notes.txt"] {
        sandbox.write(name, "data");
    }
    for status in ["ok", "cached"] {
        let outcome = sandbox.run("thumbs in --out out");
        assert_mentions(&outcome.text(), &["1 input ", "3 files skipped", "2 in a 3D format that is not read"]);
        assert_eq!(statuses(&sandbox, "out"), format!("a.png {status}, b.STEP skipped, source/a.blend skipped"));
        assert!(!outcome.stderr.contains("failed"));
    }
    assert_eq!(manifest(&sandbox, "out")["b.STEP"]["cause"], "unsupported");
    assert_mentions(&error_of(&sandbox, "source/a.blend"), &["Blender", "export it as GLB"]);
    assert_mentions(&sandbox.fail("thumbs in/b.STEP --out named", 1), &["b.STEP is a STEP file"]);
    assert_eq!(manifest(&sandbox, "named")["b.STEP"]["cause"], "unsupported");
    assert_mentions(&sandbox.fail("thumbs in/source --out none", 2), &["a.blend is a Blender file"]);
}

#[test]
fn a_clip_or_a_skeleton_with_no_meshes_fails_only_if_named() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    sandbox.write("in/rigs/bones.gltf", r#"{"asset":{"version":"2.0"},"nodes":[{}],"skins":[{"joints":[0]}]}"#);
    let curve = "AnimationCurve: 1, \"AnimCurve::\", \"\" {\nKeyTime: 0\nKeyValueFloat: 0\nKeyAttrFlags: 4\n\
                 KeyAttrDataFloat: 0,0,0,0\nKeyAttrRefCount: 1\n}";
    sandbox.write("in/rigs/jump.fbx", format!("; FBX 7.4.0 project file\nObjects: {{\n{curve}\n}}\n"));
    for status in ["ok", "cached"] {
        sandbox.run("thumbs in --out out");
        assert_eq!(
            statuses(&sandbox, "out"),
            format!("a.png {status}, rigs/bones.gltf skipped, rigs/jump.fbx skipped")
        );
    }
    assert_mentions(&error_of(&sandbox, "rigs/bones.gltf"), &["has a skeleton but no meshes"]);
    assert_mentions(&sandbox.fail("thumbs in/rigs/jump.fbx --out named", 1), &["has animation but no meshes"]);
    assert_eq!(manifest(&sandbox, "named")["jump.fbx"]["cause"], "unsupported");
    assert_mentions(&sandbox.fail("thumbs in/rigs --out none", 2), &["but no meshes"]);
}

#[test]
fn a_bad_file_fails_alone_and_the_summary_counts_causes() {
    let sandbox = Sandbox::new();
    sandbox.write("in/good.stl", bracket());
    sandbox.write("in/cut.stl", &bracket()[..200]);
    sandbox.write("in/empty.png", "");
    sandbox.write("in/typo.glsl", SHADER.replace("color =", "colour ="));
    let outcome = expect_exit(&mut sandbox.command("thumbs in --out out --jobs 1"), 1);
    assert_eq!(statuses(&sandbox, "out"), "cut.stl failed, empty.png failed, good.stl ok, typo.glsl failed");
    assert_mentions(&outcome.stderr, &["failed: empty.png is empty", "typo.glsl:1"]);
    assert_mentions(&outcome.text(), &["1 ok, 0 cached, 3 failed", "2 could not be loaded", "1 could not be drawn"]);
}

#[test]
fn named_files_keep_their_paths_below_the_common_folder() {
    let sandbox = Sandbox::new();
    for name in ["x/a/one.png", "x/b/one.png", "x/b/unnamed.png"] {
        sandbox.write(name, png(RED));
    }
    sandbox.write("x/notes.txt", "hello");
    sandbox.fail("thumbs x/a/one.png ./x/a/ x/a/../b/one.png x/notes.txt x/gone.stl --out out", 1);
    assert_eq!(statuses(&sandbox, "out"), "a/one.png ok, b/one.png ok, gone.stl failed, notes.txt failed");
    assert_mentions(&sandbox.fail("thumbs nowhere --out none", 2), &["cannot read nowhere"]);
    assert_mentions(&sandbox.fail("thumbs x --include '*.stl' --out none", 2), &["found no model"]);
    assert!(!sandbox.path("none").exists());
}

#[test]
fn lists_are_read_however_they_were_saved() {
    let sandbox = Sandbox::new();
    for name in ["in/a b.png", "in/é.png", "in/unlisted.png"] {
        sandbox.write(name, png(RED));
    }
    let wide = "\u{feff}in/a b.png\r\nin/é.png\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = ["in/a b.png\nin/é.png", "\u{feff}\"in/a b.png\"\r\n\r\nin/é.png \r\n", "in/a b.png\0in/é.png\0"];
    for list in texts.map(Vec::from).into_iter().chain([wide]) {
        let path = sandbox.write("list", list);
        for line in ["thumbs --list list", "thumbs --list -", "thumbs -"] {
            expect_exit(sandbox.command(line).args(["--force", "--out", "out"]).stdin(File::open(&path).unwrap()), 0);
            assert_eq!(statuses(&sandbox, "out"), "a b.png ok, é.png ok");
        }
    }
}

#[test]
fn patterns_choose_files_and_folders() {
    let sandbox = Sandbox::new();
    for name in ["a.PNG", "b.jpg", "old/c.png", "new/old/d.png", "new/e.png"] {
        sandbox.write(format!("in/{name}"), png(RED));
    }
    let cases = [
        ("--include '*.png' --exclude old/", "a.PNG ok, new/e.png ok"),
        ("--include new --exclude /old", "new/e.png ok, new/old/d.png ok"),
        ("--include 'new/*.png' --include '*.{jpg,gif}'", "b.jpg ok, new/e.png ok"),
    ];
    for (number, (patterns, expected)) in cases.into_iter().enumerate() {
        sandbox.run(&format!("thumbs in {patterns} --out out{number}"));
        assert_eq!(statuses(&sandbox, &format!("out{number}")), expected);
    }
    assert_mentions(&sandbox.fail("thumbs in --include '[a'", 2), &["`[a` is not a pattern"]);
}

#[test]
fn no_upload_reads_outside_the_folder() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("private/photo.png", png(RED));
    sandbox.write("private/code.glsl", SHADER);
    sandbox.write("in/climbs.toml", scene_showing("../private/photo.png"));
    sandbox.write("in/absolute.toml", scene_showing(private.to_str().unwrap()));
    sandbox.write("in/linked.toml", scene_showing("door/photo.png"));
    sandbox.write(
        "in/includes.glsl",
        "#include \"../private/code.glsl\"\n// mainImage\nvoid unused() { }\n#define M main",
    );
    symlink(&private, sandbox.path("in/link.png")).unwrap();
    symlink("../private", sandbox.path("in/door")).unwrap();

    assert_mentions(&sandbox.fail("thumbs in --out out", 1), &["the link door is not followed"]);
    let uploads = ["absolute.toml", "climbs.toml", "includes.glsl", "link.png", "linked.toml"];
    assert_eq!(Vec::from_iter(manifest(&sandbox, "out").into_keys()), uploads);
    uploads.iter().for_each(|name| assert_mentions(&error_of(&sandbox, name), &["outside the asset root"]));
    sandbox.fail("thumbs in/link.png in/door in/climbs.toml --out out", 1);
    assert_eq!(sandbox.list("out"), [".rtt-thumbs", "manifest.jsonl"]);

    sandbox.run("thumbs in --out out --size 16 --asset-root .");
    assert_eq!(centre(&sandbox.picture("out/door/photo.png.png")), RED);
    sandbox.fail("thumbs in --out out --size 16", 1);
    assert_mentions(&error_of(&sandbox, "climbs.toml"), &["outside the asset root"]);
}

#[test]
fn the_users_own_files_may_be_anywhere() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.png", png(RED));
    sandbox.write("in/view.toml", scene_showing("replaced.png"));
    sandbox.write("in/channel.glsl", SHADER.replace("vec4(0, 0, 1, 1)", "texture(iChannel0, vec2(0.5))"));
    sandbox.write("in/part.stl", bracket());
    sandbox.run("thumbs in --out out --size 32 --texture mine.png --channel0 mine.png --env mine.png");
    assert_eq!(
        ["view.toml", "channel.glsl"].map(|name| centre(&sandbox.picture(&format!("out/{name}.png")))),
        [RED; 2]
    );
    assert_mentions(&sandbox.fail("thumbs in --env gone.hdr", 2), &["cannot read gone.hdr"]);
}

#[test]
fn links_inside_the_folder_work_and_loops_end() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a/real.png", png(RED));
    for (link, target) in [("alias.png", "a/real.png"), ("a/up", ".."), ("self.png", "self.png"), ("lost.stl", "gone")]
    {
        symlink(target, sandbox.path("in").join(link)).unwrap();
    }
    rustix::fs::mkfifoat(rustix::fs::CWD, sandbox.path("in/pipe.stl"), rustix::fs::Mode::RUSR).unwrap();
    sandbox.fail("thumbs in --out out", 1);
    assert_eq!(
        statuses(&sandbox, "out"),
        "a/real.png ok, alias.png ok, lost.stl failed, pipe.stl failed, self.png failed"
    );
}

#[test]
fn outputs_never_become_inputs() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    for out in ["in/small", "in/large", "in/small", "in", "in", "in/large", ".", "."] {
        sandbox.run(&format!("thumbs in --out {out} --force"));
        assert_eq!(statuses(&sandbox, out), "a.png ok", "{out}");
    }
    sandbox.run("thumbs in/a.png in/small in/small/a.png.png --out in/small");
    assert_eq!(statuses(&sandbox, "in/small"), "a.png cached");
}

#[test]
fn no_file_of_the_users_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("out/a.png", png(RED));
    sandbox.write("out/a.png.png", png(BLUE));
    for _ in 0..2 {
        sandbox.fail("thumbs out --out out", 1);
        assert_mentions(&error_of(&sandbox, "a.png"), &["a.png.png is not a thumbnail"]);
        assert_eq!(sandbox.read("out/a.png.png"), png(BLUE));
    }
    for (name, flags) in [("index.html", "out --gallery"), ("manifest.jsonl", "out"), ("manifest.jsonl", "site")] {
        sandbox.write("site/a.png", png(RED));
        sandbox.write(format!("site/{name}"), "mine");
        assert_mentions(&sandbox.fail(&format!("thumbs {flags} --out site"), 2), &[name, "would be overwritten"]);
        assert_eq!(sandbox.read(&format!("site/{name}")), b"mine");
    }
}

#[test]
fn a_name_that_cannot_be_written_fails_alone() {
    let (sandbox, long) = (Sandbox::new(), format!("{}.png", "x".repeat(250)));
    for name in ["good.png", &long, "manifest.jsonl/a.png", "clash.png", "clash.png.png/a.png"] {
        sandbox.write(format!("in/{name}"), png(RED));
    }
    sandbox.fail("thumbs in --out out --jobs 1", 1);
    assert_eq!(
        statuses(&sandbox, "out"),
        format!("clash.png ok, clash.png.png/a.png failed, good.png ok, manifest.jsonl/a.png failed, {long} failed")
    );
}

#[test]
fn names_need_not_be_utf8() {
    let sandbox = Sandbox::new();
    for name in [&b"in/caf\xe9 100%.png"[..], b"in/caf\xe8 100%.png", b"in/line\nbreak %41.png"] {
        sandbox.write(OsStr::from_bytes(name), png(RED));
    }
    for status in ["ok", "cached"] {
        sandbox.run("thumbs in --out out");
        let names = ["caf%E8 100%25.png", "caf%E9 100%25.png", "line\nbreak %41.png"];
        assert_eq!(statuses(&sandbox, "out"), names.map(|name| format!("{name} {status}")).join(", "));
    }
    assert!(sandbox.path(OsStr::from_bytes(b"out/caf\xe9 100%.png.png")).is_file());
}
