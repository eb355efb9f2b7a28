//! Exposes for lights that are in physical units.

use glam::DVec3;

use super::{Guess, Guesser};
use crate::world::{Light, LightKind, Model};

/// In lux. Viewers do not expose, so lights that are made for them stay below this. Blender's sun of strength 1 is 683.
const MAX_ORDINARY: f64 = 20.0;
/// Lamps that were set by eye, as in Khronos's samples, have up to this many candela, and may stand close enough to
/// give this many lux. Blender's lamp of 5 watts has more.
const MAX_LAMP_CANDELA: f32 = 250.0;
const MAX_FROM_LAMPS: f64 = 300.0;
/// What stronger lights are dimmed to: a clear key light over the environment, under which white keeps its shading.
const EXPOSED: f64 = 1.5;
const MAX_SAMPLES: usize = 4096;
/// Many lights are measured at fewer places.
const MAX_MEASUREMENTS: usize = 1 << 18;
/// How many instants of an animation are measured.
const INSTANTS: u32 = 16;

/// Dims all lights alike, if they would burn the model white.
pub fn expose(model: &mut Model, guesser: Guesser) {
    if model.lights.is_empty() {
        return;
    }
    let samples = samples(model);
    let instants = if model.lights.iter().all(Light::is_still) { 1 } else { INSTANTS };
    let times = (0..instants).map(|step| model.duration * f64::from(step) / f64::from(instants));
    let lux = times.map(|time| typical_illuminance(&model.lights, &samples, time)).fold(0.0, f64::max);
    let is_lamp = |light: &Light| {
        light.kind != LightKind::Directional && light.intensity.at(0.0).max_element() <= MAX_LAMP_CANDELA
    };
    let limit = if model.lights.iter().all(is_lamp) { MAX_FROM_LAMPS } else { MAX_ORDINARY };
    let stops = (lux / EXPOSED).log2();
    let report =
        format!("its lights give it {lux:.0} lux, which would burn it white, so they are dimmed by {stops:.1} stops");
    if lux > limit && guesser.makes(Guess::Exposure, report) {
        for light in &mut model.lights {
            light.intensity = light.intensity.clone().map(move |intensity| intensity * (EXPOSED / lux) as f32);
        }
    }
}

/// Corners from all over the lit parts. Detail counts rather than area, so that a ground plane does not outweigh
/// what stands on it.
fn samples(model: &Model) -> Vec<DVec3> {
    let lit = model.parts.iter().filter(|part| part.material.is_none_or(|material| !model.materials[material].unlit));
    let posed: Vec<_> = lit.map(|part| (part.mesh.at(0.0), part.transform.at(0.0))).collect();
    let count = (MAX_MEASUREMENTS / model.lights.len()).clamp(1, MAX_SAMPLES);
    let step = posed.iter().map(|(mesh, _)| mesh.corner_count()).sum::<usize>().div_ceil(count).max(1);
    let (mut samples, mut corner) = (Vec::new(), 0);
    for (mesh, transform) in posed {
        while corner < mesh.corner_count() {
            samples.push(transform.transform_point3(mesh.corner(corner).as_dvec3()));
            corner += step;
        }
        corner -= mesh.corner_count();
    }
    samples
}

/// The median over the samples that any light reaches, so that the glare beside a bulb does not count.
fn typical_illuminance(lights: &[Light], samples: &[DVec3], time: f64) -> f64 {
    let mut sums = vec![0.0; samples.len()];
    for light in lights {
        let at = illuminance(light, time);
        sums.iter_mut().zip(samples).for_each(|(sum, &point)| *sum += at(point));
    }
    sums.retain(|sum| *sum > 0.0 && sum.is_finite());
    sums.sort_unstable_by(f64::total_cmp);
    sums.get(sums.len() / 2).copied().unwrap_or(0.0)
}

/// The lux on a surface that faces the light, by where it is.
fn illuminance(light: &Light, time: f64) -> impl Fn(DVec3) -> f64 {
    let (transform, intensity) = (light.transform.at(time), f64::from(light.intensity.at(time).max_element()));
    let (backwards, [scale, offset]) = (transform.z_axis.truncate().normalize_or(DVec3::Z), light.kind.cone());
    move |point| {
        if light.kind == LightKind::Directional {
            return intensity;
        }
        let (towards, distance) = (transform.w_axis.truncate() - point).normalize_and_length();
        let cone = (towards.dot(backwards) * scale + offset).clamp(0.0, 1.0);
        let window = (1.0 - (distance / f64::from(light.range)).powi(4)).max(0.0);
        intensity * cone * cone * window / (distance * distance)
    }
}
