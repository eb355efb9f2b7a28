//! Runs that are shared among threads and contexts.

use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, bail};
use image::{DynamicImage, Rgba, RgbaImage};
use rtt_render::exec::Schedule;
use rtt_render::frame::Frame;
use rtt_render::sink::Sink;
use rtt_render::{Cause, Device, Options, Renderer, Size};

use crate::support::{Sandbox, expect_exit, share_off};

/// Enough that even the lightest plan gets a second context.
const FRAMES: u32 = 150;

#[test]
fn long_runs_are_the_same_bytes_on_any_number_of_contexts() {
    let sandbox = Sandbox::new();
    for driver in ["llvmpipe", "softpipe"] {
        for options in ["", "--motion-blur 3", "@examples/shadow_map.toml --tile-size 24 --frames 8"] {
            let frames = if options.contains("--frames") { String::new() } else { format!("--frames {FRAMES}") };
            let on = |jobs: u32| {
                let line = format!("{options} {frames} --size 37x35 --device cpu --jobs {jobs} --format rgba --out -");
                expect_exit(sandbox.command(&line).env("GALLIUM_DRIVER", driver), 0).stdout
            };
            let alone = on(1);
            assert!(alone == on(2) && alone == on(5), "{driver} {options}");
        }
    }
}

#[test]
fn what_holds_still_beside_motion_keeps_every_level() {
    let sandbox = Sandbox::new();
    let shader = "void mainImage(out vec4 c, vec2 p) {
        bool is_dark = mod(p.x, 2.0) > 1.0 && iTime > 0.25;
        c = vec4(vec3(is_dark ? 0.0 : floor(p.y) / 255.0), 1.0);
    }";
    sandbox.write("levels.glsl", shader);
    let blurred = sandbox.snapshot("levels.glsl --size 34x256 --fps 1 --motion-blur 2");
    let grey = |level: u8| Rgba([level, level, level, 255]);
    let halved = |level: u8| {
        let value = f64::from(level) / 255.0;
        let light = 0.5 * if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
        (255.0 * if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }).round() as u8
    };
    let expected = RgbaImage::from_fn(34, 256, |x, y| grey(if x % 2 == 0 { !y as u8 } else { halved(!y as u8) }));
    assert_eq!(share_off(&blurred, &expected, 1), 0.0);
    assert!(blurred.pixels().zip(expected.pixels()).step_by(2).all(|(found, expected)| found == expected));
}

/// Takes its time over some frames, and notes what it is given.
struct Dawdler<F> {
    on_encode: F,
    begun: AtomicU32,
    appended: Mutex<Vec<u32>>,
}

impl<F: Fn(u32) -> Result<()> + Sync> Sink for Dawdler<F> {
    fn encode(&self, frame: &Frame) -> Result<Vec<u8>> {
        const MAX_UNFINISHED: u32 = 32;
        assert!(self.begun.fetch_add(1, SeqCst) < self.appended.lock().unwrap().len() as u32 + MAX_UNFINISHED);
        let is_slow = fastrand::Rng::with_seed(frame.index.into()).u8(..20) == 0;
        sleep(Duration::from_millis(if is_slow { 15 } else { 0 }));
        (self.on_encode)(frame.index).map(|()| frame.index.to_le_bytes().into())
    }

    fn append(&self, packet: Vec<u8>) -> Result<()> {
        self.appended.lock().unwrap().push(u32::from_le_bytes(packet[..].try_into()?));
        Ok(())
    }

    fn stream(&self, _: u32, _: &mut dyn Iterator<Item = Result<DynamicImage>>) -> Result<()> {
        bail!("small frames come whole")
    }
}

/// The frames that reach the sink, and how the run ends.
fn run(jobs: usize, on_encode: impl Fn(u32) -> Result<()> + Sync) -> (Vec<u32>, rtt_render::Result<()>) {
    let plan = rtt_render::load(None, &Options { size: Some(Size::square(8)), ..Options::default() }).unwrap();
    let (frames, jobs) = (Vec::from_iter(0..FRAMES), NonZero::new(jobs).unwrap());
    let schedule = Schedule { frames: &frames, jobs, cancel: &AtomicBool::new(false), on_frame: &|| () };
    let sink = Dawdler { on_encode, begun: 0.into(), appended: Mutex::default() };
    let ending = Renderer::new(Device::Auto).unwrap().run(&plan, &schedule, &sink);
    (sink.appended.into_inner().unwrap(), ending)
}

#[test]
fn a_slow_sink_gets_every_frame_in_order_and_holds_the_run_back() {
    for jobs in [1, 2, 3, 6] {
        let (appended, ending) = run(jobs, |_| Ok(()));
        ending.unwrap();
        assert_eq!(appended, Vec::from_iter(0..FRAMES));
    }
}

#[test]
fn a_sinks_error_or_panic_ends_the_run() {
    for jobs in [1, 2, 6] {
        let (appended, ending) = run(jobs, |index| if index == 70 { bail!(std::fmt::Error) } else { Ok(()) });
        let error = ending.unwrap_err();
        assert_eq!((error.cause(), error.downcast_ref()), (Cause::Output, Some(&std::fmt::Error)));
        assert!(appended.len() <= 70 && appended.iter().copied().eq(0..appended.len() as u32));
        let panicking = || run(jobs, |index| if index == 70 { panic!("a host's bug") } else { Ok(()) });
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
    }
}

#[test]
fn a_cancelled_run_is_interrupted() {
    let plan = rtt_render::load(None, &Options { size: Some(Size::square(8)), ..Options::default() }).unwrap();
    let (jobs, cancel) = (NonZero::<usize>::MIN, &AtomicBool::new(true));
    let sink = Dawdler { on_encode: |_| Ok(()), begun: 0.into(), appended: Mutex::default() };
    let schedule = Schedule { frames: &[0, 1, 2], jobs, cancel, on_frame: &|| () };
    let error = Renderer::new(Device::Auto).unwrap().run(&plan, &schedule, &sink).unwrap_err();
    assert_eq!(error.cause(), Cause::Interrupted);
    assert_eq!(sink.appended.into_inner().unwrap(), [0]);
}
