//! From the lowest frequencies of one component's blocks to its levels.

use std::f32::consts::PI;

use super::nearest;

/// Where the coefficients of the lowest 4×4 frequencies come in a block, by row and column.
pub const ZIGZAG: [[usize; 4]; 4] = [[0, 1, 5, 6], [2, 4, 7, 13], [3, 8, 12, 17], [9, 11, 18, 24]];

/// One component.
pub struct Plane {
    pub id: u8,
    /// Blocks across and down in each coding unit.
    pub sampling: [usize; 2],
    pub quantiser: usize,
    pub blocks_across: usize,
    /// The samples that a block gives along each side.
    pub side: usize,
    /// How many of each block's first coefficients are kept.
    pub kept: usize,
    pub coefficients: Vec<i16>,
    /// The variance within each block, if the mean is to be taken in linear light.
    pub variances: Vec<f32>,
    /// For each coefficient, how many of its lowest bits have not been read.
    pub unread_bits: [u8; 64],
}

impl Plane {
    /// The plane's levels, with each block `block` samples wide and high.
    ///
    /// `None` if the bits that were not read could move a level by more than `tolerance`.
    #[inline(always)]
    pub fn samples(&self, steps: &[u16; 64], block: [usize; 2], tolerance: u32) -> Option<Vec<u8>> {
        let known = |index: usize| {
            self.unread_bits[index] == 0 || u32::from(steps[index]) << self.unread_bits[index] <= 8 * tolerance
        };
        ZIGZAG[..self.side].iter().flat_map(|row| &row[..self.side]).all(|&index| known(index)).then_some(())?;
        Some(match (self.side, block) {
            (1, [1, 1]) => self.transform::<1, 1, 1>(steps),
            (1, [2, 1]) => self.transform::<1, 2, 1>(steps),
            (1, [1, 2]) => self.transform::<1, 1, 2>(steps),
            (1, _) => self.transform::<1, 2, 2>(steps),
            (2, [2, 1]) => self.transform::<2, 2, 1>(steps),
            (2, [1, 2]) => self.transform::<2, 1, 2>(steps),
            (2, [2, 2]) => self.transform::<2, 2, 2>(steps),
            (2, [4, 2]) => self.transform::<2, 4, 2>(steps),
            (2, [2, 4]) => self.transform::<2, 2, 4>(steps),
            (2, _) => self.transform::<2, 4, 4>(steps),
            (_, [4, 2]) => self.transform::<4, 4, 2>(steps),
            (_, [2, 4]) => self.transform::<4, 2, 4>(steps),
            _ => self.transform::<4, 4, 4>(steps),
        })
    }

    /// The inverse DCT of the lowest `SIDE`×`SIDE` frequencies, averaged over each of `WIDE`×`HIGH` samples.
    #[inline(always)]
    fn transform<const SIDE: usize, const WIDE: usize, const HIGH: usize>(&self, steps: &[u16; 64]) -> Vec<u8> {
        let (across, down) = (basis::<SIDE, WIDE>(), basis::<SIDE, HIGH>());
        let mut levels = vec![0; self.coefficients.len() / self.kept * WIDE * HIGH];
        let stride = self.blocks_across * WIDE;
        let rows =
            levels.chunks_exact_mut(stride * HIGH).zip(self.coefficients.chunks_exact(self.blocks_across * self.kept));
        for (row, (levels, blocks)) in rows.enumerate() {
            for (column, block) in blocks.chunks_exact(self.kept).enumerate() {
                let mut samples = [[128.0f32; WIDE]; HIGH];
                for v in 0..SIDE {
                    let mut line = [0.0; WIDE];
                    for (index, across) in ZIGZAG[v].iter().zip(across) {
                        let value = f32::from(block[*index]) * f32::from(steps[*index]);
                        line = std::array::from_fn(|x| line[x] + value * across[x]);
                    }
                    samples = std::array::from_fn(|y| std::array::from_fn(|x| samples[y][x] + line[x] * down[v][y]));
                }
                if let Some(variance) = self.variances.get(row * self.blocks_across + column) {
                    samples[0][0] = mean_in_linear_light(samples[0][0], *variance);
                }
                for (y, line) in samples.iter().enumerate() {
                    let line = line.map(|level| nearest(level * (1.0 / 255.0), 255.0) as u8);
                    levels[y * stride + column * WIDE..][..WIDE].copy_from_slice(&line);
                }
            }
        }
        levels
    }
}

/// The mean of each of the DCT's first cosines over each of `SAMPLES` equal parts of a block.
fn basis<const SIDE: usize, const SAMPLES: usize>() -> [[f32; SAMPLES]; SIDE] {
    let cosine = |frequency: usize, x: usize| match frequency {
        0 => 0.125f32.sqrt(),
        _ => ((2 * x + 1) as f32 * frequency as f32 * PI / 16.0).cos() / 2.0,
    };
    let span = 8 / SAMPLES;
    let mean = |frequency, part: usize| {
        (part * span..(part + 1) * span).map(|x| cosine(frequency, x)).sum::<f32>() / span as f32
    };
    std::array::from_fn(|frequency| std::array::from_fn(|part| mean(frequency, part)))
}

/// The level that is as bright as a block is from afar. sRGB's curve is nearly a square, for which this is
/// the root mean square; the factor makes a block that is half black and half white come out exactly.
#[inline(always)]
fn mean_in_linear_light(mean: f32, variance: f32) -> f32 {
    let mean = mean.clamp(0.0, 255.0);
    (mean * mean + 1.163 * variance.min(mean * (255.0 - mean))).sqrt()
}
