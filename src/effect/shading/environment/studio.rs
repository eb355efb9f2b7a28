//! The built-in studio: white soft boxes in a grey room, for a camera on +Z.

use glam::{Vec2, Vec3};

/// Each soft box's azimuth and elevation, its half-width and half-height, all in degrees, and its radiance.
const BOXES: [([f32; 2], [f32; 2], f32); 5] = [
    // The key, high on the left, sets the three faces of a box apart.
    ([-34.0, 42.0], [22.0, 18.0], 5.8),
    ([0.0, 85.0], [24.0, 20.0], 1.5),
    ([48.0, 10.0], [8.0, 22.0], 1.0),
    // Two behind draw the outline against a dark page.
    ([155.0, 25.0], [7.0, 28.0], 2.5),
    ([-145.0, 15.0], [6.0, 26.0], 2.0),
];

/// The light from a direction.
pub fn radiance(direction: Vec3) -> f32 {
    let room = 0.11 + 0.07 * ease((direction.y + 0.15) / 0.3) + 0.14 * ease(direction.z);
    let from_box = |&([azimuth, elevation], half, radiance): &([f32; 2], [f32; 2], f32)| {
        let (around, up) = (Vec2::from_angle(azimuth.to_radians()), Vec2::from_angle(elevation.to_radians()));
        let (axis, right) = (Vec3::new(around.y * up.x, up.y, around.x * up.x), Vec3::new(around.x, 0.0, -around.y));
        let offset = Vec2::new(direction.dot(right), direction.dot(axis.cross(right))) / direction.dot(axis).max(1e-6);
        let inside = 1.0 - offset.abs() / Vec2::from(half).map(|degrees| degrees.to_radians().tan());
        radiance * ease(inside.x * 4.0 + 0.5) * ease(inside.y * 4.0 + 0.5)
    };
    room + BOXES.iter().map(from_box).sum::<f32>()
}

fn ease(share: f32) -> f32 {
    let share = share.clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
