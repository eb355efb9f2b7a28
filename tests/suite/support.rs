//! Runs the real binary in a scratch folder.

use std::ffi::OsStr;
use std::fs;
use std::process::{Command, Output};

use image::RgbaImage;
use tempfile::TempDir;

pub use crate::common::{Sandbox, assert_mentions, fixture};

pub const BINARY: &str = env!("CARGO_BIN_EXE_rtt-render");

impl Sandbox {
    /// One inside the checkout, since a browser that is a snap cannot see `/tmp`.
    pub fn for_browser() -> Self {
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn picture(&self, name: &str) -> RgbaImage {
        image::load_from_memory(&self.read(name)).unwrap().into_rgba8()
    }

    /// The sorted names in a folder, hidden ones too.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    /// The binary with `line` split as a shell would. `@name` stands for a fixture.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        self.command_with(words.iter().map(|word| word.strip_prefix('@').map_or_else(|| word.into(), fixture)))
    }

    pub fn command_with(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(self.0.path());
        command
    }

    /// Runs `line` and requires success.
    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        expect_exit(&mut self.command(line), 0)
    }

    /// Runs `line` and requires this exit code. Returns its standard error.
    #[track_caller]
    pub fn fail(&self, line: &str, code: i32) -> String {
        expect_exit(&mut self.command(line), code).stderr
    }

    /// Renders one snapshot with the options in `line`.
    #[track_caller]
    pub fn snapshot(&self, line: &str) -> RgbaImage {
        self.run(&format!("{line} --out snapshot.png"));
        self.picture("snapshot.png")
    }
}

/// What a command printed.
pub struct Outcome {
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Outcome {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }
}

#[track_caller]
pub fn expect_exit(command: &mut Command, code: i32) -> Outcome {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&stderr).into_owned();
    assert_eq!(status.code(), Some(code), "{command:?}\n{stderr}");
    Outcome { stdout, stderr }
}

/// The share of pixels with a channel that differs by more than `levels`.
#[track_caller]
pub fn share_off(first: &RgbaImage, second: &RgbaImage, levels: u8) -> f64 {
    assert_eq!(first.dimensions(), second.dimensions());
    let pairs = first.pixels().zip(second.pixels());
    let off = pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > levels)).count();
    off as f64 / f64::from(first.width() * first.height())
}

/// Requires each channel of a pixel to be within one level of `expected`.
#[track_caller]
pub fn assert_pixel(picture: &RgbaImage, (x, y): (u32, u32), expected: [u8; 4]) {
    let found = picture.get_pixel(x, y).0;
    assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "({x}, {y}) is {found:?}, not {expected:?}");
}
