//! How far this process has come. A worker's parent reads it to tell slow work from work that is stuck.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

/// What is counted.
#[derive(Clone, Copy)]
pub enum Count {
    /// Frames that are to be drawn.
    Planned,
    Frames,
    Tiles,
    /// Shutter samples, and frames that are replayed.
    Samples,
    /// Waits for another program that are under way.
    Waits,
}

static COUNTS: [AtomicU64; 5] = [const { AtomicU64::new(0) }; 5];

/// Each [`Count`] since the process began.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress([u64; 5]);

impl Progress {
    pub fn now() -> Self {
        Self(COUNTS.each_ref().map(|count| count.load(Relaxed)))
    }

    pub fn of(self, count: Count) -> u64 {
        self.0[count as usize]
    }
}

pub fn add(count: Count, more: usize) {
    COUNTS[count as usize].fetch_add(more as u64, Relaxed);
}

/// Does something that waits for another program, such as the reader of a pipe. No time limit runs meanwhile.
pub fn waiting<T>(wait: impl FnOnce() -> T) -> T {
    add(Count::Waits, 1);
    let result = wait();
    COUNTS[Count::Waits as usize].fetch_sub(1, Relaxed);
    result
}
