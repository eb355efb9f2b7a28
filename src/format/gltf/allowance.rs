//! The limit on how far a file may expand in memory.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, ensure};

const ALLOWANCE: u64 = 512 << 20;
const GROWTH: u64 = 8;

/// Every allocation whose size a file chooses is paid for here first.
pub struct Allowance {
    limit: u64,
    spent: AtomicU64,
}

impl Allowance {
    pub fn for_files_of(bytes: u64) -> Self {
        Self { limit: ALLOWANCE + bytes * GROWTH, spent: AtomicU64::new(0) }
    }

    pub fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent.load(Relaxed))
    }

    /// Pays for `count` items of `size` bytes.
    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64).min(self.limit + 1);
        ensure!(
            self.spent.fetch_add(bytes, Relaxed) + bytes <= self.limit,
            "it expands past the limit of {} MiB plus {GROWTH} times the size of its files; simplify or split it",
            ALLOWANCE >> 20
        );
        Ok(())
    }
}
