//! What makes a plan's frames a failure: that nothing of its subject shows in any of them.

use glam::{Vec3, Vec4};
use image::{DynamicImage, GenericImageView};

use crate::color::srgb_to_linear;
use crate::frame::{Size, is_plain};

/// The error for a plan whose frames hold only their background.
#[derive(Clone, Debug)]
pub struct BlankError {
    pub message: String,
    /// In sRGB. `None` is transparent.
    pub backdrop: Option<Vec3>,
    /// The frames in one round of its animation, of which some may rightly be empty. Zero if each must show something.
    pub cycle: u32,
    /// Whether the subject is known to be out of view. Frames cannot show that against an environment.
    pub is_certain: bool,
}

impl BlankError {
    /// Whether a frame is all background. One that a plain surface fills is not.
    pub fn fits(&self, frame: &DynamicImage) -> bool {
        /// A smaller picture can miss a thin subject and still be right.
        const FEWEST_PIXELS: u64 = 256;
        let first = Vec4::from(frame.get_pixel(0, 0).0.map(f32::from)) / 255.0;
        let is_backdrop = |color: Vec3| {
            let stored = if frame.as_rgba32f().is_some() { color.map(srgb_to_linear) } else { color };
            first.truncate().abs_diff_eq(stored, 1.0 / 255.0)
        };
        Size::of(frame).pixels() >= FEWEST_PIXELS
            && self.backdrop.map_or(first.w == 0.0, is_backdrop)
            && is_plain(frame)
    }

    /// The frames that must all be blank for one to be a failure. The first few are already spread over the cycle.
    pub fn witnesses(&self) -> impl Iterator<Item = u32> {
        let (cycle, steps) = (u64::from(self.cycle), self.cycle.min(256));
        let scattered =
            (0..=u8::MAX).map(|step| u64::from(step.reverse_bits())).filter(move |&step| step < steps.into());
        scattered.map(move |step| (step * cycle / u64::from(steps)) as u32)
    }
}
