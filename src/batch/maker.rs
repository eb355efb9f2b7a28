//! Makes the outputs of one input after another, on one context.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use anyhow::{Error, Result};
use image::DynamicImage;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::entry::Cause;
use super::folder::Folder;
use super::recipe::{CAMERAS, Recipe, Shot, with_ending};
use super::worker::Job;
use super::{blank, dataset, photo};
use crate::assets::{Assets, Record};
use crate::exec::Schedule;
use crate::format::picture;
use crate::input::model::{Layer, Loaded};
use crate::input::{self, Kind, shader};
use crate::sink::{Destination, Output, Run, encode_picture};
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
        // Whatever cannot be told apart fails to load, with the message that a render gives.
        let kind = Kind::by_extension(&job.source.0).unwrap_or(Kind::Scene);
        if !job.named && !is_input(&job.source.0, kind, &self.assets(job)) {
            return Err(Failure::NoInput);
        }
        if self.threads.as_ref().is_none_or(|threads| threads.current_num_threads() != job.threads) {
            let threads = ThreadPoolBuilder::new().num_threads(job.threads).stack_size(8 << 20).build();
            self.threads = Some(threads.map_err(|error| Failure::Of(Cause::Crash, error.into()))?);
        }
        let mut shots = self.recipe.shots(kind);
        // Smaller ones reuse what the largest has decoded.
        shots.sort_by_key(|shot| Reverse(shot.size.pixels()));
        for of_view in shots.chunk_by_mut(Shot::shares_view_with) {
            of_view.sort_by_key(|shot| (shot.drawn as u8, shot.frames.start));
        }
        let record = match kind {
            Kind::Picture => self.make_picture(job, &shots)?,
            Kind::Model => self.make_model(job, &shots)?,
            Kind::Scene | Kind::Shader => self.make_program(job, kind, &shots)?,
        };
        Ok((self.recipe.outputs(&job.name.0, kind), record))
    }

    fn assets(&self, job: &Job) -> Assets {
        let mut own = self.recipe.options.files();
        own.extend(job.named.then(|| job.source.0.clone()));
        Assets::confined(&job.asset_root.0, &job.source.0, &own)
    }

    fn make_picture(&self, job: &Job, shots: &[Shot]) -> Outcome<Record> {
        let (source, assets) = (&job.source.0, self.assets(job));
        let widest = |bounds: Size, shot: &Shot| {
            Size::new(bounds.width.max(shot.size.width), bounds.height.max(shot.size.height))
        };
        let bounds = shots.iter().fold(Size::square(1), widest);
        let largest = input::read_picture(source, bounds, &assets).map_err(because(Cause::Input))?;
        for shot in shots {
            let image = picture::shrink_into(largest.clone(), shot.size);
            if let Some(options) = photo::tone_mapping(&image, &self.recipe.options) {
                let assets = self.assets(job);
                let plan = self.load(|| input::load_through(assets, Some(source), &options))?;
                self.draw(job, &plan, std::slice::from_ref(shot), &mut |_| Ok(()))?;
            } else {
                self.write_still(job, shot, &photo::finish(image, &self.recipe.options))?;
            }
        }
        Ok(assets.into_record())
    }

    fn make_program(&self, job: &Job, kind: Kind, shots: &[Shot]) -> Outcome<Record> {
        let source = shader::drawn_for(&job.source.0).unwrap_or(&job.source.0);
        let mut record = Record::default();
        for alike in shots.chunk_by(Shot::shares_plan_with) {
            let (assets, options) = (self.assets(job), self.recipe.options_for(kind, &alike[0], &job.asset_root.0));
            let plan = self.load(|| input::load_through(assets, Some(source), &options))?;
            self.draw(job, &plan, alike, &mut |_| Ok(()))?;
            record = plan.record;
        }
        // A folder of passes changes when it gains one.
        record.files.insert(source.to_owned());
        Ok(record)
    }

    fn make_model(&self, job: &Job, shots: &[Shot]) -> Outcome<Record> {
        let (recipe, assets) = (self.recipe, self.assets(job));
        let options = |shot: &Shot| recipe.options_for(Kind::Model, shot, &job.asset_root.0);
        let (model, first_plan) = self.load(|| {
            let model = Loaded::open(&job.source.0, &options(&shots[0]), &assets)?;
            model.plan(&options(&shots[0]), &assets).map(|plan| (model, plan))
        })?;
        let plan = |options: Options| self.load(|| model.plan(&options, &assets));
        let mut is_seen = model.is_preview();
        let mut vet = |image: Option<&DynamicImage>| {
            is_seen = is_seen || image.is_some_and(|image| blank::shows_model(image, &recipe.options));
            is_seen = is_seen || blank::search(self.renderer()?, shots, &options, &plan)?;
            is_seen.then_some(()).ok_or_else(blank::failure)
        };
        let mut first_plan = Some(first_plan);
        for alike in shots.chunk_by(Shot::shares_plan_with) {
            let plan = first_plan.take().map_or_else(|| plan(options(&alike[0])), Ok)?;
            self.draw(job, &blank::unguarded(plan), alike, &mut vet)?;
        }
        if recipe.has_cameras(Kind::Model) {
            let camera = |shot: &Shot| model.camera(&options(shot), &assets);
            let json = dataset::cameras(recipe, &job.name.0, &camera).map_err(because(Cause::Input))?;
            self.write(job, CAMERAS, json.as_bytes())?;
        }
        Ok(assets.into_record())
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

    /// Draws shots that share a plan. `vet` comes before each is written, and sees its picture if it has just one.
    fn draw(
        &self,
        job: &Job,
        plan: &Plan,
        shots: &[Shot],
        vet: &mut dyn FnMut(Option<&DynamicImage>) -> Outcome<()>,
    ) -> Outcome<()> {
        if !shots[0].format.is_still() {
            return vet(None).and_then(|()| self.write_animation(job, &shots[0], plan));
        }
        let mut player = self.renderer()?.play(plan).map_err(because(Cause::Render))?;
        for of_frame in shots.chunk_by(|a, b| a.frames == b.frames) {
            let image = player.frame(of_frame[0].frames.start).map_err(because(Cause::Render))?.image;
            vet(Some(&image))?;
            for shot in of_frame {
                let mask = (shot.layer == Layer::Mask).then(|| dataset::mask(&image));
                self.write_still(job, shot, mask.as_ref().unwrap_or(&image))?;
            }
        }
        Ok(())
    }

    fn write_still(&self, job: &Job, shot: &Shot, image: &DynamicImage) -> Outcome<()> {
        let bytes = encode_picture(image, shot.format, self.recipe.encoding.quality).map_err(because(Cause::Output))?;
        self.write(job, &shot.ending, &bytes)
    }

    fn write(&self, job: &Job, ending: &str, bytes: &[u8]) -> Outcome<()> {
        let path = self.folder.claim(&with_ending(&job.name.0, ending));
        path.and_then(|path| files::write(&path, bytes)).map_err(because(Cause::Output))
    }

    fn write_animation(&self, job: &Job, shot: &Shot, plan: &Plan) -> Outcome<()> {
        let path = self.folder.claim(&with_ending(&job.name.0, &shot.ending));
        let run = Run { opaque: plan.is_opaque(), ..self.recipe.run(shot.size, plan.files()) };
        let open = |path: PathBuf| Output::open(&Destination::file(&path, &self.recipe.encoding)?, &run);
        let output = path.and_then(open).map_err(because(Cause::Output))?;
        let jobs = NonZero::new(job.threads).unwrap_or(NonZero::<usize>::MIN);
        let schedule = Schedule { frames: output.frames(), jobs, cancel: &AtomicBool::new(false), on_frame: &|| () };
        let cause = || if self.folder.takes_files() { Cause::Render } else { Cause::Output };
        self.renderer()?.run(plan, &schedule, &output).map_err(|error| Failure::Of(cause(), error))?;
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
        Kind::Shader => shader::drawn_for(path).is_some_and(|drawn| shader::is_shader(drawn, assets)),
        Kind::Model | Kind::Picture => true,
    }
}
