//! Watches and signals the workers of a running command.

use std::fs;
use std::process::Child;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

/// Hours of work at 256 pixels, and heavier than any picture, so that it is started first.
pub const ENDLESS: &str = "void mainImage(out vec4 color, in vec2 at) {
    color = at.xyxy;
    for (int i = 0; i < 60000; i++) color = sin(color * 1.1) + cos(color.yzwx);
}";

pub fn wait_for<T>(mut find: impl FnMut() -> Option<T>) -> T {
    (0..12_000).find_map(|_| find().or_else(|| (sleep(Duration::from_millis(5)), None).1)).expect("it never happened")
}

/// The fields of `/proc/PID/stat` from the state on, unless the process has ended.
pub fn state_of(pid: i32) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.split(' ').map(String::from).collect::<Vec<_>>()).filter(|fields| fields[0] != "Z")
}

/// A worker of `batch` that has its job, as shown by its having loaded GL.
pub fn busy_worker(batch: &Child) -> i32 {
    let is_ours = |pid: &i32| state_of(*pid).is_some_and(|fields| fields[1] == batch.id().to_string());
    let is_busy = |pid: &i32| fs::read_to_string(format!("/proc/{pid}/maps")).is_ok_and(|maps| maps.contains("libEGL"));
    let pids = || fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    wait_for(|| pids().filter(is_ours).find(is_busy))
}

pub fn signal(pid: i32, signal: Signal) {
    kill_process(Pid::from_raw(pid).unwrap(), signal).unwrap();
}
