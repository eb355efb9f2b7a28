//! PNG and APNG files.

mod deflate;
mod filter;
mod huffman;

use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, ensure};
use image::DynamicImage;

use self::filter::{Compressor, Layout};
use super::encoder::{Bands, Clip, Encoder};
use super::target::Target;
use crate::frame::Size;

/// The most compressed bytes in one chunk.
const CHUNK_BYTES: usize = 1 << 20;
const NOT_OPAQUE: &str = "a frame that should be opaque has transparent pixels; please report this as a bug";

/// Encodes a picture of integers, as RGB if it is opaque RGBA.
pub fn encode(image: &DynamicImage) -> Result<Vec<u8>> {
    // Transparency nearly always shows in the first rows, so a wrong guess costs less than a pass to find out.
    let mut layout = Layout::new(image.color(), true);
    let data = compress(image, layout).or_else(|_| {
        layout = Layout::new(image.color(), false);
        compress(image, layout)
    })?;
    let mut file = Vec::with_capacity(data.len() + 1024);
    write_header(&mut file, Size::of(image), layout)?;
    write_data(&mut file, &data)?;
    write_chunk(&mut file, b"IEND", &[])?;
    Ok(file)
}

/// Writes one picture, band by band.
pub fn stream(clip: &Clip, bands: Bands, out: &mut Target) -> Result<()> {
    write_header(out, clip.size, layout_of(clip))?;
    compress_bands(clip, bands, |data| write_data(out, data))?;
    Ok(write_chunk(out, b"IEND", &[])?)
}

/// An animated PNG that loops for ever.
pub struct Apng {
    clip: Clip,
    frames: AtomicU32,
    /// Counts the chunks of the animation.
    sequence: AtomicU32,
}

impl Apng {
    pub fn start(clip: Clip, out: &mut Target) -> Result<Self> {
        write_header(out, clip.size, layout_of(&clip))?;
        let plays_for_ever = [0; 4];
        write_chunk(out, b"acTL", &[&clip.frame_count.to_be_bytes(), &plays_for_ever])?;
        Ok(Self { clip, frames: AtomicU32::new(0), sequence: AtomicU32::new(0) })
    }

    fn next_in_sequence(&self) -> [u8; 4] {
        self.sequence.fetch_add(1, Ordering::Relaxed).to_be_bytes()
    }

    /// Starts a frame that replaces the whole canvas, and returns its number.
    fn start_frame(&self, out: &mut Target) -> io::Result<u32> {
        let frame = self.frames.fetch_add(1, Ordering::Relaxed);
        let delay = self.delay(frame).map(u16::to_be_bytes);
        let (offset, dispose_and_blend) = ([0; 8], [0; 2]);
        let (sequence, size) = (self.next_in_sequence(), size_fields(self.clip.size));
        write_chunk(
            out,
            b"fcTL",
            &[&sequence, size.as_flattened(), &offset, delay.as_flattened(), &dispose_and_blend],
        )?;
        Ok(frame)
    }

    /// The seconds that a frame lasts, as a fraction. It is exact for all the usual rates.
    fn delay(&self, frame: u32) -> [u16; 2] {
        let (frames, seconds) = self.clip.fps.fraction();
        if let (Ok(frames), Ok(seconds)) = (frames.try_into(), seconds.try_into()) {
            return [seconds, frames];
        }
        let ticks_per_second = (60_000.0 / self.clip.fps.duration_of(1.0).max(1.0)).max(1.0) as u16;
        [self.clip.ticks_of(frame, ticks_per_second), ticks_per_second]
    }

    fn write_frame_data(&self, out: &mut Target, frame: u32, data: &[u8]) -> io::Result<()> {
        if frame == 0 {
            return write_data(out, data);
        }
        data.chunks(CHUNK_BYTES).try_for_each(|part| write_chunk(out, b"fdAT", &[&self.next_in_sequence(), part]))
    }
}

impl Encoder for Apng {
    fn encode(&self, image: &DynamicImage) -> Result<Vec<u8>> {
        compress(image, layout_of(&self.clip))
    }

    fn append(&self, packet: Vec<u8>, out: &mut Target) -> Result<()> {
        let frame = self.start_frame(out)?;
        Ok(self.write_frame_data(out, frame, &packet)?)
    }

    fn stream(&self, bands: Bands, out: &mut Target) -> Result<()> {
        let frame = self.start_frame(out)?;
        compress_bands(&self.clip, bands, |data| self.write_frame_data(out, frame, data))
    }

    fn finish(&self, out: &mut Target) -> Result<()> {
        Ok(write_chunk(out, b"IEND", &[])?)
    }
}

/// The layout for when the header is written before the pixels are seen.
fn layout_of(clip: &Clip) -> Layout {
    Layout::new(clip.color(), clip.opaque)
}

fn compress(image: &DynamicImage, layout: Layout) -> Result<Vec<u8>> {
    let mut compressor = Compressor::new(layout, image.width());
    ensure!(compressor.push(image.as_bytes()), NOT_OPAQUE);
    Ok(compressor.deflater.finish())
}

fn compress_bands(clip: &Clip, bands: Bands, mut write: impl FnMut(&[u8]) -> io::Result<()>) -> Result<()> {
    let mut compressor = Compressor::new(layout_of(clip), clip.size.width);
    for band in bands {
        ensure!(compressor.push(band?.as_bytes()), NOT_OPAQUE);
        // Whole chunks only, so that the file does not show where the bands end.
        write(&compressor.deflater.take(CHUNK_BYTES))?;
    }
    Ok(write(&compressor.deflater.finish())?)
}

fn size_fields(size: Size) -> [[u8; 4]; 2] {
    [size.width, size.height].map(u32::to_be_bytes)
}

fn write_header(out: &mut impl Write, size: Size, layout: Layout) -> io::Result<()> {
    out.write_all(b"\x89PNG\r\n\x1a\n")?;
    let standard_methods = [0; 3];
    write_chunk(out, b"IHDR", &[size_fields(size).as_flattened(), &layout.header_fields(), &standard_methods])
}

fn write_data(out: &mut impl Write, data: &[u8]) -> io::Result<()> {
    data.chunks(CHUNK_BYTES).try_for_each(|part| write_chunk(out, b"IDAT", &[part]))
}

fn write_chunk(out: &mut impl Write, name: &[u8; 4], fields: &[&[u8]]) -> io::Result<()> {
    let length: usize = fields.iter().map(|field| field.len()).sum();
    out.write_all(&(length as u32).to_be_bytes())?;
    let mut crc = crc32fast::Hasher::new();
    for field in [&name[..]].iter().chain(fields) {
        crc.update(field);
        out.write_all(field)?;
    }
    out.write_all(&crc.finalize().to_be_bytes())
}
