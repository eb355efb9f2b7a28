//! Rendering, which is what happens with no subcommand.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{panic, thread};

use anyhow::{Result, ensure};
use clap::Args;
use rtt_render::exec::Schedule;
use rtt_render::input::Kind;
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
    let destination = Destination::new(out.as_deref(), &encoding.of(format), args.frames.frames)?;
    let options = args.picture.options(&args.frames, Fps::default(), destination.precision())?;
    let (plan, renderer) = prepare(args, &options)?;
    console::warn(plan.warnings());
    warn_of_idle_options(args.input.as_deref(), &options);

    let run = Run {
        fps: args.frames.fps.unwrap_or(destination.default_fps()),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        resume: args.resume,
        ..Run::new(&plan, &options, renderer.driver(), args.frames.range()?)?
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

pub fn warn_of_idle_options(input: Option<&Path>, options: &Options) {
    if input.and_then(Kind::of) != Some(Kind::Model) && options.model.needs_a_model() {
        console::warn(["the input is not a model, so the options that frame and stage one do nothing"]);
    }
}

fn prepare(args: &RenderArgs, options: &Options) -> Result<(Plan, Renderer)> {
    let (input, device, frames) = (args.input.as_deref(), args.device.kind, args.frames.frames);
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
