//! Reads the first coefficients of each block from a scan's coded data.

use super::huffman::{Bits, Table};
use super::plane::Plane;
use super::segments::take_interval;

/// What one scan holds of each block.
#[derive(Clone, Copy)]
pub struct Band {
    pub first: usize,
    pub last: usize,
    pub refines: bool,
    pub shift: u8,
}

/// One component's part in a scan.
pub struct Reader<'a> {
    pub plane: &'a mut Plane,
    pub sampling: [usize; 2],
    pub dc: Option<&'a Table>,
    pub ac: Option<&'a Table>,
    pub weights: [u32; 64],
    pub previous: i32,
    /// How many more blocks have nothing in this band.
    pub empty: u32,
}

/// Reads a scan of this many coding units, which restarts after each `interval` of them.
#[inline(always)]
pub fn read_units<const PROGRESSIVE: bool>(
    readers: &mut [Reader],
    mut coded: &[u8],
    [across, down]: [usize; 2],
    interval: usize,
    band: Band,
) -> Option<()> {
    let (mut bytes, mut x, mut y) = (Vec::with_capacity(coded.len()), 0, 0);
    for start in (0..across * down).step_by(interval) {
        take_interval(&mut coded, &mut bytes);
        let mut bits = Bits::new(&bytes);
        readers.iter_mut().for_each(|reader| (reader.previous, reader.empty) = (0, 0));
        for _ in 0..interval.min(across * down - start) {
            for reader in &mut *readers {
                let [columns, rows] = reader.sampling;
                for row in y * rows..(y + 1) * rows {
                    let left = row * reader.plane.blocks_across + x * columns;
                    for block in left..left + columns {
                        if PROGRESSIVE {
                            reader.part(&mut bits, block, band)?
                        } else {
                            reader.whole(&mut bits, block)?
                        }
                    }
                }
            }
            (x, y) = if x + 1 == across { (0, y + 1) } else { (x + 1, y) };
            (!bits.is_overrun()).then_some(())?;
        }
        bits.is_spent().then_some(())?;
    }
    Some(())
}

impl Reader<'_> {
    #[inline(always)]
    fn next_dc(&mut self, bits: &mut Bits) -> Option<i32> {
        let size = self.dc?.symbol(bits)?;
        self.previous = self.previous.wrapping_add(bits.take_signed(size & 15));
        Some(self.previous)
    }

    /// A block of a sequential scan.
    #[inline(always)]
    fn whole(&mut self, bits: &mut Bits, block: usize) -> Option<()> {
        let (dc, ac, kept) = (self.next_dc(bits)?, self.ac?, self.plane.kept);
        let coefficients = &mut self.plane.coefficients[block * kept..][..kept];
        coefficients[0] = dc as i16;
        let mut next = 1;
        while next < kept {
            let symbol = ac.symbol(bits)?;
            if symbol & 15 == 0 && symbol != 0xf0 {
                return Some(());
            }
            next += symbol as usize / 16 + 1;
            let value = bits.take_signed(symbol & 15);
            if let Some(coefficient) = coefficients.get_mut(next - 1) {
                *coefficient = value as i16;
            }
        }
        let energy = ac.skip_block(bits, next, &self.weights)?;
        if let Some(variance) = self.plane.variances.get_mut(block) {
            *variance = energy as i64 as f32 / 64.0;
        }
        Some(())
    }

    /// A block of a progressive scan.
    #[inline(always)]
    fn part(&mut self, bits: &mut Bits, block: usize, band: Band) -> Option<()> {
        let start = block * self.plane.kept;
        if band.first == 0 {
            bits.refill();
            let value = if band.refines { bits.take(1) as i32 } else { self.next_dc(bits)? };
            self.plane.coefficients[start] |= (value << band.shift) as i16;
            return Some(());
        }
        let mut next = band.first;
        while self.empty == 0 && next <= band.last {
            let symbol = self.ac?.symbol(bits)?;
            let (zeros, size) = (symbol / 16, symbol & 15);
            if size == 0 && zeros < 15 {
                self.empty = (1 << zeros) + bits.take(zeros);
                break;
            }
            next += zeros as usize + 1;
            let value = bits.take_signed(size);
            if next <= self.plane.kept {
                // The bits that are never read are taken to be half of what they could be.
                let middle = value.signum() * ((1 << band.shift) >> 1);
                self.plane.coefficients[start + next - 1] = ((value << band.shift) + middle) as i16;
            }
        }
        self.empty = self.empty.saturating_sub(1);
        Some(())
    }
}
