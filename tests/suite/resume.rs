//! `--resume` and `--shard`.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use rustix::process::{Pid, Signal, kill_process};

use crate::support::Sandbox;

/// Everything in a folder, hidden files too.
fn contents(sandbox: &Sandbox, folder: &str) -> BTreeMap<String, Vec<u8>> {
    sandbox.list(folder).into_iter().map(|name| (name.clone(), sandbox.read(&format!("{folder}/{name}")))).collect()
}

/// Runs `line` with `--resume`, and returns the names of the files in `out/` that it wrote.
#[track_caller]
fn redrawn(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let path = |name: &str| sandbox.path("out").join(name);
    for name in sandbox.list("out") {
        File::open(path(&name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    sandbox.run(&format!("{line} --resume"));
    sandbox.list("out").into_iter().filter(|name| path(name).metadata().unwrap().mtime() != 0).collect()
}

#[test]
fn a_killed_run_is_finished_with_the_same_bytes() {
    const RUN: &str = "--size 24 --frames 150";
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{RUN} --out whole/"));
    let whole = contents(&sandbox, "whole");
    for signal in [Signal::INT, Signal::TERM, Signal::KILL] {
        // Far longer than the run that resumes it, so that it cannot end before the signal.
        let mut child = sandbox.command("--size 24 --frames 1000000 --out out/").stderr(Stdio::null()).spawn().unwrap();
        while !sandbox.path("out/frame_0003.png").exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(1));
        }
        kill_process(Pid::from_child(&child), signal).unwrap();
        let status = child.wait().unwrap();
        assert_eq!(status.signal().or(status.code().map(|code| code - 128)), Some(signal.as_raw()));
        let left = sandbox.list("out");
        assert!(left.iter().all(|name| name.starts_with("frame_")), "{left:?}");
        let missing: Vec<_> = whole.keys().filter(|name| !left.contains(name)).cloned().collect();
        assert_eq!(redrawn(&sandbox, &format!("{RUN} --out out/")), missing);
        let resumed = contents(&sandbox, "out");
        assert!(whole.iter().all(|(name, bytes)| resumed[name] == *bytes));
        fs::remove_dir_all(sandbox.path("out")).unwrap();
    }
}

#[test]
fn frames_that_changed_since_are_drawn_again() {
    const RUN: &str = "--size 32 --frames 7 --fps 2 --out out/%d.png";
    let sandbox = Sandbox::new();
    sandbox.run(RUN);
    let whole = contents(&sandbox, "out");
    let mut flipped = whole["2.png"].clone();
    flipped[100] ^= 1;
    sandbox.write("out/1.png", &whole["1.png"][..100]);
    sandbox.write("out/2.png", flipped);
    sandbox.write("out/3.png", &whole["0.png"]);
    fs::rename(sandbox.path("out/5.png"), sandbox.path("out/4.png")).unwrap();
    assert_eq!(redrawn(&sandbox, RUN), ["1.png", "2.png", "3.png", "4.png", "5.png"]);
    assert!(contents(&sandbox, "out") == whole);
}

#[test]
fn frames_from_other_inputs_or_settings_are_never_kept() {
    const RUN: &str = "--texture sky.png --frames 2 --out out/";
    let sandbox = Sandbox::new();
    sandbox.run("--size 8 --out sky.png");
    sandbox.run(&format!("{RUN} --size 8"));
    assert_eq!(redrawn(&sandbox, &format!("{RUN} --size 8 --jobs 1")).len(), 0);
    let mut line = format!("{RUN} --size 9");
    for setting in ["", "--time 1", "--fps 30", "--cull front", "--bit-depth 16"] {
        line = format!("{line} {setting}");
        assert_eq!(redrawn(&sandbox, &line).len(), 2, "{line}");
    }
    sandbox.run("--size 8 --time 2 --out sky.png");
    assert_eq!(redrawn(&sandbox, &line).len(), 2);
}

#[test]
fn shards_share_a_folder_and_resume_finishes_the_rest() {
    const RUN: &str = "--size 16 --start 4 --frames 7";
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{RUN} --out whole/%02d.png"));
    sandbox.run(&format!("{RUN} --out out/%02d.png --shard 0/3"));
    assert!(!sandbox.run(&format!("{RUN} --out out/%02d.png --shard 2/3")).stderr.contains("outside"));
    assert_eq!(sandbox.list("out"), ["05.png", "06.png", "08.png", "09.png"]);
    assert_eq!(redrawn(&sandbox, &format!("{RUN} --out out/%02d.png --shard 1/2")), ["07.png"]);
    assert_eq!(redrawn(&sandbox, &format!("{RUN} --out out/%02d.png")), ["04.png", "10.png"]);
    assert!(contents(&sandbox, "out") == contents(&sandbox, "whole"));
}

#[test]
fn two_runs_into_one_folder_leave_whole_frames() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 16 --frames 100 --out whole/");
    let start = || sandbox.command("--size 16 --frames 100 --out out/").stderr(Stdio::null()).spawn().unwrap();
    assert_eq!([start(), start()].map(|mut child| child.wait().unwrap().code()), [Some(0); 2]);
    assert!(contents(&sandbox, "out") == contents(&sandbox, "whole"));
}

#[test]
fn a_single_file_is_kept_only_if_it_is_complete_and_current() {
    for name in ["a.gif", "a.mp4"] {
        let sandbox = Sandbox::new();
        let line = |frames: u32| format!("--size 16 --frames {frames} --out out/{name}");
        sandbox.run(&line(3));
        assert!(redrawn(&sandbox, &line(3)).is_empty());
        assert_eq!(redrawn(&sandbox, &line(4)), [name]);
        let whole = contents(&sandbox, "out");
        sandbox.write(format!("out/{name}"), &whole[name][..50]);
        assert_eq!(redrawn(&sandbox, &line(4)), [name]);
        assert!(contents(&sandbox, "out") == whole);
    }
}

#[test]
fn only_its_own_abandoned_temporary_files_are_removed() {
    let sandbox = Sandbox::new();
    let temporary = |name: &str, tag: &str| format!(".rtt-{:08x}-{tag}.tmp", crc32fast::hash(name.as_bytes()));
    let names = [temporary("0.png", "killed"), temporary("0.png", "in0use"), temporary("other.png", "killed")];
    let files = names.each_ref().map(|name| File::open(sandbox.write(name, "part")).unwrap());
    files[1].lock().unwrap();
    sandbox.run("--size 8 --resume --out %d.png");
    assert_eq!(names.map(|name| sandbox.path(name).exists()), [false, true, true]);
}
