//! Turns rows of pixels into PNG's compressed data in one pass: filter, check opacity, drop alpha, swap bytes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use image::ColorType;

use super::deflate::Deflater;

/// Bytes that are filtered, or skipped, together. It is the same on every processor, and so are the files.
const BLOCK: usize = 64;
/// Bytes that one shuffle rearranges: a whole number of RGBA pixels.
const LANE: usize = 16;
const PAETH_FILTER: u8 = 4;

/// How pixels are held in memory, and how they go into the file.
#[derive(Clone, Copy)]
pub struct Layout {
    color: ColorType,
    pub drops_alpha: bool,
}

impl Layout {
    /// For integer pixels. RGBA that is `opaque` is written as RGB.
    pub fn new(color: ColorType, opaque: bool) -> Self {
        Self { color, drops_alpha: opaque && color.channel_count() == 4 }
    }

    /// The bit depth and the colour type, as the header gives them.
    pub fn header_fields(self) -> [u8; 2] {
        let has_alpha = self.color.has_alpha() && !self.drops_alpha;
        [8 * self.sample_bytes() as u8, 2 * u8::from(self.color.has_color()) + 4 * u8::from(has_alpha)]
    }

    fn pixel_bytes(self) -> usize {
        self.color.bytes_per_pixel().into()
    }

    fn sample_bytes(self) -> usize {
        self.pixel_bytes() / usize::from(self.color.channel_count())
    }

    fn is_dropped(self, byte: usize) -> bool {
        self.drops_alpha && byte / self.sample_bytes() % 4 == 3
    }

    /// How many of these bytes of whole pixels go into the file.
    fn kept(self, bytes: usize) -> usize {
        if self.drops_alpha { bytes / 4 * 3 } else { bytes }
    }

    /// For each byte of a lane in the file, its place in memory.
    fn shuffle(self) -> [u8; BLOCK] {
        let to_big_endian = if cfg!(target_endian = "little") { self.sample_bytes() - 1 } else { 0 };
        let kept: Vec<_> = (0..LANE).filter(|&byte| !self.is_dropped(byte)).collect();
        std::array::from_fn(|byte| kept.get(byte % LANE).map_or(0, |source| (source ^ to_big_endian) as u8))
    }
}

/// Compresses a picture that comes in bands of rows.
pub struct Compressor {
    layout: Layout,
    shuffle: [u8; BLOCK],
    /// What lies past the edges: zeros, but a dropped alpha is opaque there, so that it filters to zero throughout.
    outside: [u8; BLOCK],
    /// The last row of the band before.
    above: Vec<u8>,
    pub deflater: Deflater,
}

impl Compressor {
    pub fn new(layout: Layout, width: u32) -> Self {
        let outside: [u8; BLOCK] = std::array::from_fn(|byte| if layout.is_dropped(byte) { u8::MAX } else { 0 });
        let row_bytes = width as usize * layout.pixel_bytes();
        let mut above = outside.repeat(row_bytes.div_ceil(BLOCK));
        above.truncate(row_bytes);
        Self { layout, shuffle: layout.shuffle(), outside, above, deflater: Deflater::new() }
    }

    /// Adds rows. It stops, and returns `false`, at the first row where a dropped alpha is not opaque.
    #[must_use]
    pub fn push(&mut self, band: &[u8]) -> bool {
        let last_row = std::mem::take(&mut self.above);
        let mut above = &*last_row;
        for row in band.chunks_exact(above.len()) {
            self.deflater.reserve(1 + row.len() + BLOCK);
            if !dispatch!(Level::new(), simd => self.push_row(simd, row, above)) {
                return false;
            }
            above = row;
        }
        self.above = above.to_vec();
        true
    }

    #[inline(always)]
    fn push_row<S: Simd>(&mut self, simd: S, row: &[u8], above: &[u8]) -> bool {
        self.deflater.spare()[0] = PAETH_FILTER;
        self.deflater.advance(1);
        let (blocks, rest) = row.as_chunks::<BLOCK>();
        let (block_bytes, zero) = (self.layout.kept(BLOCK), u8x64::splat(simd, 0));
        let (mut zeros, mut left_is_same, mut seen) = (0, true, zero);
        for (index, (block, up)) in blocks.iter().zip(above.as_chunks::<BLOCK>().0).enumerate() {
            let (block, up) = (u8x64::load_array_ref(simd, block), u8x64::load_array_ref(simd, up));
            // Most of a rendered frame repeats the row above, and Paeth predicts that exactly.
            let is_same = block.simd_eq(up).all_true();
            if !(is_same && left_is_same) {
                left_is_same = is_same;
                let at = index * BLOCK;
                let residual = block - paeth(self.left_of(simd, row, at), up, self.left_of(simd, above, at));
                if residual.simd_ne(zero).any_true() {
                    seen |= residual;
                    self.push_residual(std::mem::take(&mut zeros), residual, block_bytes);
                    continue;
                }
            }
            zeros += block_bytes;
        }
        let at = row.len() - rest.len();
        if left_is_same && *rest == above[at..] {
            self.deflater.push_zeros(zeros + self.layout.kept(rest.len()));
        } else {
            let up = self.padded(simd, &above[at..], 0);
            let residual =
                self.padded(simd, rest, 0) - paeth(self.left_of(simd, row, at), up, self.left_of(simd, above, at));
            seen |= residual;
            self.push_residual(zeros, residual, self.layout.kept(rest.len()));
        }
        (seen & u8x64::load_array_ref(simd, &self.outside)).simd_eq(zero).all_true()
    }

    /// Adds a run of zeros, then the first `length` bytes that `residual` has in the file.
    #[inline(always)]
    fn push_residual<S: Simd>(&mut self, zeros: usize, residual: u8x64<S>, length: usize) {
        self.deflater.push_zeros(zeros);
        let shuffled = residual.swizzle_dyn_within_blocks(self.shuffle);
        let (lane_bytes, spare) = (self.layout.kept(LANE), &mut self.deflater.spare()[..BLOCK]);
        for (index, lane) in shuffled.as_chunks::<LANE>().0.iter().enumerate() {
            spare[index * lane_bytes..][..LANE].copy_from_slice(lane);
        }
        self.deflater.advance(length);
    }

    /// The block that lies one pixel to the left of the one `at` this byte.
    #[inline(always)]
    fn left_of<S: Simd>(&self, simd: S, row: &[u8], at: usize) -> u8x64<S> {
        let pixel = self.layout.pixel_bytes();
        match at.checked_sub(pixel).map(|start| &row[start..]) {
            Some(rest) if rest.len() >= BLOCK => u8x64::from_slice(simd, &rest[..BLOCK]),
            Some(rest) => self.padded(simd, rest, 0),
            None => self.padded(simd, &row[..row.len().min(BLOCK - pixel)], pixel),
        }
    }

    #[inline(always)]
    fn padded<S: Simd>(&self, simd: S, bytes: &[u8], offset: usize) -> u8x64<S> {
        let mut block = self.outside;
        block[offset..][..bytes.len()].copy_from_slice(bytes);
        u8x64::load_array(simd, block)
    }
}

/// PNG's Paeth predictor, without leaving eight bits.
#[inline(always)]
fn paeth<S: Simd>(left: u8x64<S>, up: u8x64<S>, corner: u8x64<S>) -> u8x64<S> {
    let (from_left, from_up) = (distance(up, corner), distance(left, corner));
    let same_side = left.simd_ge(corner).simd_eq(up.simd_ge(corner));
    let from_corner = same_side.select(from_left.saturating_add(from_up), distance(from_left, from_up));
    from_left.min(from_up).simd_le(from_corner).select(from_left.simd_le(from_up).select(left, up), corner)
}

#[inline(always)]
fn distance<S: Simd>(a: u8x64<S>, b: u8x64<S>) -> u8x64<S> {
    a.max(b) - a.min(b)
}
