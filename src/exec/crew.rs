//! How the work of a run is shared among threads. No picture depends on it.

use super::Schedule;
use super::tiling::Tiling;
use crate::gl::{Driver, threads_for_cores};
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
    /// Threads that only encode. With none, the drawers do it.
    pub encoders: usize,
    /// Frames that may be unfinished at once.
    pub tickets: usize,
}

impl Crew {
    pub fn choose(plan: &Plan, tiling: Tiling, driver: &Driver, schedule: &Schedule, sink: &dyn Sink) -> Self {
        let jobs = schedule.jobs.get().min(schedule.frames.len());
        let most_frames = affordable(plan.frame_bytes());
        let is_one_read = tiling.is_whole() && plan.samples() == 1;
        let lanes = if is_one_read && !driver.reads_directly { LANES.min(most_frames) } else { 1 };
        // With feedback, each context would replay every frame.
        let contexts = match driver.is_software() {
            _ if lanes > 1 || plan.has_feedback() => 1,
            true if plan.is_light() => light_drawers(plan, schedule.frames.len()),
            // llvmpipe shares a context's pixels among the cores, but not its vertices.
            true => jobs,
            false if is_one_read => 1,
            false => MOST_GPU_CONTEXTS,
        };
        let drawers = contexts.min(jobs).min(most_frames).min(affordable(tiling.bytes(plan)));
        // Spare encoders would only push each other's frames out of the cache.
        let helpers = if sink.is_quick() { jobs.div_ceil(2) } else { jobs };
        let encoders = if drawers == jobs { 0 } else { helpers.min(most_frames) };
        // Frames finish out of order when several are drawn at once, and the early ones wait.
        let tickets = (drawers * lanes + encoders + 3 * (drawers - 1)).min(most_frames);
        Self { drawers, lanes, encoders, tickets }
    }
}

/// The threads that suit each of the CPU's two rasterisers, if a run will keep both busy with quick frames.
///
/// Waking a thread for each pass takes as long as a small pass does.
pub fn rasteriser_threads(plan: &Plan, frames: usize, jobs: usize) -> Option<usize> {
    const QUICK_PIXELS: u64 = 1 << 22;
    let is_quick = plan.is_light() && !plan.has_feedback() && plan.size.pixels() <= QUICK_PIXELS;
    let is_long = frames >= 8 && light_drawers(plan, frames) == 2;
    (is_quick && is_long && jobs > 1).then_some(threads_for_cores(jobs.div_ceil(2)))
}

/// One for each of the CPU's rasterisers, unless the run would be over before the second was ready.
fn light_drawers(plan: &Plan, frames: usize) -> usize {
    const LEAST_COST: u64 = 256 * 256;
    const COST_OF_A_CONTEXT: u64 = 16 * 512 * 512;
    let cost = (frames as u64 * u64::from(plan.samples())).saturating_mul(plan.size.pixels().max(LEAST_COST));
    if cost < COST_OF_A_CONTEXT { 1 } else { 2 }
}

fn affordable(bytes: u64) -> usize {
    (MEMORY_BUDGET / bytes).max(1) as usize
}
