//! Runs plans. No input file is read on this side.

mod accumulator;
mod attachments;
mod builtins;
mod draw;
mod executor;
mod kernel;
mod player;
mod programs;
mod run;
mod target_pool;
mod tiling;
mod uniforms;
mod uploads;
mod vertex_inputs;

use std::rc::Rc;

pub use player::Player;
pub(crate) use run::Cancelled;
pub use run::Schedule;

use self::programs::Programs;
use self::target_pool::TargetPool;
use crate::error::Because;
use crate::gl::{self, Device, Driver};
use crate::plan::Plan;
use crate::{Cause, Result};

/// A GL context, with the programs and render targets that it keeps for later plans. Clones and players share it.
/// It stays on the thread that made it.
///
/// Each call makes the context current and then restores the one before, so a host can use an EGL
/// context of its own on the same thread between calls.
#[derive(Clone)]
pub struct Renderer {
    context: Rc<gl::Context>,
    programs: Rc<Programs>,
    targets: Rc<TargetPool>,
}

impl Renderer {
    /// Opens a surfaceless context, or fails if the process's driver is not of this kind.
    pub fn new(device: Device) -> Result<Self> {
        let context = gl::Context::new(device).because(Cause::Driver)?;
        Ok(Self {
            programs: Rc::new(Programs::new(context.clone())),
            targets: Rc::new(TargetPool::new(context.clone())),
            context,
        })
    }

    /// What draws.
    pub fn driver(&self) -> &Driver {
        self.context.driver()
    }

    /// Compiles and uploads what `plan` needs.
    pub fn play(&self, plan: &Plan) -> Result<Player> {
        Player::new(self, plan).because(Cause::Render)
    }
}
