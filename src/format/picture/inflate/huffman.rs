//! Deflate's bit stream and its Huffman codes.

const MAX_CODE_BITS: usize = 15;
pub(super) const END_OF_BLOCK: u32 = 256;

/// The next bits of the stream, the first one lowest.
#[derive(Clone, Copy, Default)]
pub(super) struct Bits<'a> {
    word: u64,
    /// Below zero once more has been taken than the stream holds.
    pub count: i32,
    rest: &'a [u8],
}

impl<'a> Bits<'a> {
    /// Makes 56 bits ready, or all that are left.
    #[inline(always)]
    pub(super) fn refill(&mut self, chunks: &mut impl Iterator<Item = &'a [u8]>) -> Option<()> {
        if let Some(bytes) = self.rest.first_chunk() {
            self.word |= u64::from_le_bytes(*bytes) << self.count;
            self.rest = &self.rest[(63 - self.count as usize) / 8..];
            self.count |= 56;
        } else {
            *self = self.refilled_by_bytes(chunks)?;
        }
        Some(())
    }

    #[cold]
    fn refilled_by_bytes(mut self, chunks: &mut impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        while (0..56).contains(&self.count) {
            if let Some(&byte) = self.rest.split_off_first() {
                self.word |= u64::from(byte) << self.count;
                self.count += 8;
            } else {
                let Some(chunk) = chunks.next() else { break };
                self.rest = chunk;
            }
        }
        (self.count >= 0).then_some(self)
    }

    #[inline(always)]
    pub(super) fn take(&mut self, count: u32) -> usize {
        let value = self.word & ((1 << count) - 1);
        self.word >>= count;
        self.count -= count as i32;
        value as usize
    }
}

/// What a code stands for. The low byte has its length and a count of literals. The rest has those literals, or else a
/// count of extra bits and the base that they add to.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

impl Entry {
    /// For a symbol that deflate leaves unused, and for codes that are longer than a table's index.
    const NONE: Self = Self(0);
    const ONE_LITERAL: u32 = 1 << 6;

    pub(super) fn of(base: u32, extra_bits: u32) -> Option<Self> {
        Some(Self(base << 16 | extra_bits << 8))
    }

    pub(super) fn bits(self) -> u32 {
        self.0 % Self::ONE_LITERAL
    }

    pub(super) fn literals(self) -> usize {
        (self.0 % 256 / Self::ONE_LITERAL) as usize
    }

    pub(super) fn literal_bytes(self) -> [u8; 4] {
        (self.0 >> 8).to_le_bytes()
    }

    pub(super) fn extra_bits(self) -> u32 {
        self.0 >> 8 & 0xf
    }

    pub(super) fn base(self) -> usize {
        (self.0 >> 16) as usize
    }
}

/// A literal, a match's length, or the end of the block, whose base is 0.
pub(super) fn symbol_entry(symbol: u32) -> Option<Entry> {
    match symbol.checked_sub(END_OF_BLOCK + 1) {
        None if symbol < END_OF_BLOCK => Some(Entry(symbol << 8 | Entry::ONE_LITERAL)),
        None => Entry::of(0, 0),
        Some(index @ 0..4) => Entry::of(3 + index, 0),
        Some(index @ 4..28) => Entry::of(3 + ((4 + index % 4) << (index / 4 - 1)), index / 4 - 1),
        Some(28) => Entry::of(258, 0),
        Some(_) => None,
    }
}

pub(super) fn distance_entry(symbol: u32) -> Option<Entry> {
    match symbol {
        0..2 => Entry::of(1 + symbol, 0),
        2..30 => Entry::of(1 + ((2 + symbol % 2) << (symbol / 2 - 1)), symbol / 2 - 1),
        _ => None,
    }
}

/// A Huffman code, with a table of `N` entries for its short codes.
pub(super) struct Code<const N: usize> {
    table: [Entry; N],
    /// The others, which are rare, each with its bits in the stream's order. The shortest come first.
    long: Vec<(u16, Entry)>,
}

impl<const N: usize> Code<N> {
    pub(super) fn new() -> Self {
        Self { table: [Entry::NONE; N], long: Vec::new() }
    }

    pub(super) fn build(&mut self, lengths: &[u8], entry_of: impl Fn(u32) -> Option<Entry>) -> Option<()> {
        let mut used: Vec<_> = lengths.iter().zip(0..).filter(|(length, _)| **length > 0).collect();
        used.sort_by_key(|(length, _)| **length);
        self.table.fill(Entry::NONE);
        self.long.clear();
        // Codes count upwards, here as if all were of the longest length.
        let mut next = 0_u32;
        for (&length, symbol) in used {
            let code = (next.reverse_bits() >> (32 - MAX_CODE_BITS)) as u16;
            next += 1 << (MAX_CODE_BITS - usize::from(length));
            let Some(entry) = entry_of(symbol).map(|entry| Entry(entry.0 | u32::from(length))) else { continue };
            if 1 << length > N {
                self.long.push((code, entry));
            } else {
                self.table[usize::from(code)..].iter_mut().step_by(1 << length).for_each(|slot| *slot = entry);
            }
        }
        // Every pattern of bits must mean something, unless there is at most one symbol.
        (next == 1 << MAX_CODE_BITS || lengths.iter().all(|length| *length <= 1) && next < 1 << MAX_CODE_BITS)
            .then_some(())
    }

    /// Lets an entry hold up to three literals, where their codes fit its index.
    pub(super) fn pack_literals(&mut self) {
        // An entry takes from those before it, which still hold one each.
        for index in (0..N).rev() {
            let mut packed = self.table[index];
            let mut rest = index >> packed.bits();
            while (1..3).contains(&packed.literals()) {
                let next = self.table[rest];
                if next.literals() != 1 || packed.bits() + next.bits() > N.ilog2() {
                    break;
                }
                packed.0 += next.0 % 256 + (next.0 >> 8 << (8 + 8 * packed.literals()));
                rest >>= next.bits();
            }
            self.table[index] = packed;
        }
    }

    #[inline(always)]
    pub(super) fn peek(&self, bits: &Bits) -> Entry {
        self.table[bits.word as usize % N]
    }

    #[inline(always)]
    pub(super) fn read(&self, bits: &mut Bits) -> Option<Entry> {
        let mut entry = self.peek(bits);
        if entry.bits() == 0 {
            let word = bits.word as u16;
            entry = self.long.iter().find(|(code, entry)| word % (1 << entry.bits()) == *code)?.1;
        }
        bits.take(entry.bits());
        Some(entry)
    }
}
