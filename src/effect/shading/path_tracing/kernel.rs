//! Casts the rays that `scatter.frag` leaves, and writes what they find as `state.glsl` reads it.

use std::sync::Arc;

use glam::{Affine3A, DMat4, Mat3A, Vec3A, Vec4, Vec4Swizzles};
use obvhs::ray::Ray;
use rayon::prelude::*;

use super::super::environment::octahedral_decode;
use super::super::{ResolvedMaterial, Scene};
use super::emitters;
use super::geometry::{Geometry, Point, Pose, unit_space};
use super::packing::{pack_color, pack_direction, pack_shares, unpack_direction};
use super::surface::{Look, Surface};
use crate::plan::Builder;
use crate::sync::Mutex;
use crate::world::Animated;

/// The samples that a thread takes at a time.
const CHUNK: usize = 2048;

pub struct RayCaster {
    geometry: Arc<Geometry>,
    materials: Vec<ResolvedMaterial>,
    /// From the geometry's unit space.
    to_view: Animated<DMat4>,
    scale: f64,
    /// Every wave of a frame asks for the same.
    last: Mutex<Option<(f64, Arc<Instant>)>>,
}

/// The subject at one instant.
pub struct Instant {
    pub pose: Pose,
    geometry: Arc<Geometry>,
    looks: Vec<Look>,
    to_view: Affine3A,
    /// It keeps distances along a ray as they are in view space.
    from_view: Affine3A,
}

impl RayCaster {
    pub fn new(builder: &Builder, scene: &Scene) -> Self {
        let (subject, from_unit) = (&scene.subject, unit_space(scene.sphere).inverse());
        Self {
            geometry: Arc::new(Geometry::new(builder, scene)),
            materials: subject.materials.clone(),
            to_view: (scene.camera.clone().zip(subject.transform.clone()))
                .map(move |(camera, transform)| camera.view * transform * from_unit),
            scale: subject.scale,
            last: Mutex::default(),
        }
    }

    pub fn has_emitters(&self) -> bool {
        let materials = self.geometry.parts.iter().map(|part| &self.materials[part.material].material);
        materials.into_iter().any(|material| material.emissive.max_element() > 0.0 && !material.unlit)
    }

    /// Fills the two pictures of emitters.
    pub fn list_emitters(&self, time: f64, outputs: &mut [Vec<Vec4>]) {
        let instant = self.at(time);
        let ((emitters, power), to_view) = (emitters::spread(&instant), instant.to_view);
        let power = power * to_view.matrix3.determinant().abs().powf(2.0 / 3.0);
        outputs.iter_mut().for_each(|pixels| pixels.fill(Vec4::ZERO));
        for (index, emitter) in emitters.iter().enumerate() {
            let normal = pack_direction(instant.normal_in_view(emitter.normal));
            outputs[0][index] = to_view.transform_point3a(emitter.position).extend(normal);
            outputs[1][index] = emitter.radiance.extend(power);
        }
    }

    /// A sample with no rays keeps its last hit, which nothing reads.
    pub fn cast(&self, time: f64, rays: &[Vec<Vec4>], hits: &mut [Vec<Vec4>]) {
        let instant = self.at(time);
        let mut chunks: Vec<_> = hits.iter_mut().map(|pixels| pixels.chunks_mut(CHUNK)).collect();
        let next = || chunks.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>();
        let chunks: Vec<_> = std::iter::from_fn(next).collect();
        chunks.into_par_iter().enumerate().with_max_len(1).for_each(|(number, mut hits)| {
            for (index, directions) in rays[1][number * CHUNK..].iter().take(CHUNK).enumerate() {
                if directions.x > 0.0 {
                    let found = instant.cast(rays[0][number * CHUNK + index], *directions - 1.0);
                    hits.iter_mut().zip(found).for_each(|(pixels, found)| pixels[index] = found);
                }
            }
        });
    }

    fn at(&self, time: f64) -> Arc<Instant> {
        if let Some((_, known)) = self.last.lock().as_ref().filter(|(instant, _)| *instant == time) {
            return known.clone();
        }
        let to_view = self.to_view.at(time);
        let instant = Instant {
            pose: self.geometry.pose(time),
            geometry: self.geometry.clone(),
            looks: self.materials.iter().map(|material| Look::at(material, time, self.scale)).collect(),
            to_view: Affine3A::from_mat4(to_view.as_mat4()),
            from_view: Affine3A::from_mat4(to_view.inverse().as_mat4()),
        };
        self.last.lock().insert((time, Arc::new(instant))).1.clone()
    }
}

impl Instant {
    pub fn look_of(&self, part: usize) -> &Look {
        &self.looks[self.geometry.parts[part].material]
    }

    pub fn surface(&self, point: Point) -> Surface<'_> {
        Surface::new(self.look_of(point.part), &self.geometry.parts[point.part], &self.pose.meshes[point.part].0, point)
    }

    /// One sample's three rays, which share an origin.
    fn cast(&self, origin: Vec4, directions: Vec4) -> [Vec4; 3] {
        let start = self.from_view.transform_point3a(Vec3A::from_vec4(origin));
        if !start.is_finite() {
            return [Vec4::ZERO; 3];
        }
        let ray = |direction: Vec3A, length| Ray::new(start, self.from_view.matrix3 * direction, 0.0, length);
        let visibility = |packed: f32, length: f32| match packed < 0.0 {
            true => 0.0,
            false => self.visibility(ray(unpack_direction(packed), length.abs()), length < 0.0),
        };
        let [bright, local] = [visibility(directions.z, f32::MAX), visibility(directions.w, origin.w)];
        let onwards = ray(octahedral_decode(directions.xy()), f32::MAX);
        let stops =
            |point: Point| self.look_of(point.part).is_solid() || self.surface(point).coverage() > chance(point);
        let Some((point, distance)) = self.pose.intersect(onwards, false, stops) else {
            return [Vec4::ZERO, Vec4::W * pack_shares(Vec3A::new(bright, local, 0.0)), Vec4::ZERO];
        };

        let (surface, [a, b, c]) = (self.surface(point), self.pose.corners(point.part, point.triangle));
        let (linear, winding) = (self.pose.meshes[point.part].1.matrix3, (b - a).cross(c - a));
        let is_inside = (winding.dot(onwards.direction) > 0.0) != (linear.determinant() < 0.0);
        let facet = winding * -winding.dot(onwards.direction).signum();
        let normal = cofactors(linear) * surface.normal();
        let normal = normal.try_normalize().map_or(facet, |normal| normal * normal.dot(facet).signum());
        let (base, is_unlit) = (Vec3A::from_vec4(surface.base_color()), surface.look.is_unlit);
        let emissive = surface.emissive() + if is_unlit { base } else { Vec3A::ZERO };
        let (glow, flags) =
            (emissive.max_element().max(1e-20), f32::from(u8::from(is_unlit) | u8::from(is_inside) << 1));
        let [normal, facet] = [normal, facet].map(|it| pack_direction(self.normal_in_view(it)));
        [
            Vec4::new(normal, pack_color(base), pack_shares(surface.factors()), distance.max(1e-20)),
            Vec4::new(facet, pack_color(emissive / glow), glow, pack_shares(Vec3A::new(bright, local, flags / 255.0))),
            surface.look.glass,
        ]
    }

    /// The share of light that passes along a ray.
    fn visibility(&self, ray: Ray, is_to_punctual_light: bool) -> f32 {
        let mut share = 1.0;
        self.pose.intersect(ray, true, |point| {
            share *= match self.look_of(point.part) {
                look if look.is_bulb && is_to_punctual_light => 1.0,
                look if look.is_solid() => 0.0,
                _ => 1.0 - self.surface(point).opacity(),
            };
            share < 1.0 / 512.0
        });
        share
    }

    fn normal_in_view(&self, normal: Vec3A) -> Vec3A {
        self.from_view.matrix3.transpose_mul_vec3a(normal)
    }
}

/// What takes normals through `linear`, but for their length and sign.
fn cofactors(linear: Mat3A) -> Mat3A {
    let [x, y, z] = [0, 1, 2].map(|axis| linear.col(axis) / linear.x_axis.abs().max_element().max(1e-30));
    Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// A number from 0 to 1 that changes fast across a triangle, and so decides whether a ray stops on a veil.
fn chance(point: Point) -> f32 {
    (point.weights.x * 97.31 + point.weights.y * 61.73 + (point.triangle % 89) as f32 * 0.618).fract()
}
