//! The numbers of a PLY file's body, in any of its encodings.

use std::io::{BufRead, Read};

use anyhow::Result;

use super::header::Kind;
use crate::format::text::{BLOCK, Text, truncated};

pub(super) trait Values {
    fn start_record(&mut self) -> Result<()> {
        Ok(())
    }

    fn value(&mut self, kind: Kind) -> Result<f64>;

    /// The length of a list that follows other properties.
    fn later_length(&mut self, kind: Kind) -> Result<f64> {
        self.value(kind)
    }

    /// Appends up to `most` records that are a byte of 3 and three 32-bit indices, and counts them.
    /// It is only a short cut, and may stop at any record.
    fn triangles(&mut self, _most: usize, _indices: &mut Vec<u32>) -> usize {
        0
    }
}

#[cold]
fn ended_early() -> anyhow::Error {
    truncated("its data, short of the counts in its header")
}

impl Values for Text<'_> {
    /// A record starts on a new line, so columns that the header leaves out do no harm.
    #[inline]
    fn start_record(&mut self) -> Result<()> {
        if self.next_line()? { Ok(()) } else { Err(ended_early()) }
    }

    /// Some exporters leave out a last list that is empty.
    fn later_length(&mut self, kind: Kind) -> Result<f64> {
        if self.has_more() { self.value(kind) } else { Ok(0.0) }
    }

    #[inline]
    fn value(&mut self, _: Kind) -> Result<f64> {
        loop {
            if let Some(number) = self.try_number() {
                return Ok(number);
            }
            if self.has_more() && !self.take(b"comment") {
                return Err(self.expected("a number"));
            }
            self.start_record()?;
        }
    }
}

pub(super) struct Binary<'a, const BIG_ENDIAN: bool> {
    reader: Box<dyn BufRead + 'a>,
    block: Vec<u8>,
    at: usize,
}

impl<'a, const BIG_ENDIAN: bool> Binary<'a, BIG_ENDIAN> {
    pub fn new(reader: Box<dyn BufRead + 'a>) -> Self {
        Self { reader, block: Vec::new(), at: 0 }
    }

    /// The next bytes, lowest first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        loop {
            if let Some(&bytes) = self.block[self.at..].first_chunk() {
                self.at += N;
                return Ok(Self::lowest_first(bytes));
            }
            self.refill()?;
        }
    }

    fn lowest_first<const N: usize>(mut bytes: [u8; N]) -> [u8; N] {
        if BIG_ENDIAN {
            bytes.reverse();
        }
        bytes
    }

    #[cold]
    fn refill(&mut self) -> Result<()> {
        self.block.drain(..self.at);
        self.at = 0;
        let length = self.reader.by_ref().take(BLOCK as u64).read_to_end(&mut self.block)?;
        if length == 0 { Err(ended_early()) } else { Ok(()) }
    }
}

impl<const BIG_ENDIAN: bool> Values for Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn value(&mut self, kind: Kind) -> Result<f64> {
        Ok(match kind {
            Kind::I8 => i8::from_le_bytes(self.take()?).into(),
            Kind::U8 => u8::from_le_bytes(self.take()?).into(),
            Kind::I16 => i16::from_le_bytes(self.take()?).into(),
            Kind::U16 => u16::from_le_bytes(self.take()?).into(),
            Kind::I32 => i32::from_le_bytes(self.take()?).into(),
            Kind::U32 => u32::from_le_bytes(self.take()?).into(),
            Kind::I64 => i64::from_le_bytes(self.take()?) as f64,
            Kind::F32 => f32::from_le_bytes(self.take()?).into(),
            Kind::F64 => f64::from_le_bytes(self.take()?),
        })
    }

    fn triangles(&mut self, most: usize, indices: &mut Vec<u32>) -> usize {
        let records = self.block[self.at..].as_chunks::<13>().0;
        let count = records.iter().take(most).take_while(|record| record[0] == 3).count();
        indices.extend(records[..count].iter().flat_map(|record| {
            let corners = record[1..].as_chunks().0;
            [0, 1, 2].map(|corner| u32::from_le_bytes(Self::lowest_first(corners[corner])))
        }));
        self.at += 13 * count;
        count
    }
}
