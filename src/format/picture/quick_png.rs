//! A quick way through the commonest PNG files: 8-bit RGB or RGBA, not interlaced.
//!
//! Undoing a row's filter is a chain, each pixel waiting for the one on its left, and it takes most of the
//! `png` crate's time. Here sixteen rows go at once, each a few pixels behind the row above it.
//! With that crate alone, `compare` would not be twice as quick as odiff on our own frames.

use fearless_simd::{Level, dispatch};
use image::{DynamicImage, RgbImage, RgbaImage};

use super::bytes_mut;
use super::inflate::Inflater;
use crate::frame::Size;
use crate::memory;

const ROWS: usize = 16;
/// How many pixels each row trails the one above. More than one gives a stored result time to reach the cache.
const LAG: usize = 4;
/// Deflate shrinks nothing by more than this.
const BEST_RATIO: usize = 1032;

/// Decodes the pixels, with no regard to colour profile or orientation.
///
/// Any other kind of file gives `None`, and so does a damaged one: a general decoder can then say what is wrong.
pub(super) fn decode(bytes: &[u8]) -> Option<DynamicImage> {
    let mut bands = Bands::open(bytes)?;
    let mut image = bands.blank(bands.size.height)?;
    bands.read(bytes_mut(&mut image))?;
    Some(image)
}

/// As [`decode`], but hands over one row at a time and never holds the picture.
pub(super) fn each_row(bytes: &[u8], mut take: impl FnMut(&[u8])) -> Option<()> {
    let mut bands = Bands::open(bytes)?;
    let (row, height) = (bands.above.len(), bands.size.height as usize);
    let mut band = vec![0; row * ROWS];
    for top in (0..height).step_by(ROWS) {
        let band = &mut band[..row * ROWS.min(height - top)];
        bands.read(band)?;
        band.chunks_exact(row).for_each(&mut take);
    }
    Some(())
}

/// A picture that is being read from the top.
pub(crate) struct Bands<'a> {
    pub size: Size,
    channels: usize,
    inflater: Inflater<'a>,
    steps: Vec<Step>,
    /// The last row read.
    above: Vec<u8>,
}

impl<'a> Bands<'a> {
    /// `None` for any other kind of file, and for an animation.
    pub fn open(bytes: &'a [u8]) -> Option<Self> {
        let mut rest = bytes.strip_prefix(b"\x89PNG\r\n\x1a\n")?;
        let (b"IHDR", &[a, b, c, d, e, f, g, h, 8, colour @ (2 | 6), 0, 0, 0]) = next_chunk(&mut rest)? else {
            return None;
        };
        let size = Size::new(u32::from_be_bytes([a, b, c, d]), u32::from_be_bytes([e, f, g, h])).validated().ok()?;
        let mut data = Vec::new();
        loop {
            match next_chunk(&mut rest)? {
                (b"IDAT", chunk) => data.push(chunk),
                (b"IEND", _) => break,
                (b"tRNS" | b"acTL" | [b'A'..=b'Z', ..], _) => return None,
                _ => {}
            }
        }
        let (width, channels) = (size.width as usize, if colour == 2 { 3 } else { 4 });
        if width * channels * size.height as usize / BEST_RATIO > data.iter().map(|chunk| chunk.len()).sum() {
            return None;
        }
        let steps = vec![[[0; 4]; ROWS + 1]; width + (ROWS + 1) * LAG];
        Some(Self { size, channels, inflater: Inflater::new(data)?, steps, above: vec![0; width * channels] })
    }

    /// Room for some of its rows.
    pub fn blank(&self, rows: u32) -> Option<DynamicImage> {
        let pixels = memory::zeroed(self.above.len() * rows as usize);
        match self.channels {
            3 => RgbImage::from_raw(self.size.width, rows, pixels).map(Into::into),
            _ => RgbaImage::from_raw(self.size.width, rows, pixels).map(Into::into),
        }
    }

    /// Fills `rows` with the next ones. `None` if the file is damaged.
    pub fn read(&mut self, rows: &mut [u8]) -> Option<()> {
        rows.chunks_mut(self.above.len() * ROWS).try_for_each(|band| self.read_band(band))
    }

    fn read_band(&mut self, band: &mut [u8]) -> Option<()> {
        let (row, above, steps) = (self.above.len(), &self.above, &mut self.steps);
        let filtered = self.inflater.next(band.len() / row * (row + 1))?;
        match self.channels {
            3 => dispatch!(Level::new(), _ => unfilter::<3>(filtered, above, band, steps))?,
            _ => dispatch!(Level::new(), _ => unfilter::<4>(filtered, above, band, steps))?,
        }
        self.above.copy_from_slice(&band[band.len() - row..]);
        Some(())
    }
}

/// A chunk's name and contents, if it is whole and its checksum is right.
fn next_chunk<'a>(rest: &mut &'a [u8]) -> Option<(&'a [u8; 4], &'a [u8])> {
    let (length, after) = rest.split_first_chunk()?;
    let (chunk, after) = after.split_at_checked((u32::from_be_bytes(*length) as usize).checked_add(4)?)?;
    let (checksum, after) = after.split_first_chunk()?;
    *rest = after;
    chunk.split_first_chunk().filter(|_| crc32fast::hash(chunk) == u32::from_be_bytes(*checksum))
}

/// One pixel of the row above a band, then one of each of its rows, each `LAG` columns further left.
type Step = [[u8; 4]; ROWS + 1];

/// Undoes the filters of up to `ROWS` rows, each of which starts with its filter's number.
#[inline(always)]
fn unfilter<'a, const N: usize>(
    filtered: &[u8],
    mut above: &'a [u8],
    band: &'a mut [u8],
    steps: &mut [Step],
) -> Option<()> {
    let rows: Vec<_> = filtered.chunks_exact(above.len() + 1).map(|row| (row[0], &row[1..])).collect();
    if rows.iter().all(|(filter, _)| matches!(filter, 0 | 2)) {
        for ((filter, row), out) in rows.iter().zip(band.chunks_exact_mut(above.len())) {
            let mask = if *filter == 2 { u8::MAX } else { 0 };
            out.iter_mut().zip(row.iter().zip(above)).for_each(|(out, (byte, up))| *out = byte.wrapping_add(up & mask));
            above = out;
        }
        return Some(());
    }
    if rows.iter().any(|(filter, _)| *filter > 4) {
        return None;
    }
    let [subs, ups, averages, paeths]: [[u8; ROWS * 4]; 4] = [1, 2, 3, 4].map(|wanted| {
        std::array::from_fn(|lane| if rows.get(lane / 4).is_some_and(|row| row.0 == wanted) { u8::MAX } else { 0 })
    });
    let width = above.len() / N;
    let (mut left, mut corner) = ([0; ROWS * 4], [0; ROWS * 4]);
    // Blocks are short, so that their steps stay in the first-level cache through all three stages.
    for start in (0..steps.len()).step_by(128) {
        let block = start..steps.len().min(start + 128);
        let columns = |lane: usize| {
            let column = |step: usize| step.saturating_sub(lane * LAG).min(width);
            column(block.start)..column(block.end)
        };
        for (lane, row) in [above].into_iter().chain(rows.iter().map(|(_, row)| *row)).enumerate() {
            let pixels = &row.as_chunks::<N>().0[columns(lane)];
            for (step, pixel) in steps[columns(lane).start + lane * LAG..].iter_mut().zip(pixels) {
                step[lane][..N].copy_from_slice(pixel);
            }
        }
        for index in block.start.max(LAG)..block.end {
            let up = *steps[index - LAG].as_flattened().first_chunk()?;
            let here = steps[index].as_flattened_mut().last_chunk_mut::<{ ROWS * 4 }>()?;
            for lane in 0..ROWS * 4 {
                let (a, b, c) = (left[lane], up[lane], corner[lane]);
                let simple = a & subs[lane] | b & ups[lane] | a.midpoint(b) & averages[lane];
                left[lane] = here[lane].wrapping_add(simple | paeth(a, b, c) & paeths[lane]);
            }
            (*here, corner) = (left, up);
        }
        for (lane, out) in (1..=ROWS).zip(band.chunks_exact_mut(above.len())) {
            let pixels = &mut out.as_chunks_mut::<N>().0[columns(lane)];
            for (step, pixel) in steps[columns(lane).start + lane * LAG..].iter().zip(pixels) {
                pixel.copy_from_slice(&step[lane][..N]);
            }
        }
    }
    Some(())
}

/// The PNG standard's Paeth predictor, in bytes and without branches.
#[inline(always)]
fn paeth(left: u8, up: u8, corner: u8) -> u8 {
    let (to_left, to_up) = (up.abs_diff(corner), left.abs_diff(corner));
    let to_corner = if (up >= corner) == (left >= corner) { u8::MAX } else { to_left.abs_diff(to_up) };
    let nearer = if to_left <= to_up { left } else { up };
    if to_left.min(to_up) <= to_corner { nearer } else { corner }
}
