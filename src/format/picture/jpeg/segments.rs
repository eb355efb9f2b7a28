//! The marker segments of a JPEG file.

use memchr::memchr_iter;

pub const START_OF_SCAN: u8 = 0xda;
pub const END_OF_IMAGE: u8 = 0xd9;

pub struct Segment<'a> {
    pub marker: u8,
    /// What follows the length.
    pub body: &'a [u8],
    /// The coded data after a scan's header, with its stuffed zeros and restart markers.
    pub coded: &'a [u8],
    /// The segment from its marker to the end of its coded data.
    whole: &'a [u8],
    after_padding: bool,
}

/// The segments after the file's first marker, up to the end of the image or of what is whole.
pub fn segments(file: &[u8]) -> impl Iterator<Item = Segment<'_>> {
    let mut rest = file.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let padding = next_marker(rest)?;
        let from = &rest[padding..];
        let (marker, after_padding) = (from[1], rest[..padding].iter().any(|&byte| byte != 0xff));
        if marker == END_OF_IMAGE {
            rest = &[];
            return Some(Segment { marker, body: &[], coded: &[], whole: &from[..2], after_padding });
        }
        let end = 2 + usize::from(u16::from_be_bytes(*from[2..].first_chunk()?));
        let (body, after) = (from.get(4..end)?, &from[end..]);
        let coded = if marker == START_OF_SCAN { &after[..next_marker(after).unwrap_or(after.len())] } else { &[] };
        rest = &after[coded.len()..];
        Some(Segment { marker, body, coded, whole: &from[..end + coded.len()], after_padding })
    })
}

/// The file without the stray bytes between its segments, if it has any.
pub fn without_padding(file: &[u8]) -> Option<Vec<u8>> {
    let all: Vec<_> = segments(file).collect();
    let parts = || [&file[..2]].into_iter().chain(all.iter().map(|segment| segment.whole)).collect::<Vec<_>>();
    all.iter().any(|segment| segment.after_padding).then(|| parts().concat())
}

/// Where the next marker is, passing over stuffed zeros, fill bytes and restart markers.
fn next_marker(bytes: &[u8]) -> Option<usize> {
    memchr_iter(0xff, bytes).find(|at| !matches!(bytes.get(at + 1), None | Some(0 | 0xd0..=0xd7 | 0xff)))
}

/// Moves the coded data up to the next restart marker into `out`, without its stuffing.
pub fn take_interval(coded: &mut &[u8], out: &mut Vec<u8>) {
    let (all, mut copied) = (std::mem::take(coded), 0);
    out.clear();
    for at in memchr_iter(0xff, all) {
        let stuffed = all.get(at + 1) == Some(&0);
        out.extend_from_slice(&all[copied..at + usize::from(stuffed)]);
        copied = at + 1 + usize::from(stuffed);
        if matches!(all.get(at + 1), Some(0xd0..=0xd7)) {
            *coded = &all[at + 2..];
            return;
        }
    }
    out.extend_from_slice(&all[copied..]);
}
