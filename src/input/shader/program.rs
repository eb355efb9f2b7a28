//! Makes a whole fragment shader of a pass's code.

use anyhow::{Result, bail, ensure};

use super::options::CHANNELS;
use super::project::{CUBE_SIDE, ShaderPass, Text};
use crate::assets::Assets;
use crate::glsl::{Code, CompilerFlags, Defines, Dialect, Listing, Preprocessor, embedded};

/// What the `main` of a plain shader is renamed to.
pub const OWN_MAIN: &str = "rtt_own_main";

/// How a pass's colour reaches its target. The default leaves it as it is.
#[derive(Clone, Default)]
pub struct Epilogue {
    /// The macros of `shaders/toy/main.frag`.
    pub defines: Defines,
    /// Samples along each side of a pixel, if there are several.
    pub scale: Option<u32>,
    /// The types of channels that a scene file binds.
    pub samplers: [Option<String>; CHANNELS],
}

pub fn assemble(
    common: &[Text],
    pass: &ShaderPass,
    epilogue: Epilogue,
    flags: &CompilerFlags,
    assets: &Assets,
) -> Result<Code> {
    let scale = epilogue.scale.unwrap_or(1);
    let preprocess = |ending: Listing| {
        let mut preprocessor = Preprocessor::new(dialect(common, pass), assets)?.with_flags(flags)?;
        let defines = Defines::default().value("RTT_SCALE", scale);
        preprocessor.add_listing(&Listing::from(defines).then(embedded!("toy/prelude.glsl")))?;
        common.iter().chain([&pass.text]).try_for_each(|text| preprocessor.add_file(&text.file, &text.path))?;
        preprocessor.add_listing(&ending)?;
        preprocessor.finish()
    };
    let mut code = preprocess(Listing::default())?;
    if !code.defines_function("main") && !code.defines_function("mainImage") {
        code = preprocess(embedded!("toy/macro_entry.glsl"))?;
    }
    let entry = if pass.is_cube {
        ensure!(code.defines_function("mainCubemap"), "{} has no `mainCubemap`; add it", pass.text.file.name);
        Defines::default().value("CUBE_SIDE", CUBE_SIDE)
    } else if code.defines_function("main") {
        code.rename("main", OWN_MAIN)?;
        Defines::default().value("OUTPUT", detach_output(&mut code, pass)?)
    } else if code.defines_function("mainImage") {
        Defines::default().value("ENTRY", "mainImage").flag("ASSERTS", code.refers_to("st_assert"))
    } else if code.defines_function("rtt_macro_entry") {
        Defines::default().value("ENTRY", "rtt_macro_entry")
    } else {
        let name = &pass.text.file.name;
        bail!("{name} has no `void mainImage(out vec4 color, vec2 pixel)` and no `void main()`; add one of them");
    };
    let built_in = |defines: Defines, body| Code::built_in(&Listing::from(defines).then(body));
    code.surround(
        &built_in(epilogue.defines, embedded!("toy/main.frag"))?,
        &built_in(entry.value("SCALE", scale), embedded!("toy/shade.glsl"))?,
    )?;
    code.supply(&built_in(sampler_types(pass, &epilogue.samplers), embedded!("toy/library.glsl"))?)?;
    Ok(code)
}

/// A pass may leave its `mainImage` to Common.
fn dialect(common: &[Text], pass: &ShaderPass) -> Dialect {
    if common.is_empty() && !pass.is_cube { Dialect::of(&pass.text.file) } else { Dialect::Es300 }
}

/// Makes what the user's `main` writes an ordinary variable, and returns the expression for it.
fn detach_output(code: &mut Code, pass: &ShaderPass) -> Result<String> {
    Ok(match code.detach_outputs()? {
        Some(name) => name,
        None if code.refers_to("rtt_color") => "rtt_color".to_owned(),
        None if code.refers_to("rtt_colors") => "rtt_colors[0]".to_owned(),
        None => bail!("{} gives no colour; write to gl_FragColor or to an `out vec4`", pass.text.file.name),
    })
}

fn sampler_types(pass: &ShaderPass, given: &[Option<String>]) -> Defines {
    pass.channels.iter().enumerate().fold(Defines::default(), |defines, (number, channel)| {
        let is_cube = channel.as_ref().is_some_and(|channel| channel.is_cube);
        let usual = if is_cube { "samplerCube" } else { "sampler2D" };
        defines.value(&format!("RTT_SAMPLER{number}"), given[number].as_deref().unwrap_or(usual))
    })
}
