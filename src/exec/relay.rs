//! Hands a run's frames out to threads, and puts the results into the sink in order.
//!
//! A frame is begun only while few enough are unfinished before it, so memory is bounded however slow the sink is.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Condvar, MutexGuard};

use anyhow::{Error, Result, anyhow};
use image::DynamicImage;

use super::Schedule;
use super::player::blank_image;
use crate::frame::Frame;
use crate::plan::Plan;
use crate::sink::Sink;
use crate::sync::Mutex;

/// A frame's place in the run, and the memory for its pixels.
pub struct Ticket {
    position: usize,
    pub frame: Frame,
}

pub struct Relay<'a> {
    plan: &'a Plan,
    schedule: &'a Schedule<'a>,
    sink: &'a dyn Sink,
    most_unfinished: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    issued: usize,
    appended: usize,
    /// Packets that wait for earlier ones, by position.
    early: BTreeMap<usize, Vec<u8>>,
    /// The last is the likeliest to be in the cache.
    spare_images: Vec<DynamicImage>,
    /// The first one, which ends the run.
    error: Option<Error>,
}

impl<'a> Relay<'a> {
    pub fn new(plan: &'a Plan, schedule: &'a Schedule, sink: &'a dyn Sink, most_unfinished: usize) -> Self {
        Self { plan, schedule, sink, most_unfinished, state: Mutex::default(), changed: Condvar::new() }
    }

    /// The next frame to draw, or `None` if the run needs no more.
    pub fn wait_for_ticket(&self) -> Option<Ticket> {
        let must_wait = |state: &mut State| self.next_frame(state).is_some() && !self.has_room(state);
        self.issue(self.changed.wait_while(self.state.lock(), must_wait).ok()?)
    }

    /// The next frame to draw, if it can be begun at once.
    pub fn ready_ticket(&self) -> Option<Ticket> {
        self.issue(self.state.lock())
    }

    /// Encodes a frame that has been drawn, and appends whatever is now in turn.
    pub fn deliver(&self, Ticket { position, frame }: Ticket) {
        self.guard(|| {
            let packet = self.sink.encode(&frame)?;
            let mut state = self.state.lock();
            state.spare_images.push(frame.image);
            state.early.insert(position, packet);
            // `appended` moves on only after the append, so no two threads find a packet at once.
            while let (next, None) = (state.appended, &state.error)
                && let Some(packet) = state.early.remove(&next)
            {
                drop(state);
                self.sink.append(packet)?;
                (self.schedule.on_frame)();
                self.schedule.proceed()?;
                state = self.state.lock();
                state.appended += 1;
                self.changed.notify_all();
            }
            Ok(())
        });
    }

    /// Does `work`, and ends the run if it fails or panics, since other threads may be waiting for its frames.
    pub fn guard(&self, work: impl FnOnce() -> Result<()>) {
        let stop = |error| {
            self.state.lock().error.get_or_insert(error);
            self.changed.notify_all();
        };
        match catch_unwind(AssertUnwindSafe(work)) {
            Ok(result) => result.unwrap_or_else(stop),
            Err(panic) => {
                stop(anyhow!("a thread panicked"));
                resume_unwind(panic)
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        self.state.into_inner().error.map_or(Ok(()), Err)
    }

    fn issue(&self, mut state: MutexGuard<State>) -> Option<Ticket> {
        let index = self.next_frame(&state).filter(|_| self.has_room(&state))?;
        let (position, image) = (state.issued, state.spare_images.pop());
        state.issued += 1;
        drop(state);
        let image = image.unwrap_or_else(|| blank_image(self.plan.size, self.plan.output.precision));
        Some(Ticket { position, frame: Frame { index, image } })
    }

    fn next_frame(&self, state: &State) -> Option<u32> {
        self.schedule.frames.get(state.issued).copied().filter(|_| state.error.is_none())
    }

    fn has_room(&self, state: &State) -> bool {
        state.issued < state.appended + self.most_unfinished
    }
}
