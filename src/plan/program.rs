//! The shaders that a draw runs.

use anyhow::Result;

use crate::diagnostic::{Location, error_at};
use crate::glsl::{DeclaredUniform, Reflection, Shader, Stage};

#[derive(Clone, Debug)]
pub struct Program {
    pub label: String,
    /// In the order in which they run.
    pub stages: Vec<Shader>,
    /// Whether a uniform that it reads and that has no value is reported.
    pub reports_unset: bool,
    /// The values that its files give uniforms by libretro's `#pragma parameter`.
    pub parameters: Vec<(String, f64)>,
    /// Whether its stages in GLSL ES must be valid in that language.
    pub validates_es: bool,
    pub origin: Option<Location>,
}

impl Program {
    pub fn new(label: impl Into<String>, vertex: Shader, fragment: Shader) -> Self {
        Self::of_stages(label, vec![vertex, fragment])
    }

    pub fn of_stages(label: impl Into<String>, mut stages: Vec<Shader>) -> Self {
        stages.sort_by_key(Shader::stage);
        Self {
            label: label.into(),
            stages,
            reports_unset: false,
            parameters: Vec::new(),
            validates_es: false,
            origin: None,
        }
    }

    /// An error about this program, at the place that asked for it.
    pub fn error(&self, message: &str) -> anyhow::Error {
        error_at(self.origin.as_ref(), format!("{}: {message}", self.label))
    }

    /// What a user wrote in a stage, if it has that stage.
    pub fn stage(&self, stage: Stage) -> Option<&Reflection> {
        self.stages.iter().find(|shader| shader.stage() == stage).map(Shader::reflection)
    }

    pub fn reflections(&self) -> impl Iterator<Item = &Reflection> {
        self.stages.iter().map(Shader::reflection)
    }

    pub fn is_built_in(&self) -> bool {
        self.reflections().all(|stage| stage.names.is_empty())
    }

    /// Whether only a built-in vertex shader places what it draws.
    pub fn has_built_in_vertices(&self) -> bool {
        self.stage(Stage::Vertex).is_some_and(|vertex| vertex.names.is_empty()) && !self.makes_vertices()
    }

    /// Whether a stage between its vertex and fragment shaders makes vertices.
    pub fn makes_vertices(&self) -> bool {
        self.stage(Stage::Geometry).or(self.stage(Stage::TessEvaluation)).is_some()
    }

    /// Whether the `main` of any of a user's stages leads to this word.
    pub fn uses(&self, word: &str) -> bool {
        self.reflections().any(|stage| stage.used.contains(word))
    }

    /// The uniforms that a user declared in any stage.
    pub fn declared_uniforms(&self) -> impl Iterator<Item = &DeclaredUniform> {
        self.reflections().flat_map(|stage| &stage.uniforms)
    }

    /// The uniform that `name` is part of, if a user declared it.
    pub fn declared_uniform(&self, name: &str) -> Option<&DeclaredUniform> {
        self.reflections().find_map(|stage| stage.uniform(name))
    }

    /// The functions that `name` can stand for, if it is a subroutine uniform. Its value is a place among them.
    pub fn subroutine(&self, name: &str) -> Option<&[String]> {
        self.reflections().find_map(|stage| stage.subroutines.get(name)).map(Vec::as_slice)
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declared_uniform(name).is_some()
    }

    /// Refuses a stage that reads what the one before does not give.
    pub(super) fn check_varyings(&self) -> Result<()> {
        let mut pairs = self.stages.windows(2);
        pairs.try_for_each(|pair| pair[1].check_inputs(&pair[0])).map_err(|error| self.error(&error.to_string()))
    }
}
