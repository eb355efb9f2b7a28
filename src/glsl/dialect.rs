//! Translates the dialects that users write into desktop GLSL.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;

use super::outline::{Declaration, Kind};
use super::token::{Token, has_any, lines_of_file, text_at};
use super::{Code, Defines, Listing, Stage, arithmetic, embedded, outputs, overloads, zeroes};
use crate::diagnostic::SourceFile;

pub const DEFAULT_VERSION: &str = "#version 330 core";

/// Marks a user's name that desktop GLSL has taken for itself.
pub const USER_PREFIX: &str = "rtt_user_";

/// Words that mark a shader without `#version` as WebGL 1's.
const ES100_MARKS: &[&str] = &["attribute", "varying", "gl_FragColor", "gl_FragData"];

/// Free names in ES 1.00 that are keywords or functions in 330.
const RESERVED_SINCE_ES100: &str = "texture textureLod textureProj textureSize textureGrad textureOffset texelFetch \
    inverse transpose determinant outerProduct round roundEven trunc modf sinh cosh tanh asinh acosh atanh isnan isinf \
    smooth centroid layout noperspective uint uvec2 uvec3 uvec4 common partition active filter sample patch \
    case subroutine coherent restrict readonly writeonly resource atomic_uint";

/// Free names in ES 3.00 too, that some desktop driver takes.
const RESERVED_SINCE_ES300: &str = "packed row_major noise1 noise2 noise3 noise4 buffer shared precise fma frexp ldexp \
    bitCount findLSB findMSB bitfieldExtract bitfieldInsert bitfieldReverse packUnorm4x8 packSnorm4x8 unpackUnorm4x8 \
    unpackSnorm4x8 texture1D texture2D texture3D textureCube shadow2D";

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
    /// The dialect that `#version` names, or else the one that the file's words belong to.
    pub fn of(file: &Arc<SourceFile>) -> Self {
        let lines = lines_of_file(file);
        let has = |words| has_any(&lines, words);
        match version_line(&lines) {
            Some(line) => match (text_at(line, 2).parse().unwrap_or(330), text_at(line, 3)) {
                (..130, _) => Self::Es100,
                (..310, "es") => Self::Es300,
                // The first desktop version with all of ES 3.1.
                (_, "es") => Self::Desktop(450),
                (number, _) => Self::Desktop(number.max(330)),
            },
            None if has(&["mainImage"]) => Self::Es300,
            None if has(ES100_MARKS) => Self::Es100,
            None => Self::Desktop(330),
        }
    }

    /// The macros that a shader starts with.
    pub(super) fn macros(self) -> Listing {
        let (version, own) = match self {
            Self::Es100 => (100, embedded!("dialect/es_macros.glsl")),
            Self::Es300 => (300, embedded!("dialect/es_macros.glsl")),
            Self::Desktop(version) => (version, Listing::default()),
        };
        let defines = Defines::default().value("__VERSION__", version).value("__FILE__", 0);
        Listing::from(defines.value("GL_FRAGMENT_PRECISION_HIGH", 1)).then(own)
    }

    /// Whether a function of this name is the user's own, although desktop GLSL may have one too.
    fn leaves_free(self, name: &str) -> bool {
        match self {
            Self::Es100 => is_reserved(name),
            Self::Es300 => among(RESERVED_SINCE_ES300, name),
            Self::Desktop(_) => false,
        }
    }
}

fn version_line(lines: &[Vec<Token>]) -> Option<&Vec<Token>> {
    lines.iter().find(|line| text_at(line, 0) == "#" && text_at(line, 1) == "version")
}

/// The version of GLSL ES that a file is meant for, as `#version` spells it.
///
/// With no `#version`, a default precision tells WebGL 1 from the desktop GLSL of its time. libretro's shaders, which
/// give one for both, are left out.
pub(super) fn es_version(file: &Arc<SourceFile>) -> Option<String> {
    let lines = lines_of_file(file);
    let is_webgl = || has_any(&lines, ES100_MARKS) && has_any(&lines, &["precision"]) && !has_any(&lines, &["VERTEX"]);
    match version_line(&lines).map(|line| (text_at(line, 2), text_at(line, 3))) {
        Some(("100", _)) => Some("100".to_owned()),
        Some((number, "es")) => Some(format!("{number} es")),
        Some(_) => None,
        None => is_webgl().then(|| "100".to_owned()),
    }
}

/// Rewrites `code` as desktop GLSL, and returns the directives that must go before it.
pub(super) fn translate(stage: Stage, code: &mut Code) -> Result<Listing> {
    let is_es = !matches!(code.dialect, Dialect::Desktop(_));
    let wrappers = if is_es { overloads::wrappers(stage, code)? } else { Vec::new() };
    rename(stage, code, &wrappers)?;
    code.prepend(wrappers)?;
    if stage == Stage::Fragment {
        code.supply(&Code::built_in(&embedded!("dialect/built_ins.frag"))?)?;
        outputs::widen(code)?;
    }
    zeroes::add(stage, code)?;
    arithmetic::define_edge_cases(code)?;
    Ok(match code.dialect {
        Dialect::Desktop(version) => {
            let mut redeclared = code.outline.blocks.iter().filter(|block| &*block.head.name == "gl_PerVertex");
            let lacks_size = redeclared.any(|block| block.members.iter().all(|it| &*it.name != "gl_PointSize"));
            let defines = Defines::default().flag("RTT_NO_POINT_SIZE", lacks_size);
            Listing::of_directives([format!("#version {version} core")])
                .then(code.extensions.clone())
                .then(defines.into())
        }
        _ => Listing::of_directives([DEFAULT_VERSION.to_owned()]).then(embedded!("dialect/es.glsl")),
    })
}

/// Moves the user's names out of desktop GLSL's way, and gives old built-ins their new names.
fn rename(stage: Stage, code: &mut Code, wrappers: &[Token]) -> Result<()> {
    let declarations = || code.outline.declarations.iter().flat_map(Declaration::with_parts);
    let declared: HashSet<_> = declarations().map(|declaration| &*declaration.name).collect();
    let callable = declarations().filter(|declaration| !matches!(declaration.kind, Kind::Variable));
    let callable: HashSet<_> = callable.map(|declaration| &*declaration.name).collect();
    let overloaded: HashSet<_> = wrappers.iter().filter_map(|token| token.text.strip_prefix(USER_PREFIX)).collect();
    let clashes = |name: &&str| match callable.contains(name) {
        true => overloaded.contains(name) || code.dialect.leaves_free(name),
        false => is_reserved(name),
    };
    let clashing: HashSet<_> = declared.iter().copied().filter(clashes).collect();
    let is_constant = code.constant_places();
    let mut edits = Vec::new();
    for (at, token) in code.tokens.iter().enumerate().filter(|(_, token)| token.is_word()) {
        let (name, is_call) = (&*token.text, code.text(at + 1) == "(");
        // Neither a constant nor an array's `.length()` can call a function of the user's.
        let is_built_in = || overloaded.contains(name) && (is_constant(at) || at > 0 && code.text(at - 1) == ".");
        let is_users = if is_call { callable.contains(name) && !is_built_in() } else { declared.contains(name) };
        if is_users && clashing.contains(name) {
            edits.push((at..at + 1, format!("{USER_PREFIX}{name}")));
        } else if let Some(replacement) = replacement(stage, name).filter(|_| !is_users) {
            edits.push((at..at + 1, replacement.to_owned()));
        }
    }
    code.edit(edits)
}

/// What stands for a built-in word. Drivers let shaders of any version use the old ones.
fn replacement(stage: Stage, name: &str) -> Option<&'static str> {
    Some(match name {
        "gl_FragCoord" => "rtt_FragCoord()",
        "gl_FragColor" => "rtt_FragColor",
        "gl_FragData" => "rtt_FragData",
        "gl_FragDepthEXT" => "gl_FragDepth",
        "varying" if stage == Stage::Vertex => "out",
        "attribute" | "varying" => "in",
        "texture2D" | "textureCube" => "texture",
        "texture2DProj" => "textureProj",
        "texture2DLod" | "textureCubeLod" | "texture2DLodEXT" | "textureCubeLodEXT" => "textureLod",
        "texture2DProjLod" | "texture2DProjLodEXT" => "textureProjLod",
        "texture2DGradEXT" | "textureCubeGradEXT" => "textureGrad",
        "gl_MaxVaryingVectors" | "gl_MaxVertexOutputVectors" => "(gl_MaxVertexOutputComponents / 4)",
        "gl_MaxFragmentInputVectors" => "(gl_MaxFragmentInputComponents / 4)",
        "gl_MaxVertexUniformVectors" => "(gl_MaxVertexUniformComponents / 4)",
        "gl_MaxFragmentUniformVectors" => "(gl_MaxFragmentUniformComponents / 4)",
        _ => return None,
    })
}

fn is_reserved(name: &str) -> bool {
    among(RESERVED_SINCE_ES100, name) || among(RESERVED_SINCE_ES300, name) || is_later_type(name)
}

/// Whether a name is like `dmat2`, `mat3x4`, `usampler2DArray` or `imageCube`.
fn is_later_type(name: &str) -> bool {
    let has_shape = |rest: &str| ["1D", "2D", "3D", "Cube", "Buffer"].iter().any(|shape| rest.starts_with(shape));
    let kinds = ["sampler", "isampler", "usampler", "image", "iimage", "uimage"];
    let sides = name.strip_prefix("dmat").or(name.strip_prefix("mat")).unwrap_or_default();
    matches!(sides.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4'])
        || kinds.iter().any(|kind| name.strip_prefix(kind).is_some_and(has_shape))
}

fn among(names: &str, name: &str) -> bool {
    names.contains(name) && names.split(' ').any(|listed| listed == name)
}

/// A text from the driver, with the names that the user wrote.
pub fn name_in_source(text: &str) -> String {
    text.replace(USER_PREFIX, "")
}
