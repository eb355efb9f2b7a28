//! A scene's programs: the built-in one, and users' own.

use anyhow::Result;

use super::Lowering;
use crate::diagnostic::{Place, suggest};
use crate::glsl::{Code, Defines, Shader, Stage, embedded, read_source};
use crate::plan::{Builder, Program, ProgramId};

/// What tells two programs of a scene apart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProgramKey<'a> {
    Plain {
        textured: bool,
        lit: bool,
    },
    /// `shader` is a name under `[shaders]`, or a file.
    Custom {
        shader: &'a str,
        full_screen: bool,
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

impl<'a> Lowering<'a> {
    /// `at` is where the scene asks for it.
    pub(super) fn program(&mut self, key: ProgramKey<'a>, at: Place) -> Result<ProgramId> {
        if let Some(&id) = self.programs.get(&key) {
            return Ok(id);
        }
        let program = match key {
            ProgramKey::Plain { textured, lit } => plain_program(textured, lit),
            ProgramKey::Custom { shader, full_screen } => self.custom_program(shader, full_screen, at)?,
        };
        let id = self.builder.add_program(program);
        self.programs.insert(key, id);
        Ok(id)
    }

    fn custom_program(&self, name: &str, full_screen: bool, at: Place) -> Result<Program> {
        let label = format!("the shader `{name}`");
        let usual_vertex = if full_screen { Builder::full_screen_vertex_shader() } else { mesh_vertex_shader() };
        let Some(spec) = self.scene.shaders.get(name) else {
            let known = self.scene.shaders.keys().map(String::as_str);
            at.require(name.contains('.'), format!("undefined shader `{name}`; {}", suggest(name, known)))?;
            let fragment = self.read_shader(Stage::Fragment, name, at)?;
            return Ok(Program { origin: Some(at.location()), ..Program::new(label, usual_vertex, fragment) });
        };
        let at = self.root.key("shaders").key(name);
        let vertex = spec.vertex.as_ref().map(|file| self.read_shader(Stage::Vertex, file, at.key("vertex")));
        let fragment = self.read_shader(Stage::Fragment, &spec.fragment, at.key("fragment"))?;
        let mut program = Program::new(label, vertex.unwrap_or(Ok(usual_vertex))?, fragment);
        for (attribute, &data) in &spec.attributes {
            let nearest = || suggest(attribute, program.vertex.user_identifiers().iter().map(String::as_str));
            if !program.vertex.mentions(attribute) {
                let message = format!("the vertex shader has no attribute `{attribute}`; {}", nearest());
                return Err(at.key("attributes").key(attribute).error(message));
            }
            program.attributes.push((attribute.clone(), data));
        }
        Ok(Program { origin: Some(at.location()), ..program })
    }

    fn read_shader(&self, stage: Stage, file: &str, at: Place) -> Result<Shader> {
        let path = self.path_of(file);
        let code =
            Code::of_file(&at.blame(read_source(&path, self.assets))?, &path, &self.options.compiler, self.assets)?;
        at.require(code.defines_function("main"), format!("{file} has no `void main()`; add one"))?;
        Shader::from_user(stage, code)
    }
}
