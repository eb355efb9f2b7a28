//! PNG, shrunk row by row as it is read.

use std::borrow::Cow;
use std::io::Cursor;

use anyhow::{Error, Result};
use image::metadata::Orientation;
use image::{ColorType, DynamicImage};
use png::{Adam7Info, BitDepth, DecodingError, InterlaceInfo, Reader, Transformations};

use super::error::{check_memory, check_size, damaged, past_decoder_limit};
use super::shrink::Shrinker;
use super::{Content, Conversion, Decoder, Pixels, bytes_mut, extent_of, quick_png};
use crate::frame::Size;

pub struct Png<'a> {
    bytes: &'a [u8],
    reader: Reader<Cursor<Cow<'a, [u8]>>>,
}

impl<'a> Png<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(closed(bytes)));
        decoder.set_transformations(Transformations::EXPAND);
        decoder.set_ignore_text_chunk(true);
        let (width, height) = decoder.read_header_info().map_err(explain)?.size();
        check_size(Size::new(width, height))?;
        Ok(Self { bytes, reader: decoder.read_info().map_err(explain)? })
    }

    fn color(&self) -> ColorType {
        use ColorType::{L8, L16, La8, La16, Rgb8, Rgb16, Rgba8, Rgba16};
        let (color, depth) = self.reader.output_color_type();
        let by_channels = if depth == BitDepth::Sixteen { [L16, La16, Rgb16, Rgba16] } else { [L8, La8, Rgb8, Rgba8] };
        by_channels[color.samples() - 1]
    }

    /// The file's 16-bit samples are big-endian.
    fn to_native(color: ColorType, samples: &mut [u8]) {
        if color.bytes_per_pixel() > color.channel_count() {
            samples.as_chunks_mut().0.iter_mut().for_each(|pair| *pair = u16::from_be_bytes(*pair).to_ne_bytes());
        }
    }

    fn whole(&mut self) -> Result<DynamicImage> {
        let (size, color) = (self.size(), self.color());
        check_memory(size, color)?;
        if let Some(image) = quick_png::decode(self.bytes) {
            return Ok(image);
        }
        let mut image = DynamicImage::new(size.width, size.height, color);
        self.reader.next_frame(bytes_mut(&mut image)).map_err(explain)?;
        self.reader.finish().map_err(explain)?;
        Self::to_native(color, bytes_mut(&mut image));
        Ok(image)
    }

    fn shrunk(&mut self, content: Content, to: Size) -> Result<DynamicImage> {
        let (from, color) = (self.size(), self.color());
        check_memory(to, color)?;
        let start = || Shrinker::new(color, content, from, extent_of(from), to);
        let mut shrinker = start();
        if quick_png::each_row(self.bytes, |row| shrinker.push(row)).is_none() {
            shrinker = start();
            let mut native = Vec::new();
            self.each_row(|row| {
                row.clone_into(&mut native);
                Self::to_native(color, &mut native);
                shrinker.push(&native);
            })?;
        }
        Ok(shrinker.finish())
    }

    /// Hands over the rows from the top. Interlacing's last pass is the odd rows, so only the even ones are held.
    fn each_row(&mut self, mut take: impl FnMut(&[u8])) -> Result<()> {
        let (Size { width, height }, color) = (self.size(), self.color());
        let length = width as usize * usize::from(color.bytes_per_pixel());
        let held = Size::new(width, if self.reader.info().interlaced { height.div_ceil(2) } else { 0 });
        check_memory(held, color)?;
        let stride = length.next_multiple_of(2);
        let (mut even_rows, mut pairs) = (vec![0; stride * held.height as usize], 0);
        while let Some(row) = self.reader.next_interlaced_row().map_err(explain)? {
            match row.interlace() {
                InterlaceInfo::Null(_) => take(row.data()),
                InterlaceInfo::Adam7(pass) if *pass == Adam7Info::new(7, pairs, width) => {
                    take(&even_rows[pairs as usize * stride..][..length]);
                    take(row.data());
                    pairs += 1;
                }
                InterlaceInfo::Adam7(pass) => {
                    png::expand_interlaced_row(
                        &mut even_rows,
                        stride / 2,
                        row.data(),
                        pass,
                        color.bits_per_pixel() as u8,
                    );
                }
            }
        }
        even_rows.chunks_exact(stride).skip(pairs as usize).for_each(|last| take(&last[..length]));
        self.reader.finish().map_err(explain)
    }
}

fn explain(error: DecodingError) -> Error {
    if matches!(error, DecodingError::LimitsExceeded) { past_decoder_limit() } else { damaged(error) }
}

/// A file that ends early, closed after its last whole chunk. It then reads if it has all of its pixels.
fn closed(bytes: &[u8]) -> Cow<'_, [u8]> {
    const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";
    let mut whole = bytes.len().min(8);
    while let Some(&[a, b, c, d, ref kind @ ..]) = bytes[whole..].first_chunk::<8>() {
        // Its length, kind and checksum take four bytes each.
        let next = whole + 12 + u32::from_be_bytes([a, b, c, d]) as usize;
        if next > bytes.len() {
            break;
        } else if kind == b"IEND" {
            return bytes.into();
        }
        whole = next;
    }
    [&bytes[..whole], END].concat().into()
}

impl Decoder for Png<'_> {
    fn size(&self) -> Size {
        Size::new(self.reader.info().width, self.reader.info().height)
    }

    fn orientation(&mut self) -> Orientation {
        let exif = self.reader.info().exif_metadata.as_deref();
        exif.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms)
    }

    /// As in browsers, a profile outranks `sRGB`, which outranks `gAMA`, without which `cHRM` is ignored.
    fn conversion(&mut self) -> Option<Conversion> {
        let info = self.reader.info();
        if let Some(icc) = &info.icc_profile {
            return Conversion::from_icc(icc, self.color());
        }
        let gamma = info.gama_chunk.filter(|_| info.srgb.is_none())?.into_value();
        let corners = info.chrm_chunk.map(|chunk| [chunk.white, chunk.red, chunk.green, chunk.blue]);
        Conversion::from_gamma(gamma.recip(), corners.map(|all| all.map(|(x, y)| [x.into_value(), y.into_value()])))
    }

    fn streams(&self) -> bool {
        !self.reader.info().interlaced
    }

    fn read(mut self: Box<Self>, content: Content, least: Size) -> Result<Pixels> {
        let (info, size) = (self.reader.info(), self.size());
        if info.frame_control.is_some_and(|frame| Size::new(frame.width, frame.height) != size) {
            return Err(damaged("its first frame does not fill it"));
        }
        Ok(if least == size { self.whole()? } else { self.shrunk(content, least)? }.into())
    }
}
