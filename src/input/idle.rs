//! The options that an input has no use for.

use std::fmt;

use super::model::{Fit, LightingMode, Loaded, ModelOptions};
use super::shader::ShaderOptions;
use super::{Background, Kind, Options};
use crate::format::Clip;

/// An option that was given and can have no effect.
#[derive(Clone, Copy, Debug)]
pub struct Idle {
    pub option: &'static str,
    pub because: &'static str,
}

impl Idle {
    /// Those that hold, among conditions with their options and reasons.
    pub(crate) fn among<const N: usize>(checks: [(bool, &'static str, &'static str); N]) -> impl Iterator<Item = Self> {
        checks.into_iter().filter(|(holds, ..)| *holds).map(|(_, option, because)| Self { option, because })
    }
}

impl fmt::Display for Idle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has no effect, because {}", self.option, self.because)
    }
}

/// `model` is the input, if it is one.
pub fn idle_options(kind: Kind, model: Option<&Loaded>, options: &Options) -> Vec<Idle> {
    let (own, framing, selection) = (&options.model, &options.model.framing, &options.model.selection);
    let (shader, usual) = (&options.shader, ShaderOptions::default());
    let of_a_model = [
        (framing.turntable.is_some(), "--turntable"),
        (framing.view.is_some(), "--view"),
        (framing.azimuth.is_some(), "--azimuth"),
        (framing.elevation.is_some(), "--elevation"),
        (framing.orthographic, "--orthographic"),
        (framing.camera.is_some(), "--camera"),
        (framing.up.is_some(), "--up"),
        (framing.fit != Fit::Subject, "--fit"),
        (own.ground_shadow, "--ground-shadow"),
    ];
    let of_a_scene_too = [
        (framing.eye.is_some(), "--eye"),
        (framing.target.is_some(), "--target"),
        (framing.fov.is_some(), "--fov"),
        (options.cull.is_some(), "--cull"),
        (own.env.is_some(), "--env"),
        (own.env_rotation != 0.0, "--env-rotation"),
        (own.exposure != 0.0, "--exposure"),
        (own.lighting != LightingMode::Shadows, "--lighting"),
        (own.color.is_some(), "--color"),
        (own.edges, "--edges"),
        (own.wireframe, "--wireframe"),
        (own.clay, "--clay"),
        (own.texture_filter.is_some(), "--texture-filter"),
        (own.no_lights, "--no-lights"),
        (selection.clip != Clip::First, "--animation"),
        (selection.variant.is_some(), "--variant"),
        (selection.scene.is_some(), "--scene"),
        (!selection.no_guess.is_empty(), "--no-guess"),
    ];
    let of_a_shader = [
        (shader.pick.is_some(), "--shader"),
        (shader.channels[0].is_some(), "--channel0"),
        (shader.channels[1].is_some(), "--channel1"),
        (shader.channels[2].is_some(), "--channel2"),
        (shader.channels[3].is_some(), "--channel3"),
        (shader.filter.is_some(), "--channel-filter"),
        (shader.wrap.is_some(), "--channel-wrap"),
        (shader.media.is_some(), "--media"),
        (shader.mouse != usual.mouse, "--mouse"),
        (shader.date != usual.date, "--date"),
        (shader.keep_alpha, "--keep-alpha"),
    ];
    let of_any_shader =
        [(!options.compiler.defines.is_empty(), "-D"), (!options.compiler.include_folders.is_empty(), "-I")];
    let groups = [
        (kind != Kind::Model, &of_a_model[..], "the input is not a model"),
        (!matches!(kind, Kind::Model | Kind::Scene), &of_a_scene_too, "the input is not a model or a scene file"),
        (kind != Kind::Shader, &of_a_shader, "the input is not a shader"),
        (!matches!(kind, Kind::Shader | Kind::Scene), &of_any_shader, "the input is not a shader or a scene file"),
    ];
    let misplaced = groups.into_iter().filter(|(is_misplaced, ..)| *is_misplaced).flat_map(|(_, group, because)| {
        group.iter().filter(|(is_given, _)| *is_given).map(move |&(_, option)| Idle { option, because })
    });
    let (effects, is_picture) = (&options.effects, kind == Kind::Picture);
    // A scene file may turn motion blur on itself.
    let has_no_blur = effects.motion_blur.map_or(kind != Kind::Scene, |samples| samples == 0);
    let others = Idle::among([
        (
            kind == Kind::Model && framing.turntable == Some(1),
            "--turntable",
            "there is one frame; give --frames, or write an animation such as spin.gif",
        ),
        (effects.shutter.is_some_and(|degrees| degrees != 180.0) && has_no_blur, "--shutter", "--motion-blur is off"),
        (
            own.samples() != ModelOptions::default().samples() && own.lighting != LightingMode::Global,
            "--samples",
            "only --lighting global takes samples",
        ),
        (own.edges && own.wireframe, "--edges", "--wireframe draws every edge"),
        (is_picture && !has_no_blur, "--motion-blur", "a picture does not move"),
        (is_picture && options.timeline.origin != 0.0, "--time", "a picture does not move"),
        (is_picture && effects.scale() > 1, "--supersample", "a picture has no edges to smooth"),
        (
            is_picture && options.background == Some(Background::Environment),
            "--background",
            "a picture has no environment",
        ),
    ]);
    misplaced.chain(others).chain(model.into_iter().flat_map(|model| model.idle_options(options))).collect()
}
