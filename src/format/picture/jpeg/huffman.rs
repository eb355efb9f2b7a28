//! JPEG's Huffman codes, with a table for passing over several coefficients in one step.

const WINDOW: u32 = 12;
/// Added to a run's advance if it ends with the end of the block.
const ENDS_BLOCK: u8 = 128;
/// The advance of a run that has to be decoded symbol by symbol.
const TOO_FAR: u8 = 64;

/// Reads bits, highest first. Past the end it reads zeros.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    next: usize,
    held: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, next: 0, held: 0, count: 0 }
    }

    /// Whether reading stopped in the last byte, as it does in data that is whole.
    pub fn is_spent(&self) -> bool {
        (self.next * 8 - self.count as usize).div_ceil(8) == self.bytes.len()
    }

    pub fn is_overrun(&self) -> bool {
        self.next > self.bytes.len() + 8
    }

    /// Makes at least 56 bits ready.
    #[inline(always)]
    pub fn refill(&mut self) {
        let word = match self.bytes.get(self.next..self.next + 8).and_then(<[u8]>::first_chunk) {
            Some(word) => *word,
            None => last_bytes(self.bytes, self.next),
        };
        self.held |= u64::from_be_bytes(word) >> self.count;
        self.next += (63 - self.count as usize) / 8;
        self.count |= 56;
    }

    #[inline(always)]
    pub fn take(&mut self, length: u32) -> u32 {
        let value = (self.held >> 1 >> (63 - length)) as u32;
        self.held <<= length;
        self.count -= length;
        value
    }

    /// A coefficient of `size` bits.
    #[inline(always)]
    pub fn take_signed(&mut self, size: u32) -> i32 {
        let value = self.take(size) as i32;
        if value < (1 << size) >> 1 { value + 1 - (1 << size) } else { value }
    }

    #[inline(always)]
    fn window(&self) -> usize {
        (self.held >> (64 - WINDOW)) as usize
    }
}

#[cold]
fn last_bytes(bytes: &[u8], from: usize) -> [u8; 8] {
    std::array::from_fn(|index| bytes.get(from + index).copied().unwrap_or(0))
}

/// All the AC symbols whose codes are within one window of bits.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Run {
    length: u8,
    /// How many coefficients it covers.
    advance: u8,
    /// The sum of their squares, before dequantisation.
    energy: u16,
}

pub struct Table {
    /// The length and the symbol of the code that starts each window; a length of zero if it is longer.
    short: [(u8, u8); 1 << WINDOW],
    /// The longer codes in order: the first 16 bits past each, its length and its symbol.
    long: Vec<(u32, u8, u8)>,
    runs: [Run; 1 << WINDOW],
}

impl Table {
    /// `counts` holds how many codes there are of each length.
    pub fn new(counts: &[u8; 16], symbols: &[u8], is_ac: bool) -> Option<Box<Self>> {
        let mut table = Box::new(Self { short: [(0, 0); _], long: Vec::new(), runs: [Run::default(); _] });
        let lengths = (1..=16).zip(counts).flat_map(|(length, &count)| std::iter::repeat_n(length, count.into()));
        let mut start = 0u32;
        for (length, &symbol) in lengths.zip(symbols) {
            let end = start + (1 << (16 - length));
            if u32::from(length) <= WINDOW {
                let [first, last] = [start, end].map(|code| (code >> (16 - WINDOW)) as usize);
                table.short.get_mut(first..last)?.fill((length, symbol));
            } else {
                table.long.push((end, length, symbol));
            }
            start = end;
        }
        if is_ac {
            table.runs = std::array::from_fn(|window| table.run_of(window as u64));
        }
        Some(table)
    }

    fn run_of(&self, window: u64) -> Run {
        // A one after the window puts a value that it cuts off in the middle of what it could be.
        let mut bits = Bits { bytes: &[], next: 0, held: (window << 1 | 1) << (63 - WINDOW), count: 64 };
        let mut run = Run::default();
        loop {
            let (length, symbol) = self.short[bits.window()];
            let (zeros, size) = (symbol >> 4, symbol & 15);
            if length == 0 || u32::from(run.length + length) > WINDOW || run.advance + zeros >= TOO_FAR - 1 || size > 7
            {
                return if run.length == 0 { Run { advance: TOO_FAR, ..run } } else { run };
            }
            bits.take(length.into());
            run.length += length + size;
            if size == 0 && zeros < 15 {
                return Run { advance: run.advance + ENDS_BLOCK, ..run };
            }
            run.advance += zeros + 1;
            run.energy += bits.take_signed(size.into()).pow(2) as u16;
        }
    }

    /// The next symbol. It leaves at least 40 bits ready.
    #[inline(always)]
    pub fn symbol(&self, bits: &mut Bits) -> Option<u32> {
        bits.refill();
        let (mut length, mut symbol) = self.short[bits.window()];
        if length == 0 {
            let code = (bits.held >> 48) as u32;
            (_, length, symbol) = *self.long.get(self.long.partition_point(|(end, ..)| *end <= code))?;
        }
        bits.take(length.into());
        Some(symbol.into())
    }

    /// Passes over a sequential block from coefficient `next`. Returns about the sum of the coefficients' squares.
    ///
    /// `weights` holds the square of each coefficient's quantiser.
    #[inline(always)]
    pub fn skip_block(&self, bits: &mut Bits, mut next: usize, weights: &[u32; 64]) -> Option<u64> {
        let mut energy = 0;
        while next < 64 {
            let run = self.runs[bits.window()];
            bits.refill();
            let (end, weight) = (next + usize::from(run.advance), |end: usize| u64::from(weights[(end - 1) % 64]));
            if end < 64 {
                bits.take(run.length.into());
                (energy, next) = (energy + u64::from(run.energy) * weight(end), end);
            } else if end.wrapping_sub(ENDS_BLOCK.into()) < 64 {
                bits.take(run.length.into());
                return Some(energy + u64::from(run.energy) * weight(end));
            } else {
                let symbol = self.symbol(bits)?;
                if symbol & 15 == 0 && symbol != 0xf0 {
                    return Some(energy);
                }
                next += symbol as usize / 16 + 1;
                energy += u64::from(bits.take_signed(symbol & 15).pow(2) as u32) * weight(next);
            }
        }
        (next == 64).then_some(energy)
    }
}
