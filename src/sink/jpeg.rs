//! JPEG files. They have no alpha, so pictures are laid on white.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use anyhow::{Context, Error, Result};
use fearless_simd::{Level, dispatch};
use image::DynamicImage;
use jpeg_encoder::{ChromaSubsamplingMethod, Encoder, ImageBuffer, JpegColorType, rgb_to_ycbcr};

use super::encoder::Bands;
use crate::frame::Size;

/// Writes one picture, band by band.
pub fn write(size: Size, quality: u8, bands: Bands, out: impl Write) -> Result<()> {
    let failure = RefCell::new(None);
    let mut out = BufWriter::new(UntilFailure { out, failure: &failure });
    let mut encoder = Encoder::new(&mut out, quality);
    encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
    let rows = RefCell::new(Rows { bands, band: Cow::Owned(DynamicImage::default()), top: 0 });
    let written = encoder.encode_image(Source { size, rows, failure: &failure });
    failure.take().map_or(Ok(()), Err)?;
    written?;
    Ok(out.flush()?)
}

/// The encoder pulls rows in order, and gives them no way to fail. So a failure is noted, and stops its writer.
struct Source<'a, 'b, 'c> {
    size: Size,
    rows: RefCell<Rows<'a, 'b>>,
    failure: &'c RefCell<Option<Error>>,
}

impl ImageBuffer for Source<'_, '_, '_> {
    fn get_jpeg_color_type(&self) -> JpegColorType {
        JpegColorType::Ycbcr
    }

    fn width(&self) -> u16 {
        self.size.width as u16
    }

    fn height(&self) -> u16 {
        self.size.height as u16
    }

    fn fill_buffers(&self, y: u16, [luma, blue, red, _]: &mut [Vec<u8>; 4]) {
        let planes = [luma, blue, red].map(|plane| {
            let start = plane.len();
            plane.resize(start + self.size.width as usize, 0);
            &mut plane[start..]
        });
        let mut failure = self.failure.borrow_mut();
        if failure.is_none() {
            match self.rows.borrow_mut().row(y.into()) {
                Ok(row) => dispatch!(Level::new(), _ => split_on_white(row, planes)),
                Err(error) => *failure = Some(error),
            }
        }
    }
}

struct Rows<'a, 'b> {
    bands: Bands<'a, 'b>,
    band: Cow<'b, DynamicImage>,
    top: u32,
}

impl Rows<'_, '_> {
    fn row(&mut self, y: u32) -> Result<&[[u8; 4]]> {
        while y >= self.top + self.band.height() {
            self.top += self.band.height();
            let band = self.bands.next().context("the frame ended early")??;
            self.band = if band.as_rgba8().is_some() { band } else { Cow::Owned(band.to_rgba8().into()) };
        }
        let width = self.band.width() as usize;
        Ok(&self.band.as_bytes().as_chunks().0[(y - self.top) as usize * width..][..width])
    }
}

#[inline(always)]
fn split_on_white(row: &[[u8; 4]], [luma, blue, red]: [&mut [u8]; 3]) {
    for (((&pixel, luma), blue), red) in row.iter().zip(luma).zip(blue).zip(red) {
        let pixel = u32::from_le_bytes(pixel);
        let on_white = |shift: u32| !(((!pixel >> shift & 0xff) * (pixel >> 24) * 257 + 0x8080) >> 16) as u8;
        (*luma, *blue, *red) = rgb_to_ycbcr(on_white(0), on_white(8), on_white(16));
    }
}

struct UntilFailure<'a, W> {
    out: W,
    failure: &'a RefCell<Option<Error>>,
}

impl<W: Write> Write for UntilFailure<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.borrow().is_some() { Err(io::ErrorKind::Other.into()) } else { self.out.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
