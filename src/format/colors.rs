//! Vertex colours, as the mesh formats give them.

use std::ops::Range;

use glam::Vec4;

use crate::color::byte_levels;

/// The vertex colour of faces without one, beside faces that have one.
pub(super) const UNCOLORED: [u16; 4] = [0x8000, 0x8000, 0x8000, u16::MAX];

/// A vertex colour from sRGB bytes.
#[inline]
pub(super) fn from_srgb_bytes([red, green, blue, alpha]: [u8; 4]) -> [u16; 4] {
    let levels = byte_levels();
    let linear = |level: u8| (levels[usize::from(level)] * 65535.0 + 0.5) as u16;
    [linear(red), linear(green), linear(blue), u16::from(alpha) * 257]
}

pub(super) fn to_factor(color: [u16; 4]) -> Vec4 {
    Vec4::from_array(color.map(f32::from)) / 65535.0
}

pub(super) fn is_uniform(colors: &[[u16; 4]]) -> bool {
    colors.first().is_some_and(|first| colors.iter().all(|color| color == first))
}

/// sRGB vertex colours whose scale, 1 or 255, shows only when all have been read.
#[derive(Default)]
pub(super) struct Colors {
    /// Times 255.
    values: Vec<[u16; 4]>,
    /// Whether the scale is known to be 255.
    are_bytes: bool,
}

impl Colors {
    pub fn of_bytes() -> Self {
        Self { are_bytes: true, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// An infinite channel is full at either scale.
    #[inline]
    pub fn push(&mut self, color: [f64; 4]) {
        self.values.push(color.map(|channel| (channel * 255.0 + 0.5) as u16));
    }

    /// Pads with white.
    pub fn resize(&mut self, count: usize) {
        self.values.resize(count, [u16::MAX; 4]);
    }

    pub fn finish(mut self) -> Vec<[u16; 4]> {
        // A few floats above 1 are only bright. Black and infinity are the same at either scale.
        let are_bytes = |channels: Range<usize>| {
            let brightest = self.values.iter().filter_map(|color| color[channels.clone()].iter().copied().max());
            let (bytes, all) = brightest
                .filter(|value| (1..u16::MAX).contains(value))
                .fold((0_usize, 0), |(bytes, all), value| (bytes + usize::from(value >= 2 * 255), all + 1));
            2 * bytes > all
        };
        let [color_bytes, alpha_bytes] = [0..3, 3..4].map(|channels| self.are_bytes || are_bytes(channels));
        let byte = |value: u16, is_byte: bool| if is_byte { value / 255 } else { value }.min(255) as u8;
        for color in &mut self.values {
            let [red, green, blue] = [0, 1, 2].map(|channel| byte(color[channel], color_bytes));
            *color = from_srgb_bytes([red, green, blue, byte(color[3], alpha_bytes)]);
        }
        self.values
    }
}
