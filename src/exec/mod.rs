//! Runs plans. No input file is read on this side.

mod draw;
mod exposure;
mod machine;
mod moment;
mod player;
mod programs;
mod run;
mod surfaces;
mod tiling;
mod uploads;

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
    programs: Rc<Programs>,
}

impl Renderer {
    /// Opens a surfaceless context, or fails if the process's driver is not of this kind.
    pub fn new(device: Device) -> Result<Self> {
        let context = gl::Context::new(device)?;
        Ok(Self { programs: Rc::new(Programs::new(context.clone())), context })
    }

    /// What draws.
    pub fn driver(&self) -> &Driver {
        self.context.driver()
    }

    /// Compiles and uploads what `plan` needs.
    pub fn play<'plan>(&self, plan: &'plan Plan) -> Result<Player<'plan>> {
        Player::new(self, plan, Tiling::choose(plan, self.driver())?)
    }
}
