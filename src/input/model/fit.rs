//! Places a camera so that a model just fills its picture.

use glam::{DVec2, DVec3};

/// The share of the frame that the model spans.
const FILL: f64 = 0.9;

/// The model's farthest point along a direction. Both are along the camera's axes, from the point that it turns about.
pub type Outline<'a> = &'a dyn Fn(DVec3) -> DVec3;

/// The eye of a perspective camera, and the share of `slopes` that it then needs. `slopes` are the tangents of half
/// its field of view, across and up, and `size` is the model's.
///
/// If `is_aimed`, it stays on its axis; otherwise it moves sideways to centre the picture.
pub fn perspective(outline: Outline, slopes: DVec2, size: f64, is_aimed: bool) -> (DVec3, f64) {
    // The two points that the sides of a wedge with this slope touch, and how far out each side then is.
    let touching = |axis: usize, slope: f64| {
        [1.0, -1.0]
            .map(|sign| DVec3::AXES[axis] * sign + DVec3::Z * slope)
            .map(|side| (outline(side), side))
            .map(|(point, side)| (point, point.dot(side)))
    };
    let needed = |share: f64| {
        let along = |axis: usize| {
            let slope = slopes[axis] * FILL * share;
            let [(_, one), (_, other)] = touching(axis, slope);
            (if is_aimed { one.max(other) } else { (one + other) / 2.0 }) / slope
        };
        along(0).max(along(1))
    };
    // The eye keeps clear of the model and of its own near plane. A wide lens has to come closer.
    let (front, back) = (outline(DVec3::Z).z, outline(DVec3::NEG_Z).z);
    let nearest = front + (0.05 * (front - back) / slopes.min_element().powi(2).max(1.0)).max(0.002 * size);
    let distance = needed(1.0).max(nearest);
    // If the model is still too small from there, as a box's corner always is past 120 degrees, the lens narrows.
    let share = if distance > nearest { 1.0 } else { least_share(|share| needed(share) <= distance) };
    // Along the axis with room to spare, a narrower wedge from the same distance leaves equal margins.
    let centred = |axis: usize| {
        let wedge = |[(one, _), (other, _)]: [(DVec3, f64); 2]| {
            let slope = (one[axis] - other[axis]) / (2.0 * distance - one.z - other.z);
            (slope, one[axis] - slope * (distance - one.z))
        };
        let widest = wedge(touching(axis, slopes[axis] * FILL * share));
        let middle = (0..2).fold(widest, |(slope, _), _| wedge(touching(axis, slope))).1;
        if is_aimed || !middle.is_finite() { 0.0 } else { middle }
    };
    (DVec3::new(centred(0), centred(1), distance), share)
}

/// The least share that `fits`, or 1 for a model with no width, which any share does.
fn least_share(fits: impl Fn(f64) -> bool) -> f64 {
    const MIN: f64 = 1e-3;
    if fits(MIN) {
        return 1.0;
    }
    let halve = |(low, high): (f64, f64), _| match (low * high).sqrt() {
        middle if fits(middle) => (low, middle),
        middle => (middle, high),
    };
    (0..10).fold((MIN, 1.0), halve).1
}

/// The middle of an orthographic view, and its height.
pub fn orthographic(outline: Outline, aspect: f64, is_aimed: bool) -> (DVec2, f64) {
    let side = |sign: f64| DVec2::new(outline(DVec3::X * sign).x, outline(DVec3::Y * sign).y);
    let (low, high) = (side(-1.0), side(1.0));
    let middle = if is_aimed { DVec2::ZERO } else { (low + high) / 2.0 };
    let size = (high - middle).max(middle - low) * 2.0 / FILL;
    (middle, size.y.max(size.x / aspect))
}
