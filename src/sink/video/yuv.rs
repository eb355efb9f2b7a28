//! Converts frames to 8-bit, limited-range Y'CbCr 4:2:0. Video has no alpha, so they are laid on black.

use std::io::{self, Write};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32, i32x16, u8x32, u8x64, u16x32, u32x16};
use image::DynamicImage;

use crate::frame::Size;
use crate::sink::picture::rgba8;
use crate::sync::Mutex;

/// Pixels across that are converted together.
const SPAN: usize = 32;
/// The fraction bits of the weights.
const SHIFT: u32 = 15;

/// The shares of red and of blue in luma.
#[derive(Clone, Copy)]
pub struct Matrix(f32, f32);

impl Matrix {
    pub const BT601: Self = Self(0.299, 0.114);
    pub const BT709: Self = Self(0.2126, 0.0722);

    /// The weights of red, green and blue in Y', Cb and Cr.
    fn weights(self) -> [[i16; 3]; 3] {
        let Self(red, blue) = self;
        let green = 1.0 - red - blue;
        let scaled = |row: [f32; 3], range: f32| row.map(|w| (w * range / 255.0 * (1 << SHIFT) as f32).round() as i16);
        [
            scaled([red, green, blue], 219.0),
            scaled([-red, -green, 1.0 - blue], 112.0 / (1.0 - blue)),
            scaled([1.0 - red, -green, -blue], 112.0 / (1.0 - red)),
        ]
    }
}

pub struct Converter {
    /// Where this is larger than a frame, the frame's last row and column repeat.
    size: Size,
    weights: [[i16; 3]; 3],
    /// Buffers that have been written. Fresh memory costs more than the conversion does.
    spare: Mutex<Vec<Vec<u8>>>,
}

impl Converter {
    pub fn new(size: Size, matrix: Matrix) -> Self {
        Self { size, weights: matrix.weights(), spare: Mutex::default() }
    }

    /// The three planes of a frame.
    pub fn convert(&self, image: &DynamicImage) -> Vec<u8> {
        let image = rgba8(image);
        let (width, height) = (self.size.width as usize, self.size.height as usize);
        let chroma_bytes = width.div_ceil(2) * height.div_ceil(2);
        let spare = self.spare.lock().pop();
        let mut planes = spare.unwrap_or_else(|| vec![0; width * height + 2 * chroma_bytes]);
        let (luma, chroma) = planes.split_at_mut(width * height);
        let (blue, red) = chroma.split_at_mut(chroma_bytes);
        let (pixels, image_width) = (image.as_chunks::<4>().0, image.width() as usize);
        let row = |y: usize| &pixels[y.min(image.height() as usize - 1) * image_width..][..image_width];
        let chroma_rows = blue.chunks_mut(width.div_ceil(2)).zip(red.chunks_mut(width.div_ceil(2)));
        for (pair, (luma, (blue, red))) in luma.chunks_mut(2 * width).zip(chroma_rows).enumerate() {
            let (upper, lower) = luma.split_at_mut(width);
            let rows = [row(2 * pair), row(2 * pair + 1)];
            dispatch!(Level::new(), simd => self.convert_rows(simd, rows, [upper, lower, blue, red]));
        }
        planes
    }

    /// Writes what [`convert`](Self::convert) returned.
    pub fn write(&self, planes: Vec<u8>, out: &mut impl Write) -> io::Result<()> {
        out.write_all(&planes)?;
        self.spare.lock().push(planes);
        Ok(())
    }

    #[inline(always)]
    fn convert_rows<S: Simd>(&self, simd: S, rows: [&[[u8; 4]]; 2], [upper, lower, blue, red]: [&mut [u8]; 4]) {
        let mut pixels = [load_span(simd, rows[0]), load_span(simd, rows[1])];
        let mut converted = self.convert_span(pixels);
        for x in (0..upper.len()).step_by(SPAN) {
            let next = [load_span(simd, &rows[0][x..]), load_span(simd, &rows[1][x..])];
            let changes = (next[0][0] ^ pixels[0][0] | next[0][1] ^ pixels[0][1])
                | (next[1][0] ^ pixels[1][0] | next[1][1] ^ pixels[1][1]);
            // Across a flat area each span repeats the one before.
            if changes.simd_ne(0).any_true() {
                (pixels, converted) = (next, self.convert_span(next));
            }
            let ((upper_luma, lower_luma), (blue_chroma, red_chroma)) = (converted.0.split(), converted.1.split());
            store(upper_luma.as_slice(), upper, x);
            store(lower_luma.as_slice(), lower, x);
            store(blue_chroma.as_slice(), blue, x / 2);
            store(red_chroma.as_slice(), red, x / 2);
        }
    }

    /// The luma of the upper and the lower row, and their Cb and Cr.
    #[inline(always)]
    fn convert_span<S: Simd>(&self, [upper, lower]: [[u32x16<S>; 2]; 2]) -> (u8x64<S>, u8x32<S>) {
        let [luma, blue, red] = self.weights;
        let (upper_left, upper_right) = (Pixels::on_black(upper[0]), Pixels::on_black(upper[1]));
        let (lower_left, lower_right) = (Pixels::on_black(lower[0]), Pixels::on_black(lower[1]));
        let upper = round(upper_left.weigh(luma), upper_right.weigh(luma), 16, SHIFT);
        let lower = round(lower_left.weigh(luma), lower_right.weigh(luma), 16, SHIFT);
        let squares = Pixels::add_neighbors(upper_left.add(lower_left), upper_right.add(lower_right));
        let chroma = round(squares.weigh(blue), squares.weigh(red), 128, SHIFT + 2);
        (upper.relaxed_narrow(lower), chroma.relaxed_narrow(chroma).split().0)
    }
}

/// The first pixels of a row. The last one repeats if they run out.
#[inline(always)]
fn load_span<S: Simd>(simd: S, row: &[[u8; 4]]) -> [u32x16<S>; 2] {
    let padded: [[u8; 4]; SPAN];
    let span = match row.first_chunk::<SPAN>() {
        Some(span) => span,
        None => {
            padded = std::array::from_fn(|x| row[x.min(row.len() - 1)]);
            &padded
        }
    };
    let (left, right) = span.as_flattened().split_at(64);
    [u8x64::from_slice(simd, left).bitcast(), u8x64::from_slice(simd, right).bitcast()]
}

/// Sixteen pixels, with 16 bits for each channel.
#[derive(Clone, Copy)]
struct Pixels<S: Simd> {
    red_blue: u32x16<S>,
    green_alpha: u32x16<S>,
}

impl<S: Simd> Pixels<S> {
    #[inline(always)]
    fn on_black(rgba: u32x16<S>) -> Self {
        let (red_blue, green_alpha) = (rgba & 0x00ff_00ff, (rgba >> 8) & 0x00ff_00ff);
        if rgba.simd_ge(0xff00_0000).all_true() {
            return Self { red_blue, green_alpha };
        }
        let alpha = ((rgba >> 24) * 0x0001_0001).bitcast();
        Self { red_blue: scale(red_blue, alpha), green_alpha: scale(green_alpha, alpha) }
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { red_blue: self.red_blue + other.red_blue, green_alpha: self.green_alpha + other.green_alpha }
    }

    /// Adds each even pixel to the odd one after it.
    #[inline(always)]
    fn add_neighbors(left: Self, right: Self) -> Self {
        let (red_blue, green_alpha) =
            (left.red_blue.deinterleave(right.red_blue), left.green_alpha.deinterleave(right.green_alpha));
        Self { red_blue: red_blue.0 + red_blue.1, green_alpha: green_alpha.0 + green_alpha.1 }
    }

    #[inline(always)]
    fn weigh(self, [red, green, blue]: [i16; 3]) -> i32x16<S> {
        dot(self.red_blue, red, blue) + dot(self.green_alpha, green, 0)
    }
}

#[inline(always)]
fn dot<S: Simd>(pairs: u32x16<S>, first: i16, second: i16) -> i32x16<S> {
    let weights = i32x16::splat(pairs.token(), i32::from(second) << 16 | i32::from(first.cast_unsigned()));
    pairs.bitcast::<i16x32<S>>().pairwise_dot_product(weights.bitcast::<i16x32<S>>())
}

/// Multiplies by `alpha` / 255, rounding to nearest.
#[inline(always)]
fn scale<S: Simd>(pairs: u32x16<S>, alpha: u16x32<S>) -> u32x16<S> {
    let product = pairs.bitcast::<u16x32<S>>() * alpha + 128;
    ((product + (product >> 8)) >> 8).bitcast()
}

/// Rounds fixed-point values, and adds `offset`.
#[inline(always)]
fn round<S: Simd>(left: i32x16<S>, right: i32x16<S>, offset: i32, shift: u32) -> u16x32<S> {
    let bias = (2 * offset + 1) << (shift - 1);
    ((left + bias) >> shift).relaxed_narrow((right + bias) >> shift).bitcast()
}

/// Copies as much as fits into `row`, from `x` on.
#[inline(always)]
fn store(bytes: &[u8], row: &mut [u8], x: usize) {
    match row.get_mut(x..x + bytes.len()) {
        Some(place) => place.copy_from_slice(bytes),
        None => row.iter_mut().skip(x).zip(bytes).for_each(|(place, byte)| *place = *byte),
    }
}
