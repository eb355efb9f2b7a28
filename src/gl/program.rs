//! Linked programs, and what they take.

use std::rc::Rc;

use anyhow::{Error, Result, bail};
use glow::HasContext;

use super::Context;
use super::loop_limit::{LOOP_LIMIT, TruncationCounter};
use super::object::Owned;
use crate::glsl::{Shader, TRUNCATION_COUNTER, name_in_source};
use crate::plan;

pub struct Program {
    object: Owned<glow::Program>,
    /// The uniforms that the compiler kept, under the user's names.
    pub uniforms: Vec<UniformSlot>,
    /// The vertex inputs that it kept, with their locations.
    pub inputs: Vec<(String, u32)>,
    /// The size, in tokens, that its loops were unrolled to.
    pub unroll_budget: usize,
    counter: Option<TruncationCounter>,
}

pub struct UniformSlot {
    pub name: String,
    /// Its type as GLSL spells it.
    pub type_name: &'static str,
    pub kind: UniformKind,
    /// What it holds until it is set: its initialiser, or zeros.
    pub initial: Vec<f64>,
    gl_type: u32,
    location: glow::UniformLocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformKind {
    /// `components` numbers, or any multiple of that for an array.
    Numbers {
        components: usize,
        whole: bool,
        array: bool,
    },
    Sampler {
        unit: u32,
        cube: bool,
        shadow: bool,
    },
}

/// Each type that a uniform can have: GL's name, GLSL's, and its components. Samplers have none.
const TYPES: &[(u32, &str, usize)] = &[
    (glow::FLOAT, "float", 1),
    (glow::FLOAT_VEC2, "vec2", 2),
    (glow::FLOAT_VEC3, "vec3", 3),
    (glow::FLOAT_VEC4, "vec4", 4),
    (glow::FLOAT_MAT2, "mat2", 4),
    (glow::FLOAT_MAT3, "mat3", 9),
    (glow::FLOAT_MAT4, "mat4", 16),
    (glow::INT, "int", 1),
    (glow::INT_VEC2, "ivec2", 2),
    (glow::INT_VEC3, "ivec3", 3),
    (glow::INT_VEC4, "ivec4", 4),
    (glow::UNSIGNED_INT, "uint", 1),
    (glow::UNSIGNED_INT_VEC2, "uvec2", 2),
    (glow::UNSIGNED_INT_VEC3, "uvec3", 3),
    (glow::UNSIGNED_INT_VEC4, "uvec4", 4),
    (glow::BOOL, "bool", 1),
    (glow::BOOL_VEC2, "bvec2", 2),
    (glow::BOOL_VEC3, "bvec3", 3),
    (glow::BOOL_VEC4, "bvec4", 4),
    (glow::SAMPLER_2D, "sampler2D", 0),
    (glow::SAMPLER_2D_SHADOW, "sampler2DShadow", 0),
    (glow::SAMPLER_CUBE, "samplerCube", 0),
];

impl Program {
    pub fn link(context: &Rc<Context>, source: &plan::Program, unroll_budget: usize) -> Result<Self> {
        let checked = if TruncationCounter::is_needed(context) {
            source.fragment.with_loop_limit_check(LOOP_LIMIT, unroll_budget)?
        } else {
            None
        };
        let counter = checked.is_some().then(|| TruncationCounter::new(context)).transpose()?;
        let mut program =
            Self { object: Owned::new(context)?, uniforms: Vec::new(), inputs: Vec::new(), unroll_budget, counter };
        let (gl, name) = (&context.gl, program.object.name);
        program.compile(glow::VERTEX_SHADER, &source.vertex)?;
        program.compile(glow::FRAGMENT_SHADER, checked.as_ref().unwrap_or(&source.fragment))?;
        let linked = unsafe {
            gl.link_program(name);
            gl.get_program_link_status(name)
        };
        if !linked {
            let log = unsafe { gl.get_program_info_log(name) };
            let cause = log.trim().replace("error: ", "").replace("rtt_main", "main");
            return Err(source.error(&format!("its shaders do not link: {cause}")));
        }
        program.bind();
        program.find_uniforms().map_err(|error| source.error(&error.to_string()))?;
        program.inputs = unsafe {
            let active = (0..gl.get_active_attributes(name)).filter_map(|index| gl.get_active_attribute(name, index));
            let locate = |input: &str| Some((name_in_source(input), gl.get_attrib_location(name, input)?));
            active.filter(|input| !input.name.starts_with("gl_")).filter_map(|input| locate(&input.name)).collect()
        };
        Ok(program)
    }

    fn compile(&self, stage: u32, source: &Shader) -> Result<()> {
        let gl = self.object.gl();
        unsafe {
            let shader = gl.create_shader(stage).map_err(Error::msg)?;
            gl.attach_shader(self.object.name, shader);
            // While attached it is only marked, and goes with the program.
            gl.delete_shader(shader);
            gl.shader_source(shader, source.text());
            gl.compile_shader(shader);
            if !gl.get_shader_compile_status(shader) {
                return Err(source.explain(&gl.get_shader_info_log(shader)));
            }
        }
        Ok(())
    }

    fn find_uniforms(&mut self) -> Result<()> {
        let (gl, program) = (&self.object.context.gl, self.object.name);
        let locate = |name: &str| unsafe { gl.get_uniform_location(program, name) };
        let mut units = 0..;
        for index in 0..unsafe { gl.get_active_uniforms(program) } {
            let active = unsafe { gl.get_active_uniform(program, index) };
            let Some(active) =
                active.filter(|active| active.name != TRUNCATION_COUNTER && !active.name.starts_with("gl_"))
            else {
                continue;
            };
            let name = active.name.strip_suffix("[0]").unwrap_or(&active.name);
            let Some(&(gl_type, type_name, components)) = TYPES.iter().find(|known| known.0 == active.utype) else {
                bail!(
                    "the uniform `{name}` has a type that cannot be set; use numbers, square matrices or 2D samplers"
                );
            };
            let array = name != active.name;
            let elements = (0..active.size).map(|at| if array { format!("{name}[{at}]") } else { name.to_owned() });
            let mut add = |name: &str, location, kind, initial| {
                let name = name_in_source(name);
                self.uniforms.push(UniformSlot { name, type_name, kind, initial, gl_type, location });
            };
            if components == 0 {
                for (element, unit) in elements.zip(&mut units) {
                    let Some(location) = locate(&element) else { continue };
                    unsafe { gl.uniform_1_i32(Some(&location), unit as i32) };
                    let (cube, shadow) = (gl_type == glow::SAMPLER_CUBE, gl_type == glow::SAMPLER_2D_SHADOW);
                    add(&element, location, UniformKind::Sampler { unit, cube, shadow }, Vec::new());
                }
                continue;
            }
            let Some(location) = locate(name) else {
                bail!("`{name}` is in a uniform block, which cannot be set; make it a plain uniform");
            };
            let initial = elements.filter_map(|element| locate(&element)).flat_map(|location| {
                let mut numbers = [0.0; 16];
                // SAFETY: no type in `TYPES` has more than 16 components.
                unsafe { gl.get_uniform_f32(program, &location, &mut numbers) };
                numbers.into_iter().take(components).map(f64::from)
            });
            let whole = !type_name.starts_with(['f', 'v', 'm']);
            add(name, location, UniformKind::Numbers { components, whole, array }, initial.collect());
        }
        Ok(())
    }

    pub fn bind(&self) {
        unsafe { self.object.gl().use_program(Some(self.object.name)) };
        self.counter.iter().for_each(TruncationCounter::bind);
    }

    /// Whether the driver has cut its loops short since the last call.
    pub fn take_truncation(&self) -> bool {
        self.counter.as_ref().is_some_and(TruncationCounter::take)
    }

    /// Sets one of the bound program's numeric uniforms.
    pub fn set(&self, slot: &UniformSlot, numbers: &[f64]) {
        let (gl, at) = (self.object.gl(), Some(&slot.location));
        let floats = || numbers.iter().map(|&number| number as f32).collect::<Vec<_>>();
        let signed = || numbers.iter().map(|&number| number as i32).collect::<Vec<_>>();
        let unsigned = || numbers.iter().map(|&number| number as u32).collect::<Vec<_>>();
        // SAFETY: glow takes each count from the slice's length.
        unsafe {
            match slot.gl_type {
                glow::FLOAT => gl.uniform_1_f32_slice(at, &floats()),
                glow::FLOAT_VEC2 => gl.uniform_2_f32_slice(at, &floats()),
                glow::FLOAT_VEC3 => gl.uniform_3_f32_slice(at, &floats()),
                glow::FLOAT_VEC4 if numbers.len() == 3 => gl.uniform_4_f32_slice(at, &[floats(), vec![1.0]].concat()),
                glow::FLOAT_VEC4 => gl.uniform_4_f32_slice(at, &floats()),
                glow::FLOAT_MAT2 => gl.uniform_matrix_2_f32_slice(at, false, &floats()),
                glow::FLOAT_MAT3 => gl.uniform_matrix_3_f32_slice(at, false, &floats()),
                glow::FLOAT_MAT4 => gl.uniform_matrix_4_f32_slice(at, false, &floats()),
                glow::UNSIGNED_INT => gl.uniform_1_u32_slice(at, &unsigned()),
                glow::UNSIGNED_INT_VEC2 => gl.uniform_2_u32_slice(at, &unsigned()),
                glow::UNSIGNED_INT_VEC3 => gl.uniform_3_u32_slice(at, &unsigned()),
                glow::UNSIGNED_INT_VEC4 => gl.uniform_4_u32_slice(at, &unsigned()),
                glow::INT_VEC2 | glow::BOOL_VEC2 => gl.uniform_2_i32_slice(at, &signed()),
                glow::INT_VEC3 | glow::BOOL_VEC3 => gl.uniform_3_i32_slice(at, &signed()),
                glow::INT_VEC4 | glow::BOOL_VEC4 => gl.uniform_4_i32_slice(at, &signed()),
                _ => gl.uniform_1_i32_slice(at, &signed()),
            }
        }
    }
}
