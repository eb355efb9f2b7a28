//! Thumbnails of many files, where one bad file costs one file.
//!
//! This process finds the inputs and keeps the manifest. The pool's workers read and draw them.

mod dataset;
mod entry;
mod filter;
mod folder;
mod gallery;
mod maker;
mod photo;
mod queue;
mod recipe;
mod scan;
mod stamp;
mod store;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Error, Result, bail, ensure};

use self::entry::EscapedPath;
pub use self::entry::{Entry, Status};
pub use self::filter::{Filter, paths_in_list};
pub use self::folder::{GALLERY, MANIFEST};
use self::gallery::Gallery;
pub use self::maker::{Maker, Thumbnails};
use self::queue::Done;
pub use self::recipe::{Recipe, Viewpoint, layer_name};
pub use self::scan::Sources;
use self::scan::{Input, Scan};
use self::store::Store;
use crate::input::Kind;
use crate::job::Probe;
use crate::pool::Pool;
use crate::sink::fingerprint;
use crate::timeline::Shard;
use crate::{Cause, JobLimits, files};

/// The least time between manifests during a run.
const CHECKPOINT: Duration = Duration::from_secs(10);
const NO_INPUTS: &str = "found no model, picture, scene file or shader; check the paths and the patterns";

/// One run over a set of inputs.
pub struct Batch<'a> {
    pub sources: &'a Sources,
    pub recipe: &'a Recipe,
    pub out: &'a Path,
    pub shard: Shard,
    pub limits: JobLimits,
    /// Whether to make unchanged thumbnails again.
    pub force: bool,
    pub gallery: bool,
    pub pool: &'a Pool,
}

type Watch<'a> = &'a mut (dyn FnMut(Event) + Send);

/// What a run tells whoever watches it.
pub enum Event<'a> {
    Warning(&'a str),
    /// A signal came while this input was in hand.
    Stopped(&'a Path),
    /// This many inputs need work.
    Starting(usize),
    /// One of them is done.
    Done {
        /// `None` if it turned out to be no input.
        entry: Option<&'a Entry>,
        /// An estimate of how much of the work is done, above 0 and up to 1. Heavy inputs come first.
        share: f64,
    },
}

/// How this run's inputs fared.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub made: usize,
    pub cached: usize,
    pub with_warnings: usize,
    pub failed: BTreeMap<Cause, usize>,
    /// Files in the folders that are in a 3D format that is not read, or have no meshes. The manifest lists them.
    pub unsupported: usize,
    /// The other files in the folders that are no input.
    pub others: usize,
}

impl Batch<'_> {
    /// An error is something that would fail every input, such as a full disk or missing GL.
    pub fn run(&self, watch: Watch) -> Result<Summary> {
        let mut scan = Scan::of(self.sources, self.out)?;
        scan.warnings.iter().for_each(|warning| watch(Event::Warning(warning)));
        ensure!(!scan.inputs.is_empty(), NO_INPUTS);
        scan.inputs.retain(|input| self.holds(&input.name));
        Store::check_place(self.out)?;
        if self.gallery {
            Gallery::check_place(self.out)?;
        }
        if scan.in_place {
            folder::mark_as_shared(self.out)?;
        }
        let others = scan.others.iter().filter(|name| self.holds(name) && scan.position(name).is_none()).count();
        let summary = Summary { others, ..Summary::default() };
        let mut run = BatchRun {
            batch: self,
            scan: &scan,
            settings: fingerprint(self.recipe, None).finalize(),
            driver: OnceLock::new(),
            summary,
            first_skipped: None,
        };
        let mut store = Store::open(self.out)?;
        let waiting = run.review(&mut store)?;
        watch(Event::Starting(waiting.len()));
        let worked = run.work(&waiting, &mut store, watch);

        let Summary { made, cached, ref failed, unsupported, .. } = run.summary;
        let has_news = made + failed.len() > 0;
        let published =
            if has_news || unsupported > 0 || self.gallery { store.publish(&Some, self.gallery) } else { Ok(()) };
        if store.recovered || failed.keys().any(|&cause| cause >= Cause::Timeout) || self.pool.is_cancelled() {
            self.remove_litter(&scan.inputs);
        }
        worked.and(published)?;
        if !has_news && cached == 0 && !self.pool.is_cancelled() && self.shard.count() == 1 {
            bail!(
                run.first_skipped.map_or(NO_INPUTS.into(), |fault| format!("found no input that can be read: {fault}"))
            );
        }
        Ok(run.summary)
    }

    /// Shards of every release must agree on this.
    fn holds(&self, name: &Path) -> bool {
        let hash = || blake3::hash(name.as_os_str().as_encoded_bytes()).as_bytes().first_chunk().copied();
        self.shard.count() == 1 || hash().is_some_and(|bytes| self.shard.holds(u64::from_le_bytes(bytes)))
    }

    /// Removes the temporary files of workers that were killed as they wrote.
    fn remove_litter(&self, inputs: &[Input]) {
        let outputs = |input: &Input| Some(self.recipe.outputs(&input.name, Kind::by_extension(&input.name)?));
        files::remove_abandoned(inputs.iter().filter_map(outputs).flatten().map(|name| self.out.join(name)));
    }
}

struct BatchRun<'a> {
    batch: &'a Batch<'a>,
    scan: &'a Scan,
    /// The recipe's fingerprint, which is worked out once.
    settings: blake3::Hash,
    /// Asked for only if an earlier run drew something.
    driver: OnceLock<Option<String>>,
    summary: Summary,
    /// Why the first input that was skipped was.
    first_skipped: Option<String>,
}

impl<'a> BatchRun<'a> {
    /// Takes whatever is stale out of the manifest, before any output changes. Returns the inputs that need work.
    fn review(&mut self, store: &mut Store) -> Result<Vec<&'a Input>> {
        let Self { batch, scan, .. } = *self;
        let cached: Vec<_> = scan.inputs.iter().map(|_| AtomicBool::new(false)).collect();
        let with_warnings = AtomicUsize::new(0);
        let review = |mut entry: Entry| {
            let name = entry.name();
            let Some(position) = scan.position(&name) else {
                // Another shard's lines are that shard's business. Another run's stay for as long as they are true.
                return (!batch.holds(&name) || stamp::holds(&entry, batch.out)).then_some(entry);
            };
            let input = &scan.inputs[position];
            entry.cache.source = EscapedPath(scan.base.join(name));
            let is_current = !batch.force
                && input.fault.is_none()
                && matches!(entry.status, Status::Ok | Status::Cached)
                && entry.cache.recipe == self.recipe_of(input, entry.cache.is_drawn.then(|| self.driver()).flatten())
                && stamp::holds(&entry, batch.out);
            cached[position].store(is_current, Relaxed);
            with_warnings.fetch_add(usize::from(is_current && !entry.warnings.is_empty()), Relaxed);
            is_current.then_some(Entry { status: Status::Cached, ..entry })
        };
        store.publish(&review, false)?;
        let waiting: Vec<_> = scan
            .inputs
            .iter()
            .zip(cached)
            .filter_map(|(input, cached)| (!cached.into_inner()).then_some(input))
            .collect();
        (self.summary.cached, self.summary.with_warnings) =
            (scan.inputs.len() - waiting.len(), with_warnings.into_inner());
        Ok(waiting)
    }

    fn work(&mut self, waiting: &[&Input], store: &mut Store, watch: Watch) -> Result<()> {
        let mut checkpoint = Instant::now() + CHECKPOINT;
        self.batch.work_through(&self.scan.base, waiting, &mut |input, done, share| {
            match done {
                Done::Listed(mut entry, driver) => {
                    self.complete(&mut entry, input, driver.as_deref());
                    store.append(&entry)?;
                    watch(Event::Done { entry: Some(&entry), share });
                }
                Done::NoInput => {
                    self.summary.others += 1;
                    watch(Event::Done { entry: None, share });
                }
                Done::Interrupted if self.batch.pool.is_cancelled() => watch(Event::Stopped(&input.name)),
                Done::Interrupted => {}
            }
            let now = Instant::now();
            if now > checkpoint {
                store.publish(&Some, false)?;
                // However large the manifest and however many shards wait for it, it takes 2% of the time at most.
                checkpoint = Instant::now() + CHECKPOINT.max(now.elapsed() * 50);
            }
            Ok(())
        })
    }

    fn complete(&mut self, entry: &mut Entry, input: &Input, driver: Option<&str>) {
        (entry.cache.recipe, entry.cache.is_drawn) = (self.recipe_of(input, driver), driver.is_some());
        if self.scan.base.parent().is_some() {
            let base = format!("{}/", self.scan.base.display());
            entry.warnings.iter_mut().chain(&mut entry.error).for_each(|text| *text = text.replace(&base, ""));
        }
        if input.fault.as_ref().and_then(Error::downcast_ref).map(crate::Error::cause) == Some(Cause::Unsupported) {
            entry.cause = Some(Cause::Unsupported);
        }
        // A pack with its sources and clips beside its models is no failure. A scene file that draws one of them is.
        let is_model = matches!(Kind::by_extension(&input.name), None | Some(Kind::Model));
        if entry.cause == Some(Cause::Unsupported) && is_model && !input.named {
            entry.status = Status::Skipped;
            self.summary.unsupported += 1;
            self.first_skipped = self.first_skipped.take().or_else(|| entry.error.clone());
            return;
        }
        self.summary.with_warnings += usize::from(!entry.warnings.is_empty());
        *entry.cause.map_or(&mut self.summary.made, |cause| self.summary.failed.entry(cause).or_default()) += 1;
    }

    /// What was made under a wider asset root may show what this run must not.
    fn recipe_of(&self, input: &Input, driver: Option<&str>) -> String {
        let root = input.asset_root.strip_prefix(&self.scan.base).unwrap_or(&input.asset_root);
        stamp::short(fingerprint(self.settings.as_bytes(), driver).update(root.as_os_str().as_encoded_bytes()))
    }

    /// With none, whatever a driver drew is made again, and fails then.
    fn driver(&self) -> Option<&str> {
        let probe = || {
            let found = OnceLock::new();
            _ = self.batch.pool.run(1, std::iter::once(()), |slot, ()| {
                let driver = slot.run(&Probe, self.batch.limits(), &|_, _| ())??;
                found.get_or_init(|| driver.description());
                Ok(())
            });
            found.into_inner()
        };
        self.driver.get_or_init(probe).as_deref()
    }
}
