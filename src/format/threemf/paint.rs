//! The areas of a triangle that were painted in a slicer.

use anyhow::{Result, ensure};
use glam::Vec3;

/// One triangle's paint, as it is written.
pub(super) struct Paint {
    pub triangle: usize,
    pub code: Box<str>,
    /// The slicers differ in how they write filaments past the sixteenth.
    pub is_prusa: bool,
}

/// Calls `patch` with each piece of a painted triangle and its filament, which is 0 where it is unpainted.
///
/// The code is a tree in hexadecimal, last digit first. A digit's low two bits count the sides that are halved, and
/// its high two give the corner to count from or, in a leaf, the filament. Children come last first.
pub(super) fn painted_patches(
    paint: &Paint,
    triangle: [Vec3; 3],
    mut patch: impl FnMut([Vec3; 3], u32) -> Result<()>,
) -> Result<()> {
    /// Slicers stop halving at a tenth of a millimetre, long before this many pieces wait.
    const MAX_WAITING: usize = 256;
    let mut digits = paint.code.chars().rev().map_while(|digit| digit.to_digit(16));
    let mut waiting = vec![triangle];
    while let Some(mut corners) = waiting.pop() {
        let digit = digits.next().unwrap_or(0);
        let (halved, mut high) = (digit & 3, digit >> 2);
        ensure!(waiting.len() < MAX_WAITING, "a triangle's paint is damaged; export the model again");
        if halved == 0 {
            let mut goes_on = high == 3;
            while goes_on && let Some(more) = digits.next() {
                (high, goes_on) = (high + more, more == 15);
                if paint.is_prusa && high == 17 {
                    high += digits.next().unwrap_or(0) + 16 * digits.next().unwrap_or(0);
                }
            }
            patch(corners, high)?;
            continue;
        }
        corners.rotate_left(high as usize);
        let [a, b, c] = corners;
        let [ab, bc, ca] = [a.midpoint(b), b.midpoint(c), c.midpoint(a)];
        match halved {
            1 => waiting.extend([[a, b, bc], [bc, c, a]]),
            2 => waiting.extend([[a, ab, ca], [ab, b, ca], [b, c, ca]]),
            _ => waiting.extend([[a, ab, ca], [ab, b, bc], [bc, c, ca], [ab, bc, ca]]),
        }
    }
    Ok(())
}
