//! Converts frames to 8-bit, limited-range Y'CbCr 4:2:0. Video has no alpha, so they are laid on black.

use std::borrow::Cow;
use std::io::{self, Write};

use ::yuv::{BufferStoreMut, YuvConversionMode, YuvPlanarImageMut, YuvRange, YuvStandardMatrix, rgba_to_yuv420};
use image::{DynamicImage, RgbaImage};

use crate::frame::Size;
use crate::sink::picture::rgba8;
use crate::sync::Mutex;

#[derive(Clone, Copy)]
pub struct Matrix(YuvStandardMatrix);

impl Matrix {
    pub const BT601: Self = Self(YuvStandardMatrix::Bt601);
    pub const BT709: Self = Self(YuvStandardMatrix::Bt709);
}

pub struct Converter {
    /// Where this is larger than a frame, the frame's last row and column repeat.
    size: Size,
    matrix: Matrix,
    /// Buffers that have been written. Fresh memory costs more than the conversion does.
    spare: Mutex<Vec<Vec<u8>>>,
}

impl Converter {
    pub fn new(size: Size, matrix: Matrix) -> Self {
        Self { size, matrix, spare: Mutex::default() }
    }

    /// The three planes of a frame.
    pub fn convert(&self, image: &DynamicImage) -> Vec<u8> {
        let Size { width, height } = self.size;
        let image = on_black(padded(rgba8(image), self.size));
        let chroma = Size::new(width.div_ceil(2), height.div_ceil(2));
        let (luma_bytes, chroma_bytes) = (self.size.pixels() as usize, chroma.pixels() as usize);
        let spare = self.spare.lock().pop();
        let mut planes = spare.unwrap_or_else(|| vec![0; luma_bytes + 2 * chroma_bytes]);
        let (luma, rest) = planes.split_at_mut(luma_bytes);
        let (blue, red) = rest.split_at_mut(chroma_bytes);
        let mut target = YuvPlanarImageMut {
            y_plane: BufferStoreMut::Borrowed(luma),
            y_stride: width,
            u_plane: BufferStoreMut::Borrowed(blue),
            u_stride: chroma.width,
            v_plane: BufferStoreMut::Borrowed(red),
            v_stride: chroma.width,
            width,
            height,
        };
        rgba_to_yuv420(&mut target, &image, 4 * width, YuvRange::Limited, self.matrix.0, YuvConversionMode::Balanced)
            .expect("the planes and the picture have one size");
        planes
    }

    /// Writes what [`convert`](Self::convert) returned.
    pub fn write(&self, planes: Vec<u8>, out: &mut impl Write) -> io::Result<()> {
        /// Other workers' frames are written here too, and are never asked for again.
        const MAX_SPARE: usize = 4;
        out.write_all(&planes)?;
        let mut spare = self.spare.lock();
        if spare.len() < MAX_SPARE {
            spare.push(planes);
        }
        Ok(())
    }
}

fn padded(image: Cow<'_, RgbaImage>, Size { width, height }: Size) -> Cow<'_, RgbaImage> {
    if image.dimensions() == (width, height) {
        return image;
    }
    Cow::Owned(RgbaImage::from_fn(width, height, |x, y| image[(x.min(image.width() - 1), y.min(image.height() - 1))]))
}

fn on_black(mut image: Cow<'_, RgbaImage>) -> Cow<'_, RgbaImage> {
    // With no early exit, this is vectorised.
    let common_bits = image.as_chunks().0.iter().fold(u32::MAX, |bits, pixel| bits & u32::from_le_bytes(*pixel));
    if common_bits >> 24 != 0xff {
        for pixel in image.to_mut().as_chunks_mut::<4>().0 {
            *pixel = pixel.map(|level| ((u16::from(level) * u16::from(pixel[3]) + 127) / 255) as u8);
        }
    }
    image
}
