//! Does jobs, one after another, on one context: load, plan, draw, and write or compare.

use std::cell::OnceCell;
use std::fs::File;
use std::num::NonZero;
use std::os::fd::{FromRawFd, RawFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::{io, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use super::{Job, Outcome};
use crate::assets::Assets;
use crate::error::Because;
use crate::exec::Schedule;
use crate::files::{Guard, MemoryFile};
use crate::golden::{Check, Checker, Goldens};
use crate::input::{Input, Loader, idle_options};
use crate::pool::Task;
use crate::sink::{ClosedPipe, Destination, Output, Part, Run, Sink};
use crate::timeline::{Fps, Shard};
use crate::{Cause, Device, Driver, Error, Frame, Options, Plan, Renderer, Result};

/// Does a job in this process: reads its input, draws its frames and writes their files.
///
/// It has no worker, so the job's limits do not apply.
pub fn run(job: &Job) -> Result<Outcome> {
    job.validate()?;
    let stdin = job.reads_stdin().then(|| MemoryFile::of(io::stdin())).transpose().because(Cause::Input)?;
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    let task = Render { threads, ..Render::of(job.clone()).with_stdin(stdin.as_ref()) };
    let mut outcome = Runner::new(Device::Auto).run(&task, Vec::new());
    outcome.warnings.append(&mut outcome.idle_options);
    outcome.error.take().map_or(Ok(outcome), Err)
}

/// A job, or one part of it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Render {
    pub job: Job,
    /// With this, frames are written only if the job has an `out`.
    pub check: Option<Check>,
    /// What other jobs of the run read.
    pub guard: Guard,
    pub part: Shard,
    /// Whether a part gives up if one worker would do the whole job faster.
    pub may_unite: bool,
    /// Whether it is no failure if the reader of the output stops early.
    pub may_be_cut_short: bool,
    /// The worker's descriptors for [`Part::pipes`].
    pub pipes: Vec<RawFd>,
    /// Where the bytes of standard input are.
    #[serde(with = "crate::json::paths")]
    pub stdin: Option<PathBuf>,
    /// Whether the last job's model may be taken for this one's, if they name the same.
    pub reuses_model: bool,
    pub threads: usize,
}

impl Render {
    pub fn of(job: Job) -> Self {
        Self { job, ..Self::default() }
    }

    /// Takes over the pipes that this worker was started with.
    pub fn take_pipes(&mut self) -> Vec<File> {
        // SAFETY: the parent passed these descriptors to this process for this one task, and nothing else has them.
        self.pipes.drain(..).map(|number| unsafe { File::from_raw_fd(number) }).collect()
    }

    /// Takes the name that [`source`](Self::source) made up out of an error.
    fn with_own_name(&self, error: Error) -> Error {
        let Some(made_up) = self.source().0.filter(|_| self.job.input_format.is_some()) else { return error };
        Error::new(error.cause(), error.to_string().replace(&*made_up.to_string_lossy(), &self.job.name()))
    }

    /// For a job that reads standard input, whose bytes are in this file.
    pub fn with_stdin(self, stdin: Option<&MemoryFile>) -> Self {
        // It may be redirected from the file that the job would write.
        let guard = self.guard.and(stdin.map(|_| "/proc/self/fd/0"));
        Self { stdin: stdin.map(MemoryFile::path), guard, ..self }
    }

    /// The input under a name that gives its format, and the way to its bytes.
    fn source(&self) -> (Option<PathBuf>, Assets) {
        let Job { input, input_format, options, .. } = &self.job;
        let Some((input, format)) = input.as_ref().zip(input_format.as_deref()) else {
            return (input.clone(), Assets::default());
        };
        // With no asset root, standard input is in no folder, and so reaches no other file.
        let root = options.model.selection.asset_root.as_deref().unwrap_or(Path::new("<stdin>"));
        let name = if self.stdin.is_some() { &root.join("input") } else { input };
        let name = name.with_added_extension(format.trim_start_matches('.'));
        (Some(name.clone()), Assets::aliasing(name, self.stdin.as_ref().unwrap_or(input).clone()))
    }
}

impl Task for Render {
    const NAME: &str = "render";
    type Reply = Outcome;

    fn is_suspect(outcome: &Outcome) -> bool {
        outcome.cause() == Some(Cause::Render)
    }
}

/// Asks which files a job reads, and draws nothing.
#[derive(Serialize, Deserialize)]
pub(crate) struct FilesOf(pub Render);

impl Task for FilesOf {
    const NAME: &str = "files";
    type Reply = Outcome;
}

/// Asks for the driver.
#[derive(Serialize, Deserialize)]
pub(crate) struct Probe;

impl Task for Probe {
    const NAME: &str = "probe";
    type Reply = Result<Driver>;
}

/// A context, and what it keeps from one job to the next.
pub(crate) struct Runner {
    device: Device,
    /// Opened by the first job that needs it.
    renderer: OnceCell<Result<Renderer>>,
    threads: Option<ThreadPool>,
    loader: Loader,
}

/// A job that is ready to draw, with the number of its frames settled.
struct Planned {
    job: Job,
    options: Options,
    plan: Plan,
    idle_options: Vec<String>,
}

impl Runner {
    pub fn new(device: Device) -> Self {
        Self { device, renderer: OnceCell::new(), threads: None, loader: Loader::default() }
    }

    pub fn renderer(&self) -> Result<&Renderer> {
        let opened = self.renderer.get_or_init(|| Renderer::new(self.device));
        opened.as_ref().map_err(|error| Error::new(error.cause(), error))
    }

    /// The next jobs may use this many threads.
    pub fn use_threads(&mut self, count: usize) -> Result<()> {
        if self.threads.as_ref().is_none_or(|threads| threads.current_num_threads() != count) {
            self.threads =
                Some(ThreadPoolBuilder::new().num_threads(count).stack_size(8 << 20).build().because(Cause::Crash)?);
        }
        Ok(())
    }

    /// Loads on the job's threads while this one opens GL, if it has not yet. The two take about as long.
    pub fn load<T: Send, E: Into<anyhow::Error> + Send>(
        &self,
        load: impl FnOnce() -> Result<T, E> + Send,
    ) -> Result<T> {
        let mut loaded = None;
        self.threads.as_ref().expect("`use_threads` comes first").in_place_scope(|scope| {
            scope.spawn(|_| loaded = Some(load()));
            _ = self.renderer();
        });
        loaded.expect("the scope waits for it").because(Cause::Input)
    }

    /// Draws frames of a plan into a sink. Returns any warnings about how they look.
    pub fn draw(&self, plan: &Plan, frames: &[u32], sink: &dyn Sink) -> Result<Vec<String>> {
        if frames.is_empty() {
            return Ok(Vec::new());
        }
        let jobs = self.threads.as_ref().and_then(|threads| NonZero::new(threads.current_num_threads()));
        let schedule = Schedule {
            frames,
            jobs: jobs.unwrap_or(NonZero::<usize>::MIN),
            cancel: &AtomicBool::new(false),
            on_frame: &|| (),
        };
        let mut player = self.renderer()?.play(plan)?;
        player.run(&schedule, sink)?;
        Ok(player.warnings())
    }

    /// Draws one frame.
    pub fn draw_one(&self, plan: &Plan) -> Result<Frame> {
        self.renderer()?.play(plan)?.frame(0)
    }

    pub fn run(&mut self, task: &Render, pipes: Vec<File>) -> Outcome {
        let mut outcome = Outcome::default();
        let error = self
            .plan(task)
            .and_then(|planned| self.finish(task, planned, Part { share: task.part, pipes }, &mut outcome));
        let is_closed = error.as_ref().is_err_and(|error| error.downcast_ref::<ClosedPipe>().is_some());
        outcome.is_cut_short = is_closed && task.may_be_cut_short;
        Outcome { error: error.err().filter(|_| !outcome.is_cut_short), ..outcome }
    }

    pub fn files_of(&mut self, task: &Render) -> Outcome {
        let ((path, assets), options) =
            (task.source(), task.job.options_at(Fps::default(), Default::default()).unwrap_or_default());
        let files = |input: &Input| match &input.model {
            Some(_) => Some(input.assets.so_far().files),
            None => input.plan(&options).ok().map(|plan| plan.record.files),
        };
        let files = self.loader.open(path.as_deref(), &options, assets).ok().and_then(files);
        Outcome { files: files.into_iter().flatten().collect(), ..Outcome::default() }
    }

    fn plan(&mut self, task: &Render) -> Result<Planned> {
        self.use_threads(task.threads)?;
        let (mut job, destination) = (task.job.clone(), task.job.destination()?);
        let mut loader = std::mem::take(&mut self.loader);
        let planned = self.load(|| {
            let ((path, assets), mut usual_fps) = (task.source(), Fps::default());
            let input = loader.open(path.as_deref(), &job.options_at(usual_fps, destination.precision())?, assets)?;
            if let Some(model) = input.model.as_ref().filter(|_| job.plays_whole_loop(&destination)) {
                usual_fps = destination.default_fps();
                let turn = job.options.model.framing.turntable;
                let whole = turn.unwrap_or_else(|| model.loop_frames(job.fps.unwrap_or(usual_fps), job.turns()));
                job.frames = Some(whole.saturating_sub(job.start).max(1)).filter(|frames| *frames > 1 || job.start > 0);
            }
            let options =
                Options { validates_es: task.check.is_some(), ..job.options_at(usual_fps, destination.precision())? };
            let idle = input.kind().into_iter().flat_map(|kind| idle_options(kind, input.model.as_ref(), &options));
            let idle_options = idle.map(|idle| idle.to_string()).collect();
            anyhow::Ok(Planned { plan: input.plan(&options)?, job, options, idle_options })
        });
        self.loader = if task.reuses_model { loader } else { Loader::default() };
        planned.map_err(|error| task.with_own_name(error))
    }

    fn finish(&self, task: &Render, planned: Planned, part: Part, outcome: &mut Outcome) -> Result<()> {
        let Planned { job, options, plan, idle_options } = &planned;
        (outcome.warnings, outcome.idle_options) = (plan.warnings().into(), idle_options.clone());
        let (renderer, destination) = (self.renderer()?, job.destination()?);
        (outcome.size, outcome.driver) = (Some(plan.size()), Some(renderer.driver().clone()));
        outcome.files = plan.files().iter().cloned().collect();
        // With feedback each part would replay every frame, and bands cannot wait for their turn.
        if task.may_unite && (plan.has_feedback() || !destination.is_numbered() && plan.may_come_in_bands()) {
            outcome.needs_one_worker = true;
            return Ok(());
        }
        if destination.is_animation() && job.frames.is_none() {
            outcome
                .idle_options
                .push("the animation has one frame, because the input has no clip to play; give --frames".into());
        }
        let mut frames: Vec<_> = part.share.pick(job.own_frames()).collect();
        let output = (task.check.is_none() || job.out.is_some())
            .then(|| {
                open_output(task, job, &destination, Run::new(plan, options, renderer.driver(), job.range()?)?, part)
            })
            .transpose()
            .because(Cause::Output)?;
        if let Some(output) = &output {
            outcome.warnings.extend_from_slice(output.warnings());
            (outcome.outputs, outcome.kept) = (destination.files(job.own_frames()), output.kept());
        }
        let warnings = match (&task.check, &output) {
            (Some(check), copy) => {
                let (driver, guard) = (&renderer.driver().description(), &task.guard.clone().and(plan.files()));
                let checker = Checker {
                    check,
                    driver,
                    size: plan.size(),
                    guard,
                    copy: copy.as_ref(),
                    entries: Default::default(),
                };
                // A lossless file that was kept is compared without being drawn again.
                let kept = |index| {
                    copy.as_ref()?.kept_file(index).filter(|_| Goldens::FORMATS.contains(&destination.format()))
                };
                frames.retain(|&index| kept(index).is_none_or(|path| checker.check_file(index, &path).is_err()));
                let drawn = self.draw(plan, &frames, &checker);
                outcome.entries = checker.into_entries();
                drawn?
            }
            (None, Some(output)) => {
                frames = output.frames().into();
                self.draw(plan, &frames, output)?
            }
            (None, None) => Vec::new(),
        };
        outcome.warnings.extend(warnings);
        outcome.drawn = frames.len();
        output.map_or(Ok(()), Output::finish)
    }
}

fn open_output(task: &Render, job: &Job, destination: &Destination, run: Run, part: Part) -> anyhow::Result<Output> {
    let goldens = task.check.iter().flat_map(|check| job.own_frames().map(|index| check.goldens.path(index)));
    let run = Run {
        fps: job.fps.unwrap_or(destination.default_fps()),
        shard: job.shard.unwrap_or_default(),
        resume: job.resume,
        ..run
    };
    Output::open_part(destination, &run, task.guard.clone().and(goldens), part)
}
