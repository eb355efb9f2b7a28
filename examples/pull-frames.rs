//! Pulls frames into memory one at a time, as a host program would, and prints the middle pixel of each.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rtt_render::{Device, Options, Renderer};

fn main() -> Result<()> {
    let usage = "usage: pull-frames INPUT FRAMES";
    let input = PathBuf::from(std::env::args_os().nth(1).context(usage)?);
    let frames: u32 = std::env::args().nth(2).context(usage)?.parse().context(usage)?;

    let plan = rtt_render::load(Some(&input), &Options::default())?;
    let mut player = Renderer::new(Device::Auto)?.play(&plan)?;
    for index in 0..frames {
        let pixels = player.frame(index)?.image.into_rgba8();
        println!("{index}: {:?}", pixels.get_pixel(pixels.width() / 2, pixels.height() / 2).0);
    }
    Ok(())
}
