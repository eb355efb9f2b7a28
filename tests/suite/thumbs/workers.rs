//! Worker processes: killed, hung, too large, or without GL.

use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::process::Signal;

use super::*;
use crate::processes::{ENDLESS, busy_worker, signal, state_of, wait_for};
use crate::support::{assert_mentions, expect_exit};

const SLOWLY: &str = "thumbs in --out out --device cpu --motion-blur 1024";

fn start(sandbox: &Sandbox, line: &str) -> Child {
    sandbox.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

#[test]
fn a_killed_worker_costs_one_file_and_is_replaced() {
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, 20);
    sandbox.write("in/first.glsl", ENDLESS);
    sandbox.write("in/second.glsl", ENDLESS);
    let mut batch = start(&sandbox, &format!("{SLOWLY} --jobs 1"));
    for how in [Signal::KILL, Signal::TERM] {
        let worker = busy_worker(&batch);
        signal(worker, how);
        wait_for(|| state_of(worker).is_none().then_some(()));
    }
    assert_eq!(batch.wait().unwrap().code(), Some(1));
    let entries = manifest(&sandbox, "out");
    assert_eq!(entries.values().filter(|entry| entry["status"] == "ok").count(), 20);
    for (input, reason) in [("first.glsl", "SIGKILL"), ("second.glsl", "SIGTERM")] {
        assert_eq!(entries[input]["cause"], "crash");
        assert_mentions(&error_of(&sandbox, input), &[reason]);
    }
}

#[test]
fn a_hang_costs_one_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    sandbox.write("in/hang.glsl", ENDLESS);
    let outcome = expect_exit(&mut sandbox.command(&format!("{SLOWLY} --jobs 1 --timeout 1")), 1);
    assert_eq!(statuses(&sandbox, "out"), "a.png ok, hang.glsl failed");
    assert_mentions(&error_of(&sandbox, "hang.glsl"), &["time limit of 1 s", "--timeout"]);
    assert_mentions(&outcome.text(), &["1 ran past the time limit"]);
}

#[test]
fn a_runaway_allocation_costs_one_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in/fine.glsl", SHADER);
    let huge = "[targets.huge]\nsize = [8000, 8000]\ncolor = 'rgba16f'\n\
        [[passes]]\ntarget = 'huge'\nclear = [1, 0, 0, 1]\n\
        [[passes]]\ncamera = { eye = [0, 0, 2] }\n[[passes.draws]]\nmesh = 'plane'\ntexture = 'huge'";
    sandbox.write("in/huge.toml", huge);
    sandbox.fail("thumbs in --out out --device cpu --jobs 1 --memory-limit 250M", 1);
    assert_eq!(statuses(&sandbox, "out"), "fine.glsl ok, huge.toml failed");
    assert_mentions(&error_of(&sandbox, "huge.toml"), &["memory limit of 250 MiB", "--memory-limit"]);
    assert_mentions(&sandbox.fail("thumbs in --memory-limit 100", 2), &["512M"]);
}

#[test]
fn no_worker_outlives_its_parent() {
    let sandbox = Sandbox::new();
    sandbox.write("in/hang.glsl", ENDLESS);
    for (how, code) in [(Signal::KILL, None), (Signal::INT, Some(130)), (Signal::TERM, Some(143))] {
        let mut batch = start(&sandbox, SLOWLY);
        let worker = busy_worker(&batch);
        signal(batch.id().cast_signed(), how);
        assert_eq!(batch.wait().unwrap().code(), code);
        wait_for(|| state_of(worker).is_none().then_some(()));
        assert_eq!(statuses(&sandbox, "out"), "");
    }
}

#[test]
fn a_run_killed_at_any_moment_resumes() {
    const COUNT: usize = 240;
    let sandbox = Sandbox::new();
    many_pictures(&sandbox, COUNT);
    let outputs = || (0..3).flat_map(|folder| fs::read_dir(sandbox.path(format!("out/{folder}")))).flatten().count();
    let (mut random, mut before_last_kill) = (fastrand::Rng::with_seed(8), 0);
    for wanted in (0..COUNT).step_by(24) {
        let mut batch = start(&sandbox, "thumbs in --out out --jobs 2");
        wait_for(|| (outputs() >= wanted).then_some(()));
        sleep(Duration::from_micros(random.u64(..4000)));
        before_last_kill = outputs();
        batch.kill().unwrap();
        batch.wait().unwrap();
        assert!(before_last_kill == 0 || manifest(&sandbox, "out").len() <= outputs());
    }
    sandbox.run("thumbs in --out out");
    let entries = manifest(&sandbox, "out");
    // Only the files that the two workers had in hand are made again.
    assert!(entries.values().filter(|entry| entry["status"] == "cached").count() + 4 >= before_last_kill);
    assert_eq!((entries.len(), outputs(), sandbox.list("out/.rtt-thumbs")), (COUNT, COUNT, vec!["lock".into()]));
    for number in 0..COUNT {
        assert_eq!(centre(&sandbox.picture(&format!("out/{}/{number:04}.png.png", number % 3)))[0], number as u8);
    }
}

#[test]
fn gl_is_opened_only_when_needed_and_its_absence_ends_the_run() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.png", png(RED));
    let without_gl = |code| {
        let mut command = sandbox.command("thumbs in --out out");
        expect_exit(command.env("__EGL_VENDOR_LIBRARY_FILENAMES", sandbox.path("none.json")), code).stderr
    };
    without_gl(0);
    (0..5).for_each(|number| _ = sandbox.write(format!("in/{number}.stl"), bracket()));
    let message = without_gl(3);
    assert_eq!(message.matches("OpenGL is unavailable").count(), 1, "{message}");
    assert_eq!(statuses(&sandbox, "out"), "a.png cached");
}
