//! Runs plans. No input file is read on this side.

mod draw;
mod exposure;
mod machine;
mod moment;
mod player;
mod run;
mod surfaces;
mod tiling;
mod uploads;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

pub use player::Player;
pub use run::{Cancelled, Schedule};

use crate::gl::{self, Device, Driver};
use crate::plan::{self, Plan};

/// A GL context, and the programs that it has compiled. It stays on the thread that made it.
///
/// Each call makes the context current and then restores the one before, so a host can use an EGL
/// context of its own on the same thread between calls.
pub struct Renderer {
    context: Rc<gl::Context>,
    device: Device,
    /// By the text of both stages.
    programs: RefCell<HashMap<[String; 2], Rc<gl::Program>>>,
}

impl Renderer {
    /// Opens a surfaceless context.
    ///
    /// The first call in a process sets environment variables for the driver, so make it while no
    /// other thread reads the environment from C.
    pub fn new(device: Device) -> Result<Self> {
        Ok(Self { context: gl::Context::new(device)?, device, programs: RefCell::default() })
    }

    pub fn driver(&self) -> &Driver {
        self.context.driver()
    }

    /// Compiles and uploads what `plan` needs.
    pub fn play<'plan>(&self, plan: &'plan Plan) -> Result<Player<'plan>> {
        Player::new(self, plan)
    }

    fn program(&self, source: &plan::Program) -> Result<Rc<gl::Program>> {
        const MOST_KEPT: usize = 128;
        let key = [source.vertex.text().to_owned(), source.fragment.text().to_owned()];
        let mut programs = self.programs.borrow_mut();
        if let Some(program) = programs.get(&key) {
            return Ok(program.clone());
        }
        if programs.len() >= MOST_KEPT {
            programs.clear();
        }
        let program = Rc::new(gl::Program::link(&self.context, source)?);
        programs.insert(key, program.clone());
        Ok(program)
    }
}
