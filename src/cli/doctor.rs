//! `doctor`: the driver, its limits and a test render.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};
use clap::Args;
use image::DynamicImage;
use rtt_render::{Options, Renderer, Unavailable};

use super::console;
use super::settings::DeviceArg;

#[derive(Args)]
pub struct DoctorArgs {
    #[command(flatten)]
    device: DeviceArg,
}

pub fn run(args: &DoctorArgs) -> Result<ExitCode> {
    let renderer = Renderer::new(args.device.kind)?;
    let driver = renderer.driver();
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
    let plan = rtt_render::load(None, &Options::default())?;
    let frame = renderer.play(&plan)?.frame(0)?;
    ensure!(looks_right(frame.image), Unavailable::without_driver("the driver draws the reference scene wrongly"));
    console::finish_with(format!("{:<24}ok: {} in {} ms", "Test render", plan.size(), began.elapsed().as_millis()))
}

/// Black outside the square, the first pass's clear colour inside it, and the cube in the middle.
fn looks_right(image: DynamicImage) -> bool {
    const CLEAR: [u8; 4] = [51, 51, 102, 255];
    let pixels = image.into_rgba8();
    let is_near = |x, y, color: [u8; 4]| pixels.get_pixel(x, y).0.iter().zip(color).all(|(a, b)| a.abs_diff(b) <= 2);
    is_near(4, 4, [0, 0, 0, 255]) && is_near(110, 256, CLEAR) && !is_near(256, 256, CLEAR)
}
