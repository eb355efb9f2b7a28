//! Draws many frames into a sink, on all cores.
//!
//! A fixed set of tickets goes round: drawers fill one, encoders compress it, and the collector appends
//! results in order and only then reissues the ticket. So memory is bounded however slow the sink is.

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, thread};

use anyhow::{Result, ensure};
use crossbeam_channel::{Receiver, Sender, unbounded};

use super::crew::Crew;
use super::player::blank_image;
use super::{Player, Renderer};
use crate::frame::Frame;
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
    fn proceed(&self) -> Result<()> {
        ensure!(!self.cancel.load(Ordering::Relaxed), Cancelled);
        Ok(())
    }
}

/// A frame's place in the run, and the memory for its pixels.
struct Ticket {
    position: usize,
    frame: Frame,
}

type Encoded = Result<(Ticket, Vec<u8>)>;

impl Renderer {
    /// Draws the scheduled frames of `plan` into `sink`.
    pub fn run(&self, plan: &Plan, schedule: &Schedule, sink: &dyn Sink) -> Result<()> {
        if schedule.frames.is_empty() {
            return Ok(());
        }
        let _entered = self.context.enter()?;
        let mut player = self.play(plan)?;
        if !player.tiling.is_whole() && plan.frame_bytes() > MAX_HELD_BYTES {
            return stream(&mut player, schedule, sink);
        }
        let jobs = schedule.jobs.get().min(schedule.frames.len());
        let Crew { drawers, lanes, encoders, tickets } = Crew::choose(plan, &player, self.driver(), jobs, sink);

        let (issue, issued) = unbounded();
        let (send_drawn, drawn) = unbounded();
        let (send_encoded, encoded) = unbounded();
        let device = self.device;
        thread::scope(move |scope| {
            let collector = scope.spawn(move || collect(plan, schedule, sink, tickets, &issue, &encoded));
            for _ in 0..encoders {
                let (drawn, send_encoded) = (drawn.clone(), send_encoded.clone());
                scope.spawn(move || encode(sink, &drawn, &send_encoded));
            }
            drop((drawn, send_encoded));
            for _ in 1..drawers {
                let (issued, send_drawn) = (issued.clone(), send_drawn.clone());
                scope.spawn(move || {
                    let work = |renderer: Self| {
                        let _entered = renderer.context.enter()?;
                        draw(&mut renderer.play(plan)?, lanes, &issued, &send_drawn)
                    };
                    report(Self::new(device).and_then(work), &send_drawn);
                });
            }
            report(draw(&mut player, lanes, &issued, &send_drawn), &send_drawn);
            drop(send_drawn);
            collector.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// Fills tickets, with up to `lanes` frames on their way back while the next is drawn.
fn draw(player: &mut Player, lanes: usize, issued: &Receiver<Ticket>, drawn: &Sender<Result<Ticket>>) -> Result<()> {
    let send = |ticket| drawn.send(Ok(ticket)).map_err(|_| Cancelled);
    if lanes == 1 {
        for mut ticket in issued {
            player.draw_into(ticket.frame.index, &mut ticket.frame.image)?;
            send(ticket)?;
        }
        return Ok(());
    }
    let mut idle = (0..lanes).map(|_| player.new_read_back()).collect::<Result<Vec<_>>>()?;
    let mut started = VecDeque::new();
    loop {
        // It never waits for a ticket while it holds one, which the collector may be waiting for.
        while !idle.is_empty()
            && let Some(ticket) = if started.is_empty() { issued.recv().ok() } else { issued.try_recv().ok() }
            && let Some(mut read_back) = idle.pop()
        {
            player.start(ticket.frame.index, &mut read_back);
            started.push_back((ticket, read_back));
        }
        let Some((mut ticket, read_back)) = started.pop_front() else { return Ok(()) };
        player.finish(&read_back, &mut ticket.frame.image)?;
        idle.push(read_back);
        send(ticket)?;
    }
}

fn stream(player: &mut Player, schedule: &Schedule, sink: &dyn Sink) -> Result<()> {
    for &index in schedule.frames {
        sink.stream(index, &mut player.bands(index).map(|band| schedule.proceed().and(band)))?;
        (schedule.on_frame)();
    }
    Ok(())
}

/// Passes an error on to the collector. If that has gone, it has an error of its own.
fn report(result: Result<()>, drawn: &Sender<Result<Ticket>>) {
    if let Err(error) = result {
        _ = drawn.send(Err(error));
    }
}

fn encode(sink: &dyn Sink, drawn: &Receiver<Result<Ticket>>, encoded: &Sender<Encoded>) {
    for ticket in drawn {
        let result = ticket.and_then(|ticket| sink.encode(&ticket.frame).map(|packet| (ticket, packet)));
        if encoded.send(result).is_err() {
            return;
        }
    }
}

fn collect(
    plan: &Plan,
    schedule: &Schedule,
    sink: &dyn Sink,
    tickets: usize,
    issue: &Sender<Ticket>,
    encoded: &Receiver<Encoded>,
) -> Result<()> {
    let mut waiting = schedule.frames.iter().enumerate();
    let mut issue_next = |image: Option<_>| {
        if let Some((position, &index)) = waiting.next() {
            let image = image.unwrap_or_else(|| blank_image(plan.size, plan.output.precision));
            _ = issue.send(Ticket { position, frame: Frame { index, image } });
        }
    };
    (0..tickets).for_each(|_| issue_next(None));
    let mut early = BTreeMap::new();
    for position in 0..schedule.frames.len() {
        let (ticket, packet) = loop {
            if let Some(next) = early.remove(&position) {
                break next;
            }
            let (ticket, packet) = encoded.recv()??;
            early.insert(ticket.position, (ticket, packet));
        };
        sink.append(packet)?;
        (schedule.on_frame)();
        schedule.proceed()?;
        issue_next(Some(ticket.frame.image));
    }
    Ok(())
}
