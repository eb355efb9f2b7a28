//! Draws many frames into a sink, on all cores.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, thread};

use anyhow::{Result, ensure};
use crossbeam_channel::{Sender, unbounded};

use super::crew::Crew;
use super::relay::{Relay, Ticket};
use super::tiling::Tiling;
use super::{Player, Renderer};
use crate::plan::Plan;
use crate::sink::Sink;

/// A tiled frame larger than this goes to the sink in bands.
const MAX_HELD_BYTES: u64 = 128 << 20;

/// Which frames a run draws, and who watches it.
pub struct Schedule<'a> {
    /// In ascending order.
    pub frames: &'a [u32],
    /// How many frames to work on at once. The result does not depend on it.
    pub jobs: NonZero<usize>,
    /// Setting it ends the run with [`Cancelled`].
    pub cancel: &'a AtomicBool,
    /// Called as each frame is done.
    pub on_frame: &'a (dyn Fn() + Sync),
}

/// The error of a run that was cancelled.
#[derive(Clone, Copy, Debug)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Cancelled {}

impl Schedule<'_> {
    pub(super) fn proceed(&self) -> Result<()> {
        ensure!(!self.cancel.load(Ordering::Relaxed), Cancelled);
        Ok(())
    }
}

impl Renderer {
    /// Draws the scheduled frames of `plan` into `sink`.
    pub fn run(&self, plan: &Plan, schedule: &Schedule, sink: &dyn Sink) -> Result<()> {
        if schedule.frames.is_empty() {
            return Ok(());
        }
        let tiling = Tiling::choose(plan, self.driver())?;
        if !tiling.is_whole() && plan.frame_bytes() > MAX_HELD_BYTES {
            return stream(&mut Player::new(self, plan, tiling)?, schedule, sink);
        }
        let crew = Crew::choose(plan, tiling, self.driver(), schedule, sink);
        let relay = Relay::new(plan, schedule, sink, crew.tickets);
        let work = |renderer: &Self, encoders: Sender<Ticket>| {
            let _entered = renderer.context.enter()?;
            let mut player = Player::new(renderer, plan, tiling)?;
            let pass_on = |ticket| if crew.encoders == 0 { relay.deliver(ticket) } else { _ = encoders.send(ticket) };
            draw(&mut player, crew.lanes, &relay, pass_on)
        };
        let device = self.device;
        let (send_drawn, drawn) = unbounded();
        thread::scope(|scope| {
            for _ in 1..crew.drawers {
                let (relay, send_drawn) = (&relay, send_drawn.clone());
                scope.spawn(move || relay.guard(|| work(&Self::new(device)?, send_drawn)));
            }
            for _ in 0..crew.encoders {
                scope.spawn(|| drawn.iter().for_each(|ticket| relay.deliver(ticket)));
            }
            relay.guard(|| work(self, send_drawn));
        });
        relay.finish()
    }
}

/// Fills tickets, with up to `lanes` frames on their way back while the next is drawn.
fn draw(player: &mut Player, lanes: usize, relay: &Relay, pass_on: impl Fn(Ticket)) -> Result<()> {
    if lanes == 1 {
        while let Some(mut ticket) = relay.wait_for_ticket() {
            player.draw_into(ticket.frame.index, &mut ticket.frame.image)?;
            pass_on(ticket);
        }
        return Ok(());
    }
    let mut idle = (0..lanes).map(|_| player.new_read_back()).collect::<Result<Vec<_>>>()?;
    let mut started = VecDeque::new();
    loop {
        // It never waits for a ticket while it holds one, which later frames may be waiting for.
        while !idle.is_empty()
            && let Some(ticket) = if started.is_empty() { relay.wait_for_ticket() } else { relay.ready_ticket() }
            && let Some(mut read_back) = idle.pop()
        {
            player.start(ticket.frame.index, &mut read_back);
            started.push_back((ticket, read_back));
        }
        let Some((mut ticket, read_back)) = started.pop_front() else { return Ok(()) };
        player.finish(&read_back, &mut ticket.frame.image)?;
        idle.push(read_back);
        pass_on(ticket);
    }
}

fn stream(player: &mut Player, schedule: &Schedule, sink: &dyn Sink) -> Result<()> {
    for &index in schedule.frames {
        sink.stream(index, &mut player.bands(index).map(|band| schedule.proceed().and(band)))?;
        (schedule.on_frame)();
    }
    Ok(())
}
