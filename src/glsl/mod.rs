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
mod flags;
mod listing;
mod loops;
mod macros;
mod outline;
mod outputs;
mod overloads;
mod preprocess;
mod qualifiers;
mod reflection;
mod token;
mod trip_count;
mod zeroes;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Error, Result, bail};

pub use code::Code;
pub use dialect::{Dialect, name_in_source};
pub use flags::CompilerFlags;
pub(crate) use flags::parse_define;
pub use listing::Listing;
pub use outputs::name_of_output;
pub use preprocess::{MAX_SOURCE_BYTES, Preprocessor, read_source};
pub use reflection::{DeclaredUniform, Reflection};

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

/// In the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    Vertex,
    TessControl,
    TessEvaluation,
    Geometry,
    Fragment,
    Compute,
}

impl Stage {
    /// Either of them picks it from a file that holds several. The first is libretro's.
    pub fn macros(self) -> [String; 2] {
        let name = self.name().to_uppercase();
        [name.clone(), name + "_SHADER"]
    }

    /// Those whose macros a file's conditionals test.
    pub fn tested_in(file: &Arc<SourceFile>) -> Vec<Self> {
        let mut lines = token::lines_of_file(file);
        lines.retain(|line| line[0].is("#") && matches!(token::text_at(line, 1), "if" | "ifdef" | "elif"));
        let all = [Self::Vertex, Self::TessControl, Self::TessEvaluation, Self::Geometry, Self::Fragment];
        all.into_iter().filter(|stage| stage.macros().iter().any(|name| token::has_any(&lines, &[name]))).collect()
    }

    /// As a scene file's key.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::TessControl => "tess_control",
            Self::TessEvaluation => "tess_evaluation",
            Self::Geometry => "geometry",
            Self::Fragment => "fragment",
            Self::Compute => "compute",
        }
    }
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

    /// With those of `others` too.
    pub fn then(mut self, others: Self) -> Self {
        self.0.extend(others.0);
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
    stage: Stage,
    reflection: Reflection,
    /// What it reads from the stage before, by name.
    varyings: Vec<String>,
    /// Those that zero its arrays count too.
    has_loops: bool,
}

impl Assembled {
    fn new(stage: Stage, header: Listing, mut body: Listing) -> Self {
        if stage == Stage::Vertex {
            body.rename("main", "rtt_main");
            body.append(embedded!("dialect/tile.vert"));
        }
        let (text, reflection) = (header.text() + &body.text(), Reflection::default());
        Self { text, header, body, stage, reflection, varyings: Vec::new(), has_loops: false }
    }
}

impl Shader {
    /// One of our own shaders, in GLSL 330.
    ///
    /// Its `gl_FragCoord` counts from the corner of the tile, to match `texelFetch`.
    pub fn built_in(stage: Stage, defines: Defines, body: Listing) -> Self {
        let listing = Listing::of_directives([dialect::DEFAULT_VERSION.to_owned()].into_iter().chain(defines.0));
        Self(Assembled::new(stage, listing, body).into())
    }

    /// A user's shader. Its `gl_FragCoord` counts from the corner of the whole picture.
    pub fn from_user(stage: Stage, mut code: Code) -> Result<Self> {
        complexity::check(&code)?;
        let reflection = Reflection::of(&mut code);
        let header = dialect::translate(stage, &mut code)?;
        let used = code.words_in_use();
        let varyings = code.varyings("in").filter(|name| used.contains(name)).collect();
        let has_loops = used.contains("for") || used.contains("while");
        let plain = Assembled::new(stage, header, Listing::of_tokens(&code.tokens));
        Ok(Self(Assembled { reflection, varyings, has_loops, ..plain }.into()))
    }

    /// For a driver that cuts loops short after `limit` iterations in all: this fragment or compute shader with its
    /// loops unrolled to about `unroll_budget` tokens each, and counting in an atomic counter where they are cut.
    ///
    /// `None` if it is built in, or is sure to stay under the limit.
    pub fn with_loop_limit_check(&self, limit: u32, unroll_budget: usize) -> Result<Option<Self>> {
        if !self.0.has_loops {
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
        Ok(Some(Self(Assembled::new(self.stage(), header, body).into())))
    }

    /// Refuses a shader that reads what the stage `before` does not give. Mesa would let it read zeros.
    pub fn check_inputs(&self, before: &Self) -> Result<()> {
        if self.0.varyings.is_empty() {
            return Ok(());
        }
        let given: Vec<_> =
            Code::built_in(&before.0.header.clone().then(before.0.body.clone()))?.varyings("out").collect();
        if let Some(lost) = self.0.varyings.iter().find(|input| !given.contains(input)) {
            let mut remedy = suggest(lost, given.iter().map(String::as_str));
            if before.reflection().names.is_empty() {
                remedy += " (it is the built-in one: to use your own, write `shader = [\"a.vert\", \"a.frag\"]`)";
            }
            bail!(name_in_source(&format!("the {} stage gives no `{lost}`; {remedy}", before.stage().name())));
        }
        Ok(())
    }

    /// The user's code as it was written, if that is GLSL ES, for a compiler of that language to judge.
    pub fn as_es(&self) -> Option<Self> {
        let plain = Assembled::new(Stage::Fragment, Listing::default(), self.0.reflection.as_es.clone()?);
        Some(Self(Assembled { stage: self.stage(), ..plain }.into()))
    }

    pub fn stage(&self) -> Stage {
        self.0.stage
    }

    pub fn reflection(&self) -> &Reflection {
        &self.0.reflection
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
