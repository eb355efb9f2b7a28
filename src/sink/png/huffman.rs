//! Huffman codes for deflate's literals and lengths (RFC 1951, 3.2.2).

/// The 256 bytes, the end of a block and 29 match lengths.
pub const SYMBOLS: usize = 286;
/// Four codes of this length fit in one [`Bits`].
pub const LONGEST_CODE: u32 = 14;

/// Up to 56 bits, the first of them lowest.
#[derive(Clone, Copy, Default)]
pub struct Bits {
    pub value: u64,
    pub count: u32,
}

impl Bits {
    #[inline(always)]
    pub fn new(value: usize, count: u32) -> Self {
        Self { value: value as u64, count }
    }

    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self { value: self.value | next.value << self.count, count: self.count + next.count }
    }
}

/// A code for every symbol, even those counted as absent, since the counts come from a sample.
pub fn codes(counts: &[u32; SYMBOLS]) -> [Bits; SYMBOLS] {
    let mut rarest_first: [usize; SYMBOLS] = std::array::from_fn(|symbol| symbol);
    rarest_first.sort_by_key(|&symbol| counts[symbol]);
    // Raising the rarest counts flattens the tree, and leaves their order as it is.
    let mut floor = (counts.iter().sum::<u32>() >> (LONGEST_CODE - 1)) + 1;
    let depths = loop {
        let depths = leaf_depths(rarest_first.map(|symbol| counts[symbol].max(floor)));
        if depths.iter().all(|&depth| depth <= LONGEST_CODE) {
            break depths;
        }
        floor *= 2;
    };
    let mut lengths = [0; SYMBOLS];
    for (symbol, depth) in rarest_first.into_iter().zip(depths) {
        lengths[symbol] = depth;
    }
    canonical_codes(lengths)
}

/// Builds the tree for ascending weights from two queues: the leaves, and the nodes made so far.
fn leaf_depths(leaves: [u32; SYMBOLS]) -> [u32; SYMBOLS] {
    const NODES: usize = 2 * SYMBOLS - 1;
    let (mut weights, mut parents) = ([u32::MAX; NODES], [0; NODES]);
    weights[..SYMBOLS].copy_from_slice(&leaves);
    let (mut leaf, mut branch) = (0, SYMBOLS);
    for parent in SYMBOLS..NODES {
        let mut weight = 0;
        for _ in 0..2 {
            let queue = if leaf < SYMBOLS && weights[leaf] <= weights[branch] { &mut leaf } else { &mut branch };
            weight += weights[*queue];
            parents[*queue] = parent;
            *queue += 1;
        }
        weights[parent] = weight;
    }
    let mut depths = [0; NODES];
    for node in (0..NODES - 1).rev() {
        depths[node] = depths[parents[node]] + 1;
    }
    std::array::from_fn(|leaf| depths[leaf])
}

fn canonical_codes(lengths: [u32; SYMBOLS]) -> [Bits; SYMBOLS] {
    let mut next = [0_u32; LONGEST_CODE as usize + 2];
    for length in lengths {
        next[length as usize + 1] += 1;
    }
    for length in 1..next.len() {
        next[length] = (next[length] + next[length - 1]) << 1;
    }
    lengths.map(|count| {
        let code = next[count as usize];
        next[count as usize] += 1;
        Bits { value: (code.reverse_bits() >> (32 - count)).into(), count }
    })
}
