//! Finds a linked program's uniforms, and sets them.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::{Result, bail};
use bytemuck::cast_slice;
use glow::HasContext;

use super::program::shader_type;
use super::subroutines::Subroutines;
use super::types::{Numeric, type_name};
use super::{Buffer, Context};
use crate::glsl::{TRUNCATION_COUNTER, name_in_source};
use crate::plan::{self, Scalar};

/// A uniform that the compiler kept. An array of numbers is one slot, and anything else has one for each element.
pub struct UniformSlot {
    /// As the user spells it, without its block.
    pub name: String,
    /// The uniform block that it is a member of.
    pub block: Option<String>,
    /// Its type as GLSL spells it.
    pub type_name: &'static str,
    pub kind: UniformKind,
    /// What it holds until it is set: its initialiser, or zeros.
    pub initial: Vec<f64>,
    home: Option<Home>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniformKind {
    Numbers { numeric: Numeric, array: bool },
    Sampler { unit: u32 },
    Image { unit: u32 },
    StorageBlock { binding: u32, min_bytes: usize },
}

/// Where numbers go.
enum Home {
    Location(glow::UniformLocation),
    /// `stage` is a place in `Uniforms::subroutines`, and the slot's number picks one of `functions`.
    Subroutine {
        stage: usize,
        location: usize,
        functions: Vec<u32>,
    },
    /// The offset and the strides are in words.
    Block {
        index: usize,
        offset: usize,
        element_stride: usize,
        column_stride: usize,
        row_stride: usize,
    },
}

pub struct Uniforms {
    context: Rc<Context>,
    pub slots: Vec<UniformSlot>,
    /// Each uniform block's buffer and its words, in the order of their bindings.
    blocks: Vec<(Buffer, RefCell<Vec<u32>>)>,
    subroutines: Vec<Subroutines>,
}

impl Uniforms {
    /// Gives each sampler, image and block of the bound `program` a binding of its own.
    pub(super) fn find(context: &Rc<Context>, program: glow::Program, source: &plan::Program) -> Result<Self> {
        if let Some(block) = source.reflections().flat_map(|stage| &stage.blocks).find(|it| it.is_array && it.is_used) {
            bail!("`{}` is an array of blocks, which cannot be set; use one block that holds an array", block.name);
        }
        let mut all = Self { context: context.clone(), slots: Vec::new(), blocks: Vec::new(), subroutines: Vec::new() };
        let blocks = all.add_blocks(program)?;
        let gl = &context.gl;
        let locate = |name: &str| unsafe { gl.get_uniform_location(program, name) };
        let (mut sampler_units, mut image_units) = (0.., 0..);
        for index in 0..unsafe { gl.get_active_uniforms(program) } {
            let active = unsafe { gl.get_active_uniform(program, index) };
            let Some(active) = active.filter(|it| it.name != TRUNCATION_COUNTER && !it.name.starts_with("gl_")) else {
                continue;
            };
            let name = active.name.strip_suffix("[0]").unwrap_or(&active.name);
            let Some(type_name) = type_name(active.utype) else {
                bail!(
                    "the uniform `{name}` has a type that cannot be set; use 32-bit numbers, or samplers and images \
                     of the types 2D, 2DArray, 3D and Cube"
                );
            };
            let array = name != active.name;
            let elements = (0..active.size).map(|at| if array { format!("{name}[{at}]") } else { name.to_owned() });
            let Some(numeric) = Numeric::named(type_name) else {
                for (element, location) in elements.filter_map(|element| locate(&element).map(|at| (element, at))) {
                    let is_image = type_name.contains("image");
                    let unit = if is_image { image_units.next() } else { sampler_units.next() }.unwrap_or_default();
                    unsafe { gl.uniform_1_i32(Some(&location), unit as i32) };
                    let kind = if is_image { UniformKind::Image { unit } } else { UniformKind::Sampler { unit } };
                    all.slots.push(UniformSlot::new(&element, type_name, kind));
                }
                continue;
            };
            let (kind, components) = (UniformKind::Numbers { numeric, array }, numeric.components());
            let property = |name| unsafe { gl.get_active_uniforms_parameter(program, &[index], name)[0] };
            all.slots.push(match usize::try_from(property(glow::UNIFORM_BLOCK_INDEX)) {
                Ok(index) => {
                    let [offset, element_stride, matrix_stride] =
                        [glow::UNIFORM_OFFSET, glow::UNIFORM_ARRAY_STRIDE, glow::UNIFORM_MATRIX_STRIDE]
                            .map(|name| property(name) as usize / 4);
                    let is_row_major = numeric.columns > 1 && property(glow::UNIFORM_IS_ROW_MAJOR) != 0;
                    let (column_stride, row_stride) =
                        if is_row_major { (1, matrix_stride) } else { (matrix_stride, 1) };
                    let member = name.strip_prefix(&format!("{}.", blocks[index])).unwrap_or(name);
                    UniformSlot {
                        block: Some(blocks[index].clone()),
                        initial: vec![0.0; components * active.size as usize],
                        home: Some(Home::Block { index, offset, element_stride, column_stride, row_stride }),
                        ..UniformSlot::new(member, type_name, kind)
                    }
                }
                Err(_) => {
                    let initial = elements.filter_map(|element| locate(&element)).flat_map(|location| {
                        let mut numbers = [0.0; 16];
                        // SAFETY: no type that has a name has more than 16 components.
                        unsafe { gl.get_uniform_f32(program, &location, &mut numbers) };
                        numbers.into_iter().take(components).map(f64::from)
                    });
                    let (initial, home) = (initial.collect(), locate(name).map(Home::Location));
                    UniformSlot { initial, home, ..UniformSlot::new(name, type_name, kind) }
                }
            });
        }
        all.add_storage_blocks(program, source);
        all.add_subroutines(program, source);
        Ok(all)
    }

    fn add_subroutines(&mut self, program: glow::Program, source: &plan::Program) {
        let kind =
            UniformKind::Numbers { numeric: Numeric { scalar: Scalar::Uint, columns: 1, rows: 1 }, array: false };
        for shader in source.stages.iter().filter(|shader| !shader.reflection().subroutines.is_empty()) {
            let Some(found) = Subroutines::of(&self.context, program, shader_type(shader.stage())) else { continue };
            for (name, functions) in &shader.reflection().subroutines {
                let Some((location, functions)) = found.locate(name, functions) else { continue };
                let usual = functions.iter().position(|index| found.chosen.borrow().get(location) == Some(index));
                let home = Some(Home::Subroutine { stage: self.subroutines.len(), location, functions });
                let initial = vec![usual.unwrap_or(0) as f64];
                self.slots.push(UniformSlot { initial, home, ..UniformSlot::new(name, "subroutine", kind) });
            }
            self.subroutines.push(found);
        }
    }

    /// Returns their names.
    fn add_blocks(&mut self, program: glow::Program) -> Result<Vec<String>> {
        let (context, gl) = (&self.context, &self.context.gl);
        let count = unsafe { gl.get_program_parameter_i32(program, glow::ACTIVE_UNIFORM_BLOCKS) };
        let add = |index| unsafe {
            let name = gl.get_active_uniform_block_name(program, index);
            let bytes = gl.get_active_uniform_block_parameter_i32(program, index, glow::UNIFORM_BLOCK_DATA_SIZE);
            gl.uniform_block_binding(program, index, index);
            self.blocks.push((Buffer::new(context, &[])?, vec![0; (bytes as usize).div_ceil(4)].into()));
            Ok(name)
        };
        (0..count as u32).map(add).collect()
    }

    fn add_storage_blocks(&mut self, program: glow::Program, source: &plan::Program) {
        let (gl, mut binding) = (&self.context.gl, 0);
        let declared = source.reflections().flat_map(|stage| &stage.blocks);
        for name in declared.filter(|block| block.is_storage && block.is_used).map(|block| &block.name) {
            let index = unsafe { gl.get_shader_storage_block_index(program, name) };
            if let Some(index) = index.filter(|_| self.slots.iter().all(|slot| slot.name != *name)) {
                unsafe { gl.shader_storage_block_binding(program, index, binding) };
                let min_bytes = self.context.storage_block_size(program, index);
                self.slots.push(UniformSlot::new(name, "buffer", UniformKind::StorageBlock { binding, min_bytes }));
                binding += 1;
            }
        }
    }

    /// Sets all the numbers of one of the bound program's slots. Blocks and subroutines wait for `upload`.
    pub fn set(&self, slot: &UniformSlot, numbers: &[f64]) {
        let UniformKind::Numbers { numeric: Numeric { scalar, columns, rows }, .. } = slot.kind else { return };
        let words = numbers.iter().take(slot.initial.len()).map(|&number| scalar.bits(number));
        match &slot.home {
            Some(Home::Location(at)) => self.set_at(Some(at), (scalar, columns, rows), &words.collect::<Vec<_>>()),
            &Some(Home::Block { index, offset, element_stride, column_stride, row_stride }) => {
                let mut block = self.blocks[index].1.borrow_mut();
                for (at, word) in words.enumerate() {
                    let (element, column, row) = (at / rows / columns, at / rows % columns, at % rows);
                    block[offset + element * element_stride + column * column_stride + row * row_stride] = word;
                }
            }
            Some(Home::Subroutine { stage, location, functions }) => {
                for &index in words.filter_map(|place| functions.get(place as usize)) {
                    self.subroutines[*stage].chosen.borrow_mut()[*location] = index;
                }
            }
            None => {}
        }
    }

    fn set_at(&self, at: Option<&glow::UniformLocation>, shape: (Scalar, usize, usize), words: &[u32]) {
        let (gl, floats, signed) = (&self.context.gl, cast_slice(words), cast_slice(words));
        // SAFETY: glow takes each count from the slice's length.
        unsafe {
            match shape {
                (Scalar::Float, 1, 1) => gl.uniform_1_f32_slice(at, floats),
                (Scalar::Float, 1, 2) => gl.uniform_2_f32_slice(at, floats),
                (Scalar::Float, 1, 3) => gl.uniform_3_f32_slice(at, floats),
                (Scalar::Float, 1, _) => gl.uniform_4_f32_slice(at, floats),
                (Scalar::Int, 1, 1) => gl.uniform_1_i32_slice(at, signed),
                (Scalar::Int, 1, 2) => gl.uniform_2_i32_slice(at, signed),
                (Scalar::Int, 1, 3) => gl.uniform_3_i32_slice(at, signed),
                (Scalar::Int, 1, _) => gl.uniform_4_i32_slice(at, signed),
                (Scalar::Uint, 1, 1) => gl.uniform_1_u32_slice(at, words),
                (Scalar::Uint, 1, 2) => gl.uniform_2_u32_slice(at, words),
                (Scalar::Uint, 1, 3) => gl.uniform_3_u32_slice(at, words),
                (Scalar::Uint, 1, _) => gl.uniform_4_u32_slice(at, words),
                (_, 2, 2) => gl.uniform_matrix_2_f32_slice(at, false, floats),
                (_, 2, 3) => gl.uniform_matrix_2x3_f32_slice(at, false, floats),
                (_, 2, 4) => gl.uniform_matrix_2x4_f32_slice(at, false, floats),
                (_, 3, 2) => gl.uniform_matrix_3x2_f32_slice(at, false, floats),
                (_, 3, 3) => gl.uniform_matrix_3_f32_slice(at, false, floats),
                (_, 3, 4) => gl.uniform_matrix_3x4_f32_slice(at, false, floats),
                (_, 4, 2) => gl.uniform_matrix_4x2_f32_slice(at, false, floats),
                (_, 4, 3) => gl.uniform_matrix_4x3_f32_slice(at, false, floats),
                _ => gl.uniform_matrix_4_f32_slice(at, false, floats),
            }
        }
    }

    pub fn upload(&self) {
        self.subroutines.iter().for_each(Subroutines::upload);
        for (binding, (buffer, words)) in (0..).zip(&self.blocks) {
            buffer.fill(cast_slice(&words.borrow()));
            unsafe { self.context.gl.bind_buffer_base(glow::UNIFORM_BUFFER, binding, Some(buffer.0.name)) };
        }
    }
}

impl UniformSlot {
    fn new(name: &str, type_name: &'static str, kind: UniformKind) -> Self {
        Self { name: name_in_source(name), block: None, type_name, kind, initial: Vec::new(), home: None }
    }
}
