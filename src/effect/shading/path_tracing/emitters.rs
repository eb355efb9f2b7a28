//! Spreads points over the emissive surfaces as densely as they glow, so that paths can aim at them.

use glam::{Vec2, Vec3A};

use super::super::environment::{drawn_by_weight, hammersley, luminance};
use super::geometry::Point;
use super::kernel::Instant;

/// The points fill a square with this side.
pub const SIDE: u32 = 64;
/// A map may glow in few places, so this many points are tried for each that is kept.
const TRIES: u32 = 8;

pub struct Emitter {
    pub position: Vec3A,
    pub normal: Vec3A,
    pub radiance: Vec3A,
}

/// The points, in the unit space, and the surfaces' luminance times their area. There are none if that is zero.
pub fn spread(instant: &Instant) -> (Vec<Emitter>, f32) {
    let glow = |radiance: Vec3A| f64::from(luminance(radiance.extend(0.0)));
    let glowing = (0..instant.pose.meshes.len()).filter(|&part| instant.look_of(part).emits());
    let triangles =
        glowing.flat_map(|part| (0..instant.pose.meshes[part].0.corner_count() / 3).map(move |it| (part, it)));
    let with_power = triangles.map(|(part, triangle)| {
        let [a, b, c] = instant.pose.corners(part, triangle);
        ((part, triangle), f64::from((b - a).cross(c - a).length() / 2.0) * glow(instant.look_of(part).emissive))
    });
    let count = SIDE * SIDE * TRIES;
    let (tried, most_power) = drawn_by_weight(with_power, count);
    let candidates = tried.iter().zip(0..).map(|(&(part, triangle), index)| {
        // The second coordinate takes a step of the golden ratio, since the first chose the triangle.
        let square = Vec2::new(hammersley(index, count).y, (f64::from(index) * 0.618_033_988_75).fract() as f32);
        let weights = if square.element_sum() > 1.0 { 1.0 - square } else { square };
        let (surface, [a, b, c]) =
            (instant.surface(Point { part, triangle, weights }), instant.pose.corners(part, triangle));
        let (position, normal) =
            (a + (b - a) * weights.x + (c - a) * weights.y, (b - a).cross(c - a).normalize_or_zero());
        let radiance = surface.emissive() * surface.coverage();
        ((position, normal, radiance), glow(radiance) / glow(surface.look.emissive))
    });
    let (kept, shares) = drawn_by_weight(candidates, SIDE * SIDE);
    let emitters = kept.into_iter().map(|(position, normal, radiance)| Emitter { position, normal, radiance });
    (emitters.collect(), (most_power * shares / f64::from(count)) as f32)
}
