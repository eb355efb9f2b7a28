//! Streams a text model as lines of words and numbers, without holding the file or allocating for a word.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Error, Result, anyhow, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use glam::DVec3;

/// Small enough to stay in the processor's cache.
pub(super) const BLOCK: usize = 1 << 17;
const LONGEST_LINE: usize = 256 << 20;

/// A file's bytes, turned into UTF-8 if they open with a byte order mark.
pub(super) fn unmarked<'a>(file: impl Read + 'a) -> Box<dyn BufRead + 'a> {
    let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    Box::new(BufReader::with_capacity(BLOCK, decoded))
}

/// A cursor in a text. Lines end with LF, CRLF or CR, and go on after a backslash.
pub(super) struct Text<'a> {
    reader: Box<dyn BufRead + 'a>,
    /// Whole lines.
    block: Vec<u8>,
    at: usize,
    line: usize,
}

impl<'a> Text<'a> {
    /// A cursor that is just before the line after `line`.
    pub fn new(reader: Box<dyn BufRead + 'a>, line: usize) -> Self {
        Self { reader, block: Vec::new(), at: 0, line }
    }

    /// Leaves the rest of this line and moves to the next, if there is one.
    #[inline]
    pub fn next_line(&mut self) -> Result<bool> {
        if self.block.get(self.at) != Some(&b'\n') {
            self.rest();
            self.at += usize::from(self.block[self.at..].starts_with(b"\r\n"));
        }
        self.at += 1;
        if self.at >= self.block.len() {
            self.refill()?;
        }
        self.line += usize::from(!self.block.is_empty());
        Ok(!self.block.is_empty())
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.block.clear();
        self.at = 0;
        loop {
            let ready = self.reader.fill_buf()?;
            if ready.is_empty() {
                return Ok(());
            }
            // A CR at the very end may be half of a CRLF.
            let cut = memchr::memrchr2_iter(b'\n', b'\r', ready).find(|&end| {
                let before = ready[..end].strip_suffix(b"\r").unwrap_or(&ready[..end]);
                before.last().is_some_and(|&last| last != b'\\') && (ready[end] == b'\n' || end + 1 < ready.len())
            });
            let length = cut.map_or(ready.len(), |end| end + 1 + usize::from(ready[end..].starts_with(b"\r\n")));
            self.block.extend_from_slice(&ready[..length]);
            self.reader.consume(length);
            if cut.is_some() {
                return Ok(());
            }
            ensure!(
                self.block.len() <= LONGEST_LINE,
                "line {} is longer than the limit of {} MB; check that this is a model",
                self.line + 1,
                LONGEST_LINE >> 20
            );
        }
    }

    /// Skips blanks, and says whether the line has anything more before a comment.
    #[inline]
    pub fn has_more(&mut self) -> bool {
        loop {
            match self.block.get(self.at) {
                None | Some(b'\n' | b'\r' | b'#') => return false,
                Some(0..=b' ') => self.at += 1,
                Some(b'\\') => match self.block[self.at + 1..] {
                    [b'\r', b'\n', ..] => (self.at, self.line) = (self.at + 3, self.line + 1),
                    [b'\r' | b'\n', ..] => (self.at, self.line) = (self.at + 2, self.line + 1),
                    _ => return true,
                },
                Some(_) => return true,
            }
        }
    }

    /// The next word of the line; empty if there is none.
    #[inline]
    pub fn word(&mut self) -> &[u8] {
        let start = if self.has_more() { self.at } else { return &[] };
        while self.block.get(self.at).is_some_and(|&byte| byte > b' ') {
            self.at += 1;
        }
        &self.block[start..self.at]
    }

    /// The rest of the line, trimmed.
    pub fn rest(&mut self) -> &[u8] {
        let rest = &self.block[self.at..];
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        self.at += length;
        rest[..length].trim_ascii()
    }

    /// Moves to where `phrase` is in this line, or else to its end.
    pub fn skip_to(&mut self, phrase: &[u8]) {
        let rest = &self.block[self.at..];
        let stops = |&at: &usize| matches!(rest[at], b'\n' | b'\r') || rest[at..].starts_with(phrase);
        self.at += (0..rest.len()).find(stops).unwrap_or(rest.len());
    }

    /// Takes these bytes if they are next.
    #[inline]
    pub fn take(&mut self, bytes: &[u8]) -> bool {
        let next = self.block[self.at..].starts_with(bytes);
        self.at += if next { bytes.len() } else { 0 };
        next
    }

    /// Takes a whole number if one starts right here.
    #[inline]
    pub fn integer(&mut self) -> Option<i64> {
        let negative = !self.take(b"+") && self.take(b"-");
        let (start, mut value) = (self.at, 0_i64);
        while let Some(digit @ b'0'..=b'9') = self.block.get(self.at) {
            value = (value * 10 + i64::from(digit - b'0')).min(1 << 56);
            self.at += 1;
        }
        (self.at > start).then_some(if negative { -value } else { value })
    }

    /// Takes the next word if it is a number.
    #[inline]
    pub fn try_number(&mut self) -> Option<f64> {
        let rest = if self.has_more() { &self.block[self.at..] } else { return None };
        let (value, length) = fast_float2::parse_partial(rest).ok()?;
        if rest.get(length).is_some_and(|&byte| byte > b' ') {
            return self.odd_number(value, length);
        }
        self.at += length;
        Some(value)
    }

    /// A number that runs into something else: a decimal comma, a comment, or Microsoft's `1.#QNAN` and `nan(ind)`.
    #[cold]
    fn odd_number(&mut self, value: f64, length: usize) -> Option<f64> {
        let start = self.at;
        let word = String::from_utf8_lossy(self.word()).into_owned();
        let number = match &word[length..] {
            tail if tail.starts_with('(') && value.is_nan() || word.contains(".#") => Some(f64::NAN),
            "," => Some(value),
            tail if tail == "\\" || tail.starts_with('#') => {
                self.at = start + length;
                Some(value)
            }
            _ => fast_float2::parse(word.replace(',', ".")).ok(),
        };
        if number.is_none() {
            self.at = start;
        }
        number
    }

    #[inline]
    pub fn number(&mut self) -> Result<f64> {
        self.try_number().ok_or_else(|| self.expected("a number"))
    }

    #[inline]
    pub fn point(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    pub fn line(&self) -> usize {
        self.line
    }

    /// Whether the text stops here, in the middle of a line.
    pub fn is_cut_short(&self) -> bool {
        self.at == self.block.len()
    }

    /// The error for a line that does not go on as it must.
    #[cold]
    pub fn expected(&mut self, what: &str) -> Error {
        let found: String = String::from_utf8_lossy(self.word()).chars().take(40).collect();
        let line = self.line;
        match found.as_str() {
            _ if self.is_cut_short() => truncated(&format!("line {line}, where {what} is expected")),
            "" => anyhow!("line {line} ends where {what} is expected; export the model again"),
            _ => anyhow!("line {line} has {found:?} where {what} is expected; export the model again"),
        }
    }
}

/// The error for a file that stops in the middle of something.
pub(super) fn truncated(place: &str) -> Error {
    anyhow!("the file is truncated: it ends in {place}; export or download it again")
}
