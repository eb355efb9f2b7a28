//! `check` with one input.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::compare::square;
use crate::support::{Sandbox, assert_mentions, expect_exit};

const THREE: &str = "check --size 96 --frames 3 --fps 1 --golden gold";
const FRAMES: [&str; 3] = ["frame_0000.png", "frame_0001.png", "frame_0002.png"];

/// A file's inode, which changes whenever it is written.
fn identities(sandbox: &Sandbox) -> [u64; 3] {
    FRAMES.map(|name| {
        let path = sandbox.path("gold").join(name);
        // A second link keeps the number from being used again.
        let inode = path.metadata().unwrap().ino();
        _ = std::fs::hard_link(path, sandbox.path(format!(".{inode}")));
        inode
    })
}

fn on(driver: &str, sandbox: &Sandbox, line: &str, code: i32) -> String {
    expect_exit(sandbox.command(&format!("{line} --device cpu")).env("GALLIUM_DRIVER", driver), code).text()
}

/// Runs, in a shell, the first command that `output` offers for accepting a failure.
pub fn accept(sandbox: &Sandbox, output: &str) {
    let line = output.lines().find_map(|line| line.strip_prefix("  to accept: ")).unwrap();
    run_in_shell(sandbox, line);
}

pub fn run_in_shell(sandbox: &Sandbox, line: &str) {
    expect_exit(Command::new("bash").args(["-c", line]).current_dir(sandbox.path("")), 0);
}

#[test]
fn a_missing_golden_fails_until_the_printed_command_is_run() {
    let sandbox = Sandbox::new();
    let text = expect_exit(&mut sandbox.command(THREE), 1).text();
    assert_mentions(&text, &["no golden at gold/frame_0002.png", "3 missing, 0 passed"]);
    assert!(sandbox.list("").is_empty());
    accept(&sandbox, &text);
    assert_eq!(sandbox.list("gold"), FRAMES[..1]);
    sandbox.run(&format!("{THREE} --update --picture frame_0002.png --picture frame_0001.png"));
    assert_eq!(sandbox.list("gold"), FRAMES);
    assert_mentions(&sandbox.fail(&format!("{THREE} --picture frame_0003.png"), 2), &["no picture is named"]);
    assert_mentions(&sandbox.run(THREE).text(), &["3 passed"]);
    sandbox.run("--size 96 --frames 3 --fps 1 --out rendered/");
    sandbox.run("compare gold rendered --exact");
}

#[test]
fn the_printed_command_survives_awkward_names() {
    let sandbox = Sandbox::new();
    let [input, golden] = [&b"it's $(a) \"b\".png"[..], b"caf\xe9\nmenu"].map(OsStr::from_bytes);
    sandbox.write(input, square(200));
    let check = || sandbox.command_with(["check".as_ref(), input, "--golden".as_ref(), golden]);
    accept(&sandbox, &expect_exit(&mut check(), 1).text());
    expect_exit(&mut check(), 0);
}

#[test]
fn update_writes_only_what_fails_and_update_all_writes_everything() {
    let sandbox = Sandbox::new();
    on("softpipe", &sandbox, &format!("{THREE} --update"), 0);
    sandbox.write("gold/frame_0001.png", square(100));
    let before = identities(&sandbox);
    on("llvmpipe", &sandbox, &format!("{THREE} --report report --diff heat"), 1);
    assert_eq!(identities(&sandbox), before);

    assert_mentions(&on("llvmpipe", &sandbox, &format!("{THREE} --update"), 0), &["1 updated, 2 passed"]);
    let after = identities(&sandbox);
    assert_eq!([0, 1, 2].map(|frame| after[frame] == before[frame]), [true, false, true]);
    on("llvmpipe", &sandbox, &format!("{THREE} --exact"), 1);

    on("llvmpipe", &sandbox, &format!("{THREE} --update-all"), 0);
    assert!(identities(&sandbox).iter().all(|inode| !after.contains(inode)));
    on("llvmpipe", &sandbox, &format!("{THREE} --exact"), 0);
}

#[test]
fn a_driver_can_have_a_golden_of_its_own() {
    let (sandbox, exact) = (Sandbox::new(), "check --size 96 --time 1 --exact --golden gold");
    on("llvmpipe", &sandbox, &format!("{exact} --update"), 0);
    assert!(!on("llvmpipe", &sandbox, &format!("{exact} --background red --cull front"), 1).contains("another driver"));
    assert_mentions(&on("softpipe", &sandbox, exact, 1), &["made by another driver, llvmpipe", "is softpipe"]);
    on("softpipe", &sandbox, &format!("{exact} --update --per-driver"), 0);
    on("softpipe", &sandbox, exact, 0);
    assert!(!on("llvmpipe", &sandbox, &format!("{exact} --prune"), 0).contains("orphan"));
    assert_eq!(sandbox.list("gold"), ["frame_0000.png", "frame_0000@softpipe.png"]);
}

#[test]
fn orphans_are_listed_and_pruned_only_on_request() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{THREE} --update"));
    sandbox.write("gold/holiday.png", square(100));
    sandbox.write("gold/other-check/frame_0009.png", square(100));
    let one = "check --size 96 --golden gold";
    assert_mentions(
        &sandbox.run(&format!("{one} --update")).text(),
        &["orphan: gold/frame_0002.png", "orphan: gold/holiday"],
    );
    for partial in ["--shard 0/2", "--start 1"] {
        assert_mentions(&sandbox.fail(&format!("{THREE} {partial} --prune"), 2), &["--prune needs"]);
    }
    sandbox.fail("check absent.toml --golden gold --prune", 2);
    assert_eq!(sandbox.list("gold").len(), 5);
    sandbox.run(&format!("{one} --prune"));
    assert_eq!(sandbox.list("gold"), ["frame_0000.png", "holiday.png", "other-check"]);
}

#[test]
fn a_broken_golden_is_an_error_that_update_leaves_alone() {
    let sandbox = Sandbox::new();
    let pointer = b"version https://git-lfs.github.com/spec/v1\n";
    for (contents, cause) in [(&pointer[..], "Git LFS"), (b"", "empty"), (&square(1)[..70], "truncated")] {
        sandbox.write("gold/frame_0000.png", contents);
        for update in ["", "--update"] {
            assert_mentions(&sandbox.fail(&format!("{THREE} {update}"), 2), &["frame_0000.png", cause]);
            assert_eq!(sandbox.read("gold/frame_0000.png"), contents);
        }
    }
    sandbox.run(&format!("{THREE} --update-all"));
    sandbox.run(THREE);
}

#[test]
fn deep_goldens_and_kept_frames_match_a_render() {
    let sandbox = Sandbox::new();
    for (options, name) in [("--bit-depth 16", "frame_0000.png"), ("--format exr", "frame_0000.exr")] {
        let options = format!("--size 40 --motion-blur 3 --fps 1 {options}");
        sandbox.run(&format!("check {options} --golden gold --update --out kept"));
        sandbox.run(&format!("check {options} --golden gold/{name} --exact"));
        sandbox.run(&format!("{options} --out {name}"));
        sandbox.run(&format!("compare {name} gold/{name} --exact"));
        sandbox.run(&format!("compare {name} kept/{name} --exact"));
    }
}

#[test]
fn mistakes_are_refused_before_anything_is_lost() {
    let sandbox = Sandbox::new();
    sandbox.write("picture.png", square(200));
    sandbox.write("file", "");
    for (line, cause) in [
        ("", "--golden DIR"),
        ("--golden one.png --frames 2", "holds one frame"),
        ("--golden gold --shard 1/2", "nothing was compared"),
        ("--golden gold --format jpg", "lossless"),
        ("--golden gold --out gold", "would write over"),
        ("--golden gold --diff gold/heat", "would write over"),
        ("--golden file/gold --update", "file/gold"),
        ("picture.png --size 8 --golden picture.png --update", "is an input"),
        ("picture.png --golden gold --diff picture.png", "is an input"),
    ] {
        assert_mentions(&sandbox.fail(&format!("check {line}"), 2), &[cause]);
    }
    assert_eq!((sandbox.list("").len(), sandbox.read("picture.png")), (2, square(200)));
    let mut without_gl = sandbox.command(THREE);
    expect_exit(without_gl.env("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json"), 3);
}

#[test]
fn the_projects_own_goldens_pass_on_both_software_drivers() {
    for driver in ["llvmpipe", "softpipe"] {
        let text = on(driver, &Sandbox::new(), "check --suite @../rtt-tests.toml", 0);
        assert!(!text.contains("orphan"), "{text}");
    }
}

#[test]
fn out_takes_whatever_a_render_does() {
    let sandbox = Sandbox::new();
    sandbox.run("check --size 32 --frames 7 --golden gold --update");
    for (options, name) in [
        ("--out shot.jpg --quality 50", "shot.jpg"),
        ("--frames 7 --out take_%02d.png", "take_06.png"),
        ("--frames 7 --out clip.gif", "clip.gif"),
        // At this rate a GIF leaves a frame out, which is checked all the same.
        ("--frames 7 --fps 60 --out fast.gif", "fast.gif"),
    ] {
        let text = sandbox.run(&format!("check --size 32 --golden gold {options}")).text();
        assert_mentions(&text, &[if options.contains("--frames") { "7 passed" } else { "1 passed" }]);
        let written = sandbox.read(name);
        sandbox.run(&format!("--size 32 {options}"));
        assert_eq!(written, sandbox.read(name), "{options}");
    }
    let golden = sandbox.read("gold/frame_0000.png");
    for (options, cause) in [
        ("--golden gold/frame_0000.png --out gold", "would be overwritten"),
        ("--golden gold --out -", "standard output"),
        ("--golden gold --out deep.exr", "exr or neither"),
    ] {
        assert_mentions(&sandbox.fail(&format!("check --size 32 --time 1 {options}"), 2), &[cause]);
    }
    assert_eq!(sandbox.read("gold/frame_0000.png"), golden);
}

#[test]
fn resume_keeps_frames_and_still_compares_them() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{THREE} --update --out kept"));
    std::fs::hard_link(sandbox.path("kept/frame_0001.png"), sandbox.path("link")).unwrap();
    std::fs::remove_file(sandbox.path("kept/frame_0002.png")).unwrap();
    sandbox.write("gold/frame_0001.png", square(100));
    let text = expect_exit(&mut sandbox.command(&format!("{THREE} --out kept --resume")), 1).text();
    assert_mentions(&text, &["different: frame_0001.png", "1 different, 2 passed"]);
    assert_eq!(sandbox.list("kept"), FRAMES);
    assert_eq!(sandbox.path("link").metadata().unwrap().nlink(), 2);

    let text = expect_exit(&mut sandbox.command(&format!("{THREE} --out kept --resume --time 1")), 1).text();
    assert_mentions(&text, &["3 different"]);
    let outcome = sandbox.run(&format!("{THREE} --update --resume"));
    assert_mentions(&outcome.stderr, &["every frame is drawn"]);
    assert_mentions(&outcome.text(), &["1 updated, 2 passed"]);
}

#[test]
fn quiet_prints_only_failures() {
    let sandbox = Sandbox::new();
    for line in [&format!("{THREE} --update"), THREE, "compare gold gold --jobs 1"] {
        assert_eq!(sandbox.run(&format!("{line} --quiet")).text(), "");
    }
    assert_mentions(&expect_exit(&mut sandbox.command(&format!("{THREE} --time 1 -q")), 1).text(), &["3 different"]);
}

#[test]
fn an_update_clears_what_a_killed_one_left() {
    let sandbox = Sandbox::new();
    sandbox.write(format!("gold/.rtt-{:08x}-a1B2c3.tmp", crc32fast::hash(FRAMES[1].as_bytes())), "");
    sandbox.run(&format!("{THREE} --update"));
    assert_eq!(sandbox.list("gold"), FRAMES);
}

#[test]
fn a_suite_whose_output_cannot_be_written_exits_2() {
    let sandbox = Sandbox::new();
    sandbox.write("suite.toml", "[cases.one]\nsize = 8");
    sandbox.write("file", "");
    assert_mentions(&sandbox.fail("check --suite suite.toml --update --out file/", 2), &["cannot write file/one"]);
    assert_mentions(&sandbox.fail("check --suite suite.toml --out one.png", 2), &["not a folder"]);
}
