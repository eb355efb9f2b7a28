//! A scene's programs: the built-in one, and users' own.

use std::collections::BTreeMap;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Lowering;
use super::syntax::{Attributes, Files, Uniforms};
use crate::diagnostic::{Place, suggest};
use crate::glsl::{Code, CompilerFlags, Defines, Shader, Stage, embedded, has_any_word, parse_define, read_source};
use crate::input::either::{OrFlag, OrText};
use crate::input::shader::{ToyVariant, stage_of};
use crate::plan::{Builder, Program, ProgramId};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "its tables are checked here, and read from their places")]
pub struct ShaderSpec {
    /// Files whose extensions give their stages, or one file that holds its stages behind macros.
    file: Option<Files>,
    /// The vertex shader's file. Without one, a built-in shader places the mesh.
    vertex: Option<String>,
    tess_control: Option<String>,
    tess_evaluation: Option<String>,
    geometry: Option<String>,
    /// The fragment shader's file. It has a `main` or a `mainImage`.
    fragment: Option<String>,
    compute: Option<String>,
    /// Macros for this shader.
    #[serde(default)]
    defines: BTreeMap<String, DefineSpec>,
    /// The shader's own attribute names, and the vertex data that each takes.
    #[serde(default)]
    pub attributes: Attributes,
    /// Uniforms for every use of this shader.
    #[serde(default)]
    pub uniforms: Uniforms,
}

/// A macro's text or number. `true` is 1, and `false` leaves it undefined.
pub type DefineSpec = OrText<OrFlag<f64>, String>;

/// What tells two programs of a scene apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProgramKey<'a> {
    Plain {
        textured: bool,
        lit: bool,
    },
    /// `shader` is a name under `[shaders]`, or files.
    Custom {
        shader: &'a [String],
        full_screen: bool,
        toy: ToyVariant,
    },
}

/// Draws `u_color`, times `u_texture` if `textured`, under `u_light` if `lit`.
pub fn plain_program(textured: bool, lit: bool) -> Program {
    let defines = Defines::default().flag("TEXTURED", textured).flag("LIT", lit);
    let fragment = Shader::built_in(Stage::Fragment, defines, embedded!("scene/plain.frag"));
    Program::new("the built-in shader", mesh_vertex_shader(), fragment)
}

fn mesh_vertex_shader() -> Shader {
    Shader::built_in(Stage::Vertex, Defines::default(), embedded!("scene/mesh.vert"))
}

/// The name and the default in a line such as `#pragma parameter GAIN "Gain" 1.0 0.0 2.0`.
fn parameter(line: &str) -> Option<(String, f64)> {
    let rest = line.trim_start().strip_prefix("#pragma")?.trim_start().strip_prefix("parameter")?;
    let (name, rest) = rest.split_once('"')?;
    let default = rest.split_once('"')?.1.split_whitespace().next()?;
    Some((name.trim().to_owned(), default.trim_end_matches('f').parse().ok()?))
}

/// A stage's file, and where the scene names it.
type StageFile<'a> = (Stage, &'a str, Place<'a>);

impl<'a> Lowering<'a> {
    /// `at` is where the scene asks for it.
    pub(super) fn program(&mut self, key: ProgramKey<'a>, at: Place<'a>) -> Result<ProgramId> {
        if let Some(&id) = self.programs.get(&key) {
            return Ok(id);
        }
        let program = match &key {
            &ProgramKey::Plain { textured, lit } => plain_program(textured, lit),
            ProgramKey::Custom { shader, full_screen, toy } => self.custom_program(shader, *full_screen, toy, at)?,
        };
        let id = self.builder.add_program(program);
        self.programs.insert(key, id);
        Ok(id)
    }

    /// The entry under `[shaders]` that `shader` names, if it names one, and its place.
    pub(super) fn named_shader(&self, shader: &[String]) -> Option<(&'a ShaderSpec, Place<'a>)> {
        let [name] = shader else { return None };
        Some((self.scene.shaders.get(name)?, self.root.key("shaders").key(name)))
    }

    fn custom_program(
        &self,
        shader: &'a [String],
        full_screen: bool,
        toy: &ToyVariant,
        at: Place<'a>,
    ) -> Result<Program> {
        let named = self.named_shader(shader);
        if let ([name], None) = (shader, named) {
            let known = self.scene.shaders.keys().map(String::as_str);
            at.require(name.contains('.'), format!("undefined shader `{name}`; {}", suggest(name, known)))?;
        }
        let (files, at) = match named {
            Some((spec, at)) => (self.files_of(spec, at)?, at),
            None => (self.by_extension(shader, at)?, at),
        };
        let has = |stage| files.iter().filter(|file| file.0 == stage).count();
        if let Some((stage, _, at)) = files.iter().rfind(|file| has(file.0) > 1) {
            return Err(at.error(format!("it has two {} shaders; leave one out", stage.name())));
        }
        at.require(!files.is_empty(), "give the shader a `fragment` file, or those of other stages")?;
        at.require(
            has(Stage::Compute) == 0 || files.len() == 1,
            "a compute shader runs alone; leave the other stages out",
        )?;
        at.require(has(Stage::TessControl) <= has(Stage::TessEvaluation), "it needs a `tess_evaluation` shader too")?;
        let flags = self.compiler_flags(named.map(|(_, at)| at))?;
        let mut parameters = Vec::new();
        let read = |&(stage, file, at): &StageFile| {
            let is_shared = files.iter().any(|other| other.1 == file && other.0 != stage);
            let mut macros = Vec::new();
            if is_shared {
                let source = at.blame(read_source(&self.path_of(file), self.assets))?;
                parameters.extend(source.text.lines().filter_map(parameter));
                macros.extend(stage.macros());
                // RetroArch always defines it, so many shaders compile in no other way.
                macros.extend((!parameters.is_empty()).then(|| "PARAMETER_UNIFORM".to_owned()));
            }
            let defines =
                macros.into_iter().map(|name| (name, "1".to_owned())).chain(flags.defines.iter().cloned()).collect();
            self.read_shader((stage, file, at), &CompilerFlags { defines, ..flags.clone() }, toy)
        };
        let mut stages = files.iter().map(read).collect::<Result<Vec<_>>>()?;
        if has(Stage::Vertex) + has(Stage::Compute) == 0 {
            stages.push(if full_screen { Builder::full_screen_vertex_shader() } else { mesh_vertex_shader() });
        }
        Ok(Program {
            origin: Some(at.location()),
            reports_unset: true,
            parameters,
            validates_es: self.options.validates_es,
            ..Program::of_stages(format!("the shader `{}`", shader.join("`, `")), stages)
        })
    }

    fn files_of(&self, spec: &'a ShaderSpec, at: Place<'a>) -> Result<Vec<StageFile<'a>>> {
        let keys = [
            (Stage::Vertex, &spec.vertex),
            (Stage::TessControl, &spec.tess_control),
            (Stage::TessEvaluation, &spec.tess_evaluation),
            (Stage::Geometry, &spec.geometry),
            (Stage::Fragment, &spec.fragment),
            (Stage::Compute, &spec.compute),
        ];
        let mut files = self.by_extension(spec.file.as_ref().map_or(&[], Files::as_slice), at.key("file"))?;
        files
            .extend(keys.into_iter().filter_map(|(stage, file)| Some((stage, file.as_deref()?, at.key(stage.name())))));
        Ok(files)
    }

    /// A file that tests for both the vertex and the fragment stage gives all those that it tests for.
    fn by_extension(&self, files: &'a [String], at: Place<'a>) -> Result<Vec<StageFile<'a>>> {
        let mut found = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let (at, path) = (at.item(index), self.path_of(file));
            let mut stages = Stage::tested_in(&at.blame(read_source(&path, self.assets))?);
            if files.len() > 1 || !stages.contains(&Stage::Vertex) || !stages.contains(&Stage::Fragment) {
                stages = vec![stage_of(&path).unwrap_or(Stage::Fragment)];
            }
            found.extend(stages.into_iter().map(|stage| (stage, file.as_str(), at)));
        }
        Ok(found)
    }

    /// Those of the scene, of the `shader` under `[shaders]` and of the options, which win in that order.
    fn compiler_flags(&self, shader: Option<Place>) -> Result<CompilerFlags> {
        let mut flags = self.options.compiler.clone();
        let mut own = BTreeMap::new();
        for (name, at) in
            [self.root].into_iter().chain(shader).flat_map(|at| at.get("defines")).flat_map(Place::entries)
        {
            let value = match at.read()? {
                toml::Value::Boolean(false) => None,
                toml::Value::Boolean(true) => Some("1".to_owned()),
                toml::Value::String(text) => Some(text),
                number => Some(number.to_string()),
            };
            own.insert(name, value.map(|value| at.blame(parse_define(&format!("{name}={value}")))).transpose()?);
        }
        flags.defines.splice(0..0, own.into_values().flatten());
        flags.include_folders.extend(self.scene.include.iter().flat_map(Files::as_slice).map(|it| self.path_of(it)));
        Ok(flags)
    }

    fn read_shader(&self, (stage, file, at): StageFile, flags: &CompilerFlags, toy: &ToyVariant) -> Result<Shader> {
        let path = self.path_of(file);
        let source = at.blame(read_source(&path, self.assets))?;
        let mut code = Code::of_file(&source, &path, flags, self.assets)?;
        let has_main_image = code.defines_function("mainImage") || has_any_word(&source, &["mainImage"]);
        if stage == Stage::Fragment && has_main_image && !code.defines_function("main") {
            code = toy.code(&source, &path, flags, self.assets)?;
        }
        at.require(code.defines_function("main"), format!("{file} has no `void main()`; add one"))?;
        Shader::from_user(stage, code)
    }
}
