//! Buffer views compressed by meshoptimizer: a thin wrapper of its C decoders.

use anyhow::{Result, bail, ensure};
use meshopt::ffi;

use super::schema::Meshopt;

/// Decodes a view into words, which the decoders need for their alignment.
///
/// The caller has bounded `count` times `byte_stride`.
pub fn decode(view: &Meshopt, packed: &[u8]) -> Result<Vec<u32>> {
    let (count, stride) = (view.count, view.byte_stride);
    let index_sized = stride == 2 || stride == 4;
    // The decoders abort on sizes that they do not accept, so each arm repeats its decoder's conditions.
    let decoder = match view.mode.as_str() {
        "ATTRIBUTES" if stride % 4 == 0 && (4..=256).contains(&stride) => ffi::meshopt_decodeVertexBuffer,
        "TRIANGLES" if index_sized && count % 3 == 0 => ffi::meshopt_decodeIndexBuffer,
        "INDICES" if index_sized => ffi::meshopt_decodeIndexSequence,
        mode => bail!("meshopt mode {mode:?} cannot hold {count} items of {stride} bytes"),
    };
    let filter: Option<unsafe extern "C" fn(_, _, _)> = match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => None,
        ("OCTAHEDRAL", 4 | 8) => Some(ffi::meshopt_decodeFilterOct),
        ("QUATERNION", 8) => Some(ffi::meshopt_decodeFilterQuat),
        ("COLOR", 4 | 8) => Some(ffi::meshopt_decodeFilterColor),
        ("EXPONENTIAL", 4..) => Some(ffi::meshopt_decodeFilterExp),
        (filter, _) => bail!("the meshopt filter {filter:?} cannot apply to items of {stride} bytes"),
    };
    let mut words = vec![0u32; (count * stride).div_ceil(4)];
    // SAFETY: `words` holds `count` items of `stride` bytes, the sizes are ones that the decoder and the filter
    // accept, and meshoptimizer's decoders stay within both buffers whatever `packed` holds.
    let status = unsafe {
        let out = words.as_mut_ptr().cast();
        let status = decoder(out, count, stride, packed.as_ptr(), packed.len());
        if let (0, Some(filter)) = (status, filter) {
            filter(out, count, stride);
        }
        status
    };
    ensure!(status == 0, "its meshopt data is corrupt or truncated; export it again");
    Ok(words)
}
