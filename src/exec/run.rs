//! Draws many frames into a sink. One context draws, and other threads may encode.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::sync_channel;
use std::{fmt, thread};

use anyhow::{Context, Result, ensure};
use image::DynamicImage;

use super::player::blank_image;
use super::{Player, Renderer};
use crate::Cause;
use crate::error::Because;
use crate::frame::Frame;
use crate::gl::ReadBack;
use crate::plan::Plan;
use crate::progress::{self, Count};
use crate::sink::Sink;

/// What the frames in flight may take together.
const MAX_BYTES_IN_FLIGHT: u64 = 1 << 30;
/// Enough reads under way that a GPU does not wait for us.
const GPU_READS: usize = 3;
/// A tiled frame larger than this goes to the sink in bands.
const MAX_HELD_BYTES: u64 = 128 << 20;

/// Which frames a run draws, and who watches it.
pub struct Schedule<'a> {
    /// In ascending order.
    pub frames: &'a [u32],
    /// How many frames to work on at once. The result does not depend on it.
    pub jobs: NonZero<usize>,
    /// Setting it ends the run with [`Cause::Interrupted`].
    pub cancel: &'a AtomicBool,
    /// Called as each frame is done.
    pub on_frame: &'a (dyn Fn() + Sync),
}

/// The error of a run that was cancelled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Cancelled {}

impl Schedule<'_> {
    fn end_frame(&self) -> Result<()> {
        progress::add(Count::Frames, 1);
        (self.on_frame)();
        self.proceed()
    }

    fn proceed(&self) -> Result<()> {
        ensure!(!self.cancel.load(Ordering::Relaxed), Cancelled);
        Ok(())
    }
}

impl Renderer {
    /// Draws the scheduled frames of `plan` into `sink`. A sink's error has [`Cause::Output`].
    pub fn run(&self, plan: &Plan, schedule: &Schedule, sink: &dyn Sink) -> crate::Result<()> {
        if schedule.frames.is_empty() { Ok(()) } else { self.play(plan)?.run(schedule, sink) }
    }
}

impl Plan {
    /// Whether its frames are too large to hold, and so reach a sink in bands if they are tiled.
    pub(crate) fn may_come_in_bands(&self) -> bool {
        self.frame_bytes() > MAX_HELD_BYTES
    }
}

impl Player {
    pub(crate) fn run(&mut self, schedule: &Schedule, sink: &dyn Sink) -> crate::Result<()> {
        // Errors of drawing have their causes by now.
        self.feed(schedule, sink).because(Cause::Output)
    }

    fn feed(&mut self, schedule: &Schedule, sink: &dyn Sink) -> Result<()> {
        progress::add(Count::Planned, schedule.frames.len());
        let _entered = self.context.enter()?;
        if !self.tiling.is_whole() && self.plan.may_come_in_bands() {
            return schedule.frames.iter().try_for_each(|&index| {
                sink.stream(
                    index,
                    &mut self.bands(index).map(|band| schedule.proceed().and(band.map_err(Into::into))),
                )?;
                schedule.end_frame()
            });
        }
        let affordable = (MAX_BYTES_IN_FLIGHT / self.plan.frame_bytes()).max(1) as usize;
        let jobs = schedule.jobs.get().min(schedule.frames.len()).min(affordable);
        let (size, precision) = (self.plan.size, self.plan.output.precision);
        let mut queue = FrameQueue::new(self, schedule.frames, affordable).because(Cause::Render)?;
        let new_image = || blank_image(size, precision);
        let append =
            |packet: Result<Vec<u8>>| progress::waiting(|| sink.append(packet?)).and_then(|()| schedule.end_frame());
        if jobs == 1 {
            // The pixels are still in this core's cache, and no thread is woken.
            return (0..schedule.frames.len())
                .try_fold(new_image(), |image, position| {
                    let frame = queue.draw(position, image)?;
                    append(sink.encode(&frame)).map(|()| frame.image)
                })
                .map(drop);
        }
        thread::scope(|scope| {
            let start_encoder = |_| {
                let ((send_frame, frames), (send_packet, packets)) = (sync_channel::<Frame>(1), sync_channel(1));
                scope.spawn(move || {
                    frames.iter().try_for_each(|frame| send_packet.send((sink.encode(&frame), frame.image))).ok()
                });
                (send_frame, packets)
            };
            // They take turns, so that their packets come back in order.
            let encoders: Vec<_> = (0..jobs).map(start_encoder).collect();
            let mut spare = None;
            for (position, (send_frame, packets)) in
                encoders.iter().cycle().enumerate().take(schedule.frames.len() + jobs)
            {
                let is_left = position < schedule.frames.len();
                let frame =
                    is_left.then(|| queue.draw(position, spare.take().unwrap_or_else(new_image))).transpose()?;
                let earlier = (position >= jobs).then(|| packets.recv()).transpose().context("an encoder has ended")?;
                frame.into_iter().for_each(|frame| _ = send_frame.send(frame));
                if let Some((packet, image)) = earlier {
                    append(packet)?;
                    spare = Some(image);
                }
            }
            Ok(())
        })
    }
}

/// Draws a run's frames in order. On a GPU, the next few are on their way back meanwhile.
struct FrameQueue<'a> {
    player: &'a mut Player,
    frames: &'a [u32],
    idle: Vec<ReadBack>,
    started: VecDeque<ReadBack>,
}

impl<'a> FrameQueue<'a> {
    fn new(player: &'a mut Player, frames: &'a [u32], affordable: usize) -> Result<Self> {
        let is_one_read = player.tiling.is_whole() && player.plan.samples() == 1;
        let reads = if is_one_read && !player.context.driver().reads_directly { GPU_READS.min(affordable) } else { 0 };
        let idle = (0..reads).map(|_| player.new_read_back()).collect::<Result<_>>()?;
        Ok(Self { player, frames, idle, started: VecDeque::new() })
    }

    fn draw(&mut self, position: usize, mut image: DynamicImage) -> crate::Result<Frame> {
        while let Some(&index) = self.frames.get(position + self.started.len())
            && let Some(mut read_back) = self.idle.pop()
        {
            self.player.start(index, &mut read_back);
            self.started.push_back(read_back);
        }
        match self.started.pop_front() {
            Some(read_back) => self.player.finish(&read_back, &mut image).map(|()| self.idle.push(read_back)),
            None => self.player.draw_into(self.frames[position], &mut image),
        }
        .because(Cause::Render)?;
        Ok(Frame { index: self.frames[position], image })
    }
}
