//! A square of both pictures, as planes of small integers that the rules run over with SIMD.
//!
//! The rules' loops are plain Rust. `#[inline(always)]` puts them inside `dispatch!`, which compiles
//! them once for each instruction set.

use std::ops::Range;

use image::DynamicImage;

use super::Pair;
use crate::golden::Region;
use crate::golden::picture::read_levels;

pub(super) const SIDE: usize = 64;
/// One level of 255, in a plane's units.
pub(super) const LEVEL: i16 = 16;
/// How far past its own square a tile can be read. The picture's border repeats outwards.
pub(super) const APRON: usize = 3;
const STRIDE: usize = SIDE + 2 * APRON;
/// Samples stay this close to mid-range, so that any difference fits an `i16`.
const SAMPLES: Range<f64> = -4000.0..28000.0;

/// One value for each column of a tile.
pub(super) type Row = [i16; SIDE];

#[inline(always)]
pub(super) fn row_of(mut value: impl FnMut(usize) -> i16) -> Row {
    let mut row = [0; SIDE];
    for (x, out) in row.iter_mut().enumerate() {
        *out = value(x);
    }
    row
}

#[inline(always)]
pub(super) fn largest(row: &Row) -> i16 {
    row.iter().fold(0, |largest, value| largest.max(*value))
}

/// A bit for each value that is over `threshold`, the first column's lowest.
#[inline(always)]
pub(super) fn bits_of(row: &Row, threshold: i16) -> u64 {
    /// Multiplying by it moves the low bit of each of eight bytes into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; SIDE];
    flags.iter_mut().zip(row).for_each(|(flag, value)| *flag = u8::from(*value > threshold));
    flags
        .as_chunks()
        .0
        .iter()
        .rev()
        .fold(0, |bits, eight| bits << 8 | u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56)
}

/// One channel of one picture.
#[derive(Clone)]
pub(super) struct Plane([[i16; STRIDE]; STRIDE]);

impl Plane {
    /// Row `y`, as seen from `right` and `down` pixels away.
    #[inline(always)]
    pub(super) fn row(&self, y: usize, right: isize, down: isize) -> &Row {
        let row = &self.0[(y + APRON).wrapping_add_signed(down)][APRON.wrapping_add_signed(right)..];
        row.first_chunk().expect("offsets stay inside the apron")
    }

    /// The lowest and the highest value in the 3×3 pixels around each of a row's.
    #[inline(always)]
    pub(super) fn range(&self, y: usize) -> (Row, Row) {
        let (mut low, mut high) = (*self.row(y, 0, 0), *self.row(y, 0, 0));
        for (right, down) in [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)] {
            let near = self.row(y, right, down);
            low = row_of(|x| low[x].min(near[x]));
            high = row_of(|x| high[x].max(near[x]));
        }
        (low, high)
    }
}

pub(super) struct Tile {
    pub(super) region: Region,
    /// The expected picture's channels, then the actual one's.
    planes: Box<[[Plane; 4]; 2]>,
    /// 1 in the columns that are inside the picture, and 0 past it.
    pub(super) inside: Row,
    /// Each pixel's largest difference in any channel; 0 past the picture.
    pub(super) distance: Box<[Row; SIDE]>,
    /// Three where alpha is the same all over both pictures.
    channels: usize,
}

impl Tile {
    pub(super) fn new() -> Self {
        let picture = || std::array::from_fn(|_| Plane([[0; STRIDE]; STRIDE]));
        Self {
            region: Region::spanning(0..0, 0..0),
            planes: Box::new([picture(), picture()]),
            inside: [0; SIDE],
            distance: Box::new([[0; SIDE]; SIDE]),
            channels: 4,
        }
    }

    /// The expected and the actual plane of each channel that matters.
    #[inline(always)]
    pub(super) fn channels(&self) -> impl Iterator<Item = (&Plane, &Plane)> {
        self.planes[0].iter().zip(&self.planes[1]).take(self.channels)
    }

    /// The four planes of each picture.
    #[inline(always)]
    pub(super) fn pictures(&self) -> &[[Plane; 4]; 2] {
        &self.planes
    }

    pub(super) fn rows(&self) -> Range<usize> {
        0..self.region.height as usize
    }

    #[inline(always)]
    pub(super) fn differing_pixels(&self) -> u64 {
        u64::from(self.distance.as_flattened().iter().map(|distance| u16::from(*distance > 0)).sum::<u16>())
    }

    #[inline(always)]
    pub(super) fn largest_difference(&self) -> i16 {
        self.distance.as_flattened().iter().fold(0, |largest, value| largest.max(*value))
    }

    #[inline(always)]
    pub(super) fn load(&mut self, pair: &Pair, region: Region) {
        self.region = region;
        self.inside = row_of(|x| i16::from(x < region.width as usize));
        let (left, top) = (region.x as usize, region.y as usize);
        let columns = left.saturating_sub(APRON)..pair.width().min(left + SIDE + APRON);
        let slot_of = |x: usize| x.clamp(columns.start, columns.end) + APRON - left;
        let slots = slot_of(columns.start)..slot_of(columns.end);
        let mut opaque = true;
        for line in 0..STRIDE {
            let y = (top + line).saturating_sub(APRON).min(pair.height() - 1);
            for (image, planes) in pair.images.into_iter().zip(self.planes.iter_mut()) {
                let [red, green, blue, alpha] = planes;
                let lines = [&mut red.0[line], &mut green.0[line], &mut blue.0[line], &mut alpha.0[line]];
                opaque &= read_line(image, y - pair.top, columns.clone(), lines, slots.start);
            }
            for span in pair.ignored_in_row(y) {
                self.copy_expected(line, slot_of(span.start)..slot_of(span.end));
            }
            if slots.len() < STRIDE {
                self.repeat_border(line, slots.clone());
            }
        }
        self.channels = if opaque { 3 } else { 4 };
        self.find_distances();
    }

    fn copy_expected(&mut self, line: usize, slots: Range<usize>) {
        let [expected, actual] = &mut *self.planes;
        for (expected, actual) in expected.iter().zip(actual) {
            actual.0[line][slots.clone()].copy_from_slice(&expected.0[line][slots.clone()]);
        }
    }

    fn repeat_border(&mut self, line: usize, slots: Range<usize>) {
        for plane in self.planes.as_flattened_mut() {
            let line = &mut plane.0[line];
            let (first, last) = (line[slots.start], line[slots.end - 1]);
            line[..slots.start].fill(first);
            line[slots.end..].fill(last);
        }
    }

    #[inline(always)]
    fn find_distances(&mut self) {
        for y in self.rows() {
            let mut distance = [0; SIDE];
            for (expected, actual) in self.channels() {
                let (expected, actual) = (expected.row(y, 0, 0), actual.row(y, 0, 0));
                distance = row_of(|x| distance[x].max((expected[x] - actual[x]).abs()));
            }
            self.distance[y] = row_of(|x| distance[x] * self.inside[x]);
        }
        let past = self.rows().end;
        self.distance[past..].fill([0; SIDE]);
    }
}

type Lines<'a> = [&'a mut [i16; STRIDE]; 4];

/// Reads part of a row into four planes' lines, from slot `first`. Returns whether all of it is opaque.
#[inline(always)]
fn read_line(image: &DynamicImage, y: usize, columns: Range<usize>, lines: Lines, first: usize) -> bool {
    let start = y * image.width() as usize;
    let span = start + columns.start..start + columns.end;
    match image {
        DynamicImage::ImageRgba8(image) => split::<_, 4>(&image.as_raw().as_chunks().0[span], lines, first),
        DynamicImage::ImageRgb8(image) => split::<_, 3>(&image.as_raw().as_chunks().0[span], lines, first),
        DynamicImage::ImageRgba16(image) => split::<_, 4>(&image.as_raw().as_chunks().0[span], lines, first),
        DynamicImage::ImageRgb16(image) => split::<_, 3>(&image.as_raw().as_chunks().0[span], lines, first),
        _ => split_any(image, y, columns, lines, first),
    }
}

trait Sample: Copy + Ord {
    const FULL: Self;

    fn in_plane(self) -> i16;
}

impl Sample for u8 {
    const FULL: Self = Self::MAX;

    #[inline(always)]
    fn in_plane(self) -> i16 {
        i16::from(self) * LEVEL
    }
}

impl Sample for u16 {
    const FULL: Self = Self::MAX;

    #[inline(always)]
    fn in_plane(self) -> i16 {
        ((u32::from(self) * LEVEL as u32 + 128) / 257) as i16
    }
}

#[inline(always)]
fn split<T: Sample, const N: usize>(pixels: &[[T; N]], [red, green, blue, alpha]: Lines, first: usize) -> bool {
    let mut padded = [[T::FULL; N]; STRIDE];
    let pixels = pixels.first_chunk::<STRIDE>().unwrap_or_else(|| {
        padded[first..][..pixels.len()].copy_from_slice(pixels);
        &padded
    });
    let mut opacity = T::FULL;
    // Two runs of a fixed length, which overlap, vectorise with no scalar tail.
    for (start, length) in [(0, SIDE), (STRIDE - 16, 16)] {
        for x in start..start + length {
            let coverage = if N == 4 { pixels[x][N - 1] } else { T::FULL };
            opacity = opacity.min(coverage);
            [red[x], green[x], blue[x], alpha[x]] =
                [pixels[x][0].in_plane(), pixels[x][1].in_plane(), pixels[x][2].in_plane(), coverage.in_plane()];
        }
    }
    if opacity < T::FULL {
        for line in [red, green, blue] {
            for (sample, alpha) in line.iter_mut().zip(&*alpha) {
                *sample = (f32::from(*sample) * f32::from(*alpha) / f32::from(255 * LEVEL) + 0.5) as i16;
            }
        }
    }
    opacity == T::FULL
}

fn split_any(image: &DynamicImage, y: usize, columns: Range<usize>, mut lines: Lines, first: usize) -> bool {
    let levels = &mut [[0.0; 4]; STRIDE][..columns.len()];
    read_levels(image, y, columns, levels);
    for (channel, line) in lines.iter_mut().enumerate() {
        for (sample, pixel) in line[first..].iter_mut().zip(&*levels) {
            *sample = ((pixel[channel] * f64::from(LEVEL)).clamp(SAMPLES.start, SAMPLES.end) + 0.5) as i16;
        }
    }
    levels.iter().all(|pixel| pixel[3] == 255.0)
}
