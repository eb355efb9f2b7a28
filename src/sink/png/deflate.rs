//! A zlib compressor for filtered pictures (RFC 1950 and 1951).
//!
//! Its only matches are runs of zeros. The caller gives those as counts, so flat areas are never stored, scanned
//! or summed. Everything else is a literal, in a Huffman code fitted to each block.

use fearless_simd::{Level, dispatch};
use simd_adler32::Adler32;

use super::huffman::{self, Bits, LONGEST_CODE, SYMBOLS};

/// Literals in a block: few enough to stay in the cache between being filtered and being coded.
const BLOCK_LITERALS: usize = 128 << 10;
const END_OF_BLOCK: usize = 256;
const LONGEST_MATCH: usize = 258;
const ADLER_MODULUS: u64 = 65_521;

/// Zeros that come after the first `after` literals of a block.
#[derive(Clone, Copy)]
struct ZeroRun {
    after: usize,
    length: usize,
}

pub struct Deflater {
    literals: Vec<u8>,
    filled: usize,
    runs: Vec<ZeroRun>,
    /// The checksum of the literals alone, and what the zeros add to its upper half.
    checksum: (Adler32, u64),
    /// The bits that do not yet fill a byte.
    loose: Bits,
    compressed: Vec<u8>,
}

impl Deflater {
    pub fn new() -> Self {
        Self {
            literals: Vec::new(),
            filled: 0,
            runs: Vec::new(),
            checksum: (Adler32::new(), 0),
            loose: Bits::default(),
            compressed: vec![0x78, 0x01],
        }
    }

    /// Makes room for `length` more bytes in [`spare`](Self::spare).
    pub fn reserve(&mut self, length: usize) {
        if self.filled >= BLOCK_LITERALS {
            self.write_block(false);
        }
        if self.literals.len() < self.filled + length {
            self.literals.resize(self.filled + length, 0);
        }
    }

    /// Where the next literals go. They count once [`advance`](Self::advance) is called.
    #[inline(always)]
    pub fn spare(&mut self) -> &mut [u8] {
        &mut self.literals[self.filled..]
    }

    #[inline(always)]
    pub fn advance(&mut self, literals: usize) {
        self.filled += literals;
    }

    #[inline(always)]
    pub fn push_zeros(&mut self, length: usize) {
        if length > 0 {
            self.runs.push(ZeroRun { after: self.filled, length });
        }
    }

    /// As many whole pieces of compressed bytes as are ready.
    pub fn take(&mut self, piece: usize) -> Vec<u8> {
        self.compressed.drain(..self.compressed.len() / piece * piece).collect()
    }

    /// The rest of the stream.
    pub fn finish(mut self) -> Vec<u8> {
        self.write_block(true);
        if self.loose.count > 0 {
            self.compressed.push(self.loose.value as u8);
        }
        let (of_literals, of_zeros) = (self.checksum.0.finish(), self.checksum.1);
        let upper = (u64::from(of_literals >> 16) + of_zeros) % ADLER_MODULUS;
        self.compressed.extend(((upper as u32) << 16 | of_literals & 0xffff).to_be_bytes());
        self.compressed
    }

    fn write_block(&mut self, is_last: bool) {
        // Ends the last stretch of literals, like any other run.
        self.runs.push(ZeroRun { after: self.filled, length: 0 });
        let codes = huffman::codes(&self.count_symbols());
        let run_symbols: usize = self.runs.iter().map(|run| run.length / LONGEST_MATCH + 4).sum();
        let start = self.compressed.len();
        self.compressed.resize(start + 2 * (SYMBOLS + self.filled + run_symbols), 0);
        let mut writer = BitWriter { bytes: &mut self.compressed, at: start, loose: self.loose };
        writer.put_header(&codes, is_last);
        let mut from = 0;
        for run in self.runs.drain(..) {
            let literals = &self.literals[from..run.after];
            self.checksum.0.write(literals);
            self.checksum.1 += u64::from(self.checksum.0.finish() & 0xffff) * run.length as u64;
            dispatch!(Level::new(), _ => writer.put_literals(&codes, literals));
            writer.put_zeros(&codes, run.length);
            from = run.after;
        }
        writer.put(codes[END_OF_BLOCK]);
        let end = writer.at;
        self.loose = writer.loose;
        self.compressed.truncate(end);
        self.filled = 0;
    }

    /// Estimates how often each symbol occurs in the block.
    fn count_symbols(&self) -> [u32; SYMBOLS] {
        // Odd, so that the sample visits every channel of RGB and of RGBA.
        let step = [1, 5, 11, 17, 23][(self.filled >> 14).min(4)];
        let mut counts = [0; SYMBOLS];
        for &literal in self.literals[..self.filled].iter().step_by(step) {
            counts[usize::from(literal)] += step as u32;
        }
        for run in self.runs.iter().filter(|run| run.length > 3) {
            counts[0] += 1;
            counts[length_symbol(LONGEST_MATCH).0] += ((run.length - 1) / LONGEST_MATCH) as u32;
            counts[length_symbol(((run.length - 1) % LONGEST_MATCH).max(3)).0] += 1;
        }
        counts
    }
}

/// The symbol and the extra bits for a match of 3 to 258 bytes.
fn length_symbol(length: usize) -> (usize, Bits) {
    if length == LONGEST_MATCH {
        return (SYMBOLS - 1, Bits::default());
    }
    let excess = length - 3;
    let extra = (excess | 4).ilog2() - 2;
    (END_OF_BLOCK + 1 + 4 * extra as usize + (excess >> extra), Bits::new(excess & ((1 << extra) - 1), extra))
}

/// Writes into a buffer that has eight bytes to spare.
struct BitWriter<'a> {
    bytes: &'a mut [u8],
    at: usize,
    loose: Bits,
}

impl BitWriter<'_> {
    #[inline(always)]
    fn put(&mut self, bits: Bits) {
        let all = self.loose.then(bits);
        self.bytes[self.at..self.at + 8].copy_from_slice(&all.value.to_le_bytes());
        self.at += all.count as usize / 8;
        self.loose = Bits { value: all.value >> (all.count & !7), count: all.count % 8 };
    }

    /// Starts a block with dynamic codes. Each code length is spelled out in four bits.
    fn put_header(&mut self, codes: &[Bits; SYMBOLS], is_last: bool) {
        const DISTANCE_CODE_LENGTHS: [u32; 2] = [1, 1];
        self.put(Bits::new(is_last.into(), 1).then(Bits::new(2, 2)));
        self.put(Bits::new(SYMBOLS - 257, 5).then(Bits::new(DISTANCE_CODE_LENGTHS.len() - 1, 5)));
        // All 19 lengths of the code-length code follow, and the three repeat symbols come first.
        self.put(Bits::new(19 - 4, 4).then(Bits::new(0, 3 * 3)));
        (0..16).for_each(|_| self.put(Bits::new(4, 3)));
        for length in codes.iter().map(|code| code.count).chain(DISTANCE_CODE_LENGTHS) {
            self.put(Bits::new((length.reverse_bits() >> 28) as usize, 4));
        }
    }

    #[inline(always)]
    fn put_literals(&mut self, codes: &[Bits; SYMBOLS], literals: &[u8]) {
        // A local copy lives in registers.
        let mut writer = BitWriter { bytes: &mut *self.bytes, at: self.at, loose: self.loose };
        let code = |literal: u8| codes[usize::from(literal)];
        let four = |[a, b, c, d]: [u8; 4]| code(a).then(code(b).then(code(c).then(code(d))));
        let (eights, rest) = literals.as_chunks::<8>();
        for &[a, b, c, d, e, f, g, h] in eights {
            let (first, second) = (four([a, b, c, d]), four([e, f, g, h]));
            if first.count + second.count <= 4 * LONGEST_CODE {
                writer.put(first.then(second));
            } else {
                writer.put(first);
                writer.put(second);
            }
        }
        rest.iter().for_each(|&literal| writer.put(code(literal)));
        (self.at, self.loose) = (writer.at, writer.loose);
    }

    /// Writes one zero, then matches that repeat it.
    fn put_zeros(&mut self, codes: &[Bits; SYMBOLS], length: usize) {
        let Some(repeats) = length.checked_sub(1) else { return };
        let repeat = |length| {
            let (symbol, extra) = length_symbol(length);
            let distance_one = Bits::new(0, 1);
            codes[symbol].then(extra).then(distance_one)
        };
        self.put(codes[0]);
        let longest = repeat(LONGEST_MATCH);
        (0..repeats / LONGEST_MATCH).for_each(|_| self.put(longest));
        match repeats % LONGEST_MATCH {
            rest @ 0..3 => (0..rest).for_each(|_| self.put(codes[0])),
            rest => self.put(repeat(rest)),
        }
    }
}
