//! The cases that `check` runs: the one on the command line, or a suite's.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, Command};
use globset::Glob;
use rtt_render::Options;
use rtt_render::diagnostic::suggest;
use rtt_render::files::extension_of;
use rtt_render::golden::{Goldens, Suite, Tolerance};
use rtt_render::sink::{Destination, Encoding, Format};
use rtt_render::timeline::{Fps, Shard};

use super::options::OptionList;
use crate::cli::settings::{EncodingArgs, FrameArgs, PictureArgs};
use crate::cli::verdicts::ToleranceArgs;

/// The options that a suite's case can give too.
#[derive(Args)]
pub struct CaseArgs {
    /// A scene file, a model, a shader or a picture [default: the reference scene]
    #[arg(help_heading = None::<&str>)]
    input: Option<PathBuf>,
    /// The folder of goldens, or the golden of a single frame
    #[arg(long, value_name = "DIR", help_heading = "Goldens")]
    pub golden: Option<PathBuf>,
    /// png, webp or exr goldens [default: png]
    #[arg(long, value_name = "FORMAT", help_heading = "Goldens")]
    format: Option<Format>,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    tolerance: ToleranceArgs,
    #[command(flatten)]
    frames: FrameArgs,
    #[command(flatten)]
    picture: PictureArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Choosing cases")]
pub struct ChoiceArgs {
    /// Run the cases whose names hold this text, or match this glob (repeatable)
    #[arg(long, value_name = "TEXT", requires = "suite")]
    filter: Vec<String>,
    /// Run the case with exactly this name (repeatable)
    #[arg(long, value_name = "NAME", requires = "suite")]
    case: Vec<String>,
    /// Run only part K, counted from 0, of N: of a suite's cases, or of one input's frames
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
}

pub struct Case {
    /// Empty for the one on the command line.
    pub name: String,
    pub input: Option<PathBuf>,
    pub options: Options,
    pub encoding: Encoding,
    /// As the user gave it.
    pub fps: Option<Fps>,
    pub range: Range<u32>,
    pub shard: Shard,
    pub goldens: Goldens,
    pub tolerance: Tolerance,
}

impl Case {
    pub fn frames(&self) -> impl Iterator<Item = u32> {
        self.range.clone().filter(|frame| self.shard.holds(u64::from(*frame)))
    }

    pub fn golden_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.frames().map(|frame| self.goldens.path(frame))
    }
}

/// The cases of one run.
pub struct Cases {
    pub chosen: Vec<Case>,
    /// The folder that holds their goldens, and how deep in it they lie.
    pub home: Option<(PathBuf, usize)>,
    /// Whether nothing was left out, so that a golden which no case uses is an orphan.
    pub complete: bool,
}

impl CaseArgs {
    fn lower(&self, name: &str, golden: &Path, shard: Shard) -> Result<Case> {
        let goldens = Goldens::at(golden, self.format.unwrap_or(Format::Png));
        let format = match extension_of(&goldens.path(0)).parse() {
            Ok(format) if Goldens::FORMATS.contains(&format) => format,
            // A golden in another format can be read, though not written.
            _ if matches!(goldens, Goldens::File(_)) => Format::Png,
            _ => bail!("goldens must be lossless pictures; use --format png, webp or exr"),
        };
        ensure!(
            self.frames.count() == 1 || matches!(goldens, Goldens::Frames(..)),
            "{} holds one frame; give a folder for the goldens of several",
            golden.display()
        );
        let encoding = self.encoding.of(Some(format));
        let precision =
            Destination::new(None, &Encoding { quality: None, ..encoding }, self.frames.count())?.precision();
        Ok(Case {
            name: name.to_owned(),
            input: self.input.clone(),
            options: self.picture.options(&self.frames, Fps::default(), precision)?,
            encoding,
            fps: self.frames.fps,
            range: self.frames.range()?,
            shard,
            goldens,
            tolerance: self.tolerance.lower(),
        })
    }
}

impl Cases {
    pub fn single(args: &CaseArgs, choice: &ChoiceArgs) -> Result<Self> {
        let golden =
            args.golden.as_ref().context("there is nothing to compare with; give --golden DIR or --suite FILE")?;
        let case = args.lower("", golden, choice.shard.unwrap_or(Shard::WHOLE))?;
        ensure!(
            case.frames().next().is_some(),
            "nothing was compared: shard {} holds no frame; use fewer shards",
            case.shard
        );
        let home = matches!(case.goldens, Goldens::Frames(..)).then(|| (golden.clone(), 1));
        Ok(Self { home, complete: choice.is_everything() && case.range.start == 0, chosen: vec![case] })
    }

    /// Every case is parsed, chosen or not, so that each shard finds the same faults in the file.
    pub fn of_suite(path: &Path, args: &CaseArgs, choice: &ChoiceArgs, matches: &ArgMatches) -> Result<Self> {
        let suite = Suite::load(path)?;
        let mut command = CaseArgs::augment_args(Command::new("case").no_binary_name(true).disable_help_flag(true));
        command.build();
        let mut parser = command.clone();
        let home = args.golden.as_ref().unwrap_or(&suite.golden);
        let typed = OptionList::typed(&command, matches).without(&["golden"]);
        let defaults = OptionList::written(&command, &suite, &suite.defaults)?;
        let cases = suite.cases.iter().map(|case| {
            let own = OptionList::written(&command, &suite, &case.settings)?;
            let options = defaults.clone().overridden_by(&own).overridden_by(&typed);
            let args: CaseArgs = options.parse(&mut parser, &case.location)?;
            // The slash keeps a case that is named after a picture a folder.
            let golden = args.golden.clone().unwrap_or_else(|| home.join(&case.name).join(""));
            args.lower(&case.name, &golden, Shard::WHOLE).map_err(|error| case.location.error(format!("{error:#}")))
        });
        let chosen = choice.choose(cases.collect::<Result<_>>()?)?;
        let complete = choice.is_everything() && !typed.has_any(&["frames", "start", "format"]);
        Ok(Self { chosen, home: Some((home.clone(), usize::MAX)), complete })
    }
}

impl ChoiceArgs {
    fn is_everything(&self) -> bool {
        self.filter.is_empty() && self.case.is_empty() && self.shard.is_none_or(|shard| shard == Shard::WHOLE)
    }

    fn choose(&self, cases: Vec<Case>) -> Result<Vec<Case>> {
        let names = || cases.iter().map(|case| case.name.as_str());
        let mut wanted = vec![self.filter.is_empty() && self.case.is_empty(); cases.len()];
        for name in &self.case {
            let found = names().position(|known| known == name);
            wanted[found.with_context(|| format!("no case is named `{name}`; {}", suggest(name, names())))?] = true;
        }
        for text in &self.filter {
            let pattern = text.contains(['*', '?', '[']).then(|| Glob::new(text)).transpose()?;
            let pattern = pattern.map(|glob| glob.compile_matcher());
            let matches = |name: &str| pattern.as_ref().map_or(name.contains(text), |glob| glob.is_match(name));
            ensure!(names().any(matches), "nothing was compared: no case matches `{text}`; --list shows their names");
            wanted.iter_mut().zip(names()).for_each(|(wanted, name)| *wanted |= matches(name));
        }
        let shard = self.shard.unwrap_or(Shard::WHOLE);
        let wanted = cases.into_iter().zip(wanted).filter_map(|(case, wanted)| wanted.then_some(case));
        let chosen: Vec<_> = wanted.zip(0..).filter_map(|(case, index)| shard.holds(index).then_some(case)).collect();
        ensure!(!chosen.is_empty(), "nothing was compared: shard {shard} holds no case; use fewer shards");
        Ok(chosen)
    }
}
