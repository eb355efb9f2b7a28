//! Linked programs, and what they take.

use std::rc::Rc;

use anyhow::{Error, Result, anyhow, bail};
use glow::HasContext;

use super::loop_limit::{LOOP_LIMIT, TruncationCounter};
use super::object::Owned;
use super::types::{Numeric, type_name};
use super::uniforms::Uniforms;
use super::{Context, Feature};
use crate::glsl::{Shader, Stage, name_in_source, name_of_output};
use crate::plan::{self, Scalar};

pub struct Program {
    object: Owned<glow::Program>,
    pub uniforms: Uniforms,
    /// The vertex inputs that the compiler kept.
    pub inputs: Vec<InputSlot>,
    /// What a user's fragment shader writes: each output's attachment, and its kind of numbers.
    pub outputs: Vec<(usize, Scalar)>,
    /// The primitives that its geometry shader takes, as GLSL names them.
    pub geometry_input: Option<&'static str>,
    /// The size, in tokens, that its loops were unrolled to.
    pub unroll_budget: usize,
    counter: Option<TruncationCounter>,
}

pub struct InputSlot {
    pub name: String,
    pub type_name: &'static str,
    /// The elements of an array count as columns. Each column has a location of its own.
    pub numeric: Numeric,
    pub(super) location: u32,
}

impl Program {
    pub fn link(context: &Rc<Context>, source: &plan::Program, unroll_budget: usize) -> Result<Self> {
        let in_program = |error: Error| source.error(&error.to_string());
        require_features(context, source).map_err(in_program)?;
        let (gl, object, mut counter) = (&context.gl, Owned::new(context)?, None);
        for shader in &source.stages {
            let is_limited =
                matches!(shader.stage(), Stage::Fragment | Stage::Compute) && TruncationCounter::is_needed(context);
            let checked = if is_limited { shader.with_loop_limit_check(LOOP_LIMIT, unroll_budget)? } else { None };
            counter = checked.is_some().then(|| TruncationCounter::new(context)).transpose()?;
            let shader = checked.as_ref().unwrap_or(shader);
            compile_desktop(&object, shader)?;
        }
        link(&object).map_err(|cause| source.error(&cause))?;
        let name = object.name;
        unsafe { gl.use_program(Some(name)) };
        let uniforms = Uniforms::find(context, name, source).map_err(in_program)?;
        let inputs =
            if source.stage(Stage::Vertex).is_some() { inputs(&object).map_err(in_program)? } else { Vec::new() };
        let output = |(output, type_name): &(String, String)| {
            let index = usize::try_from(unsafe { gl.get_frag_data_location(name, &name_of_output(output, type_name)) });
            Some((index.ok()?, Scalar::of_type(type_name)))
        };
        let outputs = source.stage(Stage::Fragment).iter().flat_map(|it| &it.outputs).filter_map(output).collect();
        let geometry_input = source.stage(Stage::Geometry).map(|_| {
            match unsafe { gl.get_program_parameter_i32(name, glow::GEOMETRY_INPUT_TYPE) } as u32 {
                glow::POINTS => "points",
                glow::LINES => "lines",
                glow::LINES_ADJACENCY => "lines_adjacency",
                glow::TRIANGLES_ADJACENCY => "triangles_adjacency",
                _ => "triangles",
            }
        });
        Ok(Self { object, uniforms, inputs, outputs, geometry_input, unroll_budget, counter })
    }

    /// Has the driver's compiler of GLSL ES judge the stages that were written in that language.
    pub fn validate_es(context: &Rc<Context>, source: &plan::Program) -> Result<()> {
        let (object, stages): (_, Vec<_>) = (Owned::new(context)?, source.stages.iter().map(Shader::as_es).collect());
        let invalid = format!("{} is not valid GLSL ES; fix it, or give it a desktop `#version`", source.label);
        for shader in stages.iter().flatten() {
            match compile(&object, shader.stage(), shader.text())? {
                // A driver that lacks the version or an extension cannot judge it.
                Err(log) if log.contains("Supported versions") || log.contains("' unsupported in") => return Ok(()),
                Err(log) => bail!("{invalid}\nerror: {}", shader.explain(&log)),
                Ok(()) => {}
            }
        }
        // Only a whole program in one version would be linked anywhere else.
        let versions: Vec<_> = stages.iter().map(|stage| stage.as_ref()?.text().lines().next()).collect();
        if versions.len() > 1 && versions.iter().all(|version| version.is_some() && *version == versions[0]) {
            link(&object).map_err(|cause| anyhow!("{invalid}\nerror: {cause}"))?;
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
}

fn require_features(context: &Context, source: &plan::Program) -> Result<()> {
    let needs = [
        (source.stage(Stage::Compute).is_some(), Feature::Compute),
        (source.stage(Stage::TessEvaluation).is_some(), Feature::Tessellation),
        (source.declared_uniforms().any(|uniform| uniform.type_name == "buffer"), Feature::StorageBuffers),
        (source.declared_uniforms().any(|uniform| uniform.is_image()), Feature::Images),
    ];
    needs.into_iter().filter(|(is_needed, _)| *is_needed).try_for_each(|(_, feature)| context.require(feature))
}

/// Compiles a stage in its own version of GLSL, or in the driver's if that is earlier. Engines often name the latest.
fn compile_desktop(program: &Owned<glow::Program>, shader: &Shader) -> Result<()> {
    let (driver, text) = (program.context.driver(), shader.text());
    let number = |text: &str| text.replace('.', "").split_whitespace().find_map(|word| word.parse::<u32>().ok());
    let versions = text.lines().next().and_then(number).zip(number(&driver.glsl_version));
    let Some((asked, own)) = versions.filter(|(asked, own)| asked > own) else {
        return compile(program, shader.stage(), text)?.map_err(|log| shader.explain(&log));
    };
    compile(program, shader.stage(), &text.replacen(&asked.to_string(), &own.to_string(), 1))?.map_err(|log| {
        let remedy = format!("if {asked} is needed here, use a driver with a later OpenGL");
        anyhow!("{}\n{} has only GLSL {own}; {remedy}", shader.explain(&log), driver.renderer)
    })
}

/// Compiles a stage of `program`. The inner error is the compiler's log.
fn compile(program: &Owned<glow::Program>, stage: Stage, text: &str) -> Result<Result<(), String>> {
    let gl = program.gl();
    unsafe {
        let shader = gl.create_shader(shader_type(stage)).map_err(Error::msg)?;
        gl.attach_shader(program.name, shader);
        // While attached it is only marked, and goes with the program.
        gl.delete_shader(shader);
        gl.shader_source(shader, text);
        gl.compile_shader(shader);
        Ok(if gl.get_shader_compile_status(shader) { Ok(()) } else { Err(gl.get_shader_info_log(shader)) })
    }
}

pub(super) fn shader_type(stage: Stage) -> u32 {
    match stage {
        Stage::Vertex => glow::VERTEX_SHADER,
        Stage::TessControl => glow::TESS_CONTROL_SHADER,
        Stage::TessEvaluation => glow::TESS_EVALUATION_SHADER,
        Stage::Geometry => glow::GEOMETRY_SHADER,
        Stage::Fragment => glow::FRAGMENT_SHADER,
        Stage::Compute => glow::COMPUTE_SHADER,
    }
}

fn link(program: &Owned<glow::Program>) -> Result<(), String> {
    let (gl, name) = (program.gl(), program.name);
    unsafe { gl.link_program(name) };
    if unsafe { gl.get_program_link_status(name) } {
        return Ok(());
    }
    let log = unsafe { gl.get_program_info_log(name) };
    Err(format!("its shaders do not link: {}", log.trim().replace("error: ", "").replace("rtt_main", "main")))
}

fn inputs(program: &Owned<glow::Program>) -> Result<Vec<InputSlot>> {
    let (gl, program) = (program.gl(), program.name);
    let mut inputs = Vec::new();
    for index in 0..unsafe { gl.get_active_attributes(program) } {
        let Some(input) = (unsafe { gl.get_active_attribute(program, index) }) else { continue };
        let Some(location) = (unsafe { gl.get_attrib_location(program, &input.name) }) else { continue };
        let name = name_in_source(input.name.trim_end_matches("[0]"));
        let Some((type_name, numeric)) = type_name(input.atype).and_then(|it| Some((it, Numeric::named(it)?))) else {
            bail!("the attribute `{name}` has a type that cannot be set; use 32-bit numbers");
        };
        let numeric = Numeric { columns: numeric.columns * input.size as usize, ..numeric };
        inputs.push(InputSlot { name, type_name, numeric, location });
    }
    Ok(inputs)
}
