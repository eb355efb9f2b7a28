//! Inflates a PNG's zlib stream piece by piece, through a buffer that stays in the cache.
//!
//! Fast encoders write a flat area as long matches one pixel back. The libraries that can stream take four times as
//! long over those, which is longer than the rest of a comparison.

mod huffman;

use self::huffman::{Bits, Code, END_OF_BLOCK, Entry, distance_entry, symbol_entry};

/// How far back deflate can refer.
const HISTORY: usize = 32 << 10;
/// Matches are copied in blocks of this many bytes.
const BLOCK: usize = 32;
/// How far past its goal one step can write: the longest match, and part of a block.
const OVERRUN: usize = 320;
/// Building a block's tables takes about as long as inflating this many bytes.
const TABLE_COST: usize = 4096;
/// The order in which a block lists the lengths of the code for its code lengths.
const LENGTH_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// Every method gives `None` if the stream is damaged, ends early, or has blocks so small that a library is quicker.
pub(super) struct Inflater<'a> {
    bits: Bits<'a>,
    /// The chunks after the one that `bits` reads.
    chunks: std::vec::IntoIter<&'a [u8]>,
    block: Block,
    is_last_block: bool,
    symbols: Box<Code<4096>>,
    distances: Box<Code<512>>,
    buffer: Vec<u8>,
    /// How much of the buffer has been handed out, and how much is filled.
    taken: usize,
    filled: usize,
    /// What may still be spent on tables. Each byte that is asked for adds one.
    credit: usize,
}

enum Block {
    Ended,
    /// This many bytes follow as they are.
    Stored(usize),
    Coded,
}

impl<'a> Inflater<'a> {
    /// The stream's own checksum is not read, since those of the chunks cover the same bytes.
    pub(super) fn new(chunks: Vec<&'a [u8]>) -> Option<Self> {
        let mut inflater = Self {
            bits: Bits::default(),
            chunks: chunks.into_iter(),
            block: Block::Ended,
            is_last_block: false,
            symbols: Box::new(Code::new()),
            distances: Box::new(Code::new()),
            buffer: Vec::new(),
            taken: 0,
            filled: 0,
            credit: 16 * TABLE_COST,
        };
        let (method, flags) = (inflater.read(8)?, inflater.read(8)?);
        (method & 0x8f == 8 && flags & 0x20 == 0 && (method << 8 | flags).is_multiple_of(31)).then_some(inflater)
    }

    pub(super) fn next(&mut self, length: usize) -> Option<&[u8]> {
        self.credit += length;
        let dropped = self.taken.saturating_sub(HISTORY);
        self.buffer.copy_within(dropped..self.filled, 0);
        let start = self.taken - dropped;
        (self.taken, self.filled) = (start + length, self.filled - dropped);
        self.buffer.resize(self.buffer.len().max(self.taken + OVERRUN), 0);
        while self.filled < self.taken {
            match self.block {
                Block::Ended if self.is_last_block => return None,
                Block::Ended => self.start_block()?,
                Block::Stored(left) => self.copy_stored(left)?,
                Block::Coded => self.decode()?,
            }
        }
        Some(&self.buffer[start..self.taken])
    }

    fn read(&mut self, count: u32) -> Option<usize> {
        self.bits.refill(&mut self.chunks)?;
        Some(self.bits.take(count))
    }

    fn start_block(&mut self) -> Option<()> {
        self.is_last_block = self.read(1)? == 1;
        let (lengths, symbols) = match self.read(2)? {
            0 => {
                self.read(self.bits.count as u32 % 8)?;
                let (length, inverse) = (self.read(16)?, self.read(16)?);
                self.block = Block::Stored(length);
                return (length ^ inverse == 0xffff).then_some(());
            }
            1 => ([&[8; 144][..], &[9; 112], &[7; 24], &[8; 8], &[5; 32]].concat(), 288),
            2 => self.read_lengths()?,
            _ => return None,
        };
        self.credit = self.credit.checked_sub(TABLE_COST)?;
        self.symbols.build(&lengths[..symbols], symbol_entry)?;
        self.symbols.pack_literals();
        self.block = Block::Coded;
        self.distances.build(&lengths[symbols..], distance_entry)
    }

    /// The code lengths of a block's symbols and then of its distances, and the count of the former.
    fn read_lengths(&mut self) -> Option<(Vec<u8>, usize)> {
        let (symbols, distances, listed) = (self.read(5)? + 257, self.read(5)? + 1, self.read(4)? + 4);
        let (mut own_lengths, mut code) = ([0; LENGTH_ORDER.len()], Code::<128>::new());
        for &index in &LENGTH_ORDER[..listed] {
            own_lengths[index] = self.read(3)? as u8;
        }
        code.build(&own_lengths, |symbol| Entry::of(symbol, 0))?;
        let mut lengths = Vec::with_capacity(symbols + distances);
        while lengths.len() < symbols + distances {
            self.bits.refill(&mut self.chunks)?;
            let (length, count) = match code.read(&mut self.bits)?.base() {
                16 => (*lengths.last()?, 3 + self.bits.take(2)),
                17 => (0, 3 + self.bits.take(3)),
                18 => (0, 11 + self.bits.take(7)),
                length => (length as u8, 1),
            };
            lengths.resize(lengths.len() + count, length);
        }
        let is_valid = symbols <= 286 && distances <= 30 && lengths[END_OF_BLOCK as usize] > 0;
        (is_valid && lengths.len() == symbols + distances).then_some((lengths, symbols))
    }

    fn copy_stored(&mut self, left: usize) -> Option<()> {
        let count = left.min(self.taken - self.filled);
        let goal = self.filled + count;
        while self.filled < goal {
            let bytes = (goal - self.filled).min(7);
            let word = self.read(8 * bytes as u32)? as u64;
            self.buffer[self.filled..][..8].copy_from_slice(&word.to_le_bytes());
            self.filled += bytes;
        }
        self.block = if count == left { Block::Ended } else { Block::Stored(left - count) };
        self.bits.refill(&mut self.chunks)
    }

    fn decode(&mut self) -> Option<()> {
        // Copies, so that they live in registers.
        let (mut bits, mut filled, goal, buffer) = (self.bits, self.filled, self.taken, &mut self.buffer[..]);
        let (symbols, distances) = (&*self.symbols, &*self.distances);
        while filled < goal {
            bits.refill(&mut self.chunks)?;
            let mut entry = symbols.peek(&bits);
            if entry.literals() > 0 {
                // One refill holds four of the table's codes.
                for _ in 0..4 {
                    buffer[filled..][..4].copy_from_slice(&entry.literal_bytes());
                    filled += entry.literals();
                    bits.take(entry.bits());
                    entry = symbols.peek(&bits);
                    if entry.literals() == 0 {
                        break;
                    }
                }
                continue;
            }
            let entry = symbols.read(&mut bits)?;
            if entry.literals() > 0 {
                buffer[filled] = entry.literal_bytes()[0];
                filled += 1;
            } else if entry.base() == 0 {
                self.block = Block::Ended;
                break;
            } else {
                let length = entry.base() + bits.take(entry.extra_bits());
                let entry = distances.read(&mut bits)?;
                let distance = entry.base() + bits.take(entry.extra_bits());
                copy_match(buffer, filled.checked_sub(distance)?, filled, length);
                filled += length;
            }
        }
        (self.bits, self.filled) = (bits, filled);
        self.bits.refill(&mut self.chunks)
    }
}

/// Copies at least `length` bytes, which repeat if the two places overlap.
#[inline(always)]
fn copy_match(buffer: &mut [u8], from: usize, to: usize, length: usize) {
    let distance = to - from;
    if distance >= BLOCK || length <= distance {
        let mut done = 0;
        while done < length {
            buffer.copy_within(from + done..from + done + BLOCK, to + done);
            done += BLOCK;
        }
    } else if distance <= 8 {
        // A word of the repeating pattern is stored over and over, and nothing is read back.
        let word = u64::from_le_bytes(*buffer[from..].first_chunk().expect("the buffer has room to overrun"));
        let (mut pattern, mut bits) = (word & u64::MAX >> (64 - 8 * distance), 8 * distance);
        while bits < 64 {
            (pattern, bits) = (pattern | pattern << bits, 2 * bits);
        }
        const WHOLE_REPEATS: [usize; 9] = [0, 8, 8, 6, 8, 5, 6, 7, 8];
        let mut done = 0;
        while done < length {
            buffer[to + done..][..8].copy_from_slice(&pattern.to_le_bytes());
            done += WHOLE_REPEATS[distance];
        }
    } else {
        for done in (0..length).step_by(8) {
            buffer.copy_within(from + done..from + done + 8, to + done);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use fastrand::Rng;
    use flate2::write::ZlibEncoder;
    use flate2::{Compression, Decompress, FlushDecompress};

    use super::Inflater;

    /// Runs of every short period, far repeats, and literals of which some are very rare.
    fn sample(rng: &mut Rng) -> Vec<u8> {
        let (mut bytes, length) = (vec![0], 1 << rng.u32(1..18));
        while bytes.len() < length {
            let reach = [9, 40, 40_000][rng.usize(..3)];
            let distance = rng.usize(1..=bytes.len().min(reach));
            (0..rng.usize(..600) * rng.usize(..2)).for_each(|_| bytes.push(bytes[bytes.len() - distance]));
            (0..rng.usize(..200)).for_each(|_| bytes.push(rng.u8(..) >> rng.u32(..).trailing_ones().min(7) ^ 1));
            (0..rng.usize(..900)).for_each(|_| bytes.push(rng.u32(..).trailing_zeros() as u8));
        }
        bytes
    }

    fn inflated(stream: &[u8], length: usize, rng: &mut Rng) -> Option<Vec<u8>> {
        let mut inflater = Inflater::new(stream.chunks(1 << rng.u32(..16)).collect())?;
        let mut bytes = Vec::new();
        while bytes.len() < length {
            let piece = 1 << rng.u32(..17);
            bytes.extend(inflater.next(piece.min(length - bytes.len()))?);
        }
        Some(bytes)
    }

    fn deflated(bytes: &[u8], level: u32, flush_every: usize) -> Vec<u8> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(level));
        for part in bytes.chunks(flush_every) {
            encoder.write_all(part).and_then(|()| encoder.flush()).unwrap();
        }
        encoder.finish().unwrap()
    }

    #[test]
    fn it_undoes_zlib_at_every_level_and_refuses_a_stream_that_is_cut_short() {
        let mut rng = Rng::with_seed(1);
        for round in 0..100 {
            let bytes = sample(&mut rng);
            let stream = deflated(&bytes, round % 10, rng.usize(10_000..200_000));
            assert!(inflated(&stream, bytes.len(), &mut rng).is_some_and(|found| found == bytes), "{round}");
            assert_eq!(inflated(&stream, bytes.len() + 1, &mut rng), None);
            assert_eq!(inflated(&stream[..stream.len() / 2], bytes.len(), &mut rng), None);
        }
    }

    #[test]
    fn of_a_damaged_stream_it_gives_only_what_zlib_gives() {
        let mut rng = Rng::with_seed(2);
        for round in 0..3000 {
            let mut bytes = sample(&mut rng);
            bytes.truncate(1 << rng.u32(4..16));
            let mut stream = deflated(&bytes, round % 10, rng.usize(2000..20_000));
            for _ in 0..rng.u32(..3) {
                // Most often in the first block's tables.
                let place = rng.usize(2..stream.len()).min(2 + rng.usize(..80) + rng.usize(..2) * stream.len());
                stream[place] ^= 1 << rng.u32(..8);
            }
            stream.truncate(rng.usize(2..stream.len() * 4));
            let mut wanted = Vec::with_capacity(bytes.len());
            _ = Decompress::new(false).decompress_vec(&stream[2..], &mut wanted, FlushDecompress::None);
            for length in [wanted.len(), bytes.len().min(wanted.len() + 1), bytes.len()] {
                let found = inflated(&stream, length, &mut rng);
                assert!(found.is_none_or(|found| wanted.starts_with(&found)), "{round}");
            }
        }
    }

    #[test]
    fn tiny_blocks_are_left_to_a_library() {
        let (mut rng, bytes) = (Rng::with_seed(3), [7; 100_000]);
        assert_eq!(inflated(&deflated(&bytes, 6, 100), bytes.len(), &mut rng), None);
        assert!(inflated(&deflated(&bytes, 6, 5000), bytes.len(), &mut rng).is_some());
    }
}
