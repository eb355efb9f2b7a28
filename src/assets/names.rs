//! The ways in which one file name can be spelled.

use std::ops::Range;

use encoding_rs::{
    BIG5, EUC_JP, EUC_KR, GB18030, IBM866, MACINTOSH, SHIFT_JIS, WINDOWS_874, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252,
    WINDOWS_1253, WINDOWS_1254, WINDOWS_1255, WINDOWS_1256, WINDOWS_1257,
};
use unicode_normalization::UnicodeNormalization;

/// What a name can mean: itself if it is UTF-8, and otherwise its reading in each legacy encoding.
pub(super) fn readings(name: &[u8]) -> Vec<String> {
    if let Ok(text) = str::from_utf8(name) {
        return vec![text.to_owned()];
    }
    let asian = [GB18030, SHIFT_JIS, BIG5, EUC_KR, EUC_JP];
    let european = [WINDOWS_1252, WINDOWS_1251, WINDOWS_1250, WINDOWS_1253, WINDOWS_1254, WINDOWS_1257];
    let others = [WINDOWS_1255, WINDOWS_1256, WINDOWS_874, IBM866, MACINTOSH];
    (asian.into_iter().chain(european).chain(others))
        .filter_map(|encoding| Some(encoding.decode_without_bom_handling_and_without_replacement(name)?.into_owned()))
        .collect()
}

/// One spelling for names that differ only in letter case, Unicode normalization, or how they mark a UDIM set.
pub(super) fn normalized(name: &str) -> String {
    let lower = if name.is_ascii() { name.to_ascii_lowercase() } else { name.to_lowercase().nfc().collect() };
    if lower.contains('%') { lower.replace("%(udim)d", UDIM) } else { lower }
}

/// The normalized names that a file answers to. A UDIM tile also answers to the name of its set.
pub(super) fn keys(name: &[u8]) -> Vec<String> {
    let mut keys: Vec<_> = readings(name).iter().map(|name| normalized(name)).collect();
    let sets: Vec<_> = keys.iter().filter_map(|key| Some(TileName::of(key.as_bytes())?.set())).collect();
    keys.extend(sets);
    keys
}

/// A name before and after its last dot.
pub(super) fn split_extension(name: &str) -> (&str, &str) {
    name.rsplit_once('.').unwrap_or((name, ""))
}

const UDIM: &str = "<udim>";
const UVTILE: &str = "<uvtile>";

/// Whether a reference stands for a set of tiles.
pub(crate) fn names_tile_set(reference: &str) -> bool {
    let name = normalized(reference);
    name.contains(UDIM) || name.contains(UVTILE)
}

/// The name of one tile of a UDIM set, as in `skin.1001.png` or `skin_u1_v1.png`.
pub(crate) struct TileName<'a> {
    name: &'a [u8],
    number: Range<usize>,
    is_udim: bool,
}

impl<'a> TileName<'a> {
    pub fn of(name: &'a [u8]) -> Option<Self> {
        let digits = |at: usize| name[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let after = |at: usize, mark: &[u8]| {
            let end = at + mark.len();
            (name.get(at..end)?.eq_ignore_ascii_case(mark) && digits(end) > 0).then(|| end + digits(end))
        };
        (0..name.len()).rev().find_map(|at| {
            let is_udim = name[at] == b'1' && digits(at) == 4 && !name[..at].last().is_some_and(u8::is_ascii_digit);
            let end = if is_udim { at + 4 } else { after(after(at, b"u")?, b"_v")? };
            Some(Self { name, number: at..end, is_udim })
        })
    }

    /// The name of the tile at this column and row, which count from 0.
    pub fn sibling(&self, column: u32, row: u32) -> Vec<u8> {
        self.with(&match self.is_udim {
            true => (1001 + column + 10 * row).to_string(),
            false => format!("u{}_v{}", column + 1, row + 1),
        })
    }

    fn set(&self) -> String {
        String::from_utf8_lossy(&self.with(if self.is_udim { UDIM } else { UVTILE })).into_owned()
    }

    fn with(&self, number: &str) -> Vec<u8> {
        [&self.name[..self.number.start], number.as_bytes(), &self.name[self.number.end..]].concat()
    }
}
