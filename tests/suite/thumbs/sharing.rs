//! Shards and other runs in one folder, and folders that cannot be written.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::*;
use crate::support::{BINARY, assert_mentions, expect_exit};

fn run_together(sandbox: &Sandbox, lines: impl IntoIterator<Item = String>) {
    let start = |line: String| sandbox.command(&line).stdout(Stdio::null()).spawn().unwrap();
    for mut run in lines.into_iter().map(start).collect::<Vec<_>>() {
        assert!(run.wait().unwrap().success());
    }
}

#[test]
fn shards_split_by_a_hash_of_the_relative_path() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 30);
    let mut total = 0;
    for shard in 0..3 {
        sandbox.run(&format!("thumbs {} --out out{shard} --shard {shard}/3", sandbox.path("in").display()));
        for name in manifest(&sandbox, &format!("out{shard}")).into_keys() {
            let hash = u64::from_le_bytes(*blake3::hash(name.as_bytes()).as_bytes().first_chunk().unwrap());
            assert_eq!(hash % 3, shard, "{name}");
            total += 1;
        }
    }
    assert_eq!(total, 30);
    assert_mentions(&sandbox.run("thumbs in --out empty --shard 0/999999").text(), &["0 inputs"]);
}

#[test]
fn shards_in_one_folder_merge_their_manifests() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 60);
    run_together(&sandbox, (0..5).map(|shard| format!("thumbs in --out out --shard {shard}/6")));
    assert!(manifest(&sandbox, "out").len() < 60);
    sandbox.run("thumbs in --out out --shard 5/6");
    assert_eq!(statuses(&sandbox, "out").matches(" ok").count(), 60);

    fs::remove_file(sandbox.path("in/0/0000.png")).unwrap();
    run_together(&sandbox, (0..4).map(|shard| format!("thumbs in --out out --shard {shard}/4")));
    assert_eq!((statuses(&sandbox, "out").matches(" cached").count(), manifest(&sandbox, "out").len()), (59, 59));
}

#[test]
fn runs_into_one_folder_lose_nothing() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 60);
    run_together(&sandbox, ["in", "in", "in/0", "in/1"].map(|inputs| format!("thumbs {inputs} --out out")));
    assert_eq!(manifest(&sandbox, "out").len(), 100);
    assert_eq!(sandbox.list("out/.rtt-thumbs"), ["lock"]);
    assert_eq!(sandbox.list("out/0").len(), 20);
}

#[test]
fn a_full_disk_ends_the_run_and_leaves_no_part_of_a_file() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 3);
    sandbox.run("thumbs in --out out");
    let mut random = fastrand::Rng::with_seed(1);
    sandbox.write("in/noise.png", encoded(&RgbaImage::from_fn(256, 256, |_, _| Rgba(random.u32(..).to_le_bytes()))));
    // A limit on the size of files fails writes part of the way through, as a full disk does.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 64; exec "$0" thumbs in --out out"#, BINARY]);
    assert_mentions(&expect_exit(limited.current_dir(sandbox.path("")), 2).stderr, &["cannot write out/noise.png.png"]);
    assert_eq!(sandbox.list("out"), [".rtt-thumbs", "0", "1", "2", "manifest.jsonl"]);
    assert_mentions(&sandbox.run("thumbs in --out out").text(), &["1 ok, 3 cached"]);
}

#[test]
fn an_ordinary_user_needs_only_the_output_folder() {
    const NOBODY: u32 = 65_534;
    let sandbox = Sandbox::new();
    for name in ["in/a.glsl", "in/secret.glsl", "in/shut/b.glsl", "home/file", "out/file"] {
        sandbox.write(name, SHADER);
    }
    expect_exit(Command::new("cp").arg(BINARY).arg(sandbox.path("program")), 0);
    let set = |name, mode| fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode)).unwrap();
    for (name, mode) in [("", 0o755), ("out", 0o777), ("home", 0o555), ("in/secret.glsl", 0), ("in/shut", 0)] {
        set(name, mode);
    }
    let run = |out, code| {
        let mut command = Command::new(sandbox.path("program"));
        command.args(["thumbs", "in", "--out", out]).current_dir(sandbox.path("")).env("HOME", sandbox.path("home"));
        if rustix::process::getuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        expect_exit(&mut command, code).stderr
    };
    assert_mentions(&run("out", 1), &["check its permissions"]);
    assert_eq!(statuses(&sandbox, "out"), "a.glsl ok, secret.glsl failed, shut failed");
    assert_mentions(&run("home", 2), &["cannot write home", "choose a folder that you can write to"]);
    ["home", "in/shut"].into_iter().for_each(|name| set(name, 0o755));
}
