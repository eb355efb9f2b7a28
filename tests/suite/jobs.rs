//! Jobs on the pool of workers: their results, their limits, and how they are shared out and stopped.

use std::fs::{self, File};
use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::compare::square;
use crate::processes::{ENDLESS, busy_worker, signal, wait_for};
use crate::support::{Sandbox, assert_mentions, assert_pixel, expect_exit, fixture};

pub const RED: &str = "void mainImage(out vec4 c, vec2 p) { c = vec4(1, 0, 0, 1); }";
const PART: &str = "@models/awkward/clean.stl";

fn result(sandbox: &Sandbox, line: &str, code: i32) -> Value {
    serde_json::from_slice(&expect_exit(&mut sandbox.command(&format!("{line} --json")), code).stdout).unwrap()
}

#[test]
fn json_lists_the_outputs_and_warnings() {
    let sandbox = Sandbox::new();
    let outputs = ["d/frame_0000.png", "d/frame_0001.png", "d/frame_0002.png"];
    let expected = json!({"status": "ok", "outputs": outputs, "warnings": [], "error": null, "cause": null});
    assert_eq!(result(&sandbox, "--size 8 --frames 3 --out d/", 0), expected);
    assert_eq!(sandbox.list("d").len(), 3);
    sandbox.write("a.obj", "mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_mentions(result(&sandbox, "a.obj --size 32", 0)["warnings"][0].as_str().unwrap(), &["lost.mtl"]);
}

#[test]
fn each_failure_has_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("cut.glb", "glTF");
    sandbox.write("a.blend", "BLENDER");
    sandbox.write("bad.glsl", "void mainImage(out vec4 c, vec2 p) { c = nonesuch; }");
    sandbox.write("hang.glsl", ENDLESS);
    for (line, cause) in [
        ("--size 0", "usage"),
        ("--nonesuch", "usage"),
        ("--set nonesuch=1", "usage"),
        ("--shard 0/2 --out a.gif", "usage"),
        ("cut.glb --input-format xyz", "usage"),
        ("absent.stl", "input"),
        ("cut.glb", "input"),
        ("a.blend", "unsupported"),
        ("bad.glsl", "render"),
        (&format!("{PART} --eye 0,0,900 --target 0,9,999"), "blank"),
        ("--out cut.glb/a.png", "output"),
        ("hang.glsl --device cpu --size 1024 --timeout 0.5", "timeout"),
        ("--device cpu --size 4000 --memory-limit 10M", "memory"),
    ] {
        let reply = result(&sandbox, line, 2);
        assert_eq!((&reply["status"], &reply["cause"]), (&json!("failed"), &json!(cause)), "{line}: {reply}");
        assert!(reply["error"].is_string() && reply["outputs"] == json!([]), "{line}: {reply}");
    }
    let without_gl = expect_exit(sandbox.command("--json").env("__EGL_VENDOR_LIBRARY_FILENAMES", "none.json"), 3);
    assert_eq!(serde_json::from_slice::<Value>(&without_gl.stdout).unwrap()["cause"], "driver");
    assert_eq!(sandbox.list(""), ["a.blend", "bad.glsl", "cut.glb", "hang.glsl"]);
}

#[test]
fn standard_input_and_nameless_files_give_the_same_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("red.glsl", RED);
    sandbox.write("square.png", square(200));
    sandbox.write("scene.toml", "passes = [{ clear = '#336699' }]");
    fs::copy(fixture("models/awkward/clean.stl"), sandbox.path("part.stl")).unwrap();
    for name in ["red.glsl", "square.png", "scene.toml", "part.stl"] {
        let (expected, format) = (sandbox.snapshot(&format!("{name} --size 32")), name.rsplit('.').next().unwrap());
        sandbox.write("upload", sandbox.read(name));
        assert_eq!(sandbox.snapshot(&format!("upload --input-format {format} --size 32")), expected);
        let mut piped = sandbox.command(&format!("- --input-format {format} --size 32 --frames 2 --out piped/"));
        expect_exit(piped.stdin(File::open(sandbox.path(name)).unwrap()), 0);
        assert_eq!(sandbox.picture("piped/frame_0001.png"), expected);
    }
    assert_mentions(&sandbox.fail("upload --input-format glb", 2), &["upload: "]);
    assert_mentions(&sandbox.fail("-", 2), &["--input-format"]);
    assert_mentions(&sandbox.fail("upload", 2), &["--input-format"]);
}

#[test]
fn one_file_is_the_same_bytes_on_any_number_of_workers() {
    let sandbox = Sandbox::new();
    for extension in ["apng", "gif", "y4m", "rgba"] {
        for input in ["--fps 25", &format!("{PART} --turntable")] {
            let on = |jobs| {
                sandbox.run(&format!("{input} --size 40 --frames 23 --device cpu --jobs {jobs} --out a.{extension}"));
                sandbox.read(&format!("a.{extension}"))
            };
            assert!(on(1) == on(3), "{input} {extension}");
        }
    }
}

#[test]
fn a_shared_video_takes_no_more_memory_as_it_goes() {
    // The second worker's frames come to 415 MB.
    let line = "--size 1280x720 --frames 600 --device cpu --jobs 2 --memory-limit 300M --out a.mp4";
    assert_mentions(&Sandbox::new().run(line).stderr, &["Rendered 600 frames"]);
}

#[test]
fn the_timeout_counts_from_the_last_frame() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("--size 128 --frames 9999999 --timeout 3 --jobs 1 --format rgba --out -");
    command.stderr(Stdio::null());
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(4));
    signal(child.id().cast_signed(), Signal::TERM);
    assert_eq!(child.wait().unwrap().code(), Some(143));
}

#[test]
fn a_closed_pipe_fails_a_check_and_a_result_in_json() {
    let sandbox = Sandbox::new();
    sandbox.run("check --size 128 --frames 200 --golden g --update");
    for command in ["check --golden g", "--json"] {
        let script = format!("mkfifo p.y4m; head -c 9 p.y4m & \"$0\" {command} --size 128 --frames 200 --out p.y4m");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, crate::support::BINARY]).current_dir(sandbox.path(""));
        assert_mentions(&expect_exit(&mut shell, 2).stderr, &["closed the pipe"]);
    }
}

fn suite_with_a_hang(keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("red.glsl", RED);
    sandbox.write("stuck.glsl", RED);
    let cases = "[cases.fine]\ninput = 'red.glsl'\nsize = 8\n[cases.hangs]\ninput = 'stuck.glsl'\nsize = 1024\n";
    sandbox.write("s.toml", cases);
    sandbox.run("check --suite s.toml --device cpu --update --report r");
    sandbox.write("stuck.glsl", ENDLESS);
    sandbox.write("s.toml", format!("{cases}{keys}"));
    sandbox
}

#[test]
fn a_stuck_case_costs_one_case_and_the_report_is_written() {
    let sandbox = suite_with_a_hang("timeout = 0.5");
    let outcome = expect_exit(&mut sandbox.command("check --suite s.toml --device cpu --jobs 1 --report r"), 1);
    assert_mentions(&outcome.stderr, &["hangs", "time limit of 0.5 s"]);
    assert_mentions(&outcome.text(), &["1 passed"]);
    assert_mentions(&String::from_utf8(sandbox.read("r/junit.xml")).unwrap(), &["hangs", "time limit"]);
    assert_eq!(
        serde_json::from_slice::<Value>(&sandbox.read("r/report.json")).unwrap()["results"][0]["cause"],
        "timeout"
    );
}

#[test]
fn a_signal_names_what_was_running_and_leaves_no_old_report() {
    let sandbox = suite_with_a_hang("");
    let mut command = sandbox.command("check --suite s.toml --device cpu --jobs 1 --report r --out frames/");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_for(|| sandbox.path("frames/hangs").exists().then_some(()));
    assert!(!sandbox.path("r/report.json").exists());
    signal(child.id().cast_signed(), Signal::TERM);
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(143));
    assert_mentions(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &["hangs", "1 passed"]);
    assert_mentions(&String::from_utf8(sandbox.read("r/junit.xml")).unwrap(), &["hangs", "interrupted"]);
}

#[test]
fn a_crashed_render_is_an_error_with_its_name() {
    let sandbox = Sandbox::new();
    sandbox.write("hang.glsl", ENDLESS);
    let mut command = sandbox.command("hang.glsl --device cpu --json");
    let child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    signal(busy_worker(&child), Signal::KILL);
    let reply: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(reply["cause"], "crash");
    assert_mentions(reply["error"].as_str().unwrap(), &["hang.glsl", "SIGKILL"]);
}

#[test]
fn a_pair_past_the_memory_limit_costs_one_pair() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 6000 --out a/large.png");
    sandbox.run("--size 6000 --time 1 --out b/large.png");
    sandbox.write("a/small.png", square(1));
    sandbox.write("b/small.png", square(1));
    let outcome = expect_exit(&mut sandbox.command("compare a b --memory-limit 60M --report r"), 2);
    assert_mentions(&(outcome.text() + &outcome.stderr), &["large.png", "memory limit", "1 passed"]);
    assert!(sandbox.path("r/report.html").exists());
}

#[test]
fn a_worker_gets_its_gpu() {
    let sandbox = Sandbox::new();
    sandbox.write("hang.glsl", ENDLESS);
    let mut child = sandbox.command("hang.glsl --device cpu --gpu 1002:73df").spawn().unwrap();
    let environment = fs::read(format!("/proc/{}/environ", busy_worker(&child))).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(environment.split(|byte| *byte == 0).any(|pair| pair == b"DRI_PRIME=1002:73df"));
}

#[test]
fn another_driver_makes_thumbnails_again() {
    let sandbox = Sandbox::new();
    sandbox.write("in/red.glsl", RED);
    let status_on = |driver| {
        expect_exit(sandbox.command("thumbs in --size 8 --device cpu --out o").env("GALLIUM_DRIVER", driver), 0);
        serde_json::from_slice::<Value>(&sandbox.read("o/manifest.jsonl")).unwrap()["status"].clone()
    };
    assert_eq!(["llvmpipe", "llvmpipe", "softpipe"].map(status_on), ["ok", "cached", "ok"]);
}

#[test]
fn a_nearly_empty_picture_gives_a_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    assert_mentions(&sandbox.run("a.obj --eye 0,0,60").stderr, &["nearly empty"]);
    assert_eq!(sandbox.run("a.obj --eye 0,0,6 --quiet").stderr, "");
}

#[test]
fn the_library_runs_a_job_and_reads_from_memory() {
    use rtt_render::{Cause, Device, Job, Options, Renderer, Size};
    let sandbox = Sandbox::new();
    let options = Options { size: Some(Size::square(8)), ..Options::default() };
    let (input, out) = (Some(sandbox.write("red.glsl", RED)), Some(sandbox.path("a.png")));
    let job = Job { input, out, options: options.clone(), ..Job::default() };
    assert_eq!(rtt_render::run(&job).unwrap().outputs, [sandbox.path("a.png")]);
    assert_pixel(&sandbox.picture("a.png"), (4, 4), [255, 0, 0, 255]);
    let absent = Job { input: Some(sandbox.path("absent.glsl")), ..job };
    assert_eq!(rtt_render::run(&absent).unwrap_err().cause(), Cause::Input);

    let plan = rtt_render::load_bytes(RED.as_bytes(), "red.glsl".as_ref(), &options).unwrap();
    let frame = Renderer::new(Device::Auto).unwrap().play(&plan).unwrap().frame(0).unwrap();
    assert_pixel(&frame.image.into_rgba8(), (4, 4), [255, 0, 0, 255]);
}
