//! Large buffers that are cheap to fill.

use std::collections::TryReserveError;

/// Zeroed bytes, on huge pages where Linux offers them.
///
/// Touching a 4K picture's 8,000 ordinary pages takes about as long as decoding it.
pub(crate) fn zeroed(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    prefer_huge_pages(&mut bytes);
    bytes
}

/// Makes room for exactly `more` items, on huge pages where Linux offers them.
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<(), TryReserveError> {
    items.try_reserve_exact(more)?;
    prefer_huge_pages(items.spare_capacity_mut());
    Ok(())
}

/// Hands freed pages back to the system. The allocator otherwise keeps them, and the driver's are added on top.
pub(crate) fn release_freed() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches no memory that is in use.
    unsafe {
        libc::malloc_trim(0);
    }
}

fn prefer_huge_pages<T>(items: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (length, bytes) = (size_of_val(items), items.as_mut_ptr().cast::<u8>());
        let start = bytes.align_offset(HUGE_PAGE).min(length);
        let length = (length - start) / HUGE_PAGE * HUGE_PAGE;
        if length > 0 {
            // SAFETY: the range is page-aligned and ours, and this advice changes none of its contents.
            unsafe { libc::madvise(bytes.wrapping_add(start).cast(), length, libc::MADV_HUGEPAGE) };
        }
    }
}

/// Gives freed memory back to the system. The allocator keeps it for the thread that freed it, where GL cannot use it.
pub(crate) fn trim() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only memory that is free.
    unsafe {
        libc::malloc_trim(0)
    };
}
