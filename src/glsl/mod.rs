//! Assembles GLSL for the driver, and maps its errors back to the user's file and line.
//!
//! Every dialect becomes desktop GLSL, so that any vertex shader links with any fragment shader
//! and precision qualifiers mean nothing.

mod dialect;
mod include;
mod lexer;
mod listing;
mod uniforms;

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Error;

pub use dialect::{Dialect, name_in_source};
pub use listing::Listing;
pub use uniforms::DeclaredUniform;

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
    pub fn from_user(stage: Stage, dialect: Dialect, mut body: Listing) -> Self {
        let users =
            UsersWords { names: body.identifiers().map(str::to_owned).collect(), uniforms: body.declared_uniforms() };
        let header = dialect.translate(stage, &mut body);
        Self::assemble(stage, header, body, users)
    }

    fn assemble(stage: Stage, mut listing: Listing, mut body: Listing, users: UsersWords) -> Self {
        if stage == Stage::Vertex {
            body.rename(|name| (name == "main").then(|| "rtt_main".to_owned()));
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
