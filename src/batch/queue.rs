//! Gives inputs to the pool, the heaviest first.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use rayon::prelude::*;

use super::entry::Entry;
use super::maker::Thumbnails;
use super::scan::Input;
use super::{Batch, stamp};
use crate::assets::Record;
use crate::files::{extension_of, folder_of};
use crate::input::Kind;
use crate::pool::Limits;
use crate::sync::Mutex;
use crate::{Bytes, Cause, Error, Seconds};

/// What became of an input.
pub(super) enum Done {
    /// With the driver, if one drew it.
    Listed(Box<Entry>, Option<String>),
    NoInput,
    Interrupted,
}

/// Takes an input, what became of it, and the share of the work that is now done.
type OnResult<'a> = &'a mut (dyn FnMut(&Input, Done, f64) -> Result<()> + Send);

impl Batch<'_> {
    pub(super) fn limits(&self) -> Limits {
        let time = self.limits.timeout.unwrap_or(Seconds(Duration::from_secs(60)));
        Limits { time, counts_samples: false, memory: self.limits.memory_limit.unwrap_or(Bytes(4 << 30)) }
    }

    /// Works through `inputs`, which are below `base`. An error from `on_result` ends the run.
    ///
    /// A worker gets its next input only once `on_result` has had the last, so a kill loses only what is in hand.
    pub(super) fn work_through(&self, base: &Path, inputs: &[&Input], on_result: OnResult) -> Result<()> {
        const MANY: usize = 256;
        let weighed = inputs.par_iter().with_min_len(MANY).map(|&input| (weight(&base.join(&input.name)), input));
        let mut queue: Vec<_> = weighed.collect();
        queue.sort_by_key(|&(weight, _)| std::cmp::Reverse(weight));
        let (total, cores) = (queue.iter().map(|(weight, _)| weight).sum::<u64>(), self.pool.cores.get());
        let (unfinished, on_result) = (AtomicU64::new(total), Mutex::new(on_result));
        self.pool.run(cores.min(queue.len()), queue.into_iter(), |slot, (weight, input)| {
            let task = Thumbnails {
                recipe: self.recipe.clone(),
                name: input.name.clone(),
                source: base.join(&input.name),
                asset_root: input.asset_root.to_path_buf(),
                out: self.out.to_owned(),
                named: input.named,
                // An input's share of the cores is its share of the work that is left: one, until the queue runs short.
                threads: ((cores as u64 * weight).div_ceil(unfinished.load(Relaxed)) as usize).clamp(1, cores),
            };
            let began = SystemTime::now();
            let reply = match &input.fault {
                Some(fault) => Err(Error::new(Cause::Input, format!("{fault:#}"))),
                None => slot.run(&task, self.limits(), &|_, _| ()),
            };
            let done = match reply {
                Ok(reply) => reply?.map_or(Done::NoInput, |(entry, driver)| Done::Listed(entry.into(), driver)),
                Err(error) if error.cause() == Cause::Interrupted => Done::Interrupted,
                Err(error) => {
                    let mut entry = Entry::failed(&input.name, error.cause(), error.to_string());
                    stamp::seal(&mut entry, &task.source, Record::default(), self.out, began);
                    Done::Listed(entry.into(), None)
                }
            };
            let finished = total - unfinished.fetch_sub(weight, Relaxed) + weight;
            on_result.lock()(input, done, finished as f64 / total as f64)
        })
    }
}

/// Roughly how long an input takes, in bytes of binary STL.
fn weight(path: &Path) -> u64 {
    const ANY_FILE: u64 = 100 << 10;
    const ANY_DRAWING: u64 = 4 << 20;
    let length = |path: &Path| path.metadata().map_or(0, |file| file.len().min(1 << 32));
    match (Kind::by_extension(path), extension_of(path).as_str()) {
        (Some(Kind::Picture), _) => ANY_FILE + 2 * length(path),
        (_, "stl") => ANY_DRAWING + length(path),
        (_, "3mf" | "glb") => ANY_DRAWING + 8 * length(path),
        // Its buffers and textures are most likely beside it, unless it has no folder of its own.
        (_, "gltf") => {
            let beside: Vec<_> = fs::read_dir(folder_of(path)).into_iter().flatten().flatten().take(64).collect();
            let models = beside.iter().filter(|entry| Kind::by_extension(&entry.path()) == Some(Kind::Model)).count();
            ANY_DRAWING + 8 * beside.iter().map(|entry| length(&entry.path())).sum::<u64>() / models.max(1) as u64
        }
        _ => ANY_DRAWING + 2 * length(path),
    }
}
