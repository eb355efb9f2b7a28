//! Translates the dialects that users write into desktop GLSL.

use super::lexer::directive;
use super::{Listing, Stage, embedded};

pub const DEFAULT_VERSION: &str = "#version 330 core";

/// Marks a user's name that desktop GLSL has taken for itself.
const ESCAPE: &str = "rtt_user_";

/// Words that mark a shader without `#version` as WebGL 1's.
const ES100_MARKS: &[&str] = &["attribute", "varying", "gl_FragColor", "gl_FragData"];

/// Free names in ES 1.00 that are keywords or functions in 330.
const TAKEN_SINCE_ES100: &str = "texture textureLod textureProj textureSize textureGrad textureOffset texelFetch \
    inverse transpose determinant outerProduct round roundEven trunc modf sinh cosh tanh asinh acosh atanh isnan isinf \
    smooth centroid layout noperspective uint uvec2 uvec3 uvec4 common partition active filter sample patch";

/// Free names in ES 3.00 too.
const TAKEN_SINCE_ES300: &str = "packed row_major noise1 noise2 noise3 noise4";

/// Macros that only ES defines. The preprocessor refuses to define such names, so they are escaped too.
const ES_MACROS: &str = "GL_ES GL_FRAGMENT_PRECISION_HIGH GL_OES_standard_derivatives GL_EXT_shader_texture_lod \
    GL_EXT_frag_depth GL_EXT_draw_buffers";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// WebGL 1, and the desktop GLSL of its time.
    Es100,
    /// WebGL 2.
    Es300,
    /// The version that the source names, or 330 if that is earlier.
    Desktop(u32),
}

impl Dialect {
    /// The dialect that `#version` names, or else the one that the source's words belong to.
    pub fn of(source: &Listing) -> Self {
        let Some(version) = source.lines.iter().find_map(|line| directive(&line.text, "version")) else {
            let is_old = source.identifiers().any(|name| ES100_MARKS.contains(&name));
            return if is_old { Self::Es100 } else { Self::Desktop(330) };
        };
        match version.split_whitespace().next().and_then(|number| number.parse().ok()).unwrap_or(330) {
            ..130 => Self::Es100,
            _ if version.ends_with("es") => Self::Es300,
            number => Self::Desktop(number.max(330)),
        }
    }

    /// Rewrites `body` as desktop GLSL, and returns the header that must go before it.
    pub(super) fn translate(self, stage: Stage, body: &mut Listing) -> Listing {
        body.take_directives("version");
        body.take_directives("line");
        let extensions = body.take_directives("extension");
        let mut header;
        if let Self::Desktop(version) = self {
            header = Listing::of_directives([format!("#version {version} core")]);
            header.append(extensions);
        } else {
            header = Listing::of_directives([DEFAULT_VERSION.to_owned()]);
            header.append(embedded!("dialect/es.glsl"));
        }
        body.rename(|name| self.replacement(stage, name));
        if stage == Stage::Fragment {
            header.append(embedded!("dialect/tile.frag"));
            // Older shaders that name a newer version still use these, and drivers let them.
            if body.identifiers().any(|name| name == "rtt_FragData") {
                header.append(embedded!("dialect/frag_data.frag"));
            } else if body.identifiers().any(|name| name == "rtt_FragColor") {
                header.append(embedded!("dialect/frag_color.frag"));
            }
        }
        header
    }

    fn replacement(self, stage: Stage, name: &str) -> Option<String> {
        let among = |names: &str| names.split(' ').any(|taken| taken == name);
        let is_es = !matches!(self, Self::Desktop(_));
        if is_es && (among(TAKEN_SINCE_ES300) || among(ES_MACROS)) || self == Self::Es100 && among(TAKEN_SINCE_ES100) {
            return Some(format!("{ESCAPE}{name}"));
        }
        let replacement = match (name, self) {
            ("gl_FragCoord", _) => "rtt_FragCoord",
            ("gl_FragColor", _) => "rtt_FragColor",
            ("gl_FragData", _) => "rtt_FragData",
            ("__VERSION__", Self::Es100) => "100",
            ("__VERSION__", Self::Es300) => "300",
            ("varying", Self::Es100) if stage == Stage::Vertex => "out",
            ("attribute" | "varying", Self::Es100) => "in",
            ("texture2D" | "textureCube", Self::Es100) => "texture",
            ("texture2DProj", Self::Es100) => "textureProj",
            ("texture2DLod" | "textureCubeLod" | "texture2DLodEXT" | "textureCubeLodEXT", Self::Es100) => "textureLod",
            ("texture2DProjLod" | "texture2DProjLodEXT", Self::Es100) => "textureProjLod",
            ("texture2DGradEXT" | "textureCubeGradEXT", Self::Es100) => "textureGrad",
            ("gl_FragDepthEXT", Self::Es100) => "gl_FragDepth",
            _ => return None,
        };
        Some(replacement.to_owned())
    }
}

/// The name that the user wrote for one that the driver reports.
pub fn name_in_source(name: &str) -> &str {
    name.strip_prefix(ESCAPE).unwrap_or(name)
}
