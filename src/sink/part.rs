//! One file or stream whose frames several processes draw.
//!
//! They take the frames in turn. Each encodes its own, and the first also appends them all.

use std::fs::File;
use std::io::{Read, Write};
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow};

use super::ClosedPipe;
use super::output::OpenFile;
use crate::exec::Cancelled;
use crate::sync::Mutex;
use crate::timeline::Shard;

/// One process's share of a run.
#[derive(Debug, Default)]
pub(crate) struct Part {
    pub share: Shard,
    /// The first part's has a pipe from each other one, in order. Theirs have the other end.
    pub pipes: Vec<File>,
}

/// Sends a packet to the first part.
pub(super) fn send(mut pipe: &File, packet: &[u8]) -> Result<()> {
    Ok(pipe.write_all(&packet.len().to_le_bytes()).and_then(|()| pipe.write_all(packet)).map_err(|_| ClosedPipe)?)
}

fn receive(mut pipe: &File) -> Result<Vec<u8>> {
    let (mut length, mut packet) = ([0; size_of::<usize>()], Vec::new());
    // A part that fails says why itself.
    pipe.read_exact(&mut length).map_err(|_| Cancelled)?;
    let length = usize::from_le_bytes(length);
    packet.reserve_exact(length);
    pipe.take(length as u64).read_to_end(&mut packet)?;
    Ok(Some(packet).filter(|packet| packet.len() == length).ok_or(Cancelled)?)
}

/// Appends every part's packets on a thread of its own, so that the first part goes on drawing.
pub(super) struct Gatherer {
    own: SyncSender<Vec<u8>>,
    thread: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl Gatherer {
    pub fn start(file: Arc<OpenFile>, frame_count: usize, pipes: Vec<File>) -> Self {
        let (own, packets) = sync_channel(1);
        let gather = move || {
            let sources = [None].into_iter().chain(pipes.iter().map(Some)).cycle();
            sources
                .take(frame_count)
                .try_for_each(|pipe| file.append(pipe.map_or_else(|| Ok(packets.recv()?), receive)?))
        };
        Self { own, thread: Mutex::new(Some(thread::spawn(gather))) }
    }

    pub fn append(&self, packet: Vec<u8>) -> Result<()> {
        self.own.send(packet).or_else(|_| self.wait())
    }

    /// Waits until every frame is appended, or one cannot be.
    pub fn wait(&self) -> Result<()> {
        let thread = self.thread.lock().take().context("the output has ended")?;
        thread.join().map_err(|_| anyhow!("the output's thread panicked"))?
    }
}
