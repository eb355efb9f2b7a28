//! `doctor`: the driver, its limits and a test render.

use std::num::NonZero;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use image::DynamicImage;
use serde::{Deserialize, Serialize};

use super::console;
use super::running::DeviceArgs;
use crate::error::Because;
use crate::job::{Probe, Runner};
use crate::pool::{Slot, Task};
use crate::{Cause, JobLimits, Options, Size, Unavailable};

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    device: DeviceArgs,
}

/// Draws the reference scene, and says whether it looks right.
#[derive(Serialize, Deserialize)]
pub struct Examine;

impl Task for Examine {
    const NAME: &str = "examine";
    type Reply = crate::Result<(Size, bool)>;
}

impl Examine {
    pub fn run(self, runner: &Runner) -> <Self as Task>::Reply {
        let plan = crate::load(None, &Options::default()).because(Cause::Input)?;
        Ok((plan.size(), looks_right(runner.draw_one(&plan)?.image)))
    }
}

pub fn run(args: &DoctorArgs) -> Result<ExitCode> {
    args.device.pool(NonZero::<usize>::MIN)?.run(1, std::iter::once(()), |slot, ()| report(slot))?;
    Ok(ExitCode::SUCCESS)
}

fn report(slot: &mut Slot) -> Result<()> {
    let limits = JobLimits::default().or_generous();
    let driver = slot.run(&Probe, limits, &|_, _| ())??;
    let rows = [
        ("rtt-render", env!("CARGO_PKG_VERSION").to_owned()),
        ("Renderer", driver.renderer.clone()),
        ("Vendor", driver.vendor.clone()),
        ("Device", if driver.is_software() { "cpu" } else { "gpu" }.to_owned()),
        ("OpenGL", driver.version.clone()),
        ("GLSL", driver.glsl_version.clone()),
        ("Max texture size", driver.max_texture_size.to_string()),
        ("Max renderbuffer size", format!("{} (larger outputs are drawn in tiles)", driver.max_target_size)),
        ("Max samples", driver.max_samples.to_string()),
        ("Max colour attachments", driver.max_color_attachments.to_string()),
        ("Max textures a shader", driver.max_texture_units.to_string()),
    ];
    rows.iter().try_for_each(|(name, value)| console::print(format!("{name:<24}{value}")))?;

    let began = Instant::now();
    let (size, looks_right) = slot.run(&Examine, limits, &|_, _| ())??;
    ensure!(looks_right, Unavailable::without_driver("the driver draws the reference scene wrongly"));
    console::print(format!("{:<24}ok: {size} in {} ms", "Test render", began.elapsed().as_millis()))
}

/// Black outside the square, the first pass's clear colour inside it, and the cube in the middle.
fn looks_right(image: DynamicImage) -> bool {
    const CLEAR: [u8; 4] = [51, 51, 102, 255];
    let pixels = image.into_rgba8();
    let is_near = |x, y, color: [u8; 4]| pixels.get_pixel(x, y).0.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= 2);
    is_near(4, 4, [0, 0, 0, 255]) && is_near(110, 256, CLEAR) && !is_near(256, 256, CLEAR)
}
