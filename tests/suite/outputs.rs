//! `--out` and its formats, through the binary.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::{Command, Stdio};

use image::ColorType;
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::support::{Sandbox, assert_mentions, expect_exit, share_off};

#[test]
fn out_is_a_folder_a_pattern_or_a_snapshot() {
    let two = "--frames 2 --start 9";
    for (line, folder, names) in [
        (format!("{two} --out a.b/"), "a.b", &["frame_0009.png", "frame_0010.png"][..]),
        (format!("{two} --out a/b --format JPEG"), "a/b", &["frame_0009.jpg", "frame_0010.jpg"]),
        (format!("{two} --out a/100%_%03d.PNG"), "a", &["100%_009.PNG", "100%_010.PNG"]),
        (format!("{two} --out %d.webp"), ".", &["10.webp", "9.webp"]),
        (two.into(), "frames", &["frame_0009.png", "frame_0010.png"]),
        (format!("{two} --format gif"), ".", &["frames.gif"]),
        ("--out my%20dog.Jpeg".into(), ".", &["my%20dog.Jpeg"]),
        (String::new(), ".", &["snapshot.png"]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("--size 8 {line}"));
        assert_eq!(sandbox.list(folder), names, "{line}");
        let file = format!("{folder}/{}", names[0]);
        assert_eq!(image::guess_format(&sandbox.read(&file)).ok(), image::ImageFormat::from_path(&file).ok());
    }
}

#[test]
fn a_request_that_cannot_be_met_names_its_remedy_and_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("file", "mine");
    for (line, phrases) in [
        ("--frames 2 --out a.png", &["a/", "a_%04d.png", "a.apng"][..]),
        ("--out a.tiff", &["a.tiff", "png, jpg"]),
        ("--out a.png --format jpg", &["a.png", "--format"]),
        ("--out %d_%d.png", &["two frame numbers"]),
        ("--out a/ --format mp4", &["video.mp4"]),
        ("--out a.jpg --bit-depth 16", &["8 bits", "png"]),
        ("--out a.png --quality 50", &["--quality"]),
        ("--out a.gif --frames 4 --shard 0/2", &["shards", "a.gif", "folder"]),
        ("--out a.webp --size 20000x10", &["16383"]),
        ("--out a.gif --size 10000", &["whole frame", "png"]),
        ("--out file/a.png", &["cannot write file/a.png", "folder"]),
        ("--out file", &["file", "--format"]),
        ("--out /dev/full --size 8", &["cannot write /dev/full", "free some space"]),
    ] {
        assert_mentions(&sandbox.fail(line, 2), phrases);
    }
    assert_mentions(&expect_exit(sandbox.command("--out a.mp4").env("PATH", ""), 2).stderr, &["install", "ffmpeg"]);
    assert_eq!((sandbox.list("."), sandbox.read("file")), (vec!["file".into()], b"mine".into()));
}

#[test]
fn an_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 8 --out in/frame_0001.png");
    let before = sandbox.read("in/frame_0001.png");
    symlink("in/frame_0001.png", sandbox.path("soft.png")).unwrap();
    symlink("in", sandbox.path("folder")).unwrap();
    for out in ["in/../in/frame_0001.png", "soft.png", "folder/ --frames 2"] {
        assert_mentions(&sandbox.fail(&format!("--texture in/frame_0001.png --out {out}"), 2), &["is an input"]);
    }
    assert_eq!((sandbox.list("in").len(), sandbox.read("in/frame_0001.png")), (1, before));
}

#[test]
fn files_are_replaced_through_links_with_ordinary_permissions() {
    let sandbox = Sandbox::new();
    let ordinary = sandbox.write("old.png", "old").metadata().unwrap().permissions();
    symlink("old.png", sandbox.path("latest.png")).unwrap();
    sandbox.run("--size 8 --out latest.png");
    assert_eq!(sandbox.picture("old.png").dimensions(), (8, 8));
    assert_eq!(sandbox.path("old.png").metadata().unwrap().permissions(), ordinary);
    assert_eq!(sandbox.list("."), ["latest.png", "old.png"]);
}

#[test]
fn names_need_not_be_utf8() {
    let sandbox = Sandbox::new();
    for (out, made) in [(&b"\xff/\xe9%d.png"[..], &b"\xff/\xe90.png"[..]), (b"\xe9.mp4", b"\xe9.mp4")] {
        expect_exit(sandbox.command("--size 8 --out").arg(OsStr::from_bytes(out)), 0);
        assert!(sandbox.path(OsStr::from_bytes(made)).is_file());
    }
}

#[test]
fn frames_outside_the_range_are_pointed_out_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("a/frame_00007.png", "not one of the pattern's names");
    assert!(!sandbox.run("--size 8 --frames 5 --out a/").stderr.contains("outside"));
    let warning = sandbox.run("--size 8 --frames 3 --out a/").stderr;
    assert_mentions(&warning, &["2 frames outside", "frame_0003.png", "frame_0004.png"]);
    assert_eq!(sandbox.list("a").len(), 6);
}

#[test]
fn deep_formats_hold_the_same_picture() {
    let sandbox = Sandbox::new();
    let eight = sandbox.snapshot("--size 33x21");
    sandbox.run("--size 33x21 --out a.png --bit-depth 16");
    sandbox.run("--size 33x21 --out a.exr");
    let [sixteen, float] = ["a.png", "a.exr"].map(|name| image::open(sandbox.path(name)).unwrap());
    assert_eq!((sixteen.color(), float.color()), (ColorType::Rgb16, ColorType::Rgba32F));
    assert_eq!(share_off(&sixteen.to_rgba8(), &eight, 2), 0.0);
    for (linear, encoded) in float.to_rgb32f().pixels().zip(eight.pixels()) {
        assert!((linear[2] - (f32::from(encoded[2]) / 255.0).powf(2.2)).abs() < 0.02);
    }
}

#[test]
fn standard_output_holds_only_the_frames_in_order() {
    let sandbox = Sandbox::new();
    let run = |options: &str| sandbox.run(&format!("--size 33x21 --frames 5 --fps 3/2 --out {options}")).stdout;
    run("%d.png");
    let names = || (0..5).map(|index| format!("{index}.png"));
    assert!(run("- --format raw") == names().flat_map(|name| sandbox.picture(&name).into_raw()).collect::<Vec<_>>());
    assert!(run("- --format png") == names().flat_map(|name| sandbox.read(&name)).collect::<Vec<_>>());
    let (y4m, header) = (run("-"), "YUV4MPEG2 W33 H21 F3:2 Ip A1:1 C420jpeg XCOLORRANGE=LIMITED\n");
    assert!(y4m.starts_with(header.as_bytes()));
    assert_eq!(y4m.len(), header.len() + 5 * ("FRAME\n".len() + 33 * 21 + 2 * 17 * 11));
    run("a.webm");
    assert!(run("- --format webm") == sandbox.read("a.webm"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut command = Sandbox::new().command("--size 64 --frames 1000000 --out -");
    let mut child = command.current_dir("/").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), String::from_utf8_lossy(&ended.stderr)), (Some(0), "".into()));
}

#[test]
fn a_named_pipe_is_written_to_and_not_replaced() {
    let sandbox = Sandbox::new();
    let pipe = sandbox.path("pipe.rgba");
    mkfifoat(CWD, &pipe, Mode::RWXU).unwrap();
    let reader = std::thread::spawn(|| fs::read(pipe).unwrap());
    sandbox.run("--size 8 --frames 3 --out pipe.rgba");
    assert!(sandbox.path("pipe.rgba").metadata().unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap().len(), 3 * 8 * 8 * 4);
}

#[test]
fn animations_have_their_frames_and_their_duration() {
    let sandbox = Sandbox::new();
    let tagged = "yuv420p,tv,bt709,iec61966-2-1,bt709,";
    for (options, name, expected) in [
        ("--fps 24", "a.mp4", format!("{tagged}24/1,6")),
        ("--fps 30000/1001", "a.webm", format!("{tagged}30000/1001,6")),
        ("", "a.apng", "60/1,6".into()),
        ("", "a.gif", "50/1,6".into()),
    ] {
        sandbox.run(&format!("--size 33x21 --frames 6 {options} --out {name}"));
        let fields =
            "stream=pix_fmt,color_range,color_space,color_transfer,color_primaries,r_frame_rate,nb_read_frames";
        let mut probe = Command::new("ffprobe");
        probe.args(["-count_frames", "-of", "csv", "-show_entries", fields]).arg(sandbox.path(name));
        assert_mentions(&expect_exit(&mut probe, 0).text(), &[&expected]);
    }
    assert_mentions(&sandbox.run("--size 8 --frames 6 --fps 60 --out a.gif").stderr, &["1 of 6 frames", "--fps 50"]);
}

#[test]
fn a_failing_ffmpeg_is_quoted_and_the_old_video_stays() {
    let sandbox = Sandbox::new();
    let ffmpeg = sandbox.write("bin/ffmpeg", "#!/bin/sh\necho \"Unknown encoder 'libx264'\" >&2\nexit 1\n");
    fs::set_permissions(ffmpeg, fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.write("a.mp4", "old");
    let mut command = sandbox.command("--size 8 --frames 3 --out a.mp4");
    assert_mentions(&expect_exit(command.env("PATH", sandbox.path("bin")), 2).stderr, &["ffmpeg", "libx264"]);
    assert_eq!((sandbox.list(".").len(), sandbox.read("a.mp4")), (2, b"old".into()));
}
