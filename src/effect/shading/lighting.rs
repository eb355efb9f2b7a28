//! The uniforms of `shaders/shading/shade.glsl`: the environment and punctual lights.

use std::sync::Arc;

use glam::{DMat3, DMat4, DVec3, DVec4};

use super::Subject;
use super::environment::{Environment, LEVELS};
use crate::glsl::Defines;
use crate::plan::{Binding, Builder, Builtin, Filter, Image, Sampler, Uniform, Value};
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
    /// The power that the share of unoccluded light is raised to. 1 is true to life.
    pub occlusion_contrast: f32,
}

impl Lighting {
    pub(super) fn defines(defines: Defines, subject: &Subject) -> Defines {
        defines.value("LEVELS", LEVELS).flag(&format!("LIGHTS {MAX_LIGHTS}"), !subject.lights.is_empty())
    }

    pub(super) fn uniforms(&self, builder: &mut Builder, subject: &Subject) -> Vec<Uniform> {
        let atlas = Image::Texture(builder.add_texture(self.environment.atlas.clone()));
        let mut uniforms = vec![
            Uniform::new("u_atlas", Binding::new(atlas, Sampler::new(Filter::Linear, Wrap::Clamp))),
            Uniform::new("u_atlas_layout", self.environment.layout),
            Uniform::new("u_view_to_environment", self.orientation.clone()),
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
        uniforms
    }

    /// The environment's luminance spherical harmonics, as a quadratic form of directions in view space.
    pub(super) fn luminance_sh(&self) -> Animated<DMat4> {
        let luminance_sh = self.environment.luminance_sh.as_dmat4();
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
