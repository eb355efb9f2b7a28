//! `rtt-render thumbs`: its flags, and how it starts itself again as a worker.

mod progress;

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, ExitCode};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{ArgAction, ArgMatches, Args, Command, FromArgMatches};
use rtt_render::Size;
use rtt_render::assets::read_error;
use rtt_render::batch::{self, Batch, Filter, Limits, Recipe, Sources, Viewpoint};
use rtt_render::input::model::Layer;
use rtt_render::sink::{Destination, Format};
use rtt_render::timeline::{Fps, Shard};

use self::progress::Progress;
use super::settings::{DeviceArg, EncodingArgs, FrameArgs, PictureArgs, RunArgs, one_of};
use super::{EXIT_CODES, LAYOUT, signals};

const EXAMPLES: &str = "\
Examples:
  rtt-render thumbs uploads/ --out thumbs/ --gallery
  rtt-render thumbs models/ --size 128,512 --format webp --exclude 'textures/'
  find /data -name '*.stl' -print0 | rtt-render thumbs --list - --out thumbs/
  rtt-render thumbs models/ --turntable --out spins/
  rtt-render thumbs models/ --views 8 --dataset --out dataset/
  rtt-render thumbs models/ --shard 3/16 --out thumbs/";

const LAYERS: [(&str, Layer); 3] = [("depth", Layer::Depth), ("normal", Layer::Normal), ("mask", Layer::Mask)];
/// A turn in three seconds.
const TURN_FRAMES: u32 = 60;
const ANIMATION_FPS: u64 = 20;

/// Under another name, so that clap takes it for one value.
type Views = Vec<Viewpoint>;

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES, help_template = LAYOUT)]
#[command(mut_arg("size", |size| size
    .action(ArgAction::Append)
    .value_delimiter(',')
    .default_value("256")
    .help("The thumbnails' size, as WxH or one number. Several, with commas, give a file each")))]
#[command(mut_arg("fps", |fps| fps.help("Frames per second [default: 20 for an animation or a turntable, else 60]")))]
#[command(mut_arg("turntable", |turn| turn.help("Turn each model once, over --frames or else 60 frames")))]
#[command(mut_arg("asset_root", |root| root
    .help("The folder that inputs may read from [default: the folder given, or a named file's own]")))]
pub struct ThumbsArgs {
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    frames: FrameArgs,
    // It comes first because `PictureArgs` takes the values away.
    #[command(flatten)]
    sizes: Sizes,
    #[command(flatten)]
    picture: PictureArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArg,
    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
struct InputArgs {
    /// Folders and files, or - for a list on standard input
    #[arg(value_name = "PATH", required_unless_present = "list")]
    paths: Vec<PathBuf>,
    /// A list of paths, one a line or each ended by a zero byte; - is standard input
    #[arg(long, value_name = "FILE", alias = "files-from")]
    list: Vec<PathBuf>,
    /// Take only what matches a pattern, such as '*.{stl,3mf}'
    #[arg(long, value_name = "PATTERN")]
    include: Vec<String>,
    /// Leave out what matches a pattern, such as 'textures/'
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct OutputArgs {
    /// The folder for the thumbnails and manifest.jsonl
    #[arg(long, short, value_name = "DIR", default_value = "thumbs")]
    out: PathBuf,
    /// png, jpg, webp or exr, or for animations gif, apng, mp4 or webm [default: png, or gif for several frames]
    #[arg(long, value_name = "FORMAT")]
    format: Option<Format>,
    #[command(flatten)]
    encoding: EncodingArgs,
    /// Several views of each model: a number, evenly around it, or names such as front,left,top
    #[arg(long, value_name = "N|NAMES", value_parser = parse_views, conflicts_with_all = ["eye", "camera"])]
    views: Option<Views>,
    /// Also write each view's depth, normals and mask, and its camera
    #[arg(long)]
    dataset: bool,
    /// As --dataset, but only some of depth, normal and mask
    #[arg(long, value_name = "LAYERS", value_delimiter = ',', value_parser = one_of(&LAYERS), hide_possible_values = true)]
    layers: Vec<Layer>,
    /// Also write index.html, a page that shows them all
    #[arg(long, alias = "html")]
    gallery: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
struct BatchArgs {
    /// Take only part K, counted from 0, of N
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Make unchanged thumbnails again
    #[arg(long)]
    force: bool,
    /// Every run resumes; this is for scripts that say so
    #[arg(long, hide = true, conflicts_with = "force")]
    resume: bool,
    /// The time that one input may take; 0 is no limit [default: 60, and 5 more for each further picture]
    #[arg(long, value_name = "SECONDS", alias = "time-limit", value_parser = parse_seconds)]
    timeout: Option<Duration>,
    /// The memory that one worker may take, such as 512M or 8G; 0 is no limit
    #[arg(long, value_name = "SIZE", alias = "max-memory", default_value = "4G", value_parser = parse_bytes)]
    memory_limit: u64,
    /// Work for the batch in this process
    #[arg(long, hide = true, value_name = "PID")]
    worker: Option<u32>,
}

/// Every value of `--size`.
struct Sizes(Vec<Size>);

impl FromArgMatches for Sizes {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(distinct(matches.get_many("size").into_iter().flatten().copied().collect())))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|sizes| *self = sizes)
    }
}

impl Args for Sizes {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

pub fn run(args: &ThumbsArgs) -> Result<ExitCode> {
    let (recipe, out) = (recipe(args)?, &args.output.out);
    if let Some(parent) = args.batch.worker {
        return batch::serve(&recipe, out, parent).map(|()| ExitCode::SUCCESS);
    }
    recipe.validate()?;
    let mut progress = Progress::new(out, args.run.quiet);
    let usual_time = Duration::from_secs(55 + 5 * recipe.pictures());
    let batch = Batch {
        sources: &sources(args, &recipe)?,
        recipe: &recipe,
        out,
        shard: args.batch.shard.unwrap_or(Shard::WHOLE),
        jobs: args.run.jobs(),
        limits: Limits {
            time: Some(args.batch.timeout.unwrap_or(usual_time)).filter(|time| !time.is_zero()),
            memory: Some(args.batch.memory_limit).filter(|&bytes| bytes > 0),
        },
        force: args.batch.force,
        gallery: args.output.gallery,
        worker: &worker_command,
        cancel: signals::cancel_flag()?,
    };
    let summary = batch.run(&mut |event| progress.show(event))?;
    progress.finish(&summary, args.output.gallery)?;
    Ok(ExitCode::from(u8::from(!summary.failed.is_empty())))
}

fn recipe(args: &ThumbsArgs) -> Result<Recipe> {
    let OutputArgs { ref out, format, encoding, ref views, dataset, ref layers, .. } = args.output;
    let (mut frames, model) = (args.frames.clone(), &args.picture.model);
    if frames.frames.is_none() && model.turn_frames(&frames)? == Some(1) {
        frames.frames = Some(TURN_FRAMES);
    }
    let layers = if dataset { LAYERS.map(|(_, layer)| layer).into() } else { distinct(layers.clone()) };
    let format = format.unwrap_or(if frames.count() > 1 && layers.is_empty() { Format::Gif } else { Format::Png });
    let encoding = encoding.of(Some(format));
    let is_animation = !format.is_still() || model.turn_frames(&frames)?.is_some();
    let usual_fps = if is_animation { Fps::new(ANIMATION_FPS, 1)? } else { Fps::default() };
    Ok(Recipe {
        options: args.picture.options(&frames, usual_fps, Destination::file(out, &encoding)?.precision())?,
        sizes: args.sizes.0.clone(),
        encoding,
        frames: frames.range()?,
        views: views.clone().unwrap_or_default(),
        layers,
        device: args.device.kind,
    })
}

fn sources(args: &ThumbsArgs, recipe: &Recipe) -> Result<Sources> {
    let InputArgs { paths, list, include, exclude } = &args.inputs;
    let (piped, mut paths): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| path == Path::new("-"));
    for list in list.iter().chain(&piped) {
        paths.extend(batch::paths_in_list(&read_list(list).map_err(|error| read_error(list, &error))?));
    }
    Ok(Sources {
        paths,
        filter: Filter::new(include, exclude)?,
        asset_root: recipe.options.model.selection.asset_root.clone(),
    })
}

fn read_list(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) }
}

/// This very program with this very command line, so that every flag reaches the workers, even past an upgrade.
fn worker_command() -> process::Command {
    let mut arguments: Vec<_> = env::args_os().collect();
    arguments.insert(2, OsString::from(format!("--worker={}", process::id())));
    let mut command = process::Command::new("/proc/self/exe");
    command.arg0(&arguments[0]).args(&arguments[1..]);
    command
}

fn parse_views(text: &str) -> Result<Views> {
    if let Ok(count) = text.parse::<u32>() {
        ensure!((1..=10_000).contains(&count), "write a number from 1 to 10000");
        return Ok((0..count).map(|index| Viewpoint::Around { index, count }).collect());
    }
    let named = |name: &str| Ok(Viewpoint::Named(name.trim().to_lowercase(), name.parse()?));
    text.split(',').map(named).collect::<Result<_>>().map(distinct)
}

/// Each item once, in the order given.
fn distinct<T: PartialEq>(items: Vec<T>) -> Vec<T> {
    items.into_iter().fold(Vec::new(), |mut kept, item| {
        kept.extend((!kept.contains(&item)).then_some(item));
        kept
    })
}

fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.trim_end_matches('s').parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.context("write a number of seconds, such as 30 or 0.5")
}

fn parse_bytes(text: &str) -> Result<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let shift = match unit.to_lowercase().trim_end_matches(['i', 'b']) {
        "k" => Some(10),
        "m" => Some(20),
        "g" => Some(30),
        "t" => Some(40),
        _ => (text == "0").then_some(0),
    };
    let bytes = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0).zip(shift);
    bytes
        .map(|(number, shift)| (number * f64::from(shift).exp2()) as u64)
        .ok_or_else(|| anyhow!("write a size such as 512M or 8G"))
}
