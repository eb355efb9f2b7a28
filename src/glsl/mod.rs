//! Assembles GLSL for the driver, and maps its errors back to the user's file and line.
//!
//! Every dialect becomes desktop GLSL, so that any vertex shader links with any fragment shader
//! and precision qualifiers mean nothing. A user's shader goes from text through a [`Preprocessor`] to
//! [`Code`], which is given WebGL's meaning on its way to a [`Shader`].

mod arithmetic;
mod code;
mod complexity;
mod constant;
mod dialect;
mod listing;
mod loops;
mod macros;
mod outline;
mod overloads;
mod preprocess;
mod qualifiers;
mod token;
mod trip_count;
mod zeroes;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Error, Result, bail};

pub use code::{Code, DeclaredUniform};
pub use dialect::{Dialect, name_in_source};
pub use listing::Listing;
pub use preprocess::{MAX_SOURCE_BYTES, Preprocessor, read_source};

use crate::diagnostic::{SourceFile, suggest};

/// The built-in shader files with these names under `shaders/`, one after another, as a [`Listing`].
macro_rules! embedded {
    ($($name:literal),+ $(,)?) => {
        $crate::glsl::Listing::of_texts(&[
            $(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name)))),+
        ])
    };
}
pub(crate) use embedded;

/// The uniform that maps the whole picture's clip space to a tile's. See `shaders/dialect/tile.vert`.
pub const TILE_TRANSFORM: &str = "rtt_tile_transform";
/// The uniform with a tile's lower left corner, in the whole picture's pixels.
pub const TILE_ORIGIN: &str = "rtt_tile_origin";
/// The atomic counter of [`Shader::with_loop_limit_check`].
pub const TRUNCATION_COUNTER: &str = "rtt_truncated_pixels";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Vertex,
    Fragment,
}

/// The macros that choose a variant of a built-in shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Defines(Vec<String>);

impl Defines {
    /// With `name` defined if `on`.
    pub fn flag(mut self, name: &str, on: bool) -> Self {
        self.0.extend(on.then(|| format!("#define {name}")));
        self
    }

    pub fn value(self, name: &str, value: impl std::fmt::Display) -> Self {
        self.flag(&format!("{name} {value}"), true)
    }
}

impl From<Defines> for Listing {
    fn from(defines: Defines) -> Self {
        Self::of_directives(defines.0)
    }
}

/// One stage's source, ready to compile.
#[derive(Clone, Debug)]
pub struct Shader(Arc<Assembled>);

#[derive(Debug)]
struct Assembled {
    text: String,
    /// The directives that must come first.
    header: Listing,
    body: Listing,
    reflection: Reflection,
}

/// What the user wrote, before any translation. It is empty for a built-in shader.
#[derive(Debug, Default)]
struct Reflection {
    names: BTreeSet<String>,
    uniforms: Vec<DeclaredUniform>,
    /// What it reads from the stage before, by name.
    inputs: Vec<String>,
    /// Those that zero its arrays count too.
    has_loops: bool,
}

impl Shader {
    /// One of our own shaders, in GLSL 330.
    ///
    /// Its `gl_FragCoord` counts from the corner of the tile, to match `texelFetch`.
    pub fn built_in(stage: Stage, defines: Defines, body: Listing) -> Self {
        let listing = Listing::of_directives([dialect::DEFAULT_VERSION.to_owned()].into_iter().chain(defines.0));
        Self::assemble(stage, listing, body, Reflection::default())
    }

    /// A user's shader. Its `gl_FragCoord` counts from the corner of the whole picture.
    pub fn from_user(stage: Stage, mut code: Code) -> Result<Self> {
        complexity::check(&code)?;
        let (names, uniforms) = (std::mem::take(&mut code.identifiers), code.uniforms());
        let header = dialect::translate(stage, &mut code)?;
        let used = code.words_in_use();
        let inputs = code.varyings("in").filter(|name| used.contains(name)).collect();
        let reflection =
            Reflection { names, uniforms, inputs, has_loops: used.contains("for") || used.contains("while") };
        Ok(Self::assemble(stage, header, Listing::of_tokens(&code.tokens), reflection))
    }

    fn assemble(stage: Stage, header: Listing, mut body: Listing, reflection: Reflection) -> Self {
        if stage == Stage::Vertex {
            body.rename("main", "rtt_main");
            body.append(embedded!("dialect/tile.vert"));
        }
        Self(Arc::new(Assembled { text: header.text() + &body.text(), header, body, reflection }))
    }

    /// For a driver that cuts loops short after `limit` iterations in all: this fragment shader with its loops
    /// unrolled to about `unroll_budget` tokens each, and counting the pixels where they are cut in an atomic counter.
    ///
    /// `None` if it is built in, or is sure to stay under the limit.
    pub fn with_loop_limit_check(&self, limit: u32, unroll_budget: usize) -> Result<Option<Self>> {
        if !self.0.reflection.has_loops {
            return Ok(None);
        }
        let mut code = Code::built_in(&self.0.body)?;
        if loops::max_iterations(&code) < f64::from(limit / 2) {
            return Ok(None);
        }
        if unroll_budget > 0 {
            code.tokens = loops::unrolled(&code, unroll_budget);
        }
        let mut body = Listing::of_tokens(&code.tokens);
        body.rename("main", "rtt_main");
        // A discarded pixel never reaches the end of `main`.
        body.rename("discard", "if (rtt_loops_truncated()); else discard");
        let header = self.0.header.clone().then(embedded!("dialect/loop_limit.frag"));
        Ok(Some(Self::assemble(Stage::Fragment, header, body, Reflection::default())))
    }

    /// Refuses a fragment shader that reads what `vertex` does not give. Mesa would let it read zeros.
    pub fn check_inputs(&self, vertex: &Self) -> Result<()> {
        if self.0.reflection.inputs.is_empty() {
            return Ok(());
        }
        let given: Vec<_> =
            Code::built_in(&vertex.0.header.clone().then(vertex.0.body.clone()))?.varyings("out").collect();
        if let Some(lost) = self.0.reflection.inputs.iter().find(|input| !given.contains(input)) {
            let remedy = suggest(lost, given.iter().map(String::as_str));
            bail!(name_in_source(&format!("the vertex stage gives no `{lost}`; {remedy}")));
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Every identifier that the user wrote, whether or not the compiler keeps it.
    pub fn user_identifiers(&self) -> &BTreeSet<String> {
        &self.0.reflection.names
    }

    pub fn declared_uniforms(&self) -> &[DeclaredUniform] {
        &self.0.reflection.uniforms
    }

    /// The uniform that `name` is part of, if the user declared it.
    pub fn declared_uniform(&self, name: &str) -> Option<&DeclaredUniform> {
        let (uniforms, variable) = (self.declared_uniforms(), variable_of(name));
        uniforms.binary_search_by_key(&variable, |uniform| &uniform.name).ok().map(|at| &uniforms[at])
    }

    /// Whether the user wrote the variable that `name` is part of.
    pub fn mentions(&self, name: &str) -> bool {
        self.user_identifiers().contains(variable_of(name))
    }

    /// A compiler's log as an error that shows the user's own lines.
    pub fn explain(&self, log: &str) -> Error {
        self.0.header.clone().then(self.0.body.clone()).explain(log)
    }
}

/// The variable that a name such as `light.color` or `weights[2]` is part of.
pub fn variable_of(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

/// Whether the text of a file has any of these words outside its comments.
pub fn has_any_word(file: &Arc<SourceFile>, words: &[&str]) -> bool {
    token::has_any(&token::lines_of_file(file), words)
}
