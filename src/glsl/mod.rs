//! Assembles GLSL for the driver, and maps its errors back to the user's file and line.
//!
//! Every dialect becomes desktop GLSL, so that any vertex shader links with any fragment shader
//! and precision qualifiers mean nothing. A user's shader goes from text through a [`Preprocessor`] to
//! [`Code`], which is given WebGL's meaning on its way to a [`Shader`].

mod code;
mod constant;
mod dialect;
mod listing;
mod macros;
mod outline;
mod preprocess;
mod token;
mod zeroes;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Error, Result};

pub use code::{Code, DeclaredUniform};
pub use dialect::{Dialect, name_in_source};
pub use listing::Listing;
pub use preprocess::{Preprocessor, read_source};

use crate::diagnostic::SourceFile;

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
    listing: Listing,
    users: UsersWords,
}

/// What the user wrote, before any translation. It is empty for a built-in shader.
#[derive(Debug, Default)]
struct UsersWords {
    names: BTreeSet<String>,
    uniforms: Vec<DeclaredUniform>,
}

impl Shader {
    /// One of our own shaders, in GLSL 330.
    ///
    /// Its `gl_FragCoord` counts from the corner of the tile, to match `texelFetch`.
    pub fn built_in(stage: Stage, defines: Defines, body: Listing) -> Self {
        let listing = Listing::of_directives([dialect::DEFAULT_VERSION.to_owned()].into_iter().chain(defines.0));
        Self::assemble(stage, listing, body, UsersWords::default())
    }

    /// A user's shader. Its `gl_FragCoord` counts from the corner of the whole picture.
    pub fn from_user(stage: Stage, mut code: Code) -> Result<Self> {
        let users = UsersWords { names: std::mem::take(&mut code.written), uniforms: code.uniforms() };
        let header = dialect::translate(stage, &mut code)?;
        Ok(Self::assemble(stage, header, Listing::of_tokens(&code.tokens), users))
    }

    fn assemble(stage: Stage, mut listing: Listing, mut body: Listing, users: UsersWords) -> Self {
        if stage == Stage::Vertex {
            body.rename("main", "rtt_main");
            body.append(embedded!("dialect/tile.vert"));
        }
        listing.append(body);
        Self(Arc::new(Assembled { text: listing.text(), listing, users }))
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Every identifier that the user wrote, whether or not the compiler keeps it.
    pub fn users_names(&self) -> &BTreeSet<String> {
        &self.0.users.names
    }

    pub fn declared_uniforms(&self) -> &[DeclaredUniform] {
        &self.0.users.uniforms
    }

    /// Whether the user wrote the variable that `name` is part of.
    pub fn mentions(&self, name: &str) -> bool {
        self.users_names().contains(variable_of(name))
    }

    /// A compiler's log as an error that shows the user's own lines.
    pub fn explain(&self, log: &str) -> Error {
        self.0.listing.explain(log)
    }
}

/// The variable that a name such as `light.color` or `weights[2]` is part of.
pub fn variable_of(name: &str) -> &str {
    name.split(['.', '[']).next().unwrap_or(name)
}

/// Whether the text of a file has any of these words outside its comments.
pub fn has_any_word(file: &Arc<SourceFile>, words: &[&str]) -> bool {
    token::lines_of_file(file).iter().flatten().any(|token| words.contains(&&*token.text))
}
