//! `serve`: jobs as lines of JSON.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::jobs::RED;
use crate::processes::{ENDLESS, busy_worker, signal, state_of};
use crate::support::{Sandbox, assert_mentions, assert_pixel, fixture};

struct Server(Child, Lines<BufReader<ChildStdout>>);

impl Server {
    fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let mut command = sandbox.command(&format!("serve {flags}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, replies)
    }

    fn send(&mut self, line: impl std::fmt::Display) {
        writeln!(self.0.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    fn ask(&mut self, line: impl std::fmt::Display) -> Value {
        self.send(line);
        serde_json::from_str(&self.1.next().unwrap().unwrap()).unwrap()
    }

    /// The replies that are still to come.
    fn finish(mut self) -> Vec<Value> {
        drop(self.0.stdin.take());
        let replies = self.1.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
        assert_eq!(self.0.wait().unwrap().code(), Some(0));
        replies
    }
}

#[test]
fn every_job_gets_its_reply_and_the_picture_of_a_render() {
    let (sandbox, part) = (Sandbox::new(), fixture("models/awkward/clean.stl"));
    let mut server = Server::start(&sandbox, "--jobs 2");
    for id in 0..6 {
        let out = format!("{id}.png");
        server
            .send(json!({"id": id, "input": part, "size": 32, "azimuth": id * 50, "ground_shadow": true, "out": out}));
    }
    let mut replies = server.finish();
    replies.sort_by_key(|reply| reply["id"].as_u64());
    assert_eq!(replies.len(), 6);
    for (id, reply) in replies.iter().enumerate() {
        let name = format!("{id}.png");
        let expected =
            json!({"id": id, "status": "ok", "outputs": [name], "warnings": [], "error": null, "cause": null});
        assert_eq!(*reply, expected);
        let alone =
            sandbox.snapshot(&format!("@models/awkward/clean.stl --size 32 --azimuth {} --ground-shadow", id * 50));
        assert_eq!(sandbox.picture(&name), alone);
    }
}

#[test]
fn a_bad_job_costs_one_reply() {
    let sandbox = Sandbox::new();
    sandbox.write("hang.glsl", ENDLESS);
    let mut server = Server::start(&sandbox, "--jobs 1 --device cpu");
    for (line, cause, phrase) in [
        ("nonsense", "usage", "one JSON object"),
        ("[1]", "usage", "one JSON object"),
        (r#"{"sise": 8, "out": "a.png"}"#, "usage", "did you mean `size`"),
        (r#"{"size": "wide", "out": "a.png"}"#, "usage", "`size`"),
        (r#"{"size": 8}"#, "usage", "`out`"),
        (r#"{"out": "-"}"#, "usage", "name a file"),
        (r#"{"input": "absent.stl", "out": "a.png"}"#, "input", "absent.stl"),
        (r#"{"input": "hang.glsl", "size": 1024, "timeout": 0.5, "out": "a.png"}"#, "timeout", "hang.glsl"),
    ] {
        let reply = server.ask(line);
        assert_eq!((&reply["status"], &reply["cause"]), (&json!("failed"), &json!(cause)), "{line}");
        assert_mentions(reply["error"].as_str().unwrap(), &[phrase]);
    }
    let reply = server.ask("\n\u{feff}{\"id\": {\"a\": [1]}, \"size\": [8, 4], \"out\": \"a.png\"}\r");
    assert_eq!((&reply["status"], &reply["id"]), (&json!("ok"), &json!({"a": [1]})));
    assert_eq!((server.finish().len(), sandbox.picture("a.png").dimensions()), (0, (8, 4)));
}

#[test]
fn one_worker_stays_warm_and_reads_each_file_afresh() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, "--jobs 1");
    let (worker, job) = (busy_worker(&server.0), json!({"input": "a.glsl", "size": 8, "out": "a.png"}));
    for (shader, color) in [(RED.into(), [255, 0, 0, 255]), (RED.replace("1, 0, 0", "0, 1, 0"), [0, 255, 0, 255])] {
        sandbox.write("a.glsl", shader);
        server.ask(&job);
        assert_pixel(&sandbox.picture("a.png"), (4, 4), color);
    }
    assert!(state_of(worker).is_some());
    signal(worker, Signal::KILL);
    crate::processes::wait_for(|| state_of(worker).is_none().then_some(()));
    assert_eq!(server.ask(&job)["status"], "ok");
    server.finish();
}

#[test]
fn a_job_with_a_golden_is_a_check() {
    let sandbox = Sandbox::new();
    sandbox.run("--size 64 --out golden.png");
    let mut server = Server::start(&sandbox, "");
    assert_eq!(server.ask(json!({"size": 64, "golden": "golden.png"}))["status"], "ok");
    assert_eq!(server.ask(json!({"size": 64, "time": 1, "golden": "golden.png"}))["cause"], "different");
    assert_eq!(server.ask(json!({"size": 64, "golden": "absent.png"}))["cause"], "different");
    server.finish();
    assert_eq!(sandbox.list(""), ["golden.png"]);
}

#[test]
fn a_job_is_not_blamed_for_the_memory_of_the_last() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, "--jobs 1 --device cpu");
    assert_eq!(server.ask(json!({"size": 3000, "supersample": 1, "aperture": 0.2, "out": "a.png"}))["status"], "ok");
    assert_eq!(server.ask(json!({"size": 8, "frames": 999, "memory_limit": "100M", "out": "a.rgba"}))["status"], "ok");
    server.finish();
}

#[test]
fn the_server_stops_when_its_client_has_gone() {
    let sandbox = Sandbox::new();
    sandbox.write("hang.glsl", ENDLESS);
    let mut server = Server::start(&sandbox, "--jobs 1 --device cpu");
    server.send(json!({"input": "hang.glsl", "size": 4096, "out": "a.png"}));
    let (worker, Server(mut child, replies)) = (busy_worker(&server.0), server);
    drop(replies);
    assert!(!child.wait().unwrap().success() && state_of(worker).is_none());
}
