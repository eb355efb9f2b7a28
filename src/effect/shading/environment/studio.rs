//! The built-in studio: white soft boxes over a pale table, for a camera on +Z and a little above.

use glam::{Vec2, Vec3, Vec4};

/// A soft box's azimuth and elevation, its half-width and half-height, all in degrees, and its radiance.
type SoftBox = ([f32; 2], [f32; 2], f32);

/// High on the left. It sets the three faces of a box apart, and it alone casts a shadow.
const KEY: SoftBox = ([-50.0, 53.0], [10.0, 10.0], 20.0);
const OTHERS: [SoftBox; 4] = [
    // The fill is around the camera, so that what faces it has its own colour.
    ([5.0, 22.0], [31.0, 27.0], 0.86),
    // Level faces reflect this one.
    ([170.0, 68.0], [24.0, 20.0], 0.9),
    // Two rim lights draw the outline against a dark page.
    ([140.0, 20.0], [8.0, 28.0], 1.6),
    ([-145.0, 15.0], [7.0, 26.0], 1.3),
];
const WALLS: f32 = 0.16;
/// Upright faces reflect the table, which keeps dark ones readable. It is darker right under the model.
const TABLE: f32 = 0.62;
const UNDERNEATH: f32 = 0.08;

/// The light from a direction, and how much of it is the key's.
pub fn radiance(direction: Vec3) -> Vec4 {
    let table = UNDERNEATH + (TABLE - UNDERNEATH) * ease((direction.y + 0.8) / 0.4);
    let room = table + (WALLS - table) * ease((direction.y + 0.25) / 0.3);
    let from_box = |([azimuth, elevation], half, radiance): SoftBox| {
        let (around, up) = (Vec2::from_angle(azimuth.to_radians()), Vec2::from_angle(elevation.to_radians()));
        let (axis, right) = (Vec3::new(around.y * up.x, up.y, around.x * up.x), Vec3::new(around.x, 0.0, -around.y));
        let offset = Vec2::new(direction.dot(right), direction.dot(axis.cross(right))) / direction.dot(axis).max(1e-6);
        let inside = 1.0 - offset.abs() / Vec2::from(half).map(|degrees| degrees.to_radians().tan());
        radiance * ease(inside.x * 3.0 + 0.5) * ease(inside.y * 3.0 + 0.5)
    };
    let key = from_box(KEY);
    Vec3::splat(room + key + OTHERS.map(from_box).iter().sum::<f32>()).extend(key)
}

fn ease(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
