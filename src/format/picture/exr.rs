//! Checks the sizes in an OpenEXR file, for which its decoder allocates without looking.

use std::io::Cursor;

use ::exr::block::chunk::CompressedBlock;
use ::exr::compression::Compression;
use ::exr::math::Vec2;
use anyhow::{Result, ensure};

use super::error::{MAX_BYTES, damaged};

pub fn check_sizes(bytes: &[u8]) -> Result<()> {
    let reader = ::exr::block::read(Cursor::new(bytes), false).map_err(damaged)?;
    let headers = reader.headers().to_vec();
    for header in &headers {
        let Vec2(width, height) = header.max_block_pixel_size();
        let block_bytes = width as u128 * height as u128 * header.channels.bytes_per_pixel as u128;
        // Each block has an offset of eight bytes.
        let is_possible = block_bytes <= MAX_BYTES.into() && header.chunk_count <= bytes.len() / 8;
        ensure!(is_possible, damaged("its header claims more pixels than it can hold"));
    }
    let is_dwa = |layer: usize| matches!(headers[layer].compression, Compression::DWAA(_) | Compression::DWAB(_));
    if !(0..headers.len()).any(is_dwa) {
        return Ok(());
    }
    for chunk in reader.all_chunks(false).map_err(damaged)? {
        let chunk = chunk.map_err(damaged)?;
        let data = match &chunk.compressed_block {
            CompressedBlock::ScanLine(block) if is_dwa(chunk.layer_index) => &block.compressed_pixels_le,
            CompressedBlock::Tile(block) if is_dwa(chunk.layer_index) => &block.compressed_pixels_le,
            _ => continue,
        };
        let header = &headers[chunk.layer_index];
        let place = header.get_block_data_indices(&chunk.compressed_block).map_err(damaged)?;
        let area = header.get_absolute_block_pixel_coordinates(place).map_err(damaged)?.size.area();
        // A block that compression would not shrink is stored as it is. Any other starts with eleven counts.
        let is_compressed = data.len() != area * header.channels.bytes_per_pixel;
        let mut counts = data.as_chunks().0.iter().take(11).map(|count| u64::from_le_bytes(*count));
        ensure!(!is_compressed || counts.all(|count| count <= MAX_BYTES), damaged("a block claims an impossible size"));
    }
    Ok(())
}
