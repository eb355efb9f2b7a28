//! The rule for blank pictures: a plan fails if nothing of its subject shows in any frame.

use glam::{Vec3, Vec4};
use image::{DynamicImage, GenericImageView};

use super::Plan;
use crate::color::srgb_to_linear;
use crate::frame::Size;

/// How to tell whether a plan's frames show its subject.
#[derive(Debug)]
pub struct BlankRule {
    pub error: String,
    /// For a subject that shows, but hardly.
    pub warning: String,
    /// In sRGB. `None` is transparent.
    pub backdrop: Option<Vec3>,
    /// The frames in one round of its animation, of which some may rightly be empty. Zero if each must show something.
    pub cycle: u32,
    /// A small picture of the subject alone, which is judged in place of frames that are too large or have scenery.
    pub stand_in: Option<Box<Plan>>,
}

/// How much of a frame its subject covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Nothing,
    Speck,
    Enough,
}

impl BlankRule {
    /// A plain surface that fills the frame is enough.
    pub fn coverage(&self, frame: &DynamicImage) -> Coverage {
        /// A smaller picture can miss a thin subject and still be right.
        const MIN_PIXELS: u64 = 256;
        /// A speck covers at most one pixel in this many.
        const SPECK: u64 = 400;
        let (pixels, first) = (Size::of(frame).pixels(), Vec4::from(frame.get_pixel(0, 0).0.map(f32::from)) / 255.0);
        let is_backdrop = |color: Vec3| {
            let stored = if frame.as_rgba32f().is_some() { color.map(srgb_to_linear) } else { color };
            first.truncate().abs_diff_eq(stored, 1.0 / 255.0)
        };
        if pixels < MIN_PIXELS || !self.backdrop.map_or(first.w == 0.0, is_backdrop) {
            return Coverage::Enough;
        }
        let (all, limit) = (frame.as_bytes().chunks(frame.color().bytes_per_pixel().into()), (pixels / SPECK) as usize);
        let corner = all.clone().next();
        // The middle row is the likeliest to decide it.
        let from_the_middle = all.clone().skip(pixels as usize / 2).chain(all.take(pixels as usize / 2));
        match from_the_middle.filter(|&pixel| Some(pixel) != corner).take(limit + 1).count() {
            0 => Coverage::Nothing,
            count if count <= limit => Coverage::Speck,
            _ => Coverage::Enough,
        }
    }

    /// The other frames that may show the subject. The first few are already spread over the cycle.
    pub fn other_frames(&self) -> impl Iterator<Item = u32> {
        let (cycle, steps) = (u64::from(self.cycle), self.cycle.min(256));
        let scattered =
            (0..=u8::MAX).map(|step| u64::from(step.reverse_bits())).filter(move |&step| step < steps.into());
        scattered.map(move |step| (step * cycle / u64::from(steps)) as u32)
    }
}
