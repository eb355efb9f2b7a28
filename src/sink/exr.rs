//! OpenEXR files: premultiplied 32-bit float RGBA in ZIP-compressed scan lines.

use std::borrow::Cow;
use std::io::{Seek, Write};

use anyhow::{Context, Result, ensure};
use exr::block::chunk::{Chunk, CompressedBlock, CompressedScanLineBlock};
use exr::block::writer::ChunksWriter;
use exr::meta::BlockDescription;
use exr::meta::attribute::{ChannelDescription, Compression, LineOrder, SampleType};
use exr::meta::header::Header;
use flate2::write::ZlibEncoder;

use super::encoder::Bands;
use crate::format::picture::alpha::premultiplied;
use crate::frame::Size;

const COMPRESSION: Compression = Compression::ZIP16;
/// The format sorts channels by name. Each comes with its place in a pixel.
const CHANNELS: [(&str, usize); 4] = [("A", 3), ("B", 2), ("G", 1), ("R", 0)];

/// Writes one picture of RGBA floats with straight alpha, band by band.
pub fn write(size: Size, bands: Bands, out: impl Write + Seek) -> Result<()> {
    write_premultiplied(size, &mut bands.map(|band| Ok(Cow::Owned(premultiplied(band?.into_owned())))), out)
}

/// As [`write()`], for floats that are premultiplied already.
pub fn write_premultiplied(size: Size, bands: Bands, mut out: impl Write + Seek) -> Result<()> {
    ensure!(
        out.stream_position().is_ok_and(|position| position == 0),
        "an exr picture of {size} cannot go down a pipe, because its index is written last; write it to a file"
    );
    let channels = CHANNELS.iter().map(|(name, _)| ChannelDescription::named(*name, SampleType::F32)).collect();
    let mut header = Header::new("".into(), (size.width as usize, size.height as usize), channels).with_encoding(
        COMPRESSION,
        BlockDescription::ScanLines,
        LineOrder::Increasing,
    );
    header.own_attributes.layer_name = None;
    // The callback can return only the crate's own errors.
    let mut failure = None;
    let written = exr::block::write(out, vec![header].into(), true, |_, writer| {
        failure = write_blocks(size, bands, writer).err();
        Ok(())
    });
    failure.map_or_else(|| Ok(written?), Err)
}

fn write_blocks(size: Size, bands: Bands, writer: &mut impl ChunksWriter) -> Result<()> {
    let lines_per_block = COMPRESSION.scan_lines_per_block();
    let (mut lines, mut samples) = (0_usize, Vec::new());
    for band in bands {
        let band = band?;
        let pixels = band.as_rgba32f().context("exr needs float frames")?.as_chunks::<4>().0;
        for row in pixels.chunks_exact(size.width as usize) {
            for (_, channel) in CHANNELS {
                samples.extend(row.iter().map(|pixel| pixel[channel].to_le_bytes()));
            }
            lines += 1;
            if lines.is_multiple_of(lines_per_block) || lines == size.height as usize {
                let index = (lines - 1) / lines_per_block;
                let block = CompressedScanLineBlock {
                    y_coordinate: (index * lines_per_block) as i32,
                    compressed_pixels_le: zip(samples.as_flattened())?,
                };
                writer
                    .write_chunk(index, Chunk { layer_index: 0, compressed_block: CompressedBlock::ScanLine(block) })?;
                samples.clear();
            }
        }
    }
    Ok(())
}

/// The format's ZIP method, at zlib's quickest level, which the `exr` crate does not offer.
fn zip(bytes: &[u8]) -> Result<Vec<u8>> {
    let pairs = bytes.as_chunks::<2>().0;
    let mut split = Vec::with_capacity(1 + bytes.len());
    // The first byte is stored as it is, which is its difference from this one.
    split.push(128);
    split.extend(pairs.iter().map(|&pair| u16::from_le_bytes(pair) as u8));
    split.extend(pairs.iter().map(|&pair| (u16::from_le_bytes(pair) >> 8) as u8));
    let differences: Vec<u8> =
        split[1..].iter().zip(&split).map(|(byte, before)| byte.wrapping_sub(*before) ^ 128).collect();
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(&differences)?;
    let compressed = encoder.finish()?;
    Ok(if compressed.len() < bytes.len() { compressed } else { bytes.to_vec() })
}
