//! The light that a subject stands in, as shaders take it: the environment and punctual lights.

use std::borrow::Cow;
use std::sync::Arc;

use glam::{DMat3, DMat4, DVec3, DVec4};

use super::deferred::screen_draw;
use super::environment::{Environment, LEVELS};
use super::{LightingMode, Subject};
use crate::glsl::{Defines, Listing, embedded};
use crate::plan::*;
use crate::world::{Animated, Light, LightKind, Wrap};

pub const MAX_LIGHTS: usize = 64;

/// The light that a subject stands in.
#[derive(Clone, Debug)]
pub struct Lighting {
    pub environment: Arc<Environment>,
    /// Turns directions in view space into the environment's.
    pub orientation: Animated<DMat3>,
    /// What all light is multiplied by.
    pub exposure: f64,
    pub mode: LightingMode,
    /// The most paths of light that are traced for each pixel.
    pub samples: u32,
    /// The power that the share of unoccluded light is raised to. 1 is true to life.
    pub occlusion_contrast: f32,
}

/// What a program is told of the light.
#[derive(Clone, Default)]
pub(super) struct LightInputs {
    pub defines: Defines,
    pub uniforms: Vec<Uniform>,
}

impl LightInputs {
    pub fn flag(self, name: &str, on: bool) -> Self {
        Self { defines: self.defines.flag(name, on), ..self }
    }

    pub fn value(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self { defines: self.defines.value(name, value), ..self }
    }

    pub fn with(mut self, name: impl Into<Cow<'static, str>>, source: impl Into<Source>) -> Self {
        self.uniforms.push(Uniform::new(name, source));
        self
    }

    /// Binds an array of samplers to attachments that are read within `reach` pixels.
    pub fn with_each(self, name: &str, attachments: &[AttachmentId], reach: u32) -> Self {
        let bind = |inputs: Self, (number, &id)| inputs.with(format!("{name}[{number}]"), Binding::nearby(id, reach));
        attachments.iter().enumerate().fold(self, bind)
    }

    /// Defines `name` as a macro that applies another to each number below `count`.
    pub fn repeating(self, name: &str, count: usize) -> Self {
        self.value(&format!("{name}(DO)"), (0..count).map(|number| format!("DO({number}) ")).collect::<String>())
    }

    /// Its macros, and the GLSL that finds the light and shades with it.
    pub fn library(&self) -> Listing {
        Listing::from(self.defines.clone()).then(embedded!(
            "effect/tonemap.glsl",
            "shading/environment.glsl",
            "shading/lights.glsl",
            "shading/incident.glsl",
            "shading/brdf.glsl",
            "shading/shade.glsl",
            "shading/shadow.glsl"
        ))
    }

    /// A [`screen_draw`] of `body`, after the library.
    pub fn screen_draw(&self, builder: &mut Builder, label: &str, body: Listing) -> Draw {
        let mut draw = screen_draw(builder, label, Defines::default(), self.library().then(body));
        draw.uniforms.extend(self.uniforms.iter().cloned());
        draw
    }
}

impl Lighting {
    /// With nothing in the light's way.
    pub(super) fn inputs(&self, builder: &mut Builder, subject: &Subject) -> LightInputs {
        let atlas = Image::Texture(builder.add_texture(self.environment.atlas.clone()));
        let mut uniforms = vec![
            Uniform::new("u_atlas", Binding::new(atlas, Sampler::new(Filter::Linear, Wrap::Clamp))),
            Uniform::new("u_atlas_layout", self.environment.layout),
            Uniform::new("u_view_to_environment", self.orientation.clone()),
            Uniform::new("u_bright_tint", self.environment.bright_tint),
            Uniform::new("u_exposure", self.exposure),
        ];
        if !subject.lights.is_empty() {
            let (lights, scale) = (subject.lights.clone(), subject.scale);
            let cones = padded(lights.iter().flat_map(|light| light.kind.cone()), 2);
            let at = move |time| {
                padded(lights.iter().flat_map(|light| placed(light, scale, time)).flat_map(<[f64; 4]>::from), 12)
            };
            let is_still = subject.lights.iter().all(Light::is_still);
            uniforms.extend([
                Uniform::new("u_view", Builtin::View),
                Uniform::new("u_light_count", subject.lights.len().min(MAX_LIGHTS) as u32),
                Uniform::new("u_lights", if is_still { at(0.0).into() } else { Animated::timed(at) }),
                Uniform::new("u_cones", cones),
            ]);
        }
        let inputs = LightInputs { defines: Defines::default(), uniforms }.value("LEVELS", LEVELS);
        inputs.flag(&format!("LIGHTS {MAX_LIGHTS}"), !subject.lights.is_empty())
    }

    /// The environment's luminance spherical harmonics, as a quadratic form of directions in view space.
    pub(super) fn luminance_sh(&self, is_ambient_only: bool) -> Animated<DMat4> {
        let luminance_sh = self.environment.luminance_sh[usize::from(is_ambient_only)].as_dmat4();
        self.orientation.clone().map(DMat4::from_mat3).map(move |turn| turn.transpose() * luminance_sh * turn)
    }
}

fn padded(numbers: impl Iterator<Item = f64>, each: usize) -> Value {
    Value(numbers.chain(std::iter::repeat(0.0)).take(each * MAX_LIGHTS).collect())
}

fn placed(light: &Light, scale: f64, time: f64) -> [DVec4; 3] {
    let transform = light.transform.at(time);
    let (backwards, intensity) =
        (transform.z_axis.truncate().normalize_or(DVec3::Z), light.intensity.at(time).as_dvec3());
    if light.kind == LightKind::Directional {
        return [backwards.extend(0.0), DVec4::ZERO, intensity.extend(0.0)];
    }
    let inverse_range = if light.range > 0.0 { (f64::from(light.range) * scale).recip() } else { 0.0 };
    [transform.w_axis, backwards.extend(inverse_range), (intensity * scale * scale).extend(0.0)]
}
