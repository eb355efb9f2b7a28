//! Large buffers that are cheap to fill.

/// Zeroed bytes, on huge pages where Linux offers them.
///
/// Touching a 4K picture's 8,000 ordinary pages takes about as long as decoding it.
pub(crate) fn zeroed(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = bytes.as_ptr().align_offset(HUGE_PAGE).min(length);
        let pages = &mut bytes[start..][..(length - start) / HUGE_PAGE * HUGE_PAGE];
        if !pages.is_empty() {
            // SAFETY: the range is page-aligned and ours, and this advice changes none of its contents.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), pages.len(), libc::MADV_HUGEPAGE) };
        }
    }
    bytes
}
