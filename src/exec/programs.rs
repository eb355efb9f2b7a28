//! The programs that one context has compiled.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use crate::gl::{self, LOOP_LIMIT};
use crate::glsl::Stage;
use crate::plan;

/// The sizes, in tokens, that loops are unrolled to each time that the driver cuts them short.
/// Larger ones take llvmpipe minutes to compile.
const UNROLL_BUDGETS: [usize; 2] = [2_000, 12_000];

/// The text of each stage.
type Key = Vec<(Stage, String)>;

pub struct Programs {
    context: Rc<gl::Context>,
    compiled: RefCell<HashMap<Key, Rc<gl::Program>>>,
}

impl Programs {
    pub fn new(context: Rc<gl::Context>) -> Self {
        Self { context, compiled: RefCell::default() }
    }

    pub fn get(&self, source: &plan::Program) -> Result<Rc<gl::Program>> {
        let known = self.compiled.borrow().get(&key(source)).cloned();
        let program = known.map_or_else(|| self.compile(source, 0), Ok)?;
        if source.validates_es {
            gl::Program::validate_es(&self.context, source)?;
        }
        Ok(program)
    }

    /// Replaces a program whose loops were `truncated` with one that does more in each iteration.
    pub fn unroll(&self, source: &plan::Program, truncated: &gl::Program) -> Result<()> {
        let Some(unroll_budget) =
            UNROLL_BUDGETS.into_iter().find(|&unroll_budget| unroll_budget > truncated.unroll_budget)
        else {
            return Err(source.error(&format!(
                "its loops never end, or run past this driver's limit of {LOOP_LIMIT} iterations a pixel even when \
                 unrolled, so the picture would be wrong; lower their counts, or use a GPU or Mesa 26.2 or later"
            )));
        };
        self.compile(source, unroll_budget).map(drop)
    }

    fn compile(&self, source: &plan::Program, unroll_budget: usize) -> Result<Rc<gl::Program>> {
        const MAX_KEPT: usize = 128;
        let program = Rc::new(gl::Program::link(&self.context, source, unroll_budget)?);
        let mut compiled = self.compiled.borrow_mut();
        if compiled.len() >= MAX_KEPT {
            // Those in use stay, since they remember how far they had to be unrolled.
            compiled.retain(|_, kept| Rc::strong_count(kept) > 1 || kept.unroll_budget > 0);
        }
        compiled.insert(key(source), program.clone());
        Ok(program)
    }
}

fn key(source: &plan::Program) -> Key {
    source.stages.iter().map(|shader| (shader.stage(), shader.text().to_owned())).collect()
}
