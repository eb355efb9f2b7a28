//! Makes the outputs of one input. It runs in a worker.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use image::DynamicImage;
use serde::{Deserialize, Serialize};

use super::entry::Entry;
use super::folder::Folder;
use super::recipe::{CAMERAS, Recipe, Shot, with_ending};
use super::{dataset, photo, stamp};
use crate::assets::{Assets, Record};
use crate::error::Because;
use crate::files::{self, Guard, folder_of};
use crate::format::picture;
use crate::input::model::Layer;
use crate::input::{self, Input, Kind, shader};
use crate::job::Runner;
use crate::pool::Task;
use crate::sink::{Destination, Output, Part, Run, encode_picture};
use crate::{Cause, Plan, Result, Size};

/// The thumbnails of one input.
#[derive(Serialize, Deserialize)]
pub struct Thumbnails {
    pub(super) recipe: Recipe,
    /// Below the inputs' common folder.
    #[serde(with = "crate::json::paths")]
    pub(super) name: PathBuf,
    #[serde(with = "crate::json::paths")]
    pub(super) source: PathBuf,
    #[serde(with = "crate::json::paths")]
    pub(super) asset_root: PathBuf,
    #[serde(with = "crate::json::paths")]
    pub(super) out: PathBuf,
    /// Whether the user named this file, as opposed to its folder.
    pub(super) named: bool,
    pub(super) threads: usize,
}

/// The entry of an input, and the driver if one drew it.
type Made = (Entry, Option<String>);

impl Task for Thumbnails {
    const NAME: &str = "thumbnails";
    /// `None` if it only shares an extension with an input, as `Cargo.toml` does. An error would fail every other too.
    type Reply = Result<Option<Made>>;

    fn is_suspect(reply: &Self::Reply) -> bool {
        matches!(reply, Ok(Some((entry, _))) if entry.cause == Some(Cause::Render))
    }
}

/// What a worker keeps from one input to the next.
#[derive(Default)]
pub struct Maker(Option<Folder>);

impl Maker {
    pub fn make(&mut self, task: &Thumbnails, runner: &mut Runner) -> Result<Option<Made>> {
        let (began, Thumbnails { recipe, name, source, out, .. }) = (SystemTime::now(), task);
        runner.use_threads(task.threads)?;
        let folder = &*self.0.get_or_insert_with(|| Folder::new(out));
        // Whatever cannot be told apart fails to load, with the message that a render gives.
        let kind = Kind::by_extension(source).unwrap_or(Kind::Scene);
        let mut making =
            Making { task, kind, folder, runner, guard: Guard::default(), record: Record::default(), is_drawn: false };
        if !task.named && !is_input(source, kind, &making.assets()) {
            return Ok(None);
        }
        let mut entry = match making.make() {
            Ok(()) => Entry::made(name, &recipe.outputs(name, kind), making.record.warnings.clone()),
            Err(error) if error.cause() == Cause::Driver => return Err(error),
            Err(error) if error.cause() == Cause::Output && !folder.takes_files() => return Err(error),
            Err(error) => Entry::failed(name, error.cause(), error.to_string()),
        };
        let driver = making.is_drawn.then(|| runner.renderer()).transpose()?.map(|it| it.driver().description());
        stamp::seal(&mut entry, source, making.record, out, began);
        Ok(Some((entry, driver)))
    }
}

struct Making<'a> {
    task: &'a Thumbnails,
    kind: Kind,
    folder: &'a Folder,
    runner: &'a Runner,
    guard: Guard,
    /// Of all its plans.
    record: Record,
    is_drawn: bool,
}

impl Making<'_> {
    fn make(&mut self) -> Result<()> {
        let mut shots = self.task.recipe.shots(self.kind);
        // Smaller ones reuse what the largest has decoded.
        shots.sort_by_key(|shot| Reverse(shot.size.pixels()));
        for of_view in shots.chunk_by_mut(Shot::shares_view_with) {
            of_view.sort_by_key(|shot| (shot.drawn as u8, shot.frames.start));
        }
        self.guard = Guard::of(self.task.recipe.job.named_files()).and([&self.task.source]);
        if self.kind == Kind::Picture { self.scale_picture(&shots) } else { self.draw_input(&shots) }
    }

    fn assets(&self) -> Assets {
        let Thumbnails { recipe, source, asset_root, named, .. } = self.task;
        let own: Vec<_> = recipe.job.named_files().into_iter().chain(named.then(|| source.clone())).collect();
        Assets::confined_from(asset_root, folder_of(source), &own)
    }

    fn scale_picture(&mut self, shots: &[Shot]) -> Result<()> {
        let (source, assets, options) = (&self.task.source, self.assets(), self.task.recipe.options());
        let widest = |bounds: Size, shot: &Shot| {
            Size::new(bounds.width.max(shot.size.width), bounds.height.max(shot.size.height))
        };
        let largest =
            input::read_picture(source, shots.iter().fold(Size::square(1), widest), &assets).because(Cause::Input)?;
        for shot in shots {
            let image = picture::shrink_into(largest.clone(), shot.size);
            if let Some(options) = photo::tone_mapping(&image, &options) {
                let plan = self.runner.load(|| input::load_through(assets.fork(), Some(source), &options))?;
                self.draw(&plan, std::slice::from_ref(shot), &self.task.recipe)?;
            } else {
                self.write_still(shot, &photo::finish(image, &options))?;
            }
        }
        self.record = assets.into_record();
        Ok(())
    }

    fn draw_input(&mut self, shots: &[Shot]) -> Result<()> {
        let (Thumbnails { recipe, name, source, asset_root, .. }, kind, assets) = (self.task, self.kind, self.assets());
        let source = shader::input_of_file(source).filter(|_| kind == Kind::Shader).unwrap_or(source);
        let (input, recipe, first) = self.runner.load(|| {
            let input = Input::open(Some(source), &recipe.options_for(kind, &shots[0], asset_root), assets)?;
            let recipe = recipe.for_model(input.model.as_ref())?;
            let first = input.plan(&recipe.options_for(kind, &shots[0], asset_root))?;
            anyhow::Ok((input, recipe, first))
        })?;
        let options = |shot: &Shot| recipe.options_for(kind, shot, asset_root);
        let (mut first, mut blank, mut shows) = (Some(first), Vec::new(), false);
        for alike in shots.chunk_by(Shot::shares_plan_with) {
            let plan = first.take().map_or_else(|| self.runner.load(|| input.plan(&options(&alike[0]))), Ok)?;
            match self.draw(&plan, alike, &recipe) {
                // A flat model vanishes edge-on, and that view is still wanted if another shows it.
                Err(error) if error.cause() == Cause::Blank => blank.push((alike, error)),
                drawn => shows = drawn.map(|()| true)?,
            }
        }
        for (alike, error) in blank {
            let plan = if shows { self.runner.load(|| input.plan(&options(&alike[0])))? } else { return Err(error) };
            self.draw(&Plan { blank_rule: None, ..plan }, alike, &recipe)?;
        }
        if let Some(model) = input.model.as_ref().filter(|_| recipe.has_cameras(kind)) {
            let camera = |shot: &Shot| Ok(model.camera(&options(shot), &input.assets)?);
            self.write(CAMERAS, dataset::cameras(&recipe, name, &camera).because(Cause::Input)?.as_bytes())?;
        }
        // A folder of passes changes when it gains one.
        self.record.files.insert(source.to_owned());
        Ok(())
    }

    /// Draws shots that share a plan.
    fn draw(&mut self, plan: &Plan, shots: &[Shot], recipe: &Recipe) -> Result<()> {
        self.record.merge(plan.record.clone());
        (self.guard, self.is_drawn) = (std::mem::take(&mut self.guard).and(plan.files()), true);
        let warnings = if shots[0].format.is_still() {
            self.draw_stills(plan, shots)
        } else {
            self.draw_animation(plan, &shots[0], recipe)
        };
        self.record.merge(Record { warnings: warnings?, ..Record::default() });
        Ok(())
    }

    fn draw_stills(&self, plan: &Plan, shots: &[Shot]) -> Result<Vec<String>> {
        let mut player = self.runner.renderer()?.play(plan)?;
        for of_frame in shots.chunk_by(|a, b| a.frames == b.frames) {
            let image = player.frame(of_frame[0].frames.start)?.image;
            for shot in of_frame {
                let mask = (shot.layer == Layer::Mask).then(|| dataset::mask(&image));
                self.write_still(shot, mask.as_ref().unwrap_or(&image))?;
            }
        }
        Ok(player.warnings())
    }

    fn draw_animation(&self, plan: &Plan, shot: &Shot, recipe: &Recipe) -> Result<Vec<String>> {
        let run = Run { opaque: plan.is_opaque(), ..recipe.run(shot.size, plan.files()) };
        let open = |path: PathBuf| {
            Output::open_part(
                &Destination::file(&path, &recipe.job.encoding)?,
                &run,
                self.guard.clone(),
                Part::default(),
            )
        };
        let output =
            self.folder.claim(&with_ending(&self.task.name, &shot.ending)).and_then(open).because(Cause::Output)?;
        let warnings = self.runner.draw(plan, output.frames(), &output)?;
        output.finish().map(|()| warnings)
    }

    fn write_still(&self, shot: &Shot, image: &DynamicImage) -> Result<()> {
        let quality = self.task.recipe.job.encoding.quality;
        self.write(&shot.ending, &encode_picture(image, shot.format, quality)?)
    }

    fn write(&self, ending: &str, bytes: &[u8]) -> Result<()> {
        let path = self.folder.claim(&with_ending(&self.task.name, ending));
        path.and_then(|path| files::write(&path, &self.guard, bytes)).because(Cause::Output)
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
        Kind::Shader => shader::input_of_file(path).is_some_and(|drawn| shader::is_shader(drawn, assets)),
        Kind::Model | Kind::Picture => true,
    }
}
