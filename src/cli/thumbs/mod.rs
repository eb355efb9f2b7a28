//! `rtt-render thumbs`: its flags.

mod progress;

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, ArgMatches, Args};

use self::progress::Progress;
use super::running::{DeviceArgs, RunArgs};
use super::{EXIT_CODES, LAYOUT};
use crate::Job;
use crate::assets::read_error;
use crate::batch::{self, Batch, Filter, Recipe, Sources, Viewpoint, layer_name};
use crate::exec::Cancelled;
use crate::input::model::Layer;

const EXAMPLES: &str = "\
Examples:
  rtt-render thumbs uploads/ --out thumbs/ --gallery
  rtt-render thumbs models/ --size 128,512 --format webp --exclude 'textures/'
  find /data -name '*.stl' -print0 | rtt-render thumbs --list - --out thumbs/
  rtt-render thumbs models/ --turntable --out spins/
  rtt-render thumbs models/ --views 8 --dataset --out dataset/
  rtt-render thumbs models/ --shard 3/16 --out thumbs/";

const LAYERS: [Layer; 3] = [Layer::Depth, Layer::Normal, Layer::Mask];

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
#[command(mut_arg("input", |input| input
    .action(ArgAction::Append)
    .num_args(1..)
    .value_name("PATH")
    .required_unless_present("list")
    .help("Folders and files, or - for a list on standard input")))]
#[command(mut_arg("input_format", |format| format.hide(true)))]
#[command(mut_arg("out", |out| out.value_name("DIR").default_value("thumbs").help("The folder for the thumbnails and manifest.jsonl")))]
#[command(mut_arg("format", |format| format
    .help("png, jpg, webp or exr, or for animations gif, apng, mp4 or webm [default: png, or gif for several frames]")))]
#[command(mut_arg("shard", |shard| shard.help("Take only part K, counted from 0, of N")))]
#[command(mut_arg("resume", |resume| resume.hide(true).conflicts_with("force")))]
#[command(mut_arg("timeout", |timeout| timeout
    .help("The time that one input may take for each picture; 0 is no limit [default: 60]")))]
#[command(mut_arg("memory_limit", |limit| limit
    .help("The memory that one worker may take, such as 512M or 8G; 0 is no limit [default: 4G]")))]
pub struct ThumbsArgs {
    /// Its input and its size are the first of those that were given.
    #[command(flatten)]
    job: Job,
    #[command(flatten)]
    inputs: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArgs,
    /// Make unchanged thumbnails again
    #[arg(long, help_heading = "Running")]
    force: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Inputs")]
struct InputArgs {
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
    /// Several views of each model: a number, evenly around it, or names such as front,left,top
    #[arg(long, value_name = "N|NAMES", value_parser = parse_views, conflicts_with_all = ["eye", "camera"])]
    views: Option<Views>,
    /// Also write each view's depth, normals and mask, and its camera
    #[arg(long)]
    dataset: bool,
    /// As --dataset, but only some of depth, normal and mask
    #[arg(long, value_name = "LAYERS", value_delimiter = ',', value_parser = layer_parser(), hide_possible_values = true)]
    layers: Vec<Layer>,
    /// Also write index.html, a page that shows them all
    #[arg(long, alias = "html")]
    gallery: bool,
}

/// `matches` is what `args` was made from.
pub fn run(args: &ThumbsArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let OutputArgs { ref views, dataset, ref layers, gallery } = args.output;
    let (job, out) = (&args.job, args.job.out.clone().unwrap_or_default());
    ensure!(job.input_format.is_none(), "thumbs tells its inputs apart by their extensions; leave out --input-format");
    let sizes = distinct(matches.get_many("size").into_iter().flatten().copied().collect());
    let layers = if dataset { LAYERS.into() } else { distinct(layers.clone()) };
    let recipe = Recipe::new(job, sizes, views.clone().unwrap_or_default(), layers)?;
    let mut progress = Progress::new(&out, args.run.quiet);
    let batch = Batch {
        sources: &sources(args, matches.get_many("input").into_iter().flatten().cloned())?,
        recipe: &recipe,
        out: &out,
        shard: job.shard.unwrap_or_default(),
        limits: job.limits,
        force: args.force,
        gallery,
        pool: &args.device.pool(args.run.cores())?,
    };
    let summary = batch.run(&mut |event| progress.show(event))?;
    progress.finish(&summary, gallery)?;
    ensure!(!batch.pool.is_cancelled(), Cancelled);
    Ok(ExitCode::from(u8::from(!summary.failed.is_empty())))
}

fn sources(args: &ThumbsArgs, named: impl Iterator<Item = PathBuf>) -> Result<Sources> {
    let InputArgs { list, include, exclude } = &args.inputs;
    let (piped, mut paths): (Vec<_>, Vec<_>) = named.partition(|path| path == Path::new("-"));
    for list in list.iter().chain(&piped) {
        paths.extend(batch::paths_in_list(&read_list(list).map_err(|error| read_error(list, &error))?));
    }
    let asset_root = args.job.options.model.selection.asset_root.clone();
    Ok(Sources { paths, filter: Filter::new(include, exclude)?, asset_root })
}

fn read_list(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new("-") { io::stdin().read_to_end(&mut bytes).map(|_| bytes) } else { fs::read(path) }
}

fn layer_parser() -> impl TypedValueParser<Value = Layer> {
    let named = |name: String| LAYERS.into_iter().find(|layer| layer_name(*layer) == name).unwrap_or_default();
    PossibleValuesParser::new(LAYERS.map(layer_name)).map(named)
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
