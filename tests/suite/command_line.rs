//! Messages and exit codes.

use crate::support::{Sandbox, assert_mentions, expect_exit, fixture};

#[test]
fn bad_settings_exit_2_and_write_nothing() {
    let sandbox = Sandbox::new();
    for (line, phrase) in [
        ("--size 0", "at least 1"),
        ("--size 512x0", "at least 1"),
        ("--size 100000x100000", "too large"),
        ("--size 99999999999", "WIDTHxHEIGHT"),
        ("--size -4", "WIDTHxHEIGHT"),
        ("--fps 0", "above zero"),
        ("--fps -30", "above zero"),
        ("--fps 30/0", "above zero"),
        ("--fps nan", "finite"),
        ("--fps inf", "finite"),
        ("--time nan", "finite"),
        ("--frames 0", "--frames"),
        ("--jobs 0", "--jobs"),
        ("--start 4294967295 --frames 2", "--start"),
        ("--shard 2/2", "K/N"),
        ("--frames 2 --out one.png", "one.png"),
        ("--texture absent.png", "absent.png"),
        ("absent.toml", "absent.toml"),
        ("a\u{1b}[2J.toml", r"a\u{1b}[2J.toml"),
        ("a.toml b.toml", "one input"),
        ("thumb models", "did you mean `thumbs`"),
        ("chek --golden gold", "did you mean `check`"),
        ("--quiet check --golden gold", "before the options"),
        ("--device cpu doctor", "before the options"),
        ("render scene.toml", "leave out `render`"),
        ("--motion-blur 100000", "at most"),
        ("--shutter 400", "360"),
        ("--supersample 0", "from 1"),
        ("--focus 0", "above zero"),
        ("--aperture -1", "zero or more"),
        ("--background chartruese", "colour"),
        ("--set speed=2", "no shader"),
    ] {
        assert_mentions(&sandbox.fail(line, 2), &[phrase]);
        assert_eq!(sandbox.list("."), [""; 0], "{line}");
    }
}

#[test]
fn a_broken_texture_is_named_and_an_input_is_never_overwritten() {
    let sandbox = Sandbox::new();
    let whole = std::fs::read(fixture("reference/texture.png")).unwrap();
    sandbox.write("cut.png", &whole[..whole.len() / 2]);
    assert_mentions(&sandbox.fail("--texture cut.png", 2), &["cut.png"]);
    sandbox.write("mine.png", &whole);
    assert_mentions(&sandbox.fail("--texture mine.png --out ./mine.png", 2), &["mine.png"]);
    assert_eq!(sandbox.read("mine.png"), whole);
    sandbox.write("notes.txt", "hello");
    assert_mentions(&sandbox.fail("notes.txt", 2), &["notes.txt", "extension"]);
}

#[test]
fn the_summary_is_one_line_and_quiet_drops_it() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.run("--size 8 --frames 3");
    assert_mentions(&outcome.stderr, &["3 frames", "8x8", "frames/"]);
    assert_eq!((outcome.stderr.lines().count(), outcome.stdout.len()), (1, 0));
    assert_eq!(sandbox.run("--size 8 --frames 3 --quiet").stderr, "");
}

#[test]
fn doctor_shows_the_driver_and_a_test_render() {
    let sandbox = Sandbox::new();
    let outcome = expect_exit(sandbox.command("doctor --device cpu").env("GALLIUM_DRIVER", "softpipe"), 0);
    assert_mentions(&outcome.text(), &["softpipe", "Max texture size", "Test render", "ok"]);
}

#[test]
fn without_gl_commands_exit_3_and_name_the_package() {
    let sandbox = Sandbox::new();
    sandbox.write("broken/libEGL.so.1", "not a library");
    let no_library = ("LD_LIBRARY_PATH", sandbox.path("broken"));
    for (name, value) in [no_library, ("__EGL_VENDOR_LIBRARY_FILENAMES", sandbox.path("absent.json"))] {
        for line in ["doctor", "--frames 2", "--device cpu"] {
            let outcome = expect_exit(sandbox.command(line).env(name, &value), 3);
            assert_mentions(&outcome.stderr, &["libegl1", "libgl1-mesa-dri"]);
        }
        expect_exit(sandbox.command("schema").env(name, &value), 0);
    }
    assert_eq!(sandbox.list("."), ["broken"]);
}

#[test]
fn asking_for_a_gpu_never_gets_the_cpu() {
    let sandbox = Sandbox::new();
    let output = sandbox.command("doctor --device gpu").output().unwrap();
    match output.status.code() {
        Some(0) => assert!(!String::from_utf8_lossy(&output.stdout).contains("pipe")),
        code => assert_eq!((code, String::from_utf8_lossy(&output.stderr).contains("no GPU")), (Some(3), true)),
    }
}

#[test]
fn help_completions_and_man_pages_describe_the_flags() {
    let sandbox = Sandbox::new();
    let help = sandbox.run("--help").text();
    assert!(help.find("Examples:").unwrap() < help.find("Usage:").unwrap());
    assert_mentions(&help, &["Output:", "Frames:", "Effects:", "Exit codes"]);
    for shell in ["bash", "zsh", "fish"] {
        assert_mentions(&sandbox.run(&format!("completions {shell}")).text(), &["motion-blur", "thumbs"]);
    }
    assert_mentions(&sandbox.run("man").text(), &[".TH", r"motion\-blur"]);
    assert_mentions(&sandbox.run("man check").text(), &[".TH", r"\-\-golden"]);
    assert_mentions(&sandbox.fail("man chek", 2), &["`check`"]);
}
