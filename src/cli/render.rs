//! Rendering, which is what happens with no subcommand.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;
use std::{panic, thread};

use anyhow::{Result, ensure};
use clap::Args;
use rtt_render::assets::Assets;
use rtt_render::exec::Schedule;
use rtt_render::input::model::Loaded;
use rtt_render::input::{Kind, idle_options};
use rtt_render::sink::{Destination, Format, Output, Run};
use rtt_render::timeline::{Fps, Shard};
use rtt_render::{Device, Options, Plan, Renderer, memory};

use super::settings::{DeviceArg, EncodingArgs, FrameArgs, PictureArgs, RunArgs};
use super::{console, signals};

#[derive(Args)]
pub struct RenderArgs {
    /// A scene file, a model, a shader or a picture [default: the reference scene]
    input: Option<PathBuf>,
    /// Caught only to explain that a render takes one.
    #[arg(hide = true)]
    more_inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    frames: FrameArgs,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArg,
    /// Keep the frames that an earlier run with the same inputs and settings wrote
    #[arg(long, help_heading = "Running")]
    resume: bool,
    /// Draw only part K, counted from 0, of N
    #[arg(long, value_name = "K/N", help_heading = "Running")]
    shard: Option<Shard>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// A folder (dir/), a pattern (name_%03d.png), one file (shot.png, spin.gif, clip.mp4), or - for standard output
    /// [default: snapshot.png, or frames/]
    #[arg(long, short, value_name = "PATH")]
    out: Option<PathBuf>,
    /// png, jpg, webp, exr, apng, gif, mp4, webm, y4m or rgba [default: by the extension]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    #[command(flatten)]
    encoding: EncodingArgs,
}

pub fn run(args: &RenderArgs) -> Result<ExitCode> {
    let began = Instant::now();
    memory::prepare_heap();
    ensure!(args.more_inputs.is_empty(), "a render takes one input; for several, use `rtt-render thumbs`");
    let cancel = signals::cancel_flag()?;
    let OutputArgs { ref out, format, encoding } = args.output;
    let mut frames = args.frames.clone();
    let destination = |frames: &FrameArgs| Destination::new(out.as_deref(), &encoding.of(format), frames.count());
    let first = destination(&frames)?;
    let options_for = |frames: &FrameArgs| {
        let fps =
            if frames.frames.is_some() && args.frames.frames.is_none() { first.default_fps() } else { Fps::default() };
        args.picture.options(frames, fps, first.precision())
    };
    let mut options = options_for(&frames)?;
    let (input, kind) = (args.input.as_deref(), args.input.as_deref().map_or(Some(Kind::Scene), Kind::of));
    let (mut model, assets) = (None, Assets::default());
    let (plan, renderer) = match input.filter(|_| kind == Some(Kind::Model)) {
        None => prepare(args, &options)?,
        Some(path) => {
            let load = || {
                let model = model.insert(Loaded::open(path, &options, &assets)?);
                let turn = options.model.framing.turntable.map(|frames| frames.saturating_sub(args.frames.start));
                if frames.frames.is_none() && (first.is_animation() || turn.is_some() && first.is_numbered()) {
                    let fps = frames.fps.unwrap_or(first.default_fps());
                    frames.frames = turn.filter(|frames| *frames > 1).or(Some(model.loop_frames(fps, turn.is_some())));
                    options = options_for(&frames)?;
                }
                model.plan(&options, &assets)
            };
            let (plan, renderer) = load_and_connect(load, args.device.kind);
            (plan?, renderer?)
        }
    };
    let destination = destination(&frames)?;
    console::warn(plan.warnings());
    console::warn(kind.iter().flat_map(|&kind| idle_options(kind, model.as_ref(), &options)));
    if options.model.framing.turntable == Some(1) && kind == Some(Kind::Model) {
        console::warn([
            "--turntable has no effect on one frame; give --frames, or write an animation such as spin.gif",
        ]);
    }
    if first.is_animation() && frames.count() == 1 && args.frames.frames.is_none() {
        console::warn(["the animation has one frame, because the input has no clip to play; give --frames"]);
    }

    let run = Run {
        fps: args.frames.fps.unwrap_or(destination.default_fps()),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        resume: args.resume,
        ..Run::new(&plan, &options, renderer.driver(), frames.range()?)?
    };
    let output = Output::open(&destination, &run)?;
    console::warn(output.warnings());
    let (drawn, kept) = (output.frames().len(), output.kept());
    {
        let bar = console::progress_bar(drawn, args.run.quiet)?;
        let schedule = Schedule { frames: output.frames(), jobs: args.run.jobs(), cancel, on_frame: &|| bar.inc(1) };
        renderer.run(&plan, &schedule, &output)?;
    }
    output.finish()?;

    if !args.run.quiet {
        let kept = if kept > 0 { format!(", and kept {kept}") } else { String::new() };
        let (frames, size, seconds) = (console::counted(drawn, "frame"), plan.size(), began.elapsed().as_secs_f64());
        console::note(format!("Rendered {frames} of {size} to {destination} in {seconds:.2} s{kept}"));
    }
    // Everything is written. The driver's own clean-up would take as long as drawing several frames.
    signal_hook::low_level::exit(0)
}

fn prepare(args: &RenderArgs, options: &Options) -> Result<(Plan, Renderer)> {
    let (input, device, frames) = (args.input.as_deref(), args.device.kind, args.frames.count());
    // A scene loads quickly, and its frames may be so quick that the driver is worth tuning to them.
    if frames > 1 && input.is_none_or(|input| Kind::of(input) == Some(Kind::Scene)) {
        let plan = rtt_render::load(input, options)?;
        let frames = frames as usize / args.shard.map_or(1, |shard| shard.count() as usize);
        return Renderer::for_run(device, &plan, frames, args.run.jobs()).map(|renderer| (plan, renderer));
    }
    let (plan, renderer) = load_and_connect(|| rtt_render::load(input, options), device);
    Ok((plan?, renderer?))
}

/// Opening GL takes about as long as loading a small input, so both happen at once.
pub fn load_and_connect(
    load: impl FnOnce() -> Result<Plan> + Send,
    device: Device,
) -> (Result<Plan>, Result<Renderer>) {
    thread::scope(|scope| {
        let loading = scope.spawn(load);
        let renderer = Renderer::new(device);
        (loading.join().unwrap_or_else(|panic| panic::resume_unwind(panic)), renderer)
    })
}
