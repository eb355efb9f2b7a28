//! How the work of a run is shared among threads. No picture depends on it.

use super::Player;
use crate::gl::Driver;
use crate::plan::Plan;
use crate::sink::Sink;

/// What the frames in flight may take together, and what the contexts' attachments may.
const MEMORY_BUDGET: u64 = 1 << 30;
/// Enough reads under way that a GPU does not wait for us.
const LANES: usize = 3;
/// A GPU's contexts are slow to make and take turns, so more only help while they wait for read-back.
const MOST_GPU_CONTEXTS: usize = 4;

pub struct Crew {
    /// Threads that draw, each with a context of its own.
    pub drawers: usize,
    /// Frames that each has under way at once.
    pub lanes: usize,
    pub encoders: usize,
    /// Frames that are held in memory.
    pub tickets: usize,
}

impl Crew {
    pub fn choose(plan: &Plan, player: &Player, driver: &Driver, jobs: usize, sink: &dyn Sink) -> Self {
        let affordable = |bytes: u64| (MEMORY_BUDGET / bytes).max(1) as usize;
        let most_frames = affordable(plan.frame_bytes());
        let is_one_read = player.tiling.is_whole() && plan.samples() == 1;
        let lanes = if is_one_read && player.reads_in_the_background() { LANES.min(most_frames) } else { 1 };
        // llvmpipe shares a context's pixels among the cores, but not its vertices.
        // With feedback, each context would replay every frame.
        let drawers = if lanes > 1 || plan.has_feedback() || plan.is_light() && (is_one_read || driver.is_software()) {
            1
        } else {
            let most = if driver.is_software() { most_frames } else { MOST_GPU_CONTEXTS };
            jobs.min(most).min(affordable(player.tiling.bytes(plan)))
        };
        // Spare encoders would only push each other's frames out of the cache.
        let encoders = if sink.is_quick() { jobs.div_ceil(2) } else { jobs }.min(most_frames);
        // Frames finish out of order when several are drawn at once, and the early ones wait.
        let tickets = (drawers * lanes + encoders + drawers - 1).min(most_frames);
        Self { drawers, lanes, encoders, tickets }
    }
}
