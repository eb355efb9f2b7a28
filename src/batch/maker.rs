//! Makes the outputs of one input after another, on one context.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Error, Result};
use image::DynamicImage;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::entry::Cause;
use super::folder::Folder;
use super::photo;
use super::recipe::{Recipe, Shot};
use super::worker::Job;
use crate::assets::{Assets, Record};
use crate::exec::Schedule;
use crate::format::picture::{self, Content};
use crate::input::{self, Background, Kind};
use crate::sink::{Destination, Output, Run, encode_picture};
use crate::timeline::Shard;
use crate::{Options, Plan, Renderer, Size, Unavailable, files};

pub(super) enum Failure {
    Of(Cause, Error),
    NoInput,
    NoDriver(Unavailable),
}

pub(super) type Outcome<T> = Result<T, Failure>;

/// For `map_err`.
pub(super) fn because(cause: Cause) -> impl Fn(Error) -> Failure {
    move |error| Failure::Of(cause, error)
}

pub(super) struct Maker<'a> {
    recipe: &'a Recipe,
    pub folder: Folder,
    /// Opened by the first input that needs it.
    renderer: OnceCell<Result<Renderer>>,
    threads: Option<ThreadPool>,
}

impl<'a> Maker<'a> {
    pub fn new(recipe: &'a Recipe, out: &Path) -> Self {
        Self { recipe, folder: Folder::new(out), renderer: OnceCell::new(), threads: None }
    }

    /// Writes a job's outputs, and returns their names.
    pub fn make(&mut self, job: &Job) -> Outcome<(Vec<PathBuf>, Record)> {
        let source = &job.source.0;
        // Whatever cannot be told apart fails to load, with the message that a render gives.
        let kind = Kind::of(source).unwrap_or(Kind::Scene);
        if !job.named && !is_input(source, kind, &self.assets(job)) {
            return Err(Failure::NoInput);
        }
        if self.threads.as_ref().is_none_or(|threads| threads.current_num_threads() != job.threads) {
            let threads = ThreadPoolBuilder::new().num_threads(job.threads).stack_size(8 << 20).build();
            self.threads = Some(threads.map_err(|error| Failure::Of(Cause::Crash, error.into()))?);
        }
        let mut shots = self.recipe.shots(kind);
        // Smaller ones reuse what the largest has decoded.
        shots.sort_by_key(|shot| Reverse(shot.size.pixels()));
        let record = match kind {
            Kind::Picture => self.make_picture(job, &shots)?,
            _ => self.make_drawn(job, kind, &shots)?,
        };
        Ok((self.recipe.outputs(&job.name.0, kind), record))
    }

    fn assets(&self, job: &Job) -> Assets {
        let mut own = self.recipe.options.files();
        own.extend(job.named.then(|| job.source.0.clone()));
        Assets::confined(&job.asset_root.0, own)
    }

    fn make_picture(&mut self, job: &Job, shots: &[Shot]) -> Outcome<Record> {
        let (source, assets) = (&job.source.0, self.assets(job));
        let widest = |bounds: Size, shot: &Shot| {
            Size::new(bounds.width.max(shot.size.width), bounds.height.max(shot.size.height))
        };
        let bounds = shots.iter().fold(Size::square(1), widest);
        let bytes = assets.bytes(source).map_err(because(Cause::Input))?;
        let largest = picture::decode(&bytes, Content::Photo, bounds)
            .with_context(|| format!("cannot read the picture {}", source.display()))
            .map_err(because(Cause::Input))?;
        for shot in shots {
            let image = photo::finish(picture::shrink_into(largest.clone(), shot.size), &self.recipe.options);
            self.write_still(job, shot, &image)?;
        }
        Ok(assets.into_record())
    }

    fn make_drawn(&mut self, job: &Job, kind: Kind, shots: &[Shot]) -> Outcome<Record> {
        let mut record = Record::default();
        for alike in shots.chunk_by(|a, b| a.size == b.size) {
            let (assets, options) = (self.assets(job), options_for(&self.recipe.options, kind, alike[0].size));
            let plan = self.load(|| input::load_through(assets, Some(&job.source.0), &options))?;
            self.draw(job, &plan, alike)?;
            record = plan.record;
        }
        Ok(record)
    }

    /// Loads on the job's threads while this one opens GL, if it has not yet.
    fn load<T: Send>(&self, load: impl FnOnce() -> Result<T> + Send) -> Outcome<T> {
        let mut loaded = None;
        self.threads.as_ref().expect("`make` starts them").in_place_scope(|scope| {
            scope.spawn(|_| loaded = Some(load()));
            _ = self.renderer();
        });
        loaded.expect("the scope waits for it").map_err(because(Cause::Input))
    }

    fn renderer(&self) -> Outcome<&Renderer> {
        self.renderer.get_or_init(|| Renderer::new(self.recipe.device)).as_ref().map_err(|error| {
            Failure::NoDriver(error.downcast_ref().cloned().unwrap_or_else(|| Unavailable::without_driver(error)))
        })
    }

    /// Draws shots that share a plan.
    fn draw(&mut self, job: &Job, plan: &Plan, shots: &[Shot]) -> Outcome<()> {
        if !shots[0].format.is_still() {
            return shots.iter().try_for_each(|shot| self.write_animation(job, shot, plan));
        }
        let mut player = self.renderer()?.play(plan).map_err(because(Cause::Render))?;
        for shot in shots {
            let frame = player.frame(shot.frames.start).map_err(because(Cause::Render))?;
            self.write_still(job, shot, &frame.image)?;
        }
        Ok(())
    }

    fn write_still(&mut self, job: &Job, shot: &Shot, image: &DynamicImage) -> Outcome<()> {
        let bytes = encode_picture(image, shot.format, self.recipe.encoding.quality);
        let mut write = |bytes: Vec<u8>| files::write(&self.folder.claim(&shot.name_for(&job.name.0))?, &bytes);
        bytes.and_then(&mut write).map_err(because(Cause::Output))
    }

    fn write_animation(&mut self, job: &Job, shot: &Shot, plan: &Plan) -> Outcome<()> {
        let run = Run {
            size: plan.size(),
            fps: plan.timeline.fps,
            frames: shot.frames.clone(),
            shard: Shard::WHOLE,
            resume: false,
            fingerprint: self.recipe.digest().finalize(),
            inputs: plan.files(),
            opaque: plan.is_opaque(),
        };
        let path = self.folder.claim(&shot.name_for(&job.name.0));
        let open = |path: PathBuf| Output::open(&Destination::file(&path, &self.recipe.encoding)?, &run);
        let output = path.and_then(open).map_err(because(Cause::Output))?;
        let jobs = NonZero::new(job.threads).unwrap_or(NonZero::<usize>::MIN);
        let schedule = Schedule { frames: output.frames(), jobs, cancel: &AtomicBool::new(false), on_frame: &|| () };
        let drawn = self.renderer()?.run(plan, &schedule, &output);
        drawn.map_err(because(if self.folder.takes_files() { Cause::Render } else { Cause::Output }))?;
        output.finish().map_err(because(Cause::Output))
    }
}

/// Whether a file that was found in a folder is ours to draw. One that cannot be read is, so that it is reported.
fn is_input(path: &Path, kind: Kind, assets: &Assets) -> bool {
    let starts_passes = |line: &str| {
        let key = line.trim_start_matches([' ', '\t', '[', '"', '\'']).strip_prefix("passes");
        key.is_some_and(|rest| rest.trim_start_matches([' ', '\t', '"', '\'']).starts_with([']', '.', '=']))
    };
    match kind {
        Kind::Scene => assets.text(path).map_or(true, |text| text.split(['\n', '\r']).any(starts_passes)),
        _ => true,
    }
}

/// The options that apply to this kind of input.
fn options_for(all: &Options, kind: Kind, size: Size) -> Options {
    let mut options = Options { size: Some(size), ..all.clone() };
    options.texture.take_if(|_| kind != Kind::Scene);
    options.background.take_if(|background| *background == Background::Environment && kind != Kind::Model);
    if kind == Kind::Model {
        options.uniforms.clear();
    }
    options
}
