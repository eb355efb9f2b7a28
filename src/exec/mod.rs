//! Runs plans. No input file is read on this side.

mod crew;
mod draw;
mod exposure;
mod machine;
mod moment;
mod player;
mod programs;
mod relay;
mod run;
mod surfaces;
mod tiling;
mod uploads;

use std::num::NonZero;
use std::rc::Rc;

use anyhow::Result;

pub use player::Player;
pub use run::{Cancelled, Schedule};

use self::programs::Programs;
use self::tiling::Tiling;
use crate::gl::{self, Device, Driver};
use crate::plan::Plan;

/// A GL context, and the programs that it has compiled. It stays on the thread that made it.
///
/// Each call makes the context current and then restores the one before, so a host can use an EGL
/// context of its own on the same thread between calls.
pub struct Renderer {
    context: Rc<gl::Context>,
    device: Device,
    programs: Rc<Programs>,
}

impl Renderer {
    /// Opens a surfaceless context.
    ///
    /// The first call in a process sets environment variables for the driver, so make it while no
    /// other thread reads the environment from C.
    pub fn new(device: Device) -> Result<Self> {
        Self::open(device, None)
    }

    /// The same, for a process whose work is one [`run`](Self::run) of so many `frames`. The driver is tuned to that.
    pub fn for_run(device: Device, plan: &Plan, frames: usize, jobs: NonZero<usize>) -> Result<Self> {
        Self::open(device, crew::rasteriser_threads(plan, frames, jobs.get()))
    }

    fn open(device: Device, rasteriser_threads: Option<usize>) -> Result<Self> {
        let context = gl::Context::new(device, rasteriser_threads)?;
        Ok(Self { programs: Rc::new(Programs::new(context.clone())), context, device })
    }

    pub fn driver(&self) -> &Driver {
        self.context.driver()
    }

    /// Compiles and uploads what `plan` needs.
    pub fn play<'plan>(&self, plan: &'plan Plan) -> Result<Player<'plan>> {
        Player::new(self, plan, Tiling::choose(plan, self.driver())?)
    }
}
