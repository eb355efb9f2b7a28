//! Chooses a stage's subroutines. glow has none of these calls.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_void};
use std::mem::transmute;

use super::Context;

type GetProgramStageiv = unsafe extern "system" fn(u32, u32, u32, *mut i32);
type GetUniformSubroutineuiv = unsafe extern "system" fn(u32, i32, *mut u32);
/// Both `glGetSubroutineUniformLocation` and `glGetSubroutineIndex`, which give -1 for a name that is not active.
type FindByName = unsafe extern "system" fn(u32, u32, *const c_char) -> i32;
type UniformSubroutinesuiv = unsafe extern "system" fn(u32, i32, *const u32);

pub(super) struct Subroutines {
    program: u32,
    stage: u32,
    /// The index of a function for each location. GL takes them all at once, and forgets them at each bind.
    pub chosen: RefCell<Vec<u32>>,
    find_uniform: FindByName,
    find_function: FindByName,
    choose: UniformSubroutinesuiv,
}

impl Subroutines {
    /// Those of a stage of the bound `program`, as the driver chose them.
    pub fn of(context: &Context, program: glow::Program, stage: u32) -> Option<Self> {
        let (program, load, mut count) = (program.0.get(), |name| context.function(name), 0);
        // SAFETY: those are the functions' signatures, and each query writes one value.
        unsafe {
            let query = transmute::<*const c_void, GetProgramStageiv>(load("glGetProgramStageiv")?);
            let read = transmute::<*const c_void, GetUniformSubroutineuiv>(load("glGetUniformSubroutineuiv")?);
            query(program, stage, glow::ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS, &mut count);
            let mut chosen = vec![0; count as usize];
            (0..).zip(&mut chosen).for_each(|(location, index)| read(stage, location, index));
            Some(Self {
                program,
                stage,
                chosen: chosen.into(),
                find_uniform: transmute::<*const c_void, FindByName>(load("glGetSubroutineUniformLocation")?),
                find_function: transmute::<*const c_void, FindByName>(load("glGetSubroutineIndex")?),
                choose: transmute::<*const c_void, UniformSubroutinesuiv>(load("glUniformSubroutinesuiv")?),
            })
        }
    }

    /// The location of a uniform, and the indices of its `functions`.
    pub fn locate(&self, name: &str, functions: &[String]) -> Option<(usize, Vec<u32>)> {
        let find = |by: FindByName, name: &str| {
            let name = CString::new(name).ok()?;
            u32::try_from(unsafe { by(self.program, self.stage, name.as_ptr()) }).ok()
        };
        let indices = functions.iter().map(|function| find(self.find_function, function)).collect::<Option<_>>()?;
        Some((find(self.find_uniform, name)? as usize, indices))
    }

    pub fn upload(&self) {
        let chosen = self.chosen.borrow();
        unsafe { (self.choose)(self.stage, chosen.len() as i32, chosen.as_ptr()) };
    }
}
